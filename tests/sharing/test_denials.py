"""An agent's deny rules become guards, and follow their source."""

import os

import pytest

from tests.support.setups import (
    SIX,
    add_json,
    deny,
    item,
    notes,
    skips,
    states,
)
from tests.support.wiring import install

pytestmark = pytest.mark.usefixtures("six")


def names(cli):
    return {each["name"] for each in cli("status", "--kind", "denials")["items"]}


def test_they_hold_through_our_hook_until_the_rule_is_gone(home, cli):
    deny(
        home,
        "Bash(git push --force:*)",
        "Read(./.env)",
        "Read(~/.ssh/**)",
        "Edit(db/**)",
        "mcp__tracker",
    )
    assert "agentmem install" in notes(cli("share", "--yes"), "read **/.env")
    assert item(cli, "denials", "read **/.env", "qwen")["fix"].startswith("agentmem install")
    install(home.host, *SIX)
    assert set(states(cli, "denials", "read **/.env").values()) == {"on"}
    for command in ("git push origin --force", "cat api/.env", "cat ~/.ssh/id", "touch db/a"):
        assert cli.runs(command) == "deny"
    assert cli.decision("mcp__tracker__drop") == "deny" and cli.runs("git push") is None

    deny(home, "Read(./.env)")
    assert states(cli, "denials", "run git push --force")["codex"] == "differs"
    cli("share", "--yes")
    assert (cli.runs("git push --force"), cli.runs("cat .env")) == (None, "deny")


def test_a_broken_settings_file_lifts_no_guard(home, cli):
    deny(home, "Bash(sudo *)")
    cli("share", "--yes")
    home.write(home.path / ".claude/settings.json", "{ broken")
    cli.run("share", "--yes")
    assert cli.runs("sudo ls") == "deny"


def test_each_file_gives_guards_of_its_own_scope(home, cli):
    deny(home, "Bash(a1 *)")
    deny(home, "Bash(a2 *)", file=home.project / ".claude/settings.json")
    deny(home, "Bash(a3 *)", file=home.project / ".claude/settings.local.json")
    for scope in ("user", "project"):
        cli("share", "--scope", scope, "--yes")
    scopes = {memory["commands"][0]: memory["scope"] for memory in cli("list")["memories"]}
    assert scopes == {"a1": "global", "a2": "team", "a3": "local"}
    assert os.name == "nt" or home.host.store_dir.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "rule",
    [
        "Bash",
        "Bash(*)",
        "Read(**)",
        "mcp__*",
        "WebFetch(domain:x.org)",
        "Bash(git * main)",
        "Bash(curl * | sh)",
        "Read(//etc/shadow)",
    ],
)
def test_what_no_guard_can_say_is_named_and_skipped(home, cli, rule):
    deny(home, rule)
    result = cli("share", "--yes")
    assert (rule, "") in skips(result) and result["changed"] == []


def test_allow_rules_are_never_shared(home, cli):
    add_json(
        home.path / ".claude/settings.json",
        permissions={"allow": ["Bash(rm *)"], "ask": ["Bash(mv *)"]},
    )
    assert names(cli) == set()


def test_every_agents_rules_are_read(home, cli):
    home.write(
        home.path / ".codex/rules/a.rules",
        'prefix_rule(pattern=["gh", ["repo", "org"]], decision="forbidden")\n'
        'prefix_rule(pattern=["ls"], decision="allow")\n',
    )
    policy = (
        '[[rule]]\ntoolName = "run_shell_command"\n'
        'commandPrefix = "{}"\ndecision = "{}"\npriority = {}\n'
    )
    rules = (("dd", "deny", 5), ("npm", "deny", 5), ("npm test", "allow", 9))
    home.write(
        home.path / ".gemini/policies/a.toml", "".join(policy.format(*each) for each in rules)
    )
    permission = {
        "bash": {"*": "ask", "rm *": "deny", "git *": "deny", "git log *": "allow"},
        "read": {"*.pem": "deny"},
    }
    add_json(home.path / ".config/opencode/opencode.json", permission=permission)
    deny(home, "Bash(reboot *)", file=".qwen/settings.json")

    result = cli("share", "--yes")
    shared = {each["name"] for each in result["changed"]}
    assert shared == {
        "run gh repo",
        "run gh org",
        "run dd",
        "run rm",
        "read **/*.pem",
        "run reboot",
    }
    assert {name for name, _ in skips(result)} == {"npm", "bash(git *)"}


def test_clean_keeps_them_and_says_that_they_stop_holding(home, cli):
    deny(home, "Bash(sudo *)")
    install(home.host, "codex")
    cli("share", "--yes")
    assert "deny rules" in cli.run("clean", "--yes").out
    assert len(cli("list")["memories"]) == 1


def test_an_agent_may_look_but_not_change(cli):
    for command in (
        "share --yes",
        "undo --yes",
        "enable skills x --yes",
        "setup apply . --yes",
        "setup export x",
    ):
        assert cli.runs(f"agentmem {command}") == "ask"
    for command in ("share --dry-run", "undo --list", "status --kind skills"):
        assert cli.runs(f"agentmem {command}") is None


def test_an_unrelated_allow_rule_overrides_nothing(home, cli):
    read = {"~/.ssh/id_*": "deny", "~/*.pem": "deny", "*.env.*": "deny", "*.env.example": "allow"}
    add_json(home.path / ".config/opencode/opencode.json", permission={"read": read})
    cli("share", "--yes")
    decisions = [cli.runs(f"cat {name}") for name in ("~/.ssh/id_rsa", "~/x/a.pem", ".env.example")]
    assert decisions == ["deny", "deny", None]


def test_another_profiles_guards_stay(home, cli):
    deny(home, "Bash(sudo *)", file="work-profile/settings.json")
    cli.at(CLAUDE_CONFIG_DIR=str(home.path / "work-profile"))("share", "--yes")
    cli("share", "--yes")
    assert cli.runs("sudo ls") == "deny"
