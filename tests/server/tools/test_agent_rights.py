"""Whatever a tool changes can be undone, and what is pinned for every project is out of reach."""

from pathlib import Path

import pytest

from agentmem.server.tools import write
from agentmem.server.tools.registry import TOOLS
from tests.support.clock import let_days_pass
from tests.support.mcp_client import connect


def test_a_memory_that_is_pinned_or_a_guard_in_the_global_scope_is_out_of_reach(home, cli):
    cli("add", "Pinned", "--global", "--pin")
    cli("add", "Guarding", "--global", "--guard", "block", "--files", "a")
    cli("add", "Plain", "--global")
    cli("add", "Here", "--pin")
    before = cli("backup")["memories"]
    with connect(home, "--tools", "all") as server:
        for name in ("pinned", "guarding"):
            server.error("memory_update", id=name, content="Other")
            server.error("memory_update", id=name, content="Other", pinned=False, guard="none")
            server.error("memory_promote", id=name, to="team")
            server.error("memory_delete", id=name)
            server.error("memory_link", source_id="here", target_id=name, type="supersedes")
        assert "global scope" in server.error("memory_update", id="plain", pinned=True)
        assert "global scope" in server.error("memory_promote", id="here", to="global")
    assert cli("backup")["memories"] == before


# Each call, with the memories to restore afterwards.
CHANGES = [
    ("memory_update", {"id": "port", "content": "6543", "ttl": "1s"}, ["port"]),
    ("memory_update", {"id": "shared", "title": "Other"}, ["shared"]),
    ("memory_delete", {"id": "brief"}, ["brief"]),
    ("memory_promote", {"id": "port"}, ["port"]),
    ("memory_promote", {"id": "port", "to": "global"}, ["port"]),
    ("memory_promote", {"id": "shared", "to": "global"}, ["shared"]),
    ("memory_link", {"source_id": "shared", "target_id": "port"}, ["port"]),
    ("memory_handoff", {"summary": "Later"}, ["handoff"]),
    ("memory_batch_delete", {"ids": ["port", "shared"]}, ["port", "shared"]),
    ("memory_cleanup", {}, ["old"]),
    ("memory_clear", {"confirm": True}, ["port", "old", "handoff"]),
]


def test_every_tool_that_changes_a_memory_is_tried():
    only_add = {"memory_write", "memory_batch_write"}
    assert {name for name, _, _ in CHANGES} | only_add == {
        tool.name for tool in TOOLS if tool.run.__module__ == write.__name__
    }


def test_each_change_can_be_undone_for_30_days(home, cli, monkeypatch):
    cli("add", "Port", "5433")
    cli("add", "Shared", "--team")
    cli("add", "Brief", "--global")
    cli("handoff", "Earlier")
    old = Path(cli("add", "Old")["path"])
    old.write_text(old.read_text().replace("---\n", "---\nexpires: 2020-01-01\n", 1))

    def files():
        found = (path for path in home.path.rglob("*.md") if ".trash" not in path.parts)
        return {path: path.read_bytes() for path in found}

    before = files()
    with connect(home, "--tools", "all") as server:
        for tool, arguments, restored in CHANGES:
            server.call(tool, **arguments)
            assert files() != before, tool
            with monkeypatch.context() as later:
                let_days_pass(later, 29.9)
                cli("add", "Unrelated", "--name", "unrelated")  # a write clears the old trash
                cli("rm", "--purge", "unrelated")
                for ref in restored:
                    cli("restore", ref)
            assert files() == before, tool
            for version in home.path.rglob(".trash/*"):
                version.unlink()


@pytest.mark.parametrize("scope", ["local", "global"])
def test_a_deleted_memory_is_not_restored_over_a_teams_of_the_same_name(cli, scope):
    cli("add", "Port", "private", *["--global"] * (scope == "global"))
    cli("rm", "port")
    cli("add", "Port", "shared", "--team")
    assert cli("restore", "port")["scope"] == scope
    assert cli("show", "team:port")["content"] == "shared"
