"""`backup` and `report` replace only their own earlier file, unless forced."""

import json
import shutil

import pytest

from tests.support.home import FIXTURES

both_commands = pytest.mark.parametrize("command", ["backup", "report"])


def refusal(cli, path, *words):
    before = path.read_bytes()
    error = cli.error(*words, path)
    assert path.read_bytes() == before and "--force" in error["message"]
    cli(*words, path, "--force")
    assert path.read_bytes() != before
    return error["message"]


@both_commands
@pytest.mark.parametrize(
    "text", ["# My notes\n", '{"memories": []}', "[1]", "<title>agentmem report</title>", b"\xff\0"]
)
def test_someone_elses_file_is_kept(home, cli, command, text):
    assert "is not an agentmem" in refusal(cli, home.write("notes.md", text), command)


@both_commands
@pytest.mark.parametrize("name", ["billing", "elsewhere/shop"])
def test_another_projects_file_is_kept(home, cli, command, name):
    cli("add", "Port")
    cli(command, "out")
    other = cli.at(home.repository(name))
    other("add", "Port")
    assert "another project" in refusal(other, home.project / "out", command)


@both_commands
def test_its_own_earlier_file_and_an_empty_one_are_replaced(home, cli, command):
    path = home.write("out", "")
    for title in ("First", "Second"):
        memory = cli("add", title)
        cli(command, path)
        cli("rm", memory["id"])
    assert "Second" in path.read_text() and "First" not in path.read_text()


@pytest.mark.parametrize("since", [(), ("New",), ("New", "--global")])
def test_a_good_backup_survives_the_loss_of_the_store(home, cli, since):
    cli("add", "Port")
    cli("backup", "b.json")
    shutil.rmtree(cli.host.store_dir)
    if since:
        cli("add", *since)
    assert "1 local memory" in refusal(cli, home.project / "b.json", "backup")


def test_a_backup_of_one_scope_does_not_replace_a_whole_one(home, cli):
    cli("add", "Private")
    cli("add", "Shared", "--team")
    cli("backup", "b.json")
    assert "would lack" in refusal(cli, home.project / "b.json", "backup", "--scope", "team")


def test_a_backup_of_0_1_0_is_known_by_its_name(home, cli):
    path = home.write("b.json", (FIXTURES / "releases/0.1.0/backup.json").read_bytes())
    cli("import", path)
    cli("backup", path)
    assert json.loads(path.read_bytes())["projectId"] == cli("path")["project_id"]
