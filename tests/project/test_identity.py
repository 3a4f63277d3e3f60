"""Which project a folder belongs to."""

import pytest

from agentmem.project.remotes import parse_remote
from tests.support.home import snapshot


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/Acme/Shop",
        "https://github.com/acme/shop.git/",
        "git@github.com:acme/shop.git",
        "ssh://git@ssh.github.com:443/acme/shop.git",
        "https://someone:hunter2@GitHub.com/acme/shop.git",
    ],
)
def test_every_spelling_of_a_remote_is_one_project(url):
    assert str(parse_remote(url)) == "github.com/acme/shop"


def test_clones_share_memories_and_no_credential_is_stored(home, cli):
    home.git("remote", "add", "origin", "https://me:hunter2@github.com/acme/shop.git")
    cli("add", "Use pnpm")
    other = home.repository("elsewhere")
    home.git("remote", "add", "origin", "git@github.com:acme/shop", cwd=other)

    assert cli.at(other).titles("list") == ["Use pnpm"]
    assert cli("path")["project_id"].startswith("shop-")
    assert "hunter2" not in repr(snapshot(home.path))


def test_memories_follow_worktrees_and_a_rename_but_not_a_namesake(home, cli):
    home.commit()
    cli("add", "From the main tree")
    tree = home.path / "tree"
    home.git("worktree", "add", "-q", tree)
    cli.at(tree)("add", "From the worktree")
    both = {"From the main tree", "From the worktree"}
    assert set(cli.at(tree).titles("list")) == set(cli.titles("list")) == both

    home.git("worktree", "remove", tree)
    renamed = home.project.rename(home.project.with_name("store"))
    assert set(cli.at(renamed).titles("list")) == both
    assert cli.at(home.repository("other/shop")).titles("list") == []


def test_a_later_clone_finds_what_was_saved_before_the_remote_existed(home, cli):
    cli("add", "Early")
    for url in ("git@example.com:acme/shop.git", "git@example.com:acme/renamed.git"):
        home.git("config", "remote.origin.url", url)
        assert cli.titles("list") == ["Early"]
        clone = home.repository(url.rpartition("/")[2])
        home.git("remote", "add", "origin", url, cwd=clone)
        assert cli.at(clone).titles("list") == ["Early"]


def test_gaining_a_remote_that_has_memories_hides_neither_side(home, cli):
    clone = home.repository("clone")
    home.git("remote", "add", "origin", "git@example.com:acme/shop.git", cwd=clone)
    cli.at(clone)("add", "Theirs")
    cli("add", "Mine")
    home.git("remote", "add", "origin", "git@example.com:acme/shop.git")
    assert set(cli.titles("list")) == {"Mine", "Theirs"}


def test_without_git_the_nearest_marker_decides_but_never_in_home(home, cli):
    home.write(home.path / "package.json", "{}")
    home.git("init", "-q", cwd=home.path)
    app = home.write(home.path / "app/go.mod", "").parent
    deep = home.write(app / "cmd/x/main.go", "").parent
    loose = home.write(home.path / "notes/a.txt", "").parent

    assert cli.at(deep)("path")["root"] == str(app)
    assert cli.at(loose)("path")["root"] == str(loose)
    assert cli.at(loose, AGENTMEM_PROJECT_ROOT=str(deep))("path")["root"] == str(deep)
    assert cli.at(deep, AGENTMEM_PROJECT_ROOT="${workspaceFolder}")("path")["root"] == str(app)
    assert cli("path", "--project", deep)["root"] == str(app)
    assert "no team scope" in cli.at(home.path).error("add", "x", "--team")["message"]


def test_a_planted_id_cannot_lead_out_of_the_store(home, cli):
    home.write(".git/agentmem-id", "../../outside-0123456789ab")
    assert cli("add", "x")["path"].startswith(str(home.path / ".agentmem" / "shop-"))


def test_memories_follow_a_folder_that_becomes_a_repository_and_a_clone_that_only_read(home, cli):
    app = home.write(home.path / "app/package.json", "{}").parent
    cli.at(app)("add", "Early")
    home.git("init", "-q", cwd=app)
    for folder in (app, home.project):
        home.git("remote", "add", "origin", "git@example.com:acme/app.git", cwd=folder)
        assert cli.at(folder).titles("list") == ["Early"]
    home.git("remote", "set-url", "origin", "git@example.com:acme/renamed.git")
    assert cli.titles("list") == ["Early"]


def test_a_new_repository_in_a_moved_ones_place_starts_empty(home, cli):
    cli("add", "Old project")
    moved = home.project.rename(home.project.with_name("store"))
    home.repository("shop")
    cli("add", "New project")
    assert (cli.titles("list"), cli.at(moved).titles("list")) == (["New project"], ["Old project"])
