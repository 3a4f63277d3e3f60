"""Faults that show in the files. Each test makes one, and reads what doctor says."""

import json

import pytest

from agentmem.adapters import registry
from agentmem.adapters.agents.codex.settings import trust_hash
from agentmem.doctor.run import read_checks
from agentmem.doctor.self_test import copy_fixture_home
from agentmem.doctor.wirings import discover_wiring
from agentmem.installer.receipt import install_dir
from tests.support.home import AGENTMEM
from tests.support.wiring import install

SETTINGS = ".claude/settings.json"


def problems(home, *, trust=False):
    found = [
        finding for wiring in discover_wiring(home.host, []) for finding in read_checks(wiring)
    ]
    assert all(finding.fix for finding in found)
    return [finding for finding in found if (finding.name == "trust") == trust]


def only(home, name, status):
    (finding,) = problems(home)
    assert (finding.name, finding.status) == (name, status)
    return finding


def repaired(home, name, status):
    finding = only(home, name, status)
    finding.repair()
    assert problems(home) == []
    return finding.detail


def change(home, path, edit):
    file = home.path / path
    data = json.loads(file.read_bytes())
    edit(data)
    file.write_text(json.dumps(data))


def rewrite(home, path, old, new):
    file = home.path / path
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1), "utf-8")


def forget_install(home):
    (install_dir(home.host) / "receipt.json").unlink()


@pytest.mark.parametrize("scope", ["user", "project"])
def test_fresh_wiring_has_no_problem(home, scope):
    for name in registry.NAMES:
        copy_fixture_home(name, home.host)
    install(home.host, *registry.NAMES, scope=scope)
    assert problems(home) == []
    assert len(discover_wiring(home.host, [])) == (15 if scope == "user" else 12)


def test_an_agent_that_was_never_wired_is_not_examined_however_broken(home):
    home.write(home.path / ".cursor/mcp.json", "{ broken")
    assert discover_wiring(home.host, []) == []


def test_a_shared_entry_does_not_make_other_agents_look_wired(home):
    install(home.host, "claude", scope="project")
    forget_install(home)
    assert [wiring.agent.name for wiring in discover_wiring(home.host, [])] == ["claude"]


@pytest.mark.parametrize("options", [{"hooks": False}, {"mcp": False}])
@pytest.mark.parametrize("receipt", [True, False])
def test_what_was_left_out_on_purpose_is_not_missed(home, options, receipt):
    install(home.host, "claude", "copilot", **options)
    if not receipt:
        forget_install(home)  # and with it, that it was on purpose
    assert {finding.status for finding in problems(home)} == (set() if receipt else {"warn"})


def test_unparsable_config(home):
    install(home.host, "claude")
    rewrite(home, SETTINGS, '"hooks": {', '"hooks" {')
    assert "~/.claude/settings.json, line 2" in only(home, "config", "fail").detail


@pytest.mark.parametrize(
    ("agent", "path", "start", "status", "said"),
    [
        ("claude", SETTINGS, "{ // mine", "fail", "a comment"),
        ("codex", ".codex/hooks.json", "\ufeff{", "fail", "a BOM"),
        ("gemini", ".gemini/settings.json", '{"a": [1, /* , */ ],', "fail", "a trailing comma"),
        ("kiro", ".kiro/settings/mcp.json", "{ /* mine */", "warn", "may not accept"),
    ],
)
def test_a_file_that_we_can_read_and_the_agent_cannot(home, agent, path, start, status, said):
    install(home.host, agent)
    rewrite(home, path, "{", start)
    assert said in only(home, "config", status).detail


def test_a_long_run_of_escaped_quotes_is_scanned_to_its_end(home):
    install(home.host, "claude")
    path = home.path / SETTINGS
    path.write_text(path.read_text() + "\n// " + '\\"' * 200_000)
    assert "has a comment" in problems(home)[0].detail


def test_text_that_only_looks_like_a_comment_is_fine(home):
    install(home.host, "claude")
    rewrite(home, SETTINGS, "{", '\ufeff{"url": "https://x/*a*/ \\", ]",')
    assert problems(home) == []


@pytest.mark.parametrize("receipt", [True, False])
@pytest.mark.parametrize(
    ("path", "edit", "said"),
    [
        (
            ".claude.json",
            lambda data: data["mcpServers"].clear(),
            "~/.claude.json lacks the server",
        ),
        (SETTINGS, lambda data: data["hooks"].pop("PreToolUse"), "lacks the hook for pre-tool"),
        (SETTINGS, lambda data: data["hooks"]["PreToolUse"][0].update(matcher="Read"), "matcher"),
    ],
)
def test_removed_entry(home, path, edit, said, receipt):
    install(home.host, "claude")
    change(home, path, edit)
    if not receipt:
        forget_install(home)
    assert said in repaired(home, "entries", "fail")


@pytest.mark.parametrize(
    ("agent", "path"),
    [("opencode", ".config/opencode/plugins/agentmem.js"), ("codex", ".codex/hooks.json")],
)
def test_removed_file(home, agent, path):
    install(home.host, agent)
    (home.path / path).unlink()
    assert "lacks our hooks" in repaired(home, "entries", "fail")


def test_any_other_kind_of_item_is_missed_by_its_name(home):
    install(home.host, "gemini")
    (home.path / ".gemini/commands/agentmem.toml").unlink()
    assert repaired(home, "entries", "warn").endswith("agentmem.toml lacks the command /agentmem")


def test_someone_elses_entry_under_our_name_cannot_be_repaired(home):
    install(home.host, "kiro")
    change(home, ".kiro/settings/mcp.json", lambda d: d["mcpServers"].update(agentmem={"url": "x"}))
    finding = only(home, "entries", "fail")
    assert "did not write it" in finding.detail and finding.repair is None


@pytest.mark.parametrize("agent", ["claude", "opencode", "goose"])
def test_deleted_command(home, agent):
    install(home.host, agent, executable=home.path / "old" / "agentmem")
    assert repaired(home, "command", "fail") == "~/old/agentmem is gone"


def test_another_copy_of_the_command(home):
    other = home.write(home.path / "old" / AGENTMEM.name, "")
    other.chmod(0o755)
    install(home.host, "cursor", executable=other)
    assert "it runs ~/old/agentmem" in repaired(home, "command", "warn")


def test_project_scope_needs_the_command_on_path(home):
    install(home.host, "claude", scope="project")
    home.env["PATH"] = str(home.path)
    assert "not on PATH" in only(home, "command", "warn").detail


def test_an_outdated_entry(home):
    install(home.host, "claude")
    rewrite(home, SETTINGS, '"timeout": 10', '"timeout": 5')
    assert "out of date in ~/.claude/settings.json" in repaired(home, "entries", "warn")


def test_duplicate_hook(home):
    install(home.host, "claude")
    change(home, SETTINGS, lambda data: data["hooks"]["Stop"].extend(data["hooks"]["Stop"]))
    assert "turn-end" in repaired(home, "duplicate", "warn")


def test_duplicate_server(home):
    install(home.host, "opencode")
    first = home.path / ".config/opencode/opencode.json"
    home.write(first.with_suffix(".jsonc"), first.read_bytes())
    assert "opencode.json and" in repaired(home, "duplicate", "warn")


@pytest.mark.parametrize(
    ("agent", "path", "text"),
    [
        ("claude", "code/shop/.claude/settings.local.json", '{"disableAllHooks": true}'),
        ("codex", "code/shop/.codex/config.toml", "[features]\nhooks = false\n"),
        ("codex", ".codex/hooks.json", '{"$schema": "x"}'),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}'),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"disabled": ["agentmem-prompt"]}}'),
        ("copilot", "code/shop/.github/copilot/settings.json", '{"disableAllHooks": true}'),
        ("vscode", ".config/Code/User/settings.json", '{"chat.useHooks": false}'),
    ],
)
def test_hooks_switched_off_are_the_persons_to_switch_on(home, agent, path, text):
    home.write(home.path / path, text)
    install(home.host, agent)
    finding = only(home, "switched off", "fail")
    assert path in finding.detail + finding.fix and finding.repair is None


def test_a_stronger_setting_switches_hooks_back_on(home):
    home.write(home.path / SETTINGS, '{"disableAllHooks": true}')
    home.write(".claude/settings.local.json", '{"disableAllHooks": false}')
    install(home.host, "claude")
    assert problems(home) == []


def test_server_switched_off(home):
    install(home.host, "goose")
    rewrite(home, ".config/goose/config.yaml", "true", "false")
    only(home, "switched off", "warn")


def test_server_with_a_store_of_its_own(home):
    install(home.host, "claude")
    env = {"AGENTMEM_HOME": "~/other"}
    change(home, ".claude.json", lambda data: data["mcpServers"]["agentmem"].update(env=env))
    assert "uses ~/other, but hooks" in only(home, "store", "fail").detail


@pytest.mark.parametrize("agent", ["codex", "cursor"])
def test_a_moved_store_that_the_agent_is_not_told_of(home, agent):
    install(home.host, agent)
    home.env["AGENTMEM_HOME"] = str(home.path / "synced")
    if agent == "codex":
        assert problems(home) == []
        rewrite(home, ".codex/config.toml", '"AGENTMEM_HOME", ', "")
    assert "~/synced" in repaired(home, "store", "fail")


@pytest.mark.parametrize(
    ("agent", "scope", "path", "record"),
    [
        ("claude", "user", ".claude.json", {"projects": {"P": {"hasTrustDialogAccepted": True}}}),
        ("gemini", "user", ".gemini/trustedFolders.json", {"P": "TRUST_FOLDER"}),
        ("gemini", "user", ".gemini/trustedFolders.json", {"P/../other": "TRUST_PARENT"}),
        ("copilot", "project", ".copilot/config.json", {"trustedFolders": ["P/.."]}),
    ],
)
def test_folder_trust(home, agent, scope, path, record):
    install(home.host, agent, scope=scope, mcp=False)
    assert [finding.status for finding in problems(home, trust=True)] == ["warn"]
    text = json.dumps(record).replace('"P/..', f'"{home.project.parent.as_posix()}')
    home.write(home.path / path, text.replace('"P', f'"{home.project.as_posix()}'))
    assert problems(home, trust=True) == []


def test_claude_codes_trust_in_a_parent_does_not_cover_a_repository(home):
    trusted = {home.path.as_posix(): {"hasTrustDialogAccepted": True}}
    home.write(home.path / ".claude.json", json.dumps({"projects": trusted}))
    install(home.host, "claude")
    assert "~/code/shop" in problems(home, trust=True)[0].detail


def test_geminis_longest_rule_decides(home):
    install(home.host, "gemini")
    rules = {str(home.path): "TRUST_FOLDER", str(home.project): "DO_NOT_TRUST"}
    home.write(home.path / ".gemini/trustedFolders.json", json.dumps(rules))
    assert len(problems(home, trust=True)) == 1


def test_codex_trust_goes_by_text_and_position(home):
    install(home.host, "codex")
    file, config = home.path / ".codex/hooks.json", home.path / ".codex/config.toml"
    assert "Trust all and continue" in problems(home, trust=True)[0].fix

    names = "session_start subagent_start user_prompt_submit pre_tool_use post_tool_use stop"
    hooks = json.loads(file.read_bytes())["hooks"].items()
    with config.open("a") as records:
        for name, (event, [group]) in zip([*names.split(), "session_end"], hooks, strict=True):
            due = trust_hash(event, group, group["hooks"][0], home.host)
            records.write(f"\n[hooks.state.'{file}:{name}:0:0']\ntrusted_hash = '{due}'\n")
    assert problems(home, trust=True) == []

    change(home, ".codex/hooks.json", lambda data: data["hooks"]["Stop"].insert(0, {"hooks": []}))
    assert len(problems(home, trust=True)) == 1
