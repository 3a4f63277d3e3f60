"""Changes to guarded files and to sources are noticed with no shell, no git and no change time."""

import os
import time

import pytest

from agentmem.base.stamps import settled_stamp_text, stamp_text

CALL = {"tool_name": "Bash", "tool_input": {"command": "make"}}


@pytest.fixture
def guard(home, cli):
    for name in ("gen/api.ts", "gen/same.ts", "db/schema.sql", "src/app.ts"):
        home.write(name, "old\n")
    return cli("add", "Generated", "--team", "--guard", "block", "--files", "gen/**,db/*.sql")


def test_what_a_command_changed_added_and_deleted_is_reported_once(home, cli, guard):
    cli.hook("pre-tool", **CALL)
    for name in ("gen/api.ts", "gen/deep/é.ts", "src/app.ts"):
        home.write(name, "new\n")
    home.write("gen/same.ts", "old\n")
    (home.project / "db/schema.sql").unlink()

    said = "changed db/schema.sql, gen/api.ts, gen/deep/é.ts, which are guarded (Generated)"
    assert said in cli.hook("post-tool", **CALL)["systemMessage"]
    cli.hook("pre-tool", **CALL)
    assert cli.hook("post-tool", **CALL) == {}


def test_a_command_that_deletes_the_guard_is_reported(cli, guard):
    cli.hook("pre-tool", **CALL)
    os.unlink(guard["path"])
    assert "a guard's own file" in cli.hook("post-tool", **CALL)["systemMessage"]


def test_an_edit_tools_change_is_not_blamed_on_a_running_command(home, cli, guard):
    cli.hook("pre-tool", **CALL)
    edit = {"file_path": str(home.write("gen/api.ts", "approved\n"))}
    cli.hook("post-tool", tool_name="Edit", tool_input=edit)
    assert cli.hook("post-tool", **CALL) == {}


def test_an_old_source_that_was_just_written_is_read_again(home, monkeypatch):
    """On Windows `st_ctime` is when a file was created, so only its mtime shows the write."""
    path, now = home.write("AGENTS.md", "new\n"), time.time_ns() + 3600 * 10**9
    os.utime(path, ns=(now, now))
    monkeypatch.setattr(time, "time_ns", lambda: now)
    assert settled_stamp_text(path) != stamp_text(path)
