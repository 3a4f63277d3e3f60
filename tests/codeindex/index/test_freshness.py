"""Every answer is about the files as they are now, and only about those that belong."""

import os
import time

import pytest

from agentmem.base import stamps
from agentmem.base.errors import Refused
from agentmem.base.limits import MIB
from agentmem.base.settings import CODE_EXCLUDE, CODE_MAX_FILE_BYTES
from agentmem.base.settings_writer import save_settings
from agentmem.codeindex.index import refresh, scan
from agentmem.codeindex.index.code_index import open_index

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs symlinks, pipes or odd names")


@pytest.fixture(params=["just written", "settled"])
def any_age(request, monkeypatch):
    """A new file is hashed again, and an old one is trusted by its stamp."""
    if request.param == "settled":
        scan_now = scan.Scanner.scan
        monkeypatch.setattr(scan.Scanner, "scan", lambda *a: time.sleep(0.04) or scan_now(*a))


def parsed(code):
    """How many files the next question reads."""
    totals = [0]
    code.status(progress=lambda done, total: totals.append(total))
    return totals[-1]


def test_an_edit_a_rename_and_a_delete_show_at_once(code, home, any_age):
    code.write({"a.py": "def first(): ..."})
    assert code.defined("first") == ["a.py::first"]
    code.write({"a.py": "def second(): ..."})
    assert (code.defined("first"), code.found("second")) == ([], ["a.py::second"])
    (home.project / "a.py").rename(home.project / "b.py")
    assert code.found("second") == ["b.py::second"]
    (home.project / "b.py").unlink()
    assert code.found("second") == []


@posix_only
def test_a_new_file_deep_down_shows_and_a_link_in_its_place_does_not(code, home, any_age):
    code.write({"a/b/one.py": "one = 1"})
    assert code.paths() == {"a/b/one.py"}
    code.write({"a/b/two.py": "two = 2"})
    assert code.paths() == {"a/b/one.py", "a/b/two.py"}
    (home.project / "a/b").rename(home.path / "outside")
    (home.project / "a/b").symlink_to(home.path / "outside")
    assert code.paths() == set()


def test_a_branch_switch_shows_at_once(code, home, any_age):
    code.write({"a.py": "def on_main(): ..."})
    home.commit()
    main = code.status()["digest"]
    home.git("switch", "-q", "-c", "other")
    code.write({"a.py": "def elsewhere(): ..."})
    home.commit()
    assert code.status()["digest"] != main
    home.git("switch", "-q", "main")
    assert (code.defined("on_main"), code.defined("elsewhere")) == (["a.py::on_main"], [])
    assert code.status()["digest"] == main


def test_an_edit_that_leaves_size_and_times_alone_shows(code, home, monkeypatch):
    monkeypatch.setattr(scan, "hash", lambda facts: 1, raising=False)  # a very coarse clock
    for name in ("aaa", "bbb", "ccc"):
        code.write({"a.py": f"def {name}(): ..."})
        assert code.defined(name) == [f"a.py::{name}"]


@posix_only
def test_an_edit_that_restores_the_old_mtime_shows(code, home, any_age):
    path = home.write("a.py", "def aaa(): ...")
    os.utime(path, (1, 1))
    code.status()
    home.write("a.py", "def bbb(): ...")
    os.utime(path, (1, 1))
    assert code.defined("bbb") == ["a.py::bbb"]


def test_only_changed_files_are_parsed(code, home, any_age):
    code.write({"a.py": "a = 1", "b.py": "b = 1", "c.py": "c = 1"})
    assert (parsed(code), parsed(code)) == (3, 0)
    code.write({"a.py": "a = 22", "b.py": "b = 1"})
    assert (parsed(code), parsed(code)) == (1, 0)


def test_files_with_old_timestamps_are_not_read_again(code, home, monkeypatch):
    code.write({"a.py": "a = 1"})
    code.status()
    monkeypatch.setattr(stamps, "is_settled", lambda *_: True)
    code.status()
    monkeypatch.setattr(refresh, "read_source", lambda *_: pytest.fail("read again"))
    assert code.status()["files"] == 1


def test_ignore_files_nest_as_in_git(code, home):
    names = "a.py a.log top.py sub/top.py sub/keep.log sub/b.log sub/own.py own.py out/in.py x.tmp"
    code.write(dict.fromkeys(names.split(), "word"))
    home.write(".gitignore", "\ufeff*.log\r\n/top.py\r\nout/\r\n!out/in.py\r\n[z-a]\r\n!\r\n")
    home.write("sub/.gitignore", "!keep.log\n/own.py\n")
    home.write(".git/info/exclude", "*.tmp\n")
    by_git = set(home.git("ls-files", "--others", "--exclude-standard").split())
    assert code.paths() == by_git
    assert "sub/keep.log" in by_git


def test_changed_rules_apply_from_the_next_answer(code, home, any_age):
    code.write(dict.fromkeys(["a.py", "gen/b.py", "docs/c.md"], "word"))
    home.write(".gitignore", "gen/\n.*ignore\n")
    assert code.paths() == {"a.py", "docs/c.md"}
    home.write(".agentmemignore", "!gen/\ndocs/\n")
    assert code.paths() == {"a.py", "gen/b.py"}
    save_settings(home.host, {CODE_EXCLUDE: ["gen"]})
    assert code.paths() == {"a.py"}
    home.write(".agentmemignore", "/a.py\n")
    assert code.paths() == {"docs/c.md"}
    home.write(".git/info/exclude", "c.md\n")
    assert code.paths() == set()


def test_a_project_inside_a_repository_obeys_the_rules_above_it(code, home):
    code.write({"app/a.py": "a = 1", "app/gen/b.py": "b = 1", ".gitignore": "/app/gen\n"})
    home.commit("Add the app")
    index = open_index(home.host, home.project / "app")
    seen = index.ask(home.host, lambda view: (set(view.catalog.by_path), set(view.history.churn)))
    assert seen == ({"a.py"}, {"a.py"})


def test_what_is_not_source_is_skipped(code, home):
    junk = ["node_modules/x/a.js", ".env", "server.key", ".agentmem/note.md", "a.min.js", "a.PNG"]
    code.write(dict.fromkeys(junk, "word"))
    home.write("data.bin", b"word\0\0\1\2\xff")
    home.write("bundle.js", "function word(){};" * 500)
    home.write("essay.md", "word " * 2000)
    home.write("wide.py", "def word(): ...".encode("utf-16"))
    assert code.paths() == {"essay.md", "wide.py"}
    assert code.status()["skipped"] == {"binary": 1, "minified": 1}


def test_the_size_limit_just_under_and_far_over(code, home, any_age):
    home.write("under.py", "def under(): ...\n".ljust(MIB, "\n"))
    home.write("over.py", "def over(): ...\n".ljust(MIB + 1, "\n"))
    os.truncate(home.write("huge.py", ""), 64 * MIB)
    assert (code.defined("under"), code.defined("over")) == (["under.py::under"], [])
    assert code.status()["skipped"] == {"too large": 2}
    save_settings(home.host, {CODE_MAX_FILE_BYTES: 2 * MIB})
    assert code.defined("over") == ["over.py::over"]
    save_settings(home.host, {CODE_MAX_FILE_BYTES: 100})
    assert code.paths() == set()


@posix_only
def test_no_link_is_followed_and_no_pipe_is_opened(code, home):
    outside = home.path / "private"
    home.write(outside / "secret.py", "def secret(): ...")
    home.write(outside / "rules", "a.py")
    code.write({"a.py": "a = 1", "sub/b.py": "b = 1"})
    (home.project / "file.py").symlink_to(outside / "secret.py")
    (home.project / "folder").symlink_to(outside)
    (home.project / "loop").symlink_to(".")
    (home.project / ".gitignore").symlink_to(outside / "rules")
    os.mkfifo(home.project / "pipe.py")
    os.mkfifo(home.project / "sub/.gitignore")
    assert code.paths() == {"a.py", "sub/b.py"}
    assert code.found("secret", hints=["../../private/secret.py", "folder"]) == []


@posix_only
def test_names_that_cannot_be_shown_are_left_out(code):
    code.write(dict.fromkeys(["é 日本.py", "a\nb.py", "\x1b[2J/c.py"], "word = 1"))
    assert code.paths() == {"é 日本.py"}


@pytest.mark.timeout(30)
def test_an_ignore_pattern_cannot_hang_the_scan(code):
    path = "a/" * 40 + "a" * 100
    code.write({".gitignore": "*a" * 30 + "b\n" + "**/a/" * 30 + "b\n", path: "word"})
    assert path in code.paths()


def test_the_home_folder_is_never_indexed(home):
    for folder in (home.path, home.root):
        with pytest.raises(Refused, match="not a project"):
            open_index(home.host, folder)
