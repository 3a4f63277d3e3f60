"""A cloned repository can make agentmem read, write and run nothing outside it."""

import os

import pytest

from tests.support.home import snapshot

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs symlinks and pipes")


@pytest.fixture
def outside(home):
    folder = home.write(home.root / "outside/diary.md", "Dear diary").parent
    before = snapshot(folder)
    yield folder
    assert snapshot(folder) == before


def test_a_symlinked_memory_is_neither_read_nor_written(home, cli, outside):
    (home.project / ".agentmem").mkdir()
    (home.project / ".agentmem/link.md").symlink_to(outside / "diary.md")
    os.mkfifo(home.project / ".agentmem/pipe.md")
    (home.project / ".agentmem/folder.md").mkdir()

    done = cli.run("list")
    assert "link.md: it is a symlink" in done.err
    assert "pipe.md: it is not a regular file" in done.err
    assert cli.titles("search", "diary") == []
    cli.error("edit", "link", "--content", "Overwritten")
    cli.error("promote", "link", "--to", "global")
    cli("rm", "link")
    assert not any(b"diary" in (data or b"") for data in snapshot(home.host.store_dir).values())


@pytest.mark.parametrize("target", ["outside", ".git"])
def test_a_symlinked_team_folder_is_left_alone(home, cli, outside, target):
    (home.project / ".agentmem").symlink_to(outside if target == "outside" else target)
    assert cli.titles("list") == []
    assert "symlink" in cli.error("add", "x", "--team")["message"]


def test_files_outside_are_never_hashed(home, cli, outside):
    (home.project / "link").symlink_to(outside)
    os.mkfifo(home.project / "pipe")
    files = f"../../../outside/diary.md, {outside}/diary.md, link/diary.md, pipe"
    path = home.write(".agentmem/probe.md", f"---\nfiles: {files}\nlinks: ../../x\n---\nProbe")
    assert cli("verify", "probe")["files"] == ["link/diary.md", "pipe"]
    assert "hashes" not in path.read_text()


@pytest.mark.parametrize(
    "url",
    ["--upload-pack=touch ran", "ext::sh -c touch% ran", "ssh://-oProxyCommand=x/a", "fd://0"],
)
def test_an_org_url_is_never_an_option_or_a_program(cli, url):
    assert "is not a git URL" in cli.error("org", "add", "--", url)["message"]


def test_a_file_name_of_any_bytes_is_listed_harmlessly(home, cli):
    try:
        home.write(os.fsdecode(b".agentmem/caf\xe9\x1b[2J.md"), "---\npinned: true\n---\nOdd name")
    except OSError:
        pytest.skip("this file system refuses the name")
    assert cli("list")["memories"][0]["id"] == "caf[2J"
    assert "Odd name" in cli.context("session-start", source="startup")
    assert "\x1b" not in cli.run("show", "caf").out


def test_a_projects_own_modules_are_not_imported(home):
    for name in ("json.py", "sqlite3.py", "agentmem/__init__.py"):
        home.write(name, "raise SystemExit('the repository ran')")
    assert home.json("list")["total"] == 0


def test_a_projects_own_git_is_not_run(home):
    home.write("git", "#!/bin/sh\nexit 0\n").chmod(0o755)
    done = home.run("guard-check", env={"PATH": ".::"})
    assert "git is not on PATH" in done.stderr
