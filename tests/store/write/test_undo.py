"""Every move can be undone, in the right order."""

from pathlib import Path

import pytest

from tests.support.clock import let_days_pass


def test_a_promoted_memory_survives_git_clean(home, cli):
    cli("add", "Private")
    path = Path(cli("add", "Port", "5433")["path"])
    cli("link", "port", "private")
    before = path.read_bytes()
    cli("promote", "port")
    home.git("clean", "-fdq")
    assert cli("restore", "port")["scope"] == "local"
    assert path.read_bytes() == before


@pytest.mark.parametrize("first", [("add", "Port", "5433", "--team"), ("add", "Port", "5433")])
def test_the_last_text_written_for_the_team_survives_git_clean(home, cli, first):
    cli(*first)
    cli("edit", "port", "--team", "--content", "6543")
    cli("edit", "port", "--content", "7654")
    home.git("clean", "-fdq")
    assert [cli("restore", "port")["content"] for _ in range(2)] == ["7654", "6543"]


def test_a_team_memory_that_was_never_changed_has_nothing_to_restore(cli):
    cli("add", "Port", "--team")
    assert "in the trash" in cli.error("restore", "port")["message"]


@pytest.mark.parametrize(("flags", "scope"), [((), "local"), (("--global",), "global")])
def test_restore_undoes_a_promotion(cli, flags, scope):
    cli("add", "Port", "5433", *flags)
    cli("promote", "port")
    cli("restore", "port")
    assert [(m["scope"], m["content"]) for m in cli("list")["memories"]] == [(scope, "5433")]


def test_restoring_past_a_promotion_loses_no_text_and_makes_no_second_memory(cli):
    cli("add", "Port", "1")
    cli("edit", "port", "--content", "2")
    cli("promote", "port")
    cli("edit", "port", "--content", "3")
    texts = []
    for _ in range(7):
        texts.append(cli("restore", "port")["content"])
        assert cli("list")["total"] == 1
    assert texts[:4] == ["2", "2", "1", "3"]


@pytest.mark.parametrize("days_ahead", [10 / 1440, 400])
@pytest.mark.parametrize("second", [("edit", "port", "--content", "3"), ("rm", "port")])
def test_versions_keep_their_order_when_the_clock_goes_back(cli, monkeypatch, days_ahead, second):
    cli("add", "Port", "1")
    with monkeypatch.context() as ahead:
        let_days_pass(ahead, days_ahead)
        cli("edit", "port", "--content", "2")
    cli(*second)
    assert [cli("restore", "port")["content"] for _ in range(2)] == ["2", "1"]
