"""Copying a server and removing it again gives back the same bytes."""

import json

import pytest

from agentmem.adapters import registry
from agentmem.api import servers
from agentmem.doctor.self_test import copy_fixture_home
from agentmem.installer.backups import PER_FILE, backups_dir
from tests.installer.test_config_cases import cases, lay_out
from tests.support.servers import entries, files_holding, write_servers
from tests.support.wiring import clean, exact_state, install

ENTRY = {"command": "run", "args": ["a b", 'q"'], "env": {"MODE": "é"}}


def copy_to(home, host, agent):
    source = "cline" if agent == "kiro" else "kiro"
    write_servers(home, source, {"copied": ENTRY})
    original = exact_state(home.path)
    return original, servers.copy(["copied"], source, [agent], host=host)


def check_round_trip(home, host, agent):
    original, result = copy_to(home, host, agent)
    assert result.ok and exact_state(home.path) != original
    assert not copy_to(home, host, agent)[1].has_changes
    assert servers.remove(["copied"], [agent], host=host).ok
    assert exact_state(home.path) == original


@cases("edit")
def test_an_awkward_file(home, case):
    check_round_trip(home, lay_out(home, case)[0], case["agent"])


@cases("refuse")
def test_a_broken_file_is_named_and_left_alone(home, case):
    original, result = copy_to(home, lay_out(home, case)[0], case["agent"])
    assert case["path"] in result.agents[0].error.cause
    assert exact_state(home.path) == original


@pytest.mark.parametrize("lived_in", [False, True])
@pytest.mark.parametrize("agent", registry.NAMES)
def test_each_agent(home, agent, lived_in):
    if lived_in:
        copy_fixture_home(agent, home.host)
    check_round_trip(home, home.host, agent)


@pytest.mark.parametrize("agent", ["cursor", "codex", "goose"])
def test_clean_leaves_a_copied_server_and_rm_still_restores_the_rest(home, agent):
    write_servers(home, "kiro", {"copied": ENTRY})
    original = exact_state(home.path)
    install(home.host, agent)
    copy_to(home, home.host, agent)

    clean(home.host)
    assert list(entries(home, agent)) == ["copied"]

    servers.remove(["copied"], [agent], host=home.host)
    assert exact_state(home.path) == original


def test_later_edits_do_not_push_out_the_backup_of_a_removed_server(home):
    names = [f"server-{letter}" for letter in "abcdefghij"[: PER_FILE + 2]]
    path = write_servers(home, "cursor", dict.fromkeys(names, ENTRY))
    for name in names:
        servers.remove([name], host=home.host)
    assert json.loads(path.read_bytes()) == {"mcpServers": {}}
    assert files_holding(backups_dir(home.host), names[0])
