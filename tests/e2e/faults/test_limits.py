"""Each limit, just under and far over, and inputs that would be slow if anything were quadratic.

Each runs in a process whose memory and CPU time are capped, which a slow machine does not trip.
"""

import json
import sys

import pytest

from agentmem.hooks import failure_log
from tests.support.home import AGENTMEM, REPOSITORY

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v")

KIB, MIB = 1024, 1024 * 1024


def capped(home, *argv, stdin="", source="cat"):
    script = f'ulimit -v {700 * KIB}; ulimit -t 30; {source} | "$@"'
    return home.spawn(["sh", "-c", script, "sh", *argv], stdin=stdin)


def test_memory_content(home, cli):
    content = "word " * (256 * KIB // 5) + "x" * (256 * KIB % 5)
    assert capped(home, AGENTMEM, "add", "Large", "-", stdin=content).returncode == 0
    assert cli("show", "large")["content"] == content
    assert "256 KiB" in cli.error("add", content + "x")["message"]
    assert "256 KiB" in capped(home, AGENTMEM, "add", "-", source="cat /dev/zero").stderr


def test_an_oversized_memory_file_is_not_read(home):
    with home.write(".agentmem/huge.md", "guard").open("ab") as file:
        file.truncate(4096 * MIB)
    done = capped(home, AGENTMEM, "list")
    assert done.returncode == 0
    assert "huge.md: it is over the memory file limit" in done.stderr


@pytest.mark.parametrize("brackets", ["[]", "{}"])
def test_nesting(home, cli, brackets):
    opening = "[" if brackets == "[]" else "{a: "
    for name, depth in (("under", 99), ("over", 101), ("far", 30_000)):
        value = f"{{a: {opening * depth}1{brackets[1] * depth}}}"
        home.write(f".agentmem/{name}.md", f"---\nmetadata: {value}\n---\n{name}")
    warnings = capped(home, AGENTMEM, "list").stderr.splitlines()
    assert [("100 levels" in line, "under" in line) for line in warnings] == [(True, False)] * 2
    assert cli("show", "under")["metadata"]


def test_hook_payload(home, cli):
    cli("add", "Frozen", "--guard", "block", "--files", "a")
    tool_input = {"file_path": "a", "content": "x" * (32 * MIB - 200)}
    payload = json.dumps({"cwd": ".", "tool_name": "Write", "tool_input": tool_input})
    assert '"deny"' in capped(home, AGENTMEM, "hook", "claude", "pre-tool", stdin=payload).stdout

    done = capped(home, AGENTMEM, "hook", "claude", "pre-tool", source="cat /dev/zero")
    assert (done.returncode, done.stdout) == (0, "")
    assert "32 MiB" in failure_log.recent(home.host)[0].cause


@pytest.mark.parametrize("parser", ["front_matter", "secrets", "shell", "globs"])
def test_no_parser_is_quadratic(home, parser):
    done = capped(home, sys.executable, REPOSITORY / "tests/support/repetition.py", parser)
    assert (done.returncode, done.stderr) == (0, "")
