"""`install`, `init`, `clean` and `status`, run as a person runs them."""

import json
import os
import sys

import pytest

from agentmem.adapters import registry
from agentmem.base.errors import Refused, UsageError
from agentmem.base.settings import CAPTURE_ENABLED, load_settings
from agentmem.cli.parser import parse_arguments
from agentmem.cli.registry import COMMANDS
from agentmem.doctor.self_test import copy_fixture_home
from agentmem.installer.executable import lasting_executable
from agentmem.installer.status import hooks_reach
from tests.support.home import AGENTMEM
from tests.support.wiring import exact_state, install

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs sh or symlinks")


def call(host, name, *words):
    command = COMMANDS[name].load()
    return command.run(parse_arguments(name, command, list(words)), host)


def names(result):
    return [agent["name"] for agent in result.data["agents"]]


def test_install_wires_what_is_detected_proves_it_and_clean_undoes_it(home, cli):
    for agent in ("claude", "codex"):
        copy_fixture_home(agent, home.host)
    cli("sources", "off")  # or install saves that setting, which clean keeps like any other
    original = exact_state(home.path)

    done = cli.run("install", "--yes")

    assert done.code == 0, done
    for said in ("edited   ~/.codex/config.toml", "Trust all and continue", "spends your tokens"):
        assert said in done.out
    assert "trusted_hash" not in (home.path / ".codex/config.toml").read_text()
    assert home.run("uninstall", "--yes").returncode == 0
    assert exact_state(home.path) == original


def test_a_broken_file_fails_its_agent_and_not_the_others(home, cli):
    broken = home.write(home.path / ".cursor/hooks.json", '{\n"a": 1\n"b": 2}')

    assert call(home.host, "install", "--agents", "cursor,copilot", "--no-hooks", "--dry-run").ok
    done = cli.run("install", "cursor", "gemini", "-y", "--no-capture", "--no-mcp")

    assert done.code == 1
    assert "~/.cursor/hooks.json, line 3, column 1: expected ',' delimiter" in done.err
    assert os.listdir(broken.parent) == ["hooks.json"]
    assert hooks_reach(registry.get("gemini"), home.host)
    assert load_settings(home.host).get(CAPTURE_ENABLED) is False


@pytest.mark.parametrize(("flags", "code"), [(["--dry-run", "--yes"], 0), ([], 1)])
@pytest.mark.parametrize("name", ["install", "clean"])
def test_without_consent_the_plan_is_printed_and_nothing_is_written(home, cli, name, flags, code):
    if name == "clean":
        install(home.host, "codex")
    before = exact_state(home.root)

    done = cli.run(name, "codex", *flags, *(["--no-capture"] if name == "install" else []))

    assert done.code == code
    assert f"\n{'+' if name == 'install' else '-'} [mcp_servers.agentmem]\n" in done.out
    assert "--yes" in done.out
    assert exact_state(home.root) == before


def test_a_dry_run_with_nothing_to_do_does_not_offer_to_go_ahead(home, cli):
    install(home.host, "kiro")
    assert cli.run("install", "kiro", "--dry-run").out == "Kiro\n  already up to date\n"


@pytest.mark.parametrize(
    ("agent", "variable", "name"),
    [("codex", "CODEX_HOME", "config.toml"), ("claude", "CLAUDE_CONFIG_DIR", ".claude.json")],
)
def test_clean_names_what_it_cannot_reach_without_a_variable(home, cli, agent, variable, name):
    at_work = cli.at(**{variable: str(home.path / "work")})
    install(at_work.host, agent)

    done = cli.run("clean", "--yes")

    assert f"warning: ~/work/{name} is still wired" in done.err
    assert "Nothing is wired" not in done.out
    assert cli.run("clean", "kiro", "--yes").err == ""
    with open(home.path / "work" / name, "a") as file:  # so that the receipt still lists it
        file.write("// agentmem\n" if agent == "claude" else "# agentmem\n")
    assert at_work.run("clean", "--yes").err == ""
    assert cli.run("clean", "--yes")[1:] == ("Nothing is wired at user scope.\n", "")


def test_clean_does_not_claim_more_than_it_looked_at(home, cli):
    install(home.host, "kiro")
    home.write(
        home.path / ".claude/settings.json", '{"enabledPlugins": {"agentmem@agentmem": true}}'
    )
    assert cli.run("clean", "claude", "--yes").out.splitlines() == [
        "Nothing is wired for Claude Code at user scope.",
        "The agentmem plugin is still enabled. Remove it in Claude Code.",
    ]


def test_init_wires_nothing_when_it_cannot_make_the_team_folder(home, cli):
    home.write(".agentmem", "a file")
    original = exact_state(home.project)
    assert ".agentmem" in cli.error("init", "claude", "--yes")["message"]
    assert exact_state(home.project) == original


def test_init_wires_the_agents_that_the_project_uses(home, cli):
    copy_fixture_home("codex", home.host)
    assert names(call(home.host, "init", "--dry-run")) == ["codex"]
    home.write("CLAUDE.md", "Be brief.\n")

    result = cli("init", "--yes")

    assert [agent["name"] for agent in result["agents"]] == ["claude"]
    assert (result["ok"], result["doctor"]["ok"], result["scope"]) == (True, True, "project")
    assert (home.project / ".agentmem").is_dir()
    server = json.loads((home.project / ".mcp.json").read_text())["mcpServers"]["agentmem"]
    assert server["command"] == "agentmem"
    assert "agentmem clean --scope project" in cli.run("clean").out


def test_the_home_folder_is_not_a_project(home):
    with pytest.raises(Refused, match="~ is not a project"):
        call(home.host._replace(cwd=home.path), "init", "claude", "--yes")


def test_wrong_usage_and_no_agent_say_what_to_do(home, cli):
    with pytest.raises(UsageError, match="Did you mean claude"):
        call(home.host, "install", "cluade")
    with pytest.raises(UsageError, match="nothing to wire"):
        call(home.host, "install", "claude", "--no-mcp", "--no-hooks")
    error = cli.error("install", "--yes")
    assert "agentmem install --print" in error["message"]
    assert "`agentmem init claude`" in cli.error("init", "--yes")["message"]


def test_print_gives_an_entry_for_any_client(home):
    entry = json.loads(call(home.host, "install", "--print").view)["mcpServers"]["agentmem"]
    assert entry == {"command": str(AGENTMEM), "args": ["mcp"]}


def test_status_says_what_each_agent_gets(home, cli):
    copy_fixture_home("cursor", home.host)
    install(home.host, "claude", "zed", "opencode", "antigravity", "copilot")
    install(home.host, "claude", scope="project", hooks=False)

    agents = {agent["name"]: agent for agent in call(home.host, "status").data["agents"]}

    assert agents["claude"]["scopes"] == ["user", "project"]
    for name in ("claude", "opencode", "antigravity", "copilot"):
        assert agents[name]["hooks"] == list(registry.get(name).protocol.events)
    assert [agents["zed"][key] for key in ("mcp", "hooks", "rule")] == [True, [], True]
    assert (agents["cursor"]["detected"], agents["cursor"]["wired"]) == (True, False)
    said = cli.run("status").out
    assert "A rule tells it to use the tools" in said
    assert "agentmem install cursor" in said
    assert cli.run("status", "claude").out.splitlines()[1].endswith("no model")
    cli("model", "openai:small", "--url", "http://127.0.0.1:9/v1")
    assert cli.run("status", "claude").out.splitlines()[1].endswith("yes")
    cli("config", "capture.enabled", "false")
    assert cli.run("status", "claude").out.splitlines()[1].endswith("off")


def test_only_a_cache_above_the_environment_makes_it_temporary(home, monkeypatch):
    prefix = home.root / "cache" / "archive" / "env"
    home.write(prefix / "CACHEDIR.TAG", "uv writes this in every environment")
    monkeypatch.setattr(sys, "prefix", str(prefix))
    monkeypatch.setattr(sys, "argv", [str(AGENTMEM)])
    assert lasting_executable(home.host) == str(AGENTMEM)

    home.write(home.root / "cache" / "CACHEDIR.TAG", "")
    with pytest.raises(Refused, match=r"temporary environment(.|\n)*uv tool install file://"):
        call(home.host, "install", "claude", "--yes")
    assert call(home.host, "init", "claude", "--dry-run").ok  # it wires the bare name
