import ast
import subprocess
import sys
from pathlib import Path

import pytest

import agentmem
from agentmem.adapters import registry
from agentmem.adapters.headless import load_headless
from agentmem.base.errors import UsageError

PACKAGE = Path(agentmem.__file__).parent
AGENTS = PACKAGE / "adapters" / "agents"
FOLDERS = {name.replace("-", "_"): name for name in registry.NAMES}


def agents_named(source):
    """The agents that code names, as a whole string or by importing from their folders."""
    found = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and node.value in registry.NAMES:
            found.add(node.value)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                path = f"{getattr(node, 'module', '')}.{alias.name}"
                found.add(FOLDERS.get(path.partition("adapters.agents.")[2].partition(".")[0]))
    return found - {None}


def agents_allowed(path):
    if path == PACKAGE / "adapters" / "registry.py":
        return set(registry.NAMES)
    if path.parent == PACKAGE / "transfer" / "formats":  # these read other tools' files
        return set(registry.NAMES)
    if path.parent.parent == AGENTS:  # one may name the agents that share its files
        return set(registry.NAMES)
    if path.name == "plugin.py" and path.parent.name == "scripts":
        return {"claude"}
    return set()


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ('TABLE = {"codex": 1, "zed": 2}', {"codex", "zed"}),
        ("from agentmem.adapters.agents import claude_desktop", {"claude-desktop"}),
        ("from agentmem.adapters.agents.kiro.agent import AGENT", {"kiro"}),
        ("import agentmem.adapters.agents.goose", {"goose"}),
        ('example = "agentmem install claude"', set()),
    ],
)
def test_the_scan_finds_agents_in_code_and_not_in_prose(source, named):
    assert agents_named(source) == named


def test_only_the_registry_and_its_own_folder_name_an_agent():
    sources = [*PACKAGE.rglob("*.py"), *(Path(__file__).parents[2] / "scripts").rglob("*.py")]
    found = {path: agents_named(path.read_bytes()) - agents_allowed(path) for path in sources}
    assert {path: names for path, names in found.items() if names} == {}


def test_every_folder_is_registered_under_its_agents_name():
    assert {path.parent.name for path in AGENTS.glob("*/__init__.py")} == set(FOLDERS)
    assert tuple(agent.name for agent in registry.every()) == registry.NAMES


def test_every_alias_and_client_name_leads_to_its_own_agent():
    for agent in registry.every():
        name = agent.name
        assert {registry.get(alias).name for alias in (name, *agent.aliases)} == {name}
        clients = (f"{prefix.title()} 1.0" for prefix in (name, *agent.client_names))
        assert {registry.for_client(client).name for client in clients} == {name}
    assert registry.find("unknown") is None
    assert registry.for_client("unknown") is None


@pytest.mark.parametrize("name", registry.having("headless"))
def test_a_headless_record_runs_its_own_agent(name):
    assert load_headless(name).program == name


@pytest.mark.parametrize(
    ("client", "agent"),
    [
        ("claude-code", "claude"),
        ("claude-ai", "claude-desktop"),
        ("codex-mcp-client", "codex"),
        ("gemini-cli-mcp-client", "gemini"),
        ("copilot-cli", "copilot"),
        ("opencode", "opencode"),
        ("cursor-vscode", "cursor"),
        ("Visual Studio Code - Insiders", "vscode"),
        ("something else", None),
    ],
)
def test_mcp_clients(client, agent):
    assert getattr(registry.for_client(client), "name", None) == agent


def test_a_mistyped_agent_gets_a_suggestion():
    with pytest.raises(UsageError, match="Did you mean cursor"):
        registry.get("curser")


def test_a_hook_imports_one_agent_and_nothing_slow(home):
    code = (
        "import sys; from agentmem.adapters import registry; registry.sender('codex', {}, None);"
        "print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], env=home.env, capture_output=True, text=True
    )
    loaded = set(done.stdout.split())
    assert "agentmem.adapters.agents.codex.agent" in loaded
    assert not loaded & {
        "agentmem.adapters.agents.claude.agent",
        "dataclasses",
        "subprocess",
        "hashlib",
    }


def test_finding_an_agent_imports_no_other_agents_folder(home):
    code = (
        "import sys; from agentmem.adapters import registry; registry.find('codex');"
        "print(*(name for name in sys.modules if name.startswith('agentmem.adapters.agents.')))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], env=home.env, capture_output=True, text=True
    )
    folder = "agentmem.adapters.agents.codex"
    assert set(done.stdout.split()) == {
        folder,
        *(f"{folder}.{name}" for name in ("agent", "hooks", "settings")),
    }
