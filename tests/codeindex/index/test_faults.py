"""A fault in the cache, in git or in another process slows a query, and never fails it."""

import errno
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from agentmem.base.errors import AgentmemError
from agentmem.codeindex import feedback
from agentmem.codeindex.index import code_index, schema, workers
from agentmem.codeindex.index.code_index import open_index
from agentmem.codeindex.status import status
from tests.support.home import AGENTMEM
from tests.support.mcp_client import connect

MANY = 260
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals or sh")


@pytest.fixture
def cache(code, home):
    code.write({"auth.py": "def refresh_token(): ..."})
    assert code.found("refresh token") == ["auth.py::refresh_token"]
    return open_index(home.host, home.project).path


@pytest.fixture
def large(code):
    """Enough files to be read by worker processes."""
    code.write({f"m{n}.py": f"def f{n}(): g{n}()\ndef g{n}(): ...\n" for n in range(MANY)})


def assert_sound(home):
    with closing(sqlite3.connect(open_index(home.host, home.project).path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        for table, rows in {"files": MANY, "body": MANY, "symbols": 2 * MANY}.items():
            assert db.execute(f"SELECT count(*) FROM {table}").fetchone() == (rows,)


def damage_rows(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)
        schema.next_generation(db)


DAMAGE = {
    "deleted": lambda path: shutil.rmtree(path.parent),
    "empty": lambda path: path.write_bytes(b""),
    "garbage": lambda path: path.write_bytes(random.Random(1).randbytes(9000)),
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 2),
    "zeroed": lambda path: path.write_bytes(path.read_bytes()[:8192].ljust(99_999, b"\0")),
    "table gone": lambda path: damage_rows(path, "DROP TABLE symbols"),
    "broken json": lambda path: damage_rows(path, "UPDATE refs SET json = '[['"),
    "orphan rows": lambda path: damage_rows(path, "UPDATE files SET id = 77"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_built_again(code, cache, damage):
    DAMAGE[damage](cache)
    assert code.found("refresh token") == ["auth.py::refresh_token"]
    assert code.status()["cache"] == str(cache)


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_locked_cache_is_bypassed_and_left_alone(code, cache, lock, monkeypatch):
    monkeypatch.setattr(code_index, "_WAIT_SECONDS", 0.05)
    monkeypatch.setattr(code_index, "_RETRY_SECONDS", 0)
    inode = cache.stat().st_ino
    code.write({"new.py": "def renew_token(): ..."})
    with closing(sqlite3.connect(cache, isolation_level=None)) as other:
        other.execute(f"BEGIN {lock}")
        reply = code.context("renew")
    assert reply.data["results"][0]["symbol"] == "renew_token"
    assert "locked" in reply.warnings[0]
    assert not code.context("renew").warnings
    assert cache.stat().st_ino == inode


def test_an_unwritable_home_still_gets_answers(code, home):
    for variable in ("XDG_CACHE_HOME", "XDG_STATE_HOME"):
        home.env[variable] = str(home.write(home.root / "a file", ""))
    for name in ("first", "second"):
        code.write({"a.py": f"def {name}(): ..."})
        assert code.found(name) == [f"a.py::{name}"]
    assert code.status()["cache"] is None


def test_a_full_disk_still_gets_answers(code, cache, monkeypatch):
    really_connect = schema.connect

    def nearly_full(path, wait=0):
        db = really_connect(path, wait)
        if path != ":memory:":
            db.execute("PRAGMA max_page_count = 1")  # no larger than it is now
        return db

    def no_space(*args, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(schema, "connect", nearly_full)
    monkeypatch.setattr(feedback, "append_to_log", no_space)
    code.write({"big.py": "".join(f"def step{n}(): ...\n" for n in range(2000))})
    reply = code.context("step1999")
    assert reply.data["results"][0]["symbol"] == "step1999"
    assert "full" in reply.warnings[0]


def test_without_git_only_the_history_is_missing(code, home):
    code.write({"a.py": "def go(): ...", "gen.py": "def go(): ...", ".gitignore": "gen.py"})
    home.commit()
    home.env["PATH"] = ""
    assert code.found("go") == ["a.py::go"]
    assert code.status()["commits"] == 0


@posix_only
def test_a_repository_runs_nothing_of_its_own(code, home, large):
    """Neither through git's config, nor as a module that a worker would import."""
    marker = home.root / "ran"
    script = home.write(home.root / "trap.sh", f"#!/bin/sh\necho > '{marker}'\n")
    script.chmod(0o755)
    for module in ("pickle", "queue", "sitecustomize", "tree_sitter", "agentmem/__init__"):
        home.write(f"{module}.py", f"open({str(marker)!r}, 'w')")
    home.write(".gitattributes", "* diff=trap")
    home.commit()
    for key in "core.fsmonitor core.pager diff.external diff.trap.textconv gpg.program".split():
        home.git("config", key, script)
    facts = home.json("code", "status")
    assert (facts["commits"], facts["files"]) == (1, MANY + 6)

    # A partial clone asks its remote for an object that is missing.
    tree = home.git("rev-parse", "HEAD^{tree}")
    (home.project / ".git/objects" / tree[:2] / tree[2:]).unlink()
    remote = {"url": home.root, "promisor": "true", "uploadpack": script}
    for key, value in remote.items():
        home.git("config", f"remote.origin.{key}", value)
    assert code.status(rebuild=True)["commits"] == 0
    assert not marker.exists()


def test_files_are_read_in_process_when_workers_cannot_start(code, home, large, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(home.root / "gone"))
    assert code.status()["symbols"] == 2 * MANY


@posix_only
def test_a_file_that_crashes_its_grammar_is_indexed_by_its_words(code, home, monkeypatch):
    program = (
        "import os; import agentmem.codeindex.index.workers as w; read = w.read_record\n"
        "w.read_record = lambda *a: os._exit(139) if a[1] == 'm1.py' else read(*a); w._serve()"
    )
    python = home.write(home.root / "python", f'#!/bin/sh\nexec "{sys.executable}" -c "{program}"')
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    monkeypatch.setattr(workers, "_MIN_FILES_FOR_WORKERS", 2)
    monkeypatch.setattr(workers, "_BATCH_SIZE", 3)
    code.write({f"m{n}.py": f"def name{n}(): ..." for n in range(3)})
    assert [code.found(f"name{n}") for n in range(3)] == [
        ["m0.py::name0"],
        ["m1.py"],
        ["m2.py::name2"],
    ]


def test_two_servers_that_index_at_once_leave_one_sound_index(home, large):
    with connect(home) as one, connect(home) as two:
        calls = [s.start("code_graph", name=f"g{n}") for n, s in enumerate((one, two, one))]
        callers = [call.result().content[0].text.split()[-1] for call in calls]
    assert callers == ["f0", "f1", "f2"]
    assert_sound(home)


def test_two_writers_see_each_others_work(code, home, cache, monkeypatch):
    monkeypatch.setattr(code_index, "_WAIT_SECONDS", 60)
    other = code_index.CodeIndex(home.project, cache)

    def edit_and_ask(server, path):
        for n in range(15):
            home.write(path, f"def v{n}(): ...")
            names = server.ask(home.host, lambda view: [s.name for s in view.symbols(path)])
            assert (names, server.trouble) == ([f"v{n}"], "")

    with ThreadPoolExecutor() as pool:
        servers = (other, open_index(home.host, home.project))
        list(pool.map(edit_and_ask, servers, ("one.py", "two.py")))
    assert code.defined("v14") == ["one.py::v14", "two.py::v14"]


@posix_only
def test_kill_9_while_indexing_leaves_a_sound_index(code, home, large):
    journal = open_index(home.host, home.project).path.with_suffix(".sqlite-journal")
    for delay in (0, 0.1, 0.25):
        command = [AGENTMEM, "code", "reindex"]
        options = {"cwd": home.project, "env": home.env, "stdout": subprocess.DEVNULL}
        process = subprocess.Popen(command, start_new_session=True, **options)
        while not journal.exists():
            assert process.poll() is None
            time.sleep(0.002)
        time.sleep(delay)
        process.send_signal(signal.SIGKILL)
        process.wait()
        code.write({"m0.py": f"def f0(): g0()\ndef g0(): ...\n# {delay}"})
        assert code.graph("callers", "g7") == ["m7.py::f7"]
        assert_sound(home)


def test_a_worker_stops_when_its_input_closes(home):
    done = home.spawn([sys.executable, "-P", "-m", workers.__name__], timeout=30)
    assert (done.returncode, done.stderr) == (0, "")


def test_an_interrupted_update_changes_nothing(code, home, cache):
    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    before = cache.read_bytes()
    code.write({"a.py": "a = 1", "auth.py": "b = 1", "c.py": "c = 1"})
    with pytest.raises(KeyboardInterrupt):
        code.status(progress=interrupt)
    assert cache.read_bytes() == before
    assert code.status()["symbols"] == 3


def test_a_server_reports_progress_before_its_client_times_out(code):
    code.write({"a.py": "def go(): ...", "b.py": "b = 1"})
    halfway, go_on = threading.Event(), threading.Event()

    def pause(done, total):
        halfway.set()
        go_on.wait(30)

    with pytest.raises(AgentmemError, match="still being built"):
        code.ask(status, timeout=0, progress=pause)
    assert halfway.wait(30)
    assert code.status() == {"state": "indexing", "done": 1, "total": 2}
    with pytest.raises(AgentmemError, match="1 of 2 files"):
        code.context("go", timeout=0.01)
    go_on.set()
    assert code.found("go", timeout=30) == ["a.py::go"]


def test_indexes_unused_for_a_month_are_deleted(code, home, cache):
    old, recent = (home.write(cache.with_name(f"{n}.sqlite"), "") for n in ("old", "recent"))
    os.utime(old, (1, 1))
    code.status(rebuild=True)
    assert (old.exists(), recent.exists()) == (False, True)
