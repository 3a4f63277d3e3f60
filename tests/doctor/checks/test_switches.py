"""Settings and policies that turn off our hooks, server or tools. Policies go under a moved `/`.

Every case also checks that doctor and `servers list` say the same.
"""

import json

import pytest
import tomlkit

import agentmem
from agentmem.adapters import registry
from agentmem.doctor.run import read_checks
from agentmem.doctor.wirings import discover_wiring
from agentmem.installer.targets import target_at
from tests.support.home import AGENTMEM
from tests.support.wiring import entries_of, install

CLAUDE, CODEX = "/etc/claude-code/managed-settings.json", "/etc/codex/requirements.toml"
COPILOT, CODE = "/etc/github-copilot/managed-settings.json", "~/.config/Code/User/settings.json"
OTHER, OURS = {"serverName": "other"}, {"serverName": "agentmem"}
COMMAND = {"serverCommand": [str(AGENTMEM), "mcp"]}
ESSENTIAL = {"memory_search", "memory_write"}
MANAGED_HOOK = {"Stop": [{"hooks": [{"command": "agentmem hook claude turn-end"}]}]}


def findings(home, agent, files, **variables):
    host = home.host._replace(system="linux", system_root=home.root / "system")
    host = host._replace(env={**host.env, **variables})
    for name, content in files.items():
        path = host.system_root / name[1:] if name.startswith("/etc/") else host.resolve(name)
        home.write(path, content if isinstance(content, str) else json.dumps(content))
    install(host, agent)
    found = [finding for wiring in discover_wiring(host, []) for finding in read_checks(wiring)]
    found = [finding for finding in found if finding.name == "switched off"]
    assert lost_by_doctor(found) == lost_by_servers_list(host, agent)
    return found


def lost_by_doctor(found):
    """The essential tools that doctor's findings say that the model cannot use."""
    lost = set()
    for detail in (f.detail for f in found if "hook" not in f.detail):
        lost |= {tool for tool in ESSENTIAL if tool in detail} or ESSENTIAL
    return lost


def lost_by_servers_list(host, agent):
    listing = agentmem.servers.list_servers([agent], host=host).to_json()
    (entries,) = (each["entries"] for each in listing["servers"] if each["name"] == "agentmem")
    (entry,) = (each for each in entries if each["scope"] == "user")
    if entry["state"] == "off":
        return ESSENTIAL
    allowed, denied = entry.get("allowed_tools", ESSENTIAL), entry.get("denied_tools", ())
    return {tool for tool in ESSENTIAL if tool in denied or tool not in allowed}


@pytest.mark.parametrize(
    ("agent", "path", "content", "named"),
    [
        ("claude", CLAUDE, {"allowManagedHooksOnly": True}, "allowManagedHooksOnly"),
        ("claude", CLAUDE, {"disableAllHooks": True}, "administrator"),
        ("claude", CLAUDE, {"strictPluginOnlyCustomization": ["hooks"]}, "bars our hooks"),
        ("claude", CLAUDE, {"strictPluginOnlyCustomization": ["mcp"]}, "bars our server"),
        ("claude", CLAUDE, {"allowedMcpServers": []}, json.dumps(OURS)),
        ("claude", CLAUDE, {"allowedMcpServers": [OURS, {"serverCommand": ["x"]}]}, "Command"),
        ("claude", CLAUDE, {"deniedMcpServers": [COMMAND]}, "deniedMcpServers"),
        ("claude", f"{CLAUDE[:-5]}.d/10-it.json", {"allowManagedHooksOnly": True}, "policy"),
        ("claude", "/etc/claude-code/managed-mcp.json", {"mcpServers": {}}, "only servers"),
        ("claude", "~/.claude/remote-settings.json", {"allowManagedHooksOnly": True}, "policy"),
        ("claude", ".claude/settings.json", {"deniedMcpServers": [OURS]}, "deny list"),
        ("claude", ".claude/settings.json", {"permissions": {"deny": ["mcp__*"]}}, "cannot use"),
        ("codex", CODEX, "allow_managed_hooks_only = true", "allow_managed_hooks_only"),
        ("codex", CODEX, "[features]\nhooks = false", "policy"),
        ("codex", CODEX, "[mcp_servers.other]\nidentity.command = 'x'", "[mcp_servers.agentmem]"),
        ("codex", "/etc/codex/managed_config.toml", "features.hooks = false", "features.hooks"),
        ("codex", "~/.codex/config.toml", "features.codex_hooks = false\n", "codex_hooks"),
        ("codex", ".codex/config.toml", "mcp_servers.agentmem.enabled = false", "server"),
        ("gemini", "~/.gemini/settings.json", {"mcp": {"allowed": ["a"]}}, '["a", "agentmem"]'),
        ("gemini", ".gemini/settings.json", {"mcp": {"excluded": ["agentmem"]}}, "mcp.excluded"),
        ("gemini", "/etc/gemini-cli/settings.json", {"hooksConfig": {"enabled": False}}, "hooks"),
        ("gemini", "/etc/gemini-cli/system-defaults.json", {"mcp": {"allowed": ["a"]}}, "allowed"),
        ("gemini", ".gemini/settings.json", {"mcp": {"allowed": ["agent*"]}}, "mcp.allowed"),
        ("gemini", ".gemini/settings.json", {"tools": {"exclude": ["mcp_*"]}}, "tools.exclude"),
        ("windsurf", ".devin/config.json", {"permissions": {"deny": ["mcp__*"]}}, "permissions"),
        ("qwen", ".qwen/settings.json", {"mcp": {"excluded": ["agent*"]}}, "mcp.excluded"),
        ("copilot", COPILOT, {"allowManagedHooksOnly": True}, "allowManagedHooksOnly"),
        ("copilot", COPILOT, {"allowedMcpServers": [OTHER]}, "allow list"),
        ("copilot", "~/.copilot/config.json", {"disableAllHooks": True}, "disableAllHooks"),
        ("copilot", "~/.copilot/settings.json", {"disabledMcpServers": ["agentmem"]}, "server"),
        ("opencode", "opencode.json", {"mcp": {"agentmem": {"enabled": False}}}, "server"),
        ("opencode", "opencode.jsonc", {"tools": {"agentmem*": False}}, "tools"),
        ("opencode", "/etc/opencode/opencode.json", {"permission": {"*": "deny"}}, "permission"),
        ("vscode", CODE, {"chat.mcp.access": "none"}, "chat.mcp.access"),
        ("vscode", CODE, {"chat.mcp.enabled": False}, "chat.mcp.enabled"),
        ("vscode", "/etc/vscode/policy.json", {"ChatHooks": False}, "ChatHooks"),
    ],
)
def test_a_switch_fails_and_is_named_with_its_file(home, agent, path, content, named):
    (finding,) = findings(home, agent, {path: content})
    said = f"{finding.detail} {finding.fix}".replace("\\\\", "/").replace("\\", "/")
    assert finding.status == "fail" and finding.repair is None
    assert path in said and named in said


@pytest.mark.parametrize(
    ("agent", "files"),
    [
        ("claude", {"~/.claude/settings.json": {"allowManagedHooksOnly": True}}),
        ("claude", {CLAUDE: {"allowManagedHooksOnly": True, "hooks": MANAGED_HOOK}}),
        ("claude", {CLAUDE: {"allowedMcpServers": [OTHER, COMMAND]}}),
        ("claude", {CLAUDE: {"deniedMcpServers": [1, None]}}),
        ("claude", {CLAUDE: {"disableAllHooks": 0}, ".claude/settings.json": "{"}),
        ("claude", {".claude/settings.json": {"permissions": {"deny": ["*memory_delete"]}}}),
        ("codex", {CODEX: f"mcp_servers.agentmem.identity.command = '{AGENTMEM}'"}),
        ("codex", {CODEX: "features.hooks = true", ".codex/config.toml": "features.hooks = false"}),
        ("gemini", {".gemini/settings.json": {"mcp": {"allowed": ["a", "agentmem"]}}}),
        ("gemini", {"~/.gemini/settings.json": {"mcp": {"excluded": ["agent*"]}}}),
        ("gemini", {"~/.gemini/settings.json": {"mcp": {"excluded": ["AgentMem"]}}}),
        ("gemini", {".gemini/settings.json": {"tools": {"exclude": ["run_shell_command"]}}}),
        (
            "qwen",
            {
                "~/.qwen/settings.json": {"mcp": {"allowed": ["agent*"]}},
                ".qwen/settings.json": {"mcp": {"allowed": ["a"]}},
            },
        ),
        ("opencode", {"opencode.json": {"permission": {"*": "deny", "agentmem_*": "allow"}}}),
        (
            "opencode",
            {"opencode.json": {"tools": {"*_memory_*": False, "*_search": True, "*_write": True}}},
        ),
    ],
)
def test_what_leaves_us_on_is_not_reported(home, agent, files):
    assert findings(home, agent, files) == []


def test_switches_that_a_command_of_the_agent_undoes(home):
    state = {"projects": {home.project.as_posix(): {"disabledMcpServers": ["agentmem"]}}}
    assert "/mcp" in findings(home, "claude", {"~/.claude.json": state})[0].fix
    files = {"~/.gemini/mcp-server-enablement.json": {"agentmem": {"enabled": False}}}
    assert "gemini mcp enable agentmem" in findings(home, "gemini", files)[-1].fix


def test_a_variable_switches_hooks_off(home):
    assert "OPENCODE_PURE" in findings(home, "opencode", {}, OPENCODE_PURE="1")[0].detail


@pytest.mark.parametrize(
    ("keys", "statuses"),
    [
        ({"excludeTools": ["memory_write"]}, ["warn"]),
        ({"includeTools": ["code_graph"]}, ["fail"]),
        ({"disabled": True}, []),  # Gemini CLI ignores that key
    ],
)
def test_keys_of_our_own_entry(home, keys, statuses):
    entry = {"command": "agentmem", "args": ["mcp"], **keys}
    files = {"~/.gemini/settings.json": {"mcpServers": {"agentmem": entry}}}
    assert [finding.status for finding in findings(home, "gemini", files)] == statuses


@pytest.mark.parametrize("agent", registry.NAMES)
def test_every_agents_switches_in_our_entry_mean_the_same_to_both_commands(home, agent):
    """Each agent is given every other agent's keys too, which it must ignore or obey in both."""
    dialects = [each.servers.dialect for each in registry.every()]
    switches = [{key: off} for each in dialects for key, off in each.off_switches.items()]
    switches += [{each.allow_key: ["memory_search"]} for each in dialects if each.allow_key]
    switches += [{each.deny_key: ["memory_write"]} for each in dialects if each.deny_key]
    host = home.host._replace(system="linux")
    (entry,) = (
        each for each in entries_of(agent, target_at(host, "user")) if each.kind == "servers"
    )
    dialect = registry.get(agent).servers.dialect
    obeyed = {*dialect.off_switches, dialect.allow_key, dialect.deny_key}
    for keys in {json.dumps(each): each for each in switches}.values():
        data = {entry.key[0]: {"agentmem": {**entry.value, **keys}}}
        text = tomlkit.dumps(data) if entry.file.format == "toml" else json.dumps(data)
        assert bool(findings(home, agent, {str(entry.path): text})) == (keys.keys() <= obeyed), keys
