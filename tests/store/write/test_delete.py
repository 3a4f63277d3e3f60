"""Deleting, restoring, erasing and garbage collection."""

import time
from pathlib import Path

import pytest

from tests.support.clock import let_days_pass
from tests.support.home import snapshot


def test_restore_undoes_an_update_and_a_delete(cli):
    path = Path(cli("add", "Fact", "first", "--team")["path"])
    original = path.read_bytes()
    cli("edit", "fact", "--content", "second")
    cli("restore", "fact")
    assert path.read_bytes() == original

    cli("rm", "fact")
    assert cli("list")["total"] == 0
    assert cli("restore", "fact")["scope"] == "team"
    assert path.read_bytes() == original


def test_rm_removes_all_or_none(cli):
    cli("add", "Fact")
    cli.error("rm", "fact", "missing")
    assert cli.titles("list") == ["Fact"]


@pytest.mark.parametrize("deleted_first", [False, True])
def test_purge_leaves_no_trace(home, cli, deleted_first):
    cli("add", "Zanzibar plan", "zanzibar one", "--global")
    cli("add", "Other")
    cli("edit", "zanzibar", "--content", "zanzibar two")
    cli("link", "other", "zanzibar")
    cli("show", "zanzibar")
    cli.context("prompt", prompt="what is the zanzibar plan?")
    cli.at(home.repository("second"))("search", "zanzibar")
    if deleted_first:
        cli("rm", "zanzibar")

    cli("rm", "zanzibar", "--purge")
    assert cli.titles("list") == ["Other"]
    assert [k for k, v in snapshot(home.path).items() if "zanzibar" in f"{k}{v}".lower()] == []


def test_an_expired_memory_is_hidden_then_collected(home, cli, monkeypatch):
    cli("add", "Freeze deploys", "--ttl", "90s")
    cli("add", "Pinned freeze", "--ttl", "90s", "--pin")
    assert cli("list")["total"] == 2
    later = time.time() + 100
    monkeypatch.setattr(time, "time", lambda: later)

    assert cli.titles("list") == cli.titles("search", "freeze") == []
    assert {m["flags"][0] for m in cli("list", "--include-expired")["memories"]} == {"expired"}
    assert cli("stats")["expired"] == 2
    assert len(cli("gc")["expired"]) == 1
    assert cli.titles("list", "--include-expired") == ["Pinned freeze"]

    later += 31 * 86400
    assert cli("gc")["emptied"] == 1
    assert "in the trash" in cli.error("restore", "freeze-deploys")["message"]


def test_gc_days_trashes_only_unused_plain_local_memories(home, cli, monkeypatch):
    local = Path(cli("path")["local"])
    old = "---\ndate: 2020-01-01\n{}\n---\n{}"
    for name, extra in {
        "idle": "",
        "read": "",
        "pin": "pinned: true",
        "guard": "guard: warn\nfiles: a",
    }.items():
        home.write(local / f"{name}.md", old.format(extra, name))
    home.write(".agentmem/team.md", old.format("", "team"))
    let_days_pass(monkeypatch, 31)
    cli("add", "fresh")
    cli("show", "read")

    assert set(cli("stats")["unused"]) == {"idle", "pin", "guard", "team"}
    assert cli("gc", "--days", "30")["unused"] == ["idle"]


def test_each_restore_goes_one_text_further_back_and_none_is_lost(cli):
    cli("add", "Fact", "1")
    for content in "23":
        cli("edit", "fact", "--content", content)
    assert [cli("restore", "fact")["content"] for _ in range(4)] == ["2", "1", "3", "2"]


def test_purge_takes_the_global_copy_too(cli):
    cli("add", "Fact")
    cli("promote", "fact", "--to", "global")
    cli("rm", "fact", "--purge")
    assert cli.titles("list") == []


def test_a_removal_that_cannot_be_done_changes_and_blocks_nothing(home, cli):
    cli("add", "Fact")
    (home.project / ".agentmem/folder.md").mkdir(parents=True)
    assert "is a folder" in cli.error("rm", "fact", "folder")["message"]
    cli("add", "Next")
    assert cli.titles("list") == ["Next", "Fact"]
