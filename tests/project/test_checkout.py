"""What git says about a checkout, and the cache of its answers."""

import os
import subprocess
import sys

import pytest

from agentmem.project.checkout import checkout_at
from agentmem.project.identity import find_project
from agentmem.store.store import Store
from tests.support.home import snapshot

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
    home.git("config", "user.name", "Changed")
    assert checkout.origin(no_git) == URL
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
