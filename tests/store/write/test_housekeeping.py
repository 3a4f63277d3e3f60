"""What counts as unused, and what is cleared without `gc`."""

import os
import time
from pathlib import Path

import pytest

from agentmem.base.settings import settings_path
from tests.support.clock import let_days_pass

OLD = "---\ndate: 2020-01-01\n---\n{}"
IN_PASSING = {
    "a write": lambda cli: cli("add", "Next", "--force"),
    "a session": lambda cli: cli.hook("session-start", session=str(time.time())),
}
in_passing = pytest.mark.parametrize("use", IN_PASSING.values(), ids=IN_PASSING)


def test_what_has_just_arrived_is_not_unused_however_old_it_says_it_is(home, cli, monkeypatch):
    pulled = home.write(".agentmem/pulled.md", OLD.format("Pulled"))
    synced = home.write(Path(cli("path")["local"], "synced.md"), OLD.format("Synced"))
    os.utime(synced, (1, 1))  # sync tools keep the other machine's time
    assert cli("stats")["unused"] == cli("review")["memories"] == []
    assert cli("gc", "--days", "30")["unused"] == []

    let_days_pass(monkeypatch, 31)
    assert set(cli("stats")["unused"]) == {pulled.stem, synced.stem}


def test_a_new_text_starts_anew_and_the_same_text_written_again_does_not(home, cli, monkeypatch):
    local = Path(cli("path")["local"])
    for name in ("edited", "same"):
        home.write(local / f"{name}.md", OLD.format("Port 5433"))
    with monkeypatch.context() as earlier:
        let_days_pass(earlier, -40)
        cli("stats")
    home.write(local / "edited.md", OLD.format("Port 6543"))
    home.write(local / "same.md", OLD.format("Port 5433"))
    assert cli("gc", "--days", "30")["unused"] == ["same"]


def old_trash(home, cli, how_many):
    trash = Path(cli("add", "Kept")["path"]).with_name(".trash")
    year_ago = time.time_ns() - 365 * 86400 * 10**9
    for number in range(how_many):
        home.write(trash / f"{year_ago}.local.deleted.old-{number}.md", "Old")
    return trash


@in_passing
def test_old_trash_is_cleared_a_part_at_a_time(home, cli, use):
    cli("rm", cli("add", "Recent")["id"])
    trash = old_trash(home, cli, 150)
    foreign = home.write(trash / "1.notes.txt", "Not ours")
    use(cli)
    assert len(list(trash.glob("*old*"))) == 50
    use(cli)
    assert list(trash.glob("*old*")) == []
    assert foreign.exists()
    assert cli("restore", "recent")["title"] == "Recent"


@in_passing
def test_the_caches_of_a_removed_worktree_are_cleared(home, cli, use):
    def caches():
        return {path for name in ("memories", "code") for path in (cache / name).glob("*")}

    cache, tree = cli.host.cache_dir, home.path / "tree"
    home.write("a.py", "def a(): pass\n")
    home.commit()
    cli("add", "Port")
    cli("code", "status")
    own = caches()
    home.git("worktree", "add", "-q", tree)
    cli.at(tree)("list")
    cli.at(tree)("code", "status")
    use(cli)
    assert {path.parent.name for path in caches() - own} == {"memories", "code"}

    home.git("worktree", "remove", tree)
    os.utime(home.write(cache / "memories/of-0.1.0.v4.4.db", ""), (1, 1))
    use(cli)
    assert caches() == own


@in_passing
def test_nothing_is_cleared_while_the_settings_are_in_doubt(home, cli, use):
    trash = old_trash(home, cli, 1)
    cache = home.write(cli.host.cache_dir / "memories/old.db", "")
    os.utime(cache, (1, 1))
    home.write(settings_path(cli.host), "[capture\n")
    use(cli)
    assert cli.error("gc")["code"] == "settings_in_doubt"
    assert cache.exists() and len(list(trash.iterdir())) == 1
