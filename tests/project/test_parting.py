"""Repositories that had one id keep what they knew, and share nothing that is saved later."""

import os
import shutil
import time
from pathlib import Path

import pytest

from agentmem.capture.opt_out import is_excluded
from agentmem.guards.acceptance import Acceptances, accept
from agentmem.project.aliases import plain_id
from agentmem.project.remotes import parse_remote
from agentmem.store.store import Store
from tests.support.cli import Cli
from tests.support.home import Home, needs_git, snapshot

pytestmark = needs_git


def url(name):
    return f"https://example.com/{name}.git"


def clone(cli, folder, remote):
    there = cli.at(cli.home.repository(folder))
    git(there, "remote", "add", "origin", url(remote))
    return there


def git(cli, *words):
    time.sleep(0.02)  # a file's time is only as fine as the system's clock tick
    cli.home.git(*words, cwd=cli.host.cwd)
    time.sleep(0.02)


def move_to(cli, remote):
    git(cli, "remote", "set-url", "origin", url(remote))


def known(cli):
    return sorted(cli.titles("list"))


@pytest.fixture
def clones(cli):
    first, second = clone(cli, "first", "me/starter"), clone(cli, "second", "me/starter")
    first("add", "Common", "As it was")
    assert known(second) == ["Common"]
    return first, second


def by_set_url(cli, remote):
    move_to(cli, remote)


def by_upstream(cli, remote):
    git(cli, "remote", "rename", "origin", "upstream")
    known(cli)
    git(cli, "remote", "add", "origin", url(remote))


def by_removal(cli, remote):
    git(cli, "remote", "remove", "origin")
    known(cli)
    git(cli, "remote", "add", "origin", url(remote))


@pytest.mark.parametrize("part", [by_set_url, by_upstream, by_removal])
def test_two_clones_of_a_starter_share_nothing_after_they_part(cli, clones, part):
    first, second = clones
    part(first, "acme/app")
    part(second, "bolt/app")
    first("add", "Acme")
    second("add", "Bolt")
    first("edit", "common", "--content", "For Acme")

    assert (known(first), known(second)) == (["Acme", "Common"], ["Bolt", "Common"])
    assert "For Acme" not in second.run("show", "common").out
    assert known(clone(cli, "later", "acme/app")) == ["Acme", "Common"]
    assert known(clone(cli, "third", "me/starter")) == ["Common"]


def test_what_another_clone_saved_before_the_parting_was_noticed_stays_behind(clones):
    first, second = clones
    first("add", "Dropped later")
    move_to(first, "acme/app")
    second("add", "Bolt")
    second("edit", "common", "--content", "For Bolt")
    second("rm", "dropped-later")

    assert known(first) == ["Common", "Dropped later"]
    assert "As it was" in first.run("show", "common").out
    assert b"Bolt" not in b"".join(
        filter(None, snapshot(first.host.store_dir / first("path")["project_id"]).values())
    )


def test_a_starter_that_began_without_a_remote(cli):
    cli("add", "Common")
    git(cli, "remote", "add", "origin", url("me/starter"))
    known(cli)
    other = clone(cli, "other", "me/starter")
    known(other)
    move_to(other, "acme/app")
    other("add", "Acme")
    cli("add", "Starter")
    assert known(other) == ["Acme", "Common"]
    assert known(clone(cli, "third", "me/starter")) == ["Common", "Starter"]


def test_the_clones_of_a_renamed_repository_meet_again(clones):
    first, second = clones
    for title in ("Deleted", "Edited by one", "Edited by both"):
        first("add", title, "Old")
    move_to(first, "me/renamed")
    first("rm", "deleted")
    first("edit", "edited-by-both", "--content", "First's")
    second("add", "Meanwhile")
    second("edit", "edited-by-one", "--content", "Second's")
    second("edit", "edited-by-both", "--content", "Second's")
    move_to(second, "me/renamed")

    assert (
        known(second) == known(first) == ["Common", "Edited by both", "Edited by one", "Meanwhile"]
    )
    assert "Second's" in first.run("show", "edited-by-one").out
    folder = first.host.store_dir / first("path")["project_id"]
    (conflict,) = folder.glob("*edited-by-both.conflict-*")
    assert (
        "Second's" in conflict.read_text() and "First's" in first.run("show", "edited-by-both").out
    )


def test_guards_and_the_trash_follow_a_new_remote(clones):
    first, _ = clones
    first("add", "Generated", "--guard", "block", "--files", "schema.sql")
    first("rm", "common")
    move_to(first, "me/renamed")
    assert first.edits("schema.sql") == "deny"
    first("restore", "common")
    assert known(first) == ["Common", "Generated"]


@pytest.mark.parametrize("remotes", [["me/typo"], ["me/typo", "me/other"]])
def test_setting_the_remote_back_revives_nothing(clones, remotes):
    first, _ = clones
    first("add", "Generated", "--guard", "block", "--files", "schema.sql")
    for remote in remotes:
        move_to(first, remote)
        first("add", f"At {remote}")
    first("rm", "generated")
    first("edit", "common", "--content", "Newer")
    move_to(first, "me/starter")
    assert first.edits("schema.sql") != "deny"
    assert known(first) == sorted(["Common", *(f"At {remote}" for remote in remotes)])
    assert first("show", "common")["content"] == "Newer"
    assert not list(first.host.store_dir.glob("*/*.conflict-*"))


@pytest.mark.parametrize("is_removed_first", [False, True])
def test_a_purge_reaches_every_former_id(clones, is_removed_first):
    first, _ = clones
    first("add", "Plan", "Layoffs in March", "--name", "plan")
    for remote in ("me/renamed", "me/again"):
        first("edit", "plan", "--content", f"Layoffs, before {remote}")
        move_to(first, remote)
    if is_removed_first:
        first("rm", "plan")
    first("rm", "plan", "--purge")
    assert b"Layoffs" not in b"".join(filter(None, snapshot(first.host.store_dir).values()))
    move_to(first, "me/starter")
    assert known(first) == ["Common"]


def test_a_purge_spares_what_another_clone_saved_under_the_same_name(clones):
    first, second = clones
    move_to(first, "acme/app")
    first("add", "Acme", "--name", "plan")
    second("add", "Bolt", "--name", "plan")
    first("rm", "plan", "--purge")
    assert known(second) == ["Bolt", "Common"]


def test_an_accepted_requirement_holds_after_a_new_remote(clones):
    first, _ = clones
    first("add", "Test first", "--team", "--guard", "block", "--require", "make test")
    with Store(first.host) as store:
        accept(store, store.find("test-first"))
    move_to(first, "me/renamed")
    with Store(first.host) as store:
        assert Acceptances(store).covers_command(store.find("test-first"))


@pytest.mark.parametrize("is_used", [True, False])
@pytest.mark.parametrize("had_remote", [True, False])
def test_a_wrong_remote_leaves_no_trace_once_it_is_corrected(cli, had_remote, is_used):
    if is_used:
        clone(cli, "theirs", "bolt/app")("add", "Theirs")
    if had_remote:
        git(cli, "remote", "add", "origin", url("acme/shop"))
    cli("add", "Mine")
    git(cli, "config", "remote.origin.url", url("bolt/app"))
    cli("add", "Meanwhile")
    move_to(cli, "acme/shop")

    assert known(cli) == known(clone(cli, "later", "acme/shop")) == ["Meanwhile", "Mine"]
    assert known(clone(cli, "real", "bolt/app")) == ["Theirs"] * is_used


@pytest.mark.parametrize("original_moves", [False, True])
def test_a_copied_repository_is_a_project_of_its_own(home, cli, original_moves):
    cli("add", "Common")
    copy = cli.at(Path(shutil.copytree(home.project, home.project.with_name("copy"))))
    if original_moves:
        cli = cli.at(home.project.rename(home.project.with_name("moved")))
    copy("add", "Copy")
    cli("add", "Original")
    assert (known(cli), known(copy)) == (["Common", "Original"], ["Common", "Copy"])


def test_a_repository_that_is_seen_at_two_paths_stays_one_project(home, cli):
    def move_to_another_disk(source, target):
        shutil.copytree(source, target)
        source.rename(home.path / f"gone-{time.time_ns()}")

    cli("add", "Outside")
    inside = home.path / "workspace"
    move_to_another_disk(home.project, inside)
    cli.at(inside)("add", "Inside")
    project_id = cli.at(inside)("path")["project_id"]
    move_to_another_disk(inside, home.project)
    assert (known(cli), cli("path")["project_id"]) == (["Inside", "Outside"], project_id)


def test_each_store_keeps_its_memories_of_a_renamed_repository(home, clones):
    first, _ = clones
    elsewhere = first.at(AGENTMEM_HOME=str(home.path / "second store"))
    elsewhere("add", "Elsewhere")
    move_to(first, "me/renamed")
    assert (known(first), known(elsewhere)) == (["Common"], ["Elsewhere"])


def test_two_machines_agree_on_a_renamed_repository(home, cli, tmp_path):
    remote = tmp_path / "memories.git"
    home.git("init", "-q", "--bare", remote)
    here, there = (clone(each, "app", "me/app") for each in (cli, Cli(Home(tmp_path / "other"))))

    def sync():
        for machine in (here, there, here):
            machine("sync", remote, "--yes")

    here("add", "Common")
    sync()
    for machine, title in ((here, "Here"), (there, "There")):
        known(machine)
        move_to(machine, "me/renamed")
        machine("add", title)
    sync()
    assert known(here) == known(there) == ["Common", "Here", "There"]


def test_an_excluded_project_stays_excluded_under_a_new_name(home, clones, tmp_path):
    first, _ = clones
    first("config", "sync.exclude", "starter")
    first("config", "capture.exclude", "starter")
    move_to(first, "me/renamed")
    with Store(first.host) as store:
        assert is_excluded(first.host, store.settings, store.project)
    home.git("init", "-q", "--bare", tmp_path / "memories.git")
    first("sync", tmp_path / "memories.git", "--yes")
    assert "common" not in home.git("log", "--all", "--stat", cwd=tmp_path / "memories.git")


def test_a_missing_git_is_not_a_removed_remote(home, clones):
    first, _ = clones
    project_id = first("path")["project_id"]
    without_git = first.at(PATH=str(home.path), XDG_CACHE_HOME=str(home.path / "empty"))
    assert without_git("path")["project_id"] == project_id
    move_to(first, "me/renamed")
    without_git("add", "Meanwhile")
    assert known(first) == ["Common", "Meanwhile"]


def test_a_clock_that_was_set_back_loses_nothing(clones):
    first, _ = clones
    move_to(first, "me/renamed")
    os.utime(first.host.cwd / ".git/config", (time.time() - 3600,) * 2)
    assert known(first) == ["Common"]


def test_clones_that_parted_under_0_2_0_keep_everything_and_share_no_more(home, cli):
    store, starter = home.host.store_dir, plain_id(parse_remote(url("me/starter")))
    home.write(store / starter / "common.md", "Common")
    clones = [clone(cli, name, f"{name}/{name}") for name in ("acme", "bolt")]
    for each, name in zip(clones, ("acme", "bolt"), strict=True):
        home.write(each.host.cwd / ".git/agentmem-id", f"{starter}\n")
        home.write(store / "_aliases" / plain_id(parse_remote(url(f"{name}/{name}"))), starter)
    first, second = clones
    home.write(second.host.cwd / ".git/logs/HEAD", f"0 1 T 1 +0\tclone: from {url('me/starter')}\n")

    first("add", "Acme")
    second("add", "Bolt")
    assert (known(first), known(second)) == (["Acme", "Common"], ["Bolt", "Common"])
    assert known(clone(cli, "later", "acme/acme")) == ["Acme", "Common"]
    assert known(clone(cli, "third", "me/starter")) == ["Common"]


@pytest.mark.parametrize("starter", ["me/starter", "me/app"])
@pytest.mark.parametrize("names", [("one", "two"), ("one",)])
def test_clones_of_one_name_that_parted_under_0_2_0_need_no_reflog(home, cli, starter, names):
    store, shared_id = home.host.store_dir, plain_id(parse_remote(url(starter)))
    home.write(store / shared_id / "common.md", "Common")
    clones = {name: clone(cli, name, f"{name}/app") for name in names}
    for name, each in clones.items():
        home.write(each.host.cwd / ".git/agentmem-id", f"{shared_id}\n")
        home.write(store / "_aliases" / plain_id(parse_remote(url(f"{name}/app"))), shared_id)
    for name, each in clones.items():
        each("add", name)
    assert [known(each) for each in clones.values()] == [["Common", name] for name in names]
    assert known(clone(cli, "third", starter)) == ["Common"]


@pytest.mark.parametrize(
    "details", ["", "[]", "{", '{"former": [["../x", [], 0]], "remotes": 1}', '{"former": [[1]]}']
)
def test_a_damaged_record_keeps_its_id(home, cli, details):
    cli("add", "Kept")
    home.write(".git/agentmem-id", f"{cli('path')['project_id']}\n{details}")
    assert known(cli.at(home.project.rename(home.project.with_name("moved")))) == ["Kept"]
