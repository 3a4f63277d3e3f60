"""`review` settles conflict copies, and loses neither text."""

import os

import pytest

from tests.support.home import AGENTMEM, snapshot

COPY = "port.sync-conflict-20261201-101010-ABCDEFG"


@pytest.fixture(autouse=True)
def folder(home):
    home.write(f".agentmem/{COPY}.md", "Port 6543")
    return home.write(".agentmem/port.md", "Port 5433").parent


def texts(folder):
    return {path.stem: path.read_text() for path in folder.iterdir()}


def test_review_shows_both_texts(cli):
    [conflict] = cli("review")["conflicts"]
    assert (conflict["current"]["content"], conflict["copy"]["content"]) == (
        "Port 5433",
        "Port 6543",
    )
    shown = cli.run("review").out
    assert "-Port 5433\n+Port 6543\n" in shown and f"--settle {COPY} --use" in shown


@pytest.mark.parametrize(("use", "kept", "other"), [("current", 5433, 6543), ("copy", 6543, 5433)])
def test_the_text_that_is_dropped_can_be_restored(cli, folder, use, kept, other):
    cli("review", "--settle", "port", "--use", use)
    assert texts(folder) == {"port": f"Port {kept}"}
    assert cli.run("review").out == "Nothing needs you.\n"
    assert cli("restore", "port")["content"] == f"Port {other}"


def test_both_texts_can_stay(home, cli, folder):
    home.write(".agentmem/port 3.md", "Port 5433")
    for copy in (COPY, "port 3"):
        cli("review", "--settle", copy, "--use", "both")
    assert texts(folder) == {"port": "Port 5433", "port-2": "Port 6543", "port-3": "Port 5433"}
    assert cli("list")["total"] == 3


@pytest.mark.parametrize(("use", "left"), [("current", {}), ("copy", {"port": "Port 6543"})])
def test_an_edit_against_a_delete_is_settled_either_way(cli, folder, use, left):
    (folder / "port.md").unlink()
    cli("review", "--settle", "port", "--use", use)
    assert texts(folder) == left


def test_a_copy_that_cannot_be_read_replaces_nothing(home, cli, folder):
    home.write(f".agentmem/{COPY}.md", "")
    assert "empty" in cli.error("review", "--settle", "port", "--use", "copy")["message"]
    assert texts(folder) == {"port": "Port 5433", COPY: ""}


def test_purge_erases_the_copy_too(home, cli):
    cli("rm", "port", "--purge")
    assert "6543" not in repr(snapshot(home.project))


def test_an_agent_may_not_settle_one(cli):
    assert cli.runs("agentmem review --settle port --use copy") == "deny"


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_review_asks_in_a_terminal(home, folder):
    import pexpect

    env = {**home.env, "TERM": "xterm"}
    terminal = pexpect.spawn(str(AGENTMEM), ["review"], cwd=home.project, env=env, timeout=60)
    terminal.expect("Port 6543")
    terminal.expect("quit")
    terminal.send("o\r")
    terminal.expect("Reviewed 1 of 1")
    terminal.close()
    assert texts(folder) == {"port": "Port 6543"}
