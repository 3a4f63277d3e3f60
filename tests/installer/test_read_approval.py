"""Install pre-approves `memory_read` alone, and never against a rule of the person."""

import json
import shutil

import pytest

from agentmem.adapters import registry
from agentmem.doctor.run import read_checks
from agentmem.doctor.wirings import discover_wiring
from agentmem.installer.apply import apply
from agentmem.server.tools.registry import TOOLS
from tests.support.home import snapshot
from tests.support.wiring import clean, exact_state, install, install_of

CLAUDE, ZED = ".claude/settings.json", ".config/zed/settings.json"
CURSOR, ANTIGRAVITY = ".cursor/cli-config.json", ".gemini/antigravity-cli/settings.json"
GEMINI_RULE = '[[rule]]\ntoolName = {}\ndecision = "{}"\npriority = 0\n'


@pytest.fixture
def host(home):
    return home.host._replace(system="linux")


def write(home, name, content):
    text = content if isinstance(content, str) else json.dumps(content, indent=2)
    return home.write(home.path / name, text)


def zed(**permissions):
    return {"agent": {"tool_permissions": permissions}}


def zed_tool(choice):
    return zed(tools={"mcp:agentmem:memory_read": {"default": choice}})


def approving_files(home):
    """The settings files that name the tool. Rules and slash commands are Markdown."""
    files = snapshot(home.path).items()
    named = (name for name, data in files if data and b"memory_read" in data)
    return {name for name in named if name.endswith((".json", "policies/agentmem.toml"))}


def test_one_tool_is_approved_in_each_agent_with_a_setting_and_clean_undoes_it(home, host):
    write(home, CURSOR, {"version": 1, "permissions": {"allow": [], "deny": ["Shell(rm)"]}})
    write(home, ".cursor/permissions.json", '// mine\n{"mcpAllowlist": ["github:*"]}\n')
    write(home, ANTIGRAVITY, {"permissions": {"ask": ["mcp(sql/*)"]}})
    write(home, ".gemini/policies/mine.toml", GEMINI_RULE.format('"web_fetch"', "deny"))
    original = exact_state(home.path)

    install(host, *registry.NAMES)

    assert approving_files(home) == {
        *(CLAUDE, CURSOR, ANTIGRAVITY, ZED),
        ".cline/data/settings/cline_mcp_settings.json",
        ".config/devin/config.json",
        ".cursor/permissions.json",
        ".gemini/policies/agentmem.toml",
        ".kiro/settings/mcp.json",
        ".qwen/settings.json",
    }
    text = "".join((home.path / name).read_text() for name in approving_files(home))
    assert [tool.name for tool in TOOLS if tool.name in text] == ["memory_read"]
    assert install(host, *registry.NAMES) == []
    clean(host)
    assert exact_state(home.path) == original


def test_no_server_means_no_approval(home, host):
    install(host, *registry.NAMES, mcp=False)
    assert approving_files(home) == set()


def test_cursor_gets_no_list_that_the_person_does_not_have(home, host):
    write(home, ".cursor/permissions.json", {"terminalAllowlist": ["git"]})
    install(host, "cursor")
    assert approving_files(home) == set()


@pytest.mark.parametrize("rule_comes_first", [True, False])
@pytest.mark.parametrize(
    ("agent", "name", "rule"),
    [
        ("claude", CLAUDE, {"permissions": {"ask": ["mcp__agentmem"]}}),
        ("qwen", ".qwen/settings.json", {"permissions": {"deny": ["mcp__agentmem__memory_*"]}}),
        ("windsurf", ".config/devin/config.json", {"permissions": {"ask": ["mcp__*"]}}),
        ("cursor", CURSOR, {"permissions": {"deny": ["Mcp(agentmem:*)"]}}),
        ("antigravity", ANTIGRAVITY, {"permissions": {"ask": ["mcp(*)"]}}),
        ("zed", ZED, zed(default="deny")),
        ("zed", ZED, zed(default="confirm")),
        ("gemini", ".gemini/policies/mine.toml", GEMINI_RULE.format('"*"', "deny")),
        ("gemini", ".gemini/policies/b.toml", GEMINI_RULE.format('["mcp_*"]', "ask_user")),
    ],
)
def test_a_rule_of_the_person_keeps_it_out(home, host, agent, name, rule, rule_comes_first):
    write(home, CURSOR, {"permissions": {"allow": []}})
    write(home, ANTIGRAVITY, {})
    if not rule_comes_first:
        install(host, agent)
        assert approving_files(home)
    path = home.path / name
    had = json.loads(path.read_bytes()) if path.exists() else {}
    write(home, name, rule if isinstance(rule, str) else merged(had, rule))

    install(host, agent)

    assert approving_files(home) == set()


def merged(old, new):
    both = isinstance(old, dict) and isinstance(new, dict)
    return {**old, **{key: merged(old.get(key), new[key]) for key in new}} if both else new


@pytest.mark.parametrize("hooks", [True, False])
@pytest.mark.parametrize(
    ("agent", "name", "own"),
    [
        ("claude", CLAUDE, {"permissions": {"allow": ["mcp__agentmem__memory_read"]}}),
        ("cursor", CURSOR, {"permissions": {"allow": ["Mcp(agentmem:memory_read)"]}}),
        ("zed", ZED, zed_tool("allow")),
        ("zed", ZED, zed_tool("deny")),
    ],
)
def test_the_persons_own_choice_for_the_tool_stays(home, host, agent, name, own, hooks):
    path = write(home, name, own)
    original = exact_state(home.path)
    install(host, agent, hooks=hooks)
    [(key, value)] = own.items()
    assert json.loads(path.read_bytes())[key] == value
    clean(host)
    assert exact_state(home.path) == original


def test_a_teammates_clean_takes_it_out_of_the_project(home, host):
    install(host, "claude", scope="project")
    shutil.rmtree(host.state_dir)
    install(host, "claude", scope="project")
    clean(host, scope="project")
    assert approving_files(home) == set()


@pytest.mark.parametrize(
    ("agent", "name", "content", "mode"),
    [
        ("claude", CLAUDE, "{}", 0o444),
        ("antigravity", ANTIGRAVITY, "{oops", 0o644),
        ("antigravity", ANTIGRAVITY, '{"permissions": {"allow": "all"}}', 0o644),
        ("gemini", ".gemini/policies/agentmem.toml", "# mine\n", 0o644),
    ],
)
def test_a_file_that_cannot_take_it_stops_nothing(home, host, agent, name, content, mode):
    path = write(home, name, content)
    path.chmod(mode)
    [outcome] = apply(host, install_of(host, agent, hooks=False))
    assert outcome.error is None and outcome.changes
    assert outcome.notes[0].startswith("memory_read is not pre-approved: ")
    clean(host)
    assert path.read_text() == content


def test_doctor_only_warns_of_its_absence(home, host):
    install(host, "gemini")
    (home.path / ".gemini/policies/agentmem.toml").unlink()
    [wiring] = discover_wiring(host, [])
    found = [finding for finding in read_checks(wiring) if finding.name != "trust"]
    assert [(finding.name, finding.status) for finding in found] == [("entries", "warn")]
