"""What git says about a checkout, and the cache of its answers."""

import os
import shutil
import subprocess
import sys

import pytest

from agentmem.project.checkout import checkout_at
from agentmem.project.identity import find_project
from agentmem.store.store import Store
from tests.support.home import GIT, snapshot

URL = "git@example.com:acme/shop.git"


@pytest.fixture
def checkout(home):
    home.host.cache_dir.mkdir(parents=True, exist_ok=True)
    home.git("remote", "add", "origin", URL)
    home.git("checkout", "-q", "-b", "feature/x")
    return checkout_at(home.project)


def answers(checkout, host):
    return checkout.origin(host), checkout.branch(host)


def test_git_runs_again_only_after_a_change(home, checkout, monkeypatch):
    assert answers(checkout, home.host) == (URL, "feature/x")
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "run", lambda *_, **__: pytest.fail("git was started"))
        assert answers(checkout, home.host) == (URL, "feature/x")
    home.commit()
    home.git("checkout", "-q", "--detach")
    home.git("remote", "remove", "origin")
    assert answers(checkout, home.host) == ("", "")


def test_the_origin_is_the_first_url_as_written(home, checkout):
    home.git("remote", "set-url", "--add", "origin", "git@example.com:acme/mirror.git")
    home.git("config", "url.git@other.example:.insteadOf", "git@example.com:")
    assert checkout.origin(home.host) == URL


def test_without_git_the_last_answer_and_the_recorded_id_hold(home, cli, checkout):
    no_git = home.host._replace(env={**home.env, "PATH": ""})
    assert answers(checkout, no_git) == ("", "")
    cli("add", "Use pnpm")
    assert checkout.origin(home.host) == URL
    home.git("config", "user.name", "Changed")
    assert checkout.origin(no_git) == URL
    assert find_project(no_git).name == "shop"
    for path in (home.host.cache_dir / "git").iterdir():
        path.write_text("damaged")
    assert find_project(no_git).id == find_project(home.host).id


def test_a_repository_of_another_owner_is_read(home, checkout):
    host = home.host._replace(env={**home.env, "GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"})
    status = subprocess.run(["git", "status"], cwd=home.project, env=host.env, capture_output=True)
    assert b"dubious ownership" in status.stderr
    assert answers(checkout, host) == (URL, "feature/x")


def test_no_program_from_the_config_runs(home, checkout):
    marker = home.path / "ran"
    for key in ("core.fsmonitor", "core.pager", "pager.branch", "pager.config", "alias.branch"):
        home.git("config", key, f"{'!' * key.startswith('alias')}touch '{marker}'")
    assert answers(checkout, home.host) == (URL, "feature/x")
    assert not marker.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="no named pipes")
def test_a_config_that_cannot_be_read_gives_no_origin(home, checkout):
    config = home.write(".git/config", "[broken")
    assert checkout.origin(home.host) == ""
    config.unlink()
    os.mkfifo(config)
    assert checkout.origin(home.host) == ""


def test_constructing_a_store_records_nothing(home, cli):
    cli("add", "Early")
    (home.project / ".git/agentmem-id").unlink()
    home.git("remote", "add", "origin", URL)
    before = snapshot(home.host.store_dir)
    Store(home.host)
    assert snapshot(home.host.store_dir) == before
    assert not (home.project / ".git/agentmem-id").exists()


@pytest.mark.parametrize("start", ["rebase --merge main", "rebase --apply main", "bisect"])
def test_the_branch_is_kept_while_git_has_detached_head(home, cli, start):
    home.commit()
    for branch in ("feature/x", "main"):
        home.git("checkout", "-q", "-B", branch, "main")
        for number in range(3):
            home.write("a.txt", f"{branch} {number}")
            home.commit()
    cli("handoff", "On main")
    home.git("checkout", "-q", "feature/x")
    words = ["bisect", "start", "HEAD", "HEAD~3"] if start == "bisect" else start.split()
    home.spawn([GIT, *words])
    assert home.git("branch", "--show-current") == ""

    assert cli("handoff", "Halfway")["metadata"]["branch"] == "feature/x"
    home.git(words[0], "reset" if start == "bisect" else "--abort")
    cli("handoff", "Done")
    assert set(cli.titles("list")) == {"On main", "Done"}
    home.git("checkout", "-q", "--detach")
    assert find_project(home.host).branch == "(detached in shop)"


def test_a_reftable_repository_has_its_branches_and_remote(home, cli):
    shutil.rmtree(home.project / ".git")
    if home.spawn([GIT, "init", "-q", "-b", "main", "--ref-format=reftable"]).returncode:
        pytest.skip("reftable needs git 2.45")
    home.git("remote", "add", "origin", URL)
    home.commit()
    cli("handoff", "On main")
    home.git("worktree", "add", "-q", "-b", "side", home.path / "tree")
    cli.at(home.path / "tree")("handoff", "On side")
    home.git("checkout", "-q", "-b", "next")
    cli("handoff", "On next")
    assert {m["metadata"]["branch"] for m in cli("list")["memories"]} == {"main", "side", "next"}
    assert str(find_project(home.host).remote) == "example.com/acme/shop"
