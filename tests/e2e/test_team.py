"""A team, played with real git."""

import shutil

import pytest

from tests.support.cli import Cli
from tests.support.home import Home


def publish(home, folder, name):
    """A bare repository `acme/NAME.git` with the folder's history."""
    bare = home.root.parent / "server" / "acme" / f"{name}.git"
    home.commit(cwd=folder)
    home.git("clone", "-q", "--bare", folder, bare)
    home.git("remote", "add", "origin", bare, cwd=folder)
    return bare


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "first")


def test_two_clones_a_worktree_and_a_guard_that_arrives_by_pull(home, cli, tmp_path):
    home.write("db/schema.sql", "create table a;")
    bare = publish(home, home.project, "shop")
    theirs = Home(tmp_path / "second")
    theirs.git("remote", "add", "origin", bare)
    theirs.git("pull", "-q", "origin", "main")
    mate = Cli(theirs)

    home.git("switch", "-q", "-c", "money")
    cli("add", "Money is cents", "--team")
    cli("add", "My own note")
    home.commit()
    home.git("push", "-q", "origin", "money")
    mate("add", "Schema is generated", "--team", "--guard", "block", "--files", "db/**")
    theirs.commit()
    theirs.git("pull", "-q", "--no-rebase", "--no-edit", "origin", "money")
    theirs.git("push", "-q", "origin", "main")
    assert set(mate.titles("list")) == {"Money is cents", "Schema is generated"}

    tree = home.path / "tree"
    home.git("worktree", "add", "-q", "-b", "older", tree)
    assert cli.edits("db/schema.sql") is None
    home.git("pull", "-q", "origin", "main")
    assert cli.edits("db/schema.sql") == "deny"
    assert cli.edits(tree / "db/schema.sql") == "deny"
    assert cli.at(tree).edits(home.project / "db/schema.sql") == "deny"
    assert "My own note" in cli.at(tree).titles("list")

    cli.context("session-start", source="startup")
    cli("search", "money")
    cli("show", "money")
    assert home.git("status", "--porcelain") == ""


def test_org_memory_applies_to_the_owners_projects_and_works_offline(home, cli):
    publish(home, home.project, "shop")
    rules = home.repository("rules")
    cli.at(rules)("add", "Never edit CI", "--team", "--guard", "block", "--files", ".github/**")
    bare = publish(home, rules, "rules")

    assert cli("org", "add", bare)["applies"]
    assert "never-edit-ci (org)" in cli.context("session-start", source="startup")
    assert cli.at(home.repository("unrelated")).titles("list") == []
    for change in (["rm"], ["pin"], ["promote"], ["edit", "--guard", "none"]):
        assert cli.error(*change, "never-edit-ci")["code"] == "read_only"

    cli.at(rules)("add", "Log in JSON", "--team")
    home.commit(cwd=rules)
    home.git("push", "-q", "origin", "main", cwd=rules)
    assert cli("org", "pull")["orgs"][0]["updated"]

    shutil.move(bare, bare.with_name("away"))
    assert "last copy stays in use" in cli.run("org", "pull").err
    assert cli("org", "list")["orgs"][0]["memories"] == 2
    assert cli.edits(".github/ci.yml") == cli.runs("agentmem org rm acme/rules") == "deny"

    cli("org", "rm", "acme/rules")
    assert cli.titles("list") == []


def test_a_failed_org_clone_leaves_nothing(home, cli):
    assert "Check the URL" in cli.error("org", "add", home.root / "missing")["message"]
    assert cli("org", "list") == {"orgs": []}


@pytest.fixture
def guarded(home, cli):
    home.write("db/a.sql", "one\ntwo\nthree\n")
    home.write("README", "")
    cli("add", "Frozen", "--team", "--guard", "block", "--files", "db/**")
    cli("add", "Careful", "--team", "--guard", "warn", "--files", "README")
    home.commit()
    home.git("switch", "-q", "-c", "change")


def violations(cli, *words, exit_code):
    found = cli("guard-check", *words, exit_code=exit_code)["violations"]
    return sorted((each["guard"], each["path"].split("-")[-1]) for each in found)


def test_a_change_cannot_remove_the_guard_that_it_breaks(home, cli, guarded):
    cli("rm", "frozen")
    home.git("mv", "db/a.sql", "a.sql")
    home.commit()
    assert violations(cli, exit_code=1) == [("block", "db/a.sql"), ("block", "frozen.md")]
    assert violations(cli, "--allow", "frozen", exit_code=0) == []


def test_a_warning_a_rewording_and_the_base_branchs_own_changes_pass(home, cli, guarded):
    home.write("README", "new")
    cli("edit", "frozen", "--content", "Better words")
    home.commit()
    home.git("switch", "-q", "main")
    home.write("db/a.sql", "changed on main")
    home.commit()
    home.git("switch", "-q", "change")

    assert violations(cli, "--base", "main", exit_code=0) == [("warn", "README")]
    assert "::warning file=README," in cli.run("guard-check", "--base", "main", "--github").out
    assert "fetch-depth" in cli.error("guard-check", "--base=--output=x")["message"]


def test_as_a_pre_commit_hook(home, guarded):
    home.write(".git/hooks/pre-commit", "#!/bin/sh\nagentmem guard-check --staged\n").chmod(0o755)
    home.write("db/a.sql", "changed")
    done = home.spawn(["git", "commit", "-a", "-m", "x"])
    assert done.returncode == 1
    assert "db/a.sql" in done.stderr


def test_staged_before_the_first_commit(home, cli):
    home.write("a", "")
    home.git("add", "a")
    assert cli("guard-check", "--staged")["changed"] == 1
