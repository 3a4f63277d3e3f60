"""Two machines change one memory, or its name."""

from pathlib import Path

import pytest

from agentmem.capture.log import CaptureResult
from agentmem.capture.session.activity import SessionActivity
from agentmem.capture.session.handoff import SessionSpan, save_handoff
from agentmem.store.store import Store
from tests.support.home import needs_git

pytestmark = needs_git


def sync(*machines):
    return [machine("sync") for machine in machines][-1]


def rename(machine, old, new):
    (machine.store / "_global" / old).rename(machine.store / "_global" / new)


@pytest.mark.parametrize("other_change", ["edit", "rm"])
@pytest.mark.parametrize("guard_first", [True, False])
def test_a_new_guard_holds_on_both_machines(a, b, remote, other_change, guard_first):
    a("add", "The schema is generated", "--name", "schema", "--files", "schema.sql")
    a("sync", remote, "--yes")
    b("sync", remote)
    a("edit", "schema", "--guard", "block")
    b(other_change, "schema", *(["--content", "Reworded"] if other_change == "edit" else []))
    sync(*((a, b, a) if guard_first else (b, a, b)))
    for machine in (a, b):
        assert machine.edits("schema.sql") == "deny"
        machine.home.write("schema.sql", "changed")
        machine.home.git("add", "schema.sql")
        assert machine.run("guard-check", "--staged").code == 1


def test_settling_a_conflict_can_lift_the_guard_everywhere(a, b, shared):
    a.write("port.md", "---\nguard: block\nreads: .env\n---\nPort 1")
    b.write("port.md", "Port 2")
    [copy] = sync(a, b, a)["conflicts"]
    assert b.runs("cat .env") == b.runs(f"rm '{(b.store / copy).as_posix()}'") == "deny"
    b("review", "--settle", Path(copy).stem, "--use", "current")
    sync(b, a)
    assert a.runs("cat .env") is None


def test_a_new_guard_does_not_wait_for_a_file_that_stays_behind(a, b, shared):
    a.write("port.md", "---\nguard: block\nreads: .env\n---\nPort 1")
    b.write("port.md", "<<<<<<< ours\nPort 2\n=======\nPort 3\n>>>>>>> theirs\n")
    [copy] = sync(a, b)["conflicts"]
    assert b.runs("cat .env") == "deny"
    b("review", "--settle", Path(copy).stem, "--use", "current")
    assert sync(b, b)["conflicts"] == []


@pytest.mark.parametrize(
    ("old", "new"), [("port.md", "Port.md"), ("caf\xe9.md", "cafe\u0301.md"), ("a.md", "a.MD")]
)
@pytest.mark.parametrize("text", [b"Port 1", b"Port 2"])
def test_a_new_spelling_of_a_name_is_followed(a, b, remote, old, new, text):
    a.write(old, "Port 1")
    a("sync", remote)
    b("sync", remote)
    rename(a, old, new)
    a.write(new, text)
    assert sync(a, b)["received"] == [f"_global/{new}"]
    for machine in (a, b):
        found = {path.name: path.read_bytes() for path in machine.store.glob("_global/[!.]*")}
        assert found == {new: text}
    assert len(a.home.git("ls-tree", "-r", "main", cwd=remote).splitlines()) == 1


@pytest.mark.parametrize("renamer_first", [True, False])
def test_an_edit_follows_a_rename_on_the_other_machine(a, b, shared, renamer_first):
    rename(a, "port.md", "Port.md")
    b.write("port.md", "Port 2")
    sync(*((a, b, a) if renamer_first else (b, a, b)))
    assert a.files() == b.files() == {"Port.md": b"Port 2"}


def test_two_new_files_that_differ_in_case_are_one_conflict(a, b, shared):
    a.write("Host.md", "Host 1")
    b.write("host.md", "Host 2")
    assert len(sync(a, b, a)["conflicts"]) == 1
    assert a.files() == b.files() and {b"Host 1", b"Host 2"} < set(a.files().values())


def test_a_renamed_file_that_stays_behind_deletes_nothing(a, b, shared):
    rename(a, "port.md", "Port.md")
    a.write("Port.md", "")
    sync(a, b)
    assert b.files() == {"port.md": b"Port 1"}


def test_a_remote_that_holds_both_spellings_of_a_rename_is_mended(a, b, remote, shared):
    clone = a.home.root / "clone"
    a.home.git("clone", "-q", remote, clone)
    a.home.write(clone / "_global/Port.md", "Port 2")
    a.home.commit(cwd=clone)
    a.home.git("push", "-q", cwd=clone)
    rename(a, "port.md", "Port.md")
    a.write("Port.md", "Port 2")
    sync(b, a, b)
    assert a.files() == b.files() == {"Port.md": b"Port 2"}


def on_purpose(machine, text):
    machine("handoff", text)


def automatic(machine, text):
    with Store(machine.host) as store:
        work = SessionActivity(request=text)
        save_handoff(store, SessionSpan(text, "claude", 0, 1), work, text, CaptureResult())


@pytest.mark.parametrize("leave", [on_purpose, automatic])
def test_each_machine_keeps_its_handoff_of_the_day(a, b, remote, leave):
    for day_part in ("Morning", "Evening"):
        leave(a, f"{day_part} at the desk")
        leave(b, f"{day_part} on the train")
        for machine in (a, b, a):
            assert machine("sync", remote, "--yes")["conflicts"] == []
        assert a.texts() == b.texts()
        assert [text[:13] for text in a.texts()] == [f"{day_part} at th", f"{day_part} on th"]
