"""Taking a prompt apart."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentmem.store.index.tokenizer import terms
from agentmem.store.search.split_prompt import Part, split

PIECES = [
    "\n",
    "\r\n",
    "```",
    " ",
    "  at f (a.js:1)",
    "Error: x",
    "Why? ",
    "word ",
    "。",
    "- ",
    "\0",
]


@pytest.mark.parametrize(
    "line",
    ["src/db.py", "  TypeError: x is undefined ", "use e.g. v1.2 of db.py", "find . -name x"],
)
def test_a_single_sentence_is_its_own_part(line):
    assert split(line) == [Part(line.strip())]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("fence", ["", "```"])
def test_sentences_are_parted_from_a_trace(line_end, fence):
    trace = ["Traceback (most recent call last):", '  File "errors.py", line 3', "KeyError: 'sku'"]
    lines = ["Hello there. Why is the cart empty?", fence, *trace, fence, "It worked before"]
    assert split(line_end.join(lines)) == [
        Part("Hello there."),
        Part("Why is the cart empty?"),
        Part("It worked before"),
        Part("Hello there. Why is the cart empty? It worked before"),
        Part("KeyError: 'sku'", pasted=True),
    ]


def test_a_prompt_that_is_only_pasted_is_the_question():
    assert split("KeyError: 'sku'\n  at cart (a.js:1)") == [Part("KeyError: 'sku'")]


@pytest.mark.parametrize(
    "item",
    [
        "  - reserve the stock",
        "  * reserve the stock",
        "  2. reserve it",
        "    why is the cart empty?",
    ],
)
def test_an_indented_list_or_sentence_is_written_text(item):
    assert not any(part.pasted for part in split(f"Do these things:\n{item}"))


def test_the_middle_of_a_long_text_is_read():
    sentences = [f"Sentence number{n} is short." for n in range(40)]
    read = " ".join(part.text for part in split(" ".join(sentences)))
    assert all(sentence in read for sentence in sentences)


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5)), st.sampled_from([1, 1, 5000]))
def test_the_parts_are_bounded(pieces, times):
    parts = split("".join(pieces) * times)
    assert len(parts) <= 13
    assert all(len(part.text) <= 600 for part in parts)


@pytest.mark.parametrize("unit", ["a", "1", "a1", "aB", "a.", "_", "é", "池a", "\u0301"])
def test_the_largest_memory_of_one_repeated_unit_is_read(unit):
    """A quadratic pattern would take minutes here."""
    assert len(terms(f"x{unit * (2**18 // len(unit))}z")) <= 6
