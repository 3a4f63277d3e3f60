"""The watcher gives the answer that a listing would, and lists only when it has to."""

import os
import random
import shutil
import sys
import time
from pathlib import Path

import pytest

from agentmem.store.folders import Folder, scan, scan_folder, signature
from agentmem.store.index import inotify
from agentmem.store.index import watcher as watch
from agentmem.store.index.database import Index
from agentmem.store.index.watcher import FEWEST_FILES, Watcher

linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems always list the folder")


def fill(folder, files=FEWEST_FILES + 20):
    folder.mkdir(parents=True)
    for number in range(files):
        (folder / f"{number}.md").write_text("first")
    return folder


def is_unchanged(watcher, folder, known):
    """What the index makes of `check`, which may answer with the names of the changed files."""
    answer = watcher.check(folder, known)
    if isinstance(answer, bool):
        return answer
    now = signature(scan(folder))
    assert answer or now == known, "a change went unnamed"
    return now == known


def settle(watcher, folder):
    """The folder's signature, which the watcher has been asked about until it could trust it."""
    known = signature(scan(folder))
    for _ in range(3):
        assert is_unchanged(watcher, folder, known)
    return known


@pytest.fixture
def folder(tmp_path):
    return fill(tmp_path / "parent" / "memories")


@pytest.fixture
def lists(monkeypatch):
    """Whether a watcher that has seen a folder a few times still lists it."""
    listed = []
    monkeypatch.setattr(watch, "scan_folder", lambda path: listed.append(path) or scan_folder(path))

    def still_lists(watcher, folder):
        known = settle(watcher, folder)
        listed.clear()
        assert is_unchanged(watcher, folder, known)
        return bool(listed)

    return still_lists


def rewrite(file):
    with open(file, "a") as opened:
        opened.write("more")


def replace(file):
    file.with_name(".new").write_text("other")
    os.replace(file.with_name(".new"), file)


def rebuild_folder(file):
    shutil.rmtree(file.parent)
    fill(file.parent)


def swap_parent(file):
    parent = file.parents[1]
    parent.rename(parent.with_name(f"old {time.monotonic_ns()}"))
    fill(file.parent)


CHANGES = [
    rewrite,
    replace,
    rebuild_folder,
    swap_parent,
    Path.unlink,
    lambda file: os.truncate(file, 1),
    lambda file: os.utime(file, (1, 1)),
    lambda file: file.rename(file.with_name(f"x{file.name}")),
    lambda file: file.rename(file.parents[2] / file.name),
    lambda file: file.with_name(f"n{file.name}").write_text("new"),
]


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_a_listing_after_any_changes(folder, seed):
    chance, watcher = random.Random(seed), Watcher()
    known = settle(watcher, folder)
    for _ in range(60):
        for change in chance.choices(CHANGES, k=chance.randrange(3)):
            change(chance.choice(sorted(folder.iterdir())))
        for _ in range(chance.randint(1, 3)):
            now = signature(scan(folder))
            assert is_unchanged(watcher, folder, known) == (known == now)
            known = now


@pytest.mark.parametrize("seed", range(2))
def test_an_index_that_trusts_it_has_the_files_as_they_are(folder, tmp_path, seed):
    chance, watcher, folders = random.Random(seed), Watcher(), [Folder("local", folder)]
    index, another_process = (Index(tmp_path / "index.db", folders) for _ in range(2))
    changes = [change for change in CHANGES if change not in (rebuild_folder, swap_parent)]
    for step in range(40):
        for change in chance.choices(changes, k=chance.randrange(3)):
            change(chance.choice(sorted(folder.iterdir())))
        if step == 20:
            (rebuild_folder, swap_parent)[seed](folder / "any.md")
        if chance.random() < 0.2:
            another_process.refresh()
        indexed = index.refresh(watcher.check).select("").values()
        assert {Path(memory.path).name: memory.content for memory in indexed} == {
            file.name: file.read_text() for file in folder.iterdir()
        }


@linux
def test_a_few_changes_are_named_and_the_folder_is_not_listed(folder):
    if not inotify.is_local(folder):
        pytest.skip("the temporary folder is not on a local file system")
    watcher = Watcher()
    known = settle(watcher, folder)
    replace(folder / "1.md")
    (folder / "2.md").unlink()
    assert watcher.check(folder, known) == {"1.md", "2.md"}
    assert watcher.check(folder, "another signature") is False


@linux
def test_a_quiet_folder_is_not_listed(folder, lists):
    if not inotify.is_local(folder):
        pytest.skip("the temporary folder is not on a local file system")
    watcher = Watcher()
    assert not lists(watcher, folder)
    rewrite(folder / "1.md")
    assert not lists(watcher, folder)


def test_a_small_or_missing_folder_is_always_listed(tmp_path, lists):
    assert lists(Watcher(), fill(tmp_path / "small", FEWEST_FILES - 1))
    assert lists(Watcher(), tmp_path / "missing")


def test_a_folder_with_a_hard_link_is_always_listed(folder, tmp_path, lists):
    os.link(folder / "1.md", tmp_path / "elsewhere")
    assert lists(Watcher(), folder)


@pytest.mark.parametrize("kind", ["nfs4", "cifs", "fuse.sshfs", "9p", "virtiofs", None])
def test_a_folder_that_another_machine_can_change_is_always_listed(
    folder, lists, monkeypatch, kind
):
    monkeypatch.setattr(inotify, "file_system", lambda _: kind)
    assert lists(Watcher(), folder)


@linux
@pytest.mark.parametrize("step", ["inotify_init1", "inotify_add_watch"])
def test_when_the_kernel_refuses_a_watch_the_folder_is_listed(folder, lists, monkeypatch, step):
    call = inotify._call

    def spoiled(name, *arguments):
        return call(name, -1, *arguments[1:]) if name == step else call(name, *arguments)

    monkeypatch.setattr(inotify, "_call", spoiled)
    assert lists(Watcher(), folder)


def test_a_change_that_sends_no_event_shows_when_trust_runs_out(folder, tmp_path):
    watcher = Watcher(trusted_seconds=0.2)
    known = settle(watcher, folder)
    os.link(folder / "1.md", tmp_path / "elsewhere")
    rewrite(tmp_path / "elsewhere")
    time.sleep(0.2)
    assert not is_unchanged(watcher, folder, known)


def test_it_looks_again_when_another_process_has_seen_a_change(folder, tmp_path):
    watcher = Watcher()
    settle(watcher, folder)
    os.link(folder / "1.md", tmp_path / "elsewhere")
    rewrite(tmp_path / "elsewhere")
    assert is_unchanged(watcher, folder, signature(scan(folder)))


@linux
def test_a_symlink_that_is_aimed_elsewhere_is_followed(folder, tmp_path):
    link, watcher = tmp_path / "link", Watcher()
    link.symlink_to(folder)
    known = settle(watcher, link)
    link.unlink()
    link.symlink_to(fill(tmp_path / "other", FEWEST_FILES))
    assert not is_unchanged(watcher, link, known)


def test_more_events_than_the_queue_holds_lose_nothing(folder):
    watcher = Watcher()
    for flood in (20_000, 0):
        known = settle(watcher, folder)
        for number in range(flood):
            os.utime(folder / f"{number % 2}.md")
        rewrite(folder / "2.md")
        assert not is_unchanged(watcher, folder, known)


def test_another_call_cannot_take_the_event_of_an_edit_during_a_listing(folder, monkeypatch):
    watcher, known = Watcher(), signature(scan(folder))
    is_unchanged(watcher, folder, known)

    def overtaken(path):
        monkeypatch.setattr(watch, "scan_folder", scan_folder)
        listing = scan_folder(path)
        rewrite(folder / "1.md")
        is_unchanged(watcher, folder.parent, "")
        return listing

    monkeypatch.setattr(watch, "scan_folder", overtaken)
    is_unchanged(watcher, folder, known)
    assert not is_unchanged(watcher, folder, known)


def test_a_folder_that_was_away_during_a_listing_is_not_taken_for_empty(folder, monkeypatch):
    watcher, empty = Watcher(), signature([])
    is_unchanged(watcher, folder, empty)

    def while_away(path):
        away = folder.parent.rename(folder.parent.with_name("away"))
        listing = scan_folder(path)
        away.rename(folder.parent)
        return listing

    monkeypatch.setattr(watch, "scan_folder", while_away)
    assert is_unchanged(watcher, folder, empty)
    monkeypatch.setattr(watch, "scan_folder", scan_folder)
    assert not is_unchanged(watcher, folder, empty)


@linux
def test_it_names_the_file_system():
    assert inotify.file_system(Path("/proc/self")) == "proc"
