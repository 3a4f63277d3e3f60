"""`--allow-secrets`, and what becomes of a memory that was saved with it."""

import json
import shutil

import pytest

import agentmem
from agentmem.base.errors import Refused
from tests.support.home import snapshot

NOISE = "Zq7Lw2Xk9Rt4Bn6Vm1Pc8Hd3Js5Fy0Ga"
NOTE = f"The sandbox of the payment provider, which anyone may use, takes ghp_{NOISE}"


@pytest.fixture
def saved(cli):
    return cli("add", NOTE, "--type", "gotcha", "--allow-secrets")["id"]


def test_the_refusal_names_the_flag_and_the_id_holds_no_secret(cli):
    assert "add --allow-secrets" in cli.error("add", NOTE)["message"]
    saved = cli("add", f"Use ghp_{NOISE}", "--command", f"x ghp_{NOISE}", "--allow-secrets")
    assert saved["id"].endswith("-use")


def test_it_can_be_pinned_edited_and_restored(cli, saved):
    cli("pin", saved)
    cli("edit", saved, "--tags", "payments")
    assert cli.error("edit", saved, "--content", f"{NOTE} now")["code"] == "secret"
    cli("edit", saved, "--content", f"{NOTE} now", "--allow-secrets")
    cli("rm", saved)
    assert cli("restore", saved)["content"] == f"{NOTE} now"
    assert cli.error("edit", saved, "--global")["code"] == "secret"
    assert cli("edit", saved, "--global", "--allow-secrets")["scope"] == "global"


def test_it_never_reaches_a_file_that_is_committed(home, cli, saved):
    cli("add", "Shared", "--team")
    for words in (
        ["add", NOTE, "--team", "--force"],
        ["edit", saved, "--team"],
        ["edit", "shared", "--content", NOTE],
    ):
        assert "does not apply" in cli.error(*words, "--allow-secrets")["message"]
    assert cli.error("promote", saved)["code"] == "secret"
    assert saved in cli("export", "--include-local")["memories"]
    assert NOISE[:6] not in str(snapshot(home.project))


def test_an_agent_cannot_allow_secrets(home):
    with pytest.raises(Refused, match="an agent cannot"):
        agentmem.open(host=home.host, as_agent=True).add(NOTE, allow_secrets=True)


def test_a_backup_says_how_to_restore_it_with_its_links(home, cli, saved):
    cli("add", "Other")
    cli("link", "other", saved)
    assert "--allow-secrets" in cli.run("backup", "b.json").err
    shutil.rmtree(home.host.store_dir)

    assert "again with --allow-secrets" in cli("import", "b.json")["skipped"][0]["reason"]
    again = cli("import", "b.json", "--allow-secrets")

    assert (again["imported"], again["links"]) == (1, 1)
    assert cli("show", saved)["content"] == NOTE


def test_a_teams_note_in_a_backup_can_be_restored_only_privately(home, cli):
    record = {"id": "sandbox", "scope": "team", "content": NOTE}
    home.write("b.json", json.dumps({"memories": [record]}))
    assert "--local" in cli.run("import", "b.json", "--allow-secrets").out
    assert not (home.project / ".agentmem/sandbox.md").exists()
    cli("import", "b.json", "--allow-secrets", "--local")
    assert cli("show", "sandbox")["scope"] == "local"
