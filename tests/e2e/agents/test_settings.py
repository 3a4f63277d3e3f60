"""Real agents under the settings and policies that people have. Doctor must agree with them."""

import json
import shutil
import tomllib

import pytest

from agentmem.adapters.agents.codex.settings import trust_hash
from tests.support.home import AGENTMEM

pytestmark = pytest.mark.agents

PINNED, TOOL = "never rebase shared branches", "memory_handoff"
UNSHARE, MOUNT = shutil.which("unshare"), shutil.which("mount")
MANAGED = '{"allowManagedHooksOnly": true, "allowedMcpServers": [{"serverName": "other"}]}'
REQUIREMENTS = "allow_managed_hooks_only = true\nmcp_servers.other.identity.command = 'x'\n"


@pytest.fixture(autouse=True)
def memory(cli):
    cli("add", "Git habits", f"We {PINNED}.", "--pin")
    cli("config", "capture.enabled", "false")


def under_policy(home, path, text):
    """The words that run a program with this file laid over /etc, in a private mount namespace."""
    home.write(home.root / "etc" / path, text)
    script = f'{MOUNT} -t overlay -o "ro,lowerdir=$0:/etc" overlay /etc && exec "$@"'
    words = [UNSHARE, "--mount", "--propagation=private", "sh", "-c", script, home.root / "etc"]
    if not (UNSHARE and MOUNT) or home.spawn([*words, "true"]).returncode:
        pytest.skip("needs a mount namespace with overlayfs")
    return words


def switched_off(printed):
    checks = json.loads(printed)["checks"]
    return [c for c in checks if (c["name"], c["status"]) == ("switched off", "fail")]


@pytest.mark.parametrize(
    ("name", "path", "text"),
    [
        ("claude", "claude-code/managed-settings.json", MANAGED),
        ("codex", "codex/requirements.toml", REQUIREMENTS),
        ("copilot", "github-copilot/managed-settings.json", MANAGED),
    ],
    ids=["claude", "codex", "copilot"],
)
def test_a_policy_bars_both_hooks_and_server(real, home, model, name, path, text):
    agent, prefix = real(name), under_policy(home, path, text)
    agent.install()
    model.play()
    done = agent.spawn([*prefix, agent.program, *agent.headless("Hello")])
    assert model.requests, done.stdout + done.stderr
    assert [word for word in (PINNED, TOOL) if any(r.count(word) for r in model.requests)] == []
    assert len(switched_off(home.spawn([*prefix, AGENTMEM, "doctor", "--json"]).stdout)) == 2


@pytest.mark.parametrize(
    ("name", "path", "text"),
    [
        ("gemini", ".gemini/settings.json", '{"mcp": {"allowed": ["other"]}}'),
        ("claude", ".claude/settings.json", '{"permissions": {"deny": ["mcp__agentmem"]}}'),
        ("opencode", "opencode.json", '{"tools": {"agentmem*": false}}'),
    ],
    ids=["gemini", "claude", "opencode"],
)
def test_a_projects_setting_takes_the_tools_away(real, home, name, path, text):
    agent = real(name)
    agent.install()
    home.write(path, text)
    session = agent.run("Hello")
    assert session.saw(PINNED) and not session.saw(agent.call("code_graph").tool)
    assert len(switched_off(home.run("doctor", "--json").stdout)) == 1


@pytest.mark.parametrize(
    ("name", "lists", "is_on"),
    [
        ("gemini", {"excluded": ["agent*", "AgentMem"]}, True),
        ("gemini", {"excluded": ["agentmem"]}, False),
        ("gemini", {"allowed": ["agent*", "AgentMem"]}, False),
        ("qwen", {"excluded": ["agent*"]}, False),
        ("qwen", {"allowed": ["agent*"]}, True),
        ("qwen", {"allowed": []}, False),
    ],
    ids=str,
)
def test_doctor_and_the_list_of_servers_match_names_as_the_agent_does(
    real, home, name, lists, is_on
):
    agent = real(name)
    agent.install()
    home.write(f".{name}/settings.json", json.dumps({"mcp": lists}))

    assert agent.run("Hello").saw(agent.call("code_graph").tool) == is_on

    assert bool(switched_off(home.run("doctor", name, "--json").stdout)) != is_on
    (server,) = (s for s in home.json("servers", "list")["servers"] if s["name"] == "agentmem")
    assert [entry["state"] for entry in server["entries"]] == ["on" if is_on else "off"]


def test_a_portable_install(agent, home):
    (home.path / ".local/bin").mkdir(parents=True, exist_ok=True)
    (home.path / ".local/bin/agentmem").symlink_to(AGENTMEM)
    agent.install(portable=True)
    session = agent.run("Hello")
    assert session.saw(PINNED) and session.saw(TOOL)


def test_codex_runs_our_hooks_from_its_config_file_without_a_warning(real, home):
    codex = real("codex")
    (codex.config.parent / "hooks.json").unlink(missing_ok=True)
    theirs = '\n[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = "command"\ncommand = "true"\n'
    codex.config.write_text(codex.config.read_text() + theirs)
    codex.install()
    (group,) = tomllib.loads(codex.config.read_text())["hooks"]["SessionStart"]
    hashed = trust_hash("SessionStart", group, group["hooks"][0], home.host)
    record = f'\n[hooks.state."{codex.config}:session_start:0:0"]\ntrusted_hash = "{hashed}"\n'
    codex.config.write_text(codex.config.read_text() + record)
    session = codex.run("Hello")
    assert session.saw(PINNED) and "hooks from both" not in session.stderr
