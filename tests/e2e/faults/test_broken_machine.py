"""A full disk, a read-only home, a damaged cache, a held lock, no git."""

import errno
import json
import os
import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial

import pytest

from agentmem.base.locks import locked
from agentmem.store import journal
from tests.support.home import AGENTMEM, snapshot

QUESTION = "why does npm install break the workspace links?"


@pytest.fixture(autouse=True)
def furnished(home, cli):
    cli("add", "Use pnpm", "npm install breaks the workspace links.")
    cli("add", "Frozen", "--team", "--guard", "block", "--files", "db/**,gone.txt")
    cli.context("session-start", source="startup")
    cli("show", "frozen")


def still_works(cli, session="two"):
    assert cli.edits("db/a.sql") == "deny"
    assert "workspace links" in cli.context("prompt", session=session, prompt=QUESTION)
    assert "Use pnpm" in cli.context("session-start", session=session, source="startup")
    assert cli.titles("search", "pnpm") == ["Use pnpm"]


def databases(home):
    found = [*home.host.cache_dir.rglob("*.db"), *home.host.state_dir.rglob("*.db")]
    assert len(found) >= 3
    return found


def memory_files(home):
    return {k: v for k, v in snapshot(home.path).items() if k.endswith((".md", "-tmp"))}


@pytest.mark.parametrize("damage", ["junk", "empty", "cut short", "deleted", "a folder"])
def test_a_damaged_cache_costs_no_result(home, cli, damage):
    for path in databases(home):
        data = path.read_bytes()
        path.unlink()
        if damage == "a folder":
            path.mkdir()
        elif damage != "deleted":
            path.write_bytes(
                {"junk": b"junk" * 999, "empty": b"", "cut short": data[:5000]}[damage]
            )
    still_works(cli)
    cli("add", "Written afterwards")


def test_junk_in_any_one_page_costs_no_result(home, cli):
    noise = random.Random(1)
    for path in databases(home):
        whole = path.read_bytes()
        for start in range(4096, len(whole), 4096):
            path.write_bytes(whole[:start] + noise.randbytes(4096) + whole[start + 4096 :])
            still_works(cli, session=f"{path.name} {start}")


def test_a_locked_cache_gives_what_the_files_say(home, cli):
    [cache] = home.host.cache_dir.glob("memories/*.db")
    with closing(sqlite3.connect(cache)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        home.write(".agentmem/new.md", "---\nguard: block\nfiles: new.txt\n---\nKafka lags")
        assert cli.edits("new.txt") == "deny"
        assert "workspace links" in cli.context("prompt", prompt=QUESTION)


def test_a_held_lock_stops_only_writes(home, cli, monkeypatch):
    monkeypatch.setattr(journal, "locked", partial(locked, wait=0.1))
    with locked(home.host.store_dir / ".lock"):
        error = cli.error("add", "Blocked")
        still_works(cli)
    assert error["code"] == "busy"
    assert "Nothing was changed" in error["message"]


def test_without_git_only_git_commands_fail(cli):
    bare = cli.at(PATH="")
    still_works(bare)
    assert bare("add", "Shared", "--team")["scope"] == "team"
    assert bare("show", "frozen")["flags"] == ["stale"]
    assert bare.error("guard-check")["code"] == "no_git"


def test_a_disk_that_fills_in_mid_write_loses_nothing(home, cli, monkeypatch):
    before, sync = memory_files(home), os.fsync
    for allowed in range(3):
        room = iter(range(allowed))

        def fill(descriptor, room=room):
            if next(room, None) is None:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            sync(descriptor)

        monkeypatch.setattr(os, "fsync", fill)
        assert "Free some disk space" in cli.error("rm", "use-pnpm", "frozen")["message"]
        assert memory_files(home) == before
    still_works(cli)


MOUNTS = {
    "read-only": 'mount --bind "$HOME" "$HOME" && mount -o remount,bind,ro "$HOME"',
    "full": 'cp -a "$HOME" "$TMPDIR/copy" && mount -t tmpfs -o size=1m none "$HOME" '
    '&& cp -a "$TMPDIR/copy/." "$HOME" && ! cat /dev/zero > "$HOME/filler" 2>/dev/null',
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a mount namespace")
@pytest.mark.parametrize("kind", MOUNTS)
def test_on_a_real_file_system_that_takes_no_writes(home, kind):
    def run(*words, stdin=""):
        script = f'{MOUNTS[kind]} && cd "$0" && exec "$@"'
        argv = ["/usr/bin/unshare", "-rm", "sh", "-c", f'rm -rf "$TMPDIR/copy"; {script}']
        path = {"PATH": f"{home.bin}:/usr/bin:/bin"}
        return home.spawn([*argv, home.project, *words], stdin=stdin, env=path)

    try:
        run("true").check_returncode()
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("this machine allows no mount namespace")
    home.write(".agentmem/new.md", "Kafka consumers lag after a rebalance")

    refused = run(AGENTMEM, "add", "One more")
    assert refused.returncode == 1
    assert {"read-only": "writable", "full": "disk space"}[kind] in refused.stderr
    assert "Kafka" in run(AGENTMEM, "search", "kafka").stdout
    edit = {"tool_name": "Edit", "tool_input": {"file_path": "db/a"}}
    payload = json.dumps({"cwd": ".", "prompt": QUESTION, **edit})
    assert '"deny"' in run(AGENTMEM, "hook", "claude", "pre-tool", stdin=payload).stdout
    assert "workspace links" in run(AGENTMEM, "hook", "claude", "prompt", stdin=payload).stdout


def test_a_hook_gives_its_neutral_reply_when_a_module_cannot_be_imported(home):
    script = "import sys; sys.modules['_sqlite3'] = None; import agentmem.__main__ as m; m.main()"
    call = {"tool_name": "Write", "tool_input": {"file_path": "a.py"}, "cursor_version": "1"}
    words = [sys.executable, "-c", script, "hook", "cursor", "pre-tool"]
    done = home.spawn(words, stdin=json.dumps(call))
    assert (done.returncode, json.loads(done.stdout)) == (0, {"permission": "allow"})
