"""The marked block in a person's Markdown file."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentmem.base.errors import Invalid
from agentmem.installer.editors.marked_block import MarkedBlock

START, END = "<!-- agentmem:start -->", "<!-- agentmem:end -->"
BLOCK = MarkedBlock("AGENTS.md", START, END)
RULE = MarkedBlock("AGENTS.md", "<!-- agentmem:rule:start -->", "<!-- agentmem:rule:end -->")

PLAIN = ["# Title", "text", "", " ", "\n", "\r\n", "é", f"`{START}`", f"\n```\n{START}\n```\n"]
theirs = st.lists(st.sampled_from(PLAIN)).map("".join)
hostile = st.lists(
    st.sampled_from(["a", "\n", "\r", "```", "~~~", START, END, RULE.end, "<!--agentmem:end-->"])
).map("".join)


@given(theirs, hostile, hostile)
def test_any_body_stays_inside_and_removal_gives_back_the_text(text, body, other):
    written = BLOCK.write(text, body)
    assert BLOCK.write(written, body) == written
    assert RULE.read(written) is None
    assert BLOCK.remove(BLOCK.write(written, other)) == text


@given(theirs, theirs, hostile)
def test_text_around_the_block_and_another_block_stay(above, below, body):
    rule = RULE.write(BLOCK.write(above, "old") + "\n" + below, "rule")
    rewritten = BLOCK.write(rule, body)
    assert RULE.read(rewritten) == ["rule"]
    assert BLOCK.write(rewritten, "old") == rule


def test_the_block_takes_the_files_line_ends():
    assert BLOCK.write("a\r\n", "b\nc\n") == f"a\r\n\r\n{START}\r\nb\r\nc\r\n{END}\r\n"


def test_two_blocks_left_by_a_merge_become_one():
    twice = f"a\n\n{START}\n1\n{END}\nb\n\n{START}\n2\n{END}\nc\n"
    assert BLOCK.write(twice, "3") == f"a\n\n{START}\n3\n{END}\nb\nc\n"


@pytest.mark.parametrize(
    "text", [f"a\n{START}\nmine\n", f"a\n{END}\n", f"a\n{START}\n{START}\n{END}"]
)
def test_a_marker_without_its_partner_is_never_guessed_at(text):
    with pytest.raises(Invalid, match=r"AGENTS\.md, line 2, column 1: this marker has lost"):
        BLOCK.write(text, "new")


def test_an_open_code_fence_that_would_swallow_the_block_is_reported():
    assert BLOCK.read(BLOCK.write("```\n", "plain")) == ["plain"]
    with pytest.raises(Invalid, match="never closed"):
        BLOCK.write("```\n", "```sh\nmake\n```")


@pytest.mark.timeout(60)
@pytest.mark.parametrize("piece", ["`", " ", "```\n", "<!-- agentmem:", "\n"])
def test_repetitive_text_takes_linear_time(piece):
    text = piece * 100_000
    assert BLOCK.remove(BLOCK.write(text, "body")) == text
