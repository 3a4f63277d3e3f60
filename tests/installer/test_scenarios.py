"""What happens to config files between one install and the next command."""

import json
import os
import shutil
import tomllib

import pytest
from ruamel.yaml import YAML

from agentmem.adapters import registry
from agentmem.base.host import Host
from agentmem.installer.apply import apply
from agentmem.installer.plan import plan
from agentmem.installer.receipt import InstallOptions, install_dir, load_receipt
from agentmem.installer.status import hooks_reach
from agentmem.installer.targets import target_at
from tests.support.home import AGENTMEM
from tests.support.wiring import clean, clean_of, exact_state, install, install_of

THEIRS = {"type": "command", "command": "~/src/agentmem-notes/hook claude stop"}
TOKEN = "placeholder-for-a-token"


def read(path):
    return json.loads(path.read_bytes())


def rewrite(path, change=lambda data: None):
    """As an agent or a person would: in a style of their own."""
    data = read(path)
    change(data)
    path.write_text(json.dumps(data, indent=3, sort_keys=True))


@pytest.fixture
def settings(home):
    return home.path / ".claude" / "settings.json"


def test_a_teammates_clean_takes_out_the_approval_of_all_tools(home):
    install(home.host, "windsurf", scope="project", allow_tools=True)
    (install_dir(home.host) / "receipt.json").unlink()
    clean(home.host, scope="project")
    assert "agentmem" not in (home.project / ".devin/config.json").read_text()


def test_older_spellings_duplicates_and_strays_become_exactly_one(home, settings):
    def old(line):
        return {"type": "command", "command": line}

    hooks = {
        "Stop": [
            {"hooks": [old("/old/agentmem hook claude turn-end") | {"statusMessage": "mine"}]},
            {"hooks": [THEIRS, old("python3 -m agentmem hook claude turn-end || true")]},
        ],
        "PreToolUse": [
            {"matcher": "Edit", "hooks": [THEIRS, old("agentmem hook claude pre-tool")]}
        ],
        "PreCompact": [{"hooks": [old("agentmem hook claude compact")]}],
    }
    home.write(settings, json.dumps({"hooks": hooks}, indent=2))

    install(home.host, "claude")

    now = read(settings)["hooks"]
    [ours], theirs = (
        group["hooks"] for group in now["Stop"]
    )  # still first: trust goes by position
    assert str(AGENTMEM) in ours["command"]
    assert (ours["statusMessage"], theirs) == ("mine", [THEIRS])
    assert now["PreToolUse"][0] == {"matcher": "Edit", "hooks": [THEIRS]}
    assert "Bash" in now["PreToolUse"][1]["matcher"]
    assert "PreCompact" not in now
    assert install(home.host, "claude") == []


def test_clean_after_a_rewrite_keeps_a_hook_added_to_our_group(home, settings):
    install(home.host, "claude")
    rewrite(settings, lambda data: data["hooks"]["Stop"][0]["hooks"].append(THEIRS))
    rewrite(home.path / ".claude.json", lambda data: data.update(numStartups=4))

    clean(home.host)

    assert read(settings) == {"hooks": {"Stop": [{"hooks": [THEIRS]}]}}
    assert read(home.path / ".claude.json") == {"numStartups": 4}


def test_clean_keeps_the_tables_that_codex_put_after_ours(home):
    config = home.write(home.path / ".codex/config.toml", 'model = "m"\r\n')
    install(home.host, "codex")
    added = '\n[mcp_servers.agentmem.env]\nA = "1"\n\n# Mine\n[tui]\nx = 1\n'
    config.write_bytes(config.read_bytes().replace(b"\r\n", b"\n") + added.encode())

    clean(home.host)

    assert config.read_bytes() == b'model = "m"\n\n# Mine\n[tui]\nx = 1\n'


def test_clean_after_goose_has_saved_its_whole_file(home):
    host = home.host._replace(system="linux")
    config = home.write(home.path / ".config/goose/config.yaml", "extensions:\n  a: {b: 1}\nz: 1\n")
    install(host, "goose")
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style = False
    yaml.dump(yaml.load(config), config)
    install(host, "goose", executable="/new/agentmem")
    assert yaml.load(config)["extensions"]["agentmem"]["cmd"] == "/new/agentmem"

    clean(host)

    assert config.read_text() == "extensions:\n  a:\n    b: 1\nz: 1\n"


def test_keys_that_the_person_added_to_our_entry_survive(home):
    entry = (
        '[mcp_servers.agentmem]\ncommand = "/old/agentmem" # mine\nargs = ["mcp", "--tools", "all"]'
    )
    added = 'enabled = false\nenv_vars = ["MINE"]\n[mcp_servers.agentmem.env]\nA = "1"\n'
    config = home.write(home.path / ".codex/config.toml", f"{entry}\n{added}")

    install(home.host, "codex")

    server = tomllib.loads(config.read_text())["mcp_servers"]["agentmem"]
    assert (server["command"], server["args"]) == (str(AGENTMEM), ["mcp", "--tools", "all"])
    assert (server["enabled"], server["env"], server["env_vars"][0]) == (False, {"A": "1"}, "MINE")
    assert "# mine" in config.read_text()


@pytest.mark.parametrize(
    ("path", "text", "code"),
    [
        (
            ".claude.json",
            '{"mcpServers": {"agentmem": {"command": "npx", "args": ["x"]}}}',
            "foreign",
        ),
        (".claude/commands/agentmem.md", "My own agentmem command\n", "foreign"),
        (".claude/settings.json", '{"hooks": {"Stop": {"command": "x"}}}', "unparsable"),
    ],
)
def test_what_is_not_ours_is_reported_and_the_agent_is_left_wholly_alone(home, path, text, code):
    home.write(home.path / path, text)
    original = exact_state(home.path)

    [outcome] = apply(home.host, install_of(home.host, "claude"))

    assert outcome.error.code == code
    assert path in outcome.error.cause
    assert exact_state(home.path) == original
    assert clean(home.host) == []


def test_our_server_under_another_name_is_pointed_out_and_kept(home):
    mine = {"mcpServers": {"memory": {"command": "agentmem", "args": ["mcp"]}}}
    path = home.write(home.path / ".claude.json", json.dumps(mine))
    [outcome] = apply(home.host, install_of(home.host, "claude"))
    assert outcome.notes[0].startswith("~/.claude.json also starts agentmem as `memory`.")
    clean(home.host)
    assert read(path) == mine


def test_an_entry_that_the_agent_would_reject_is_not_written(home):
    entry = {"command": "/old/agentmem", "args": ["mcp"], "env": TOKEN}
    home.write(home.path / ".claude.json", json.dumps({"mcpServers": {"agentmem": entry}}))
    [outcome] = apply(home.host, install_of(home.host, "claude"))
    assert "the agentmem entry: env must be of type object" in outcome.error.cause
    assert TOKEN not in str(outcome.error)


def test_no_diff_shows_a_token(home, settings):
    other = {"command": "x", "env": {"KEY": TOKEN}}
    ours = {"command": "/old/agentmem", "args": ["mcp", f"--key={TOKEN}"], "env": {"KEY": TOKEN}}
    servers = {"mcpServers": {"a": other, "agentmem": ours, "z": other}}
    home.write(home.path / ".claude.json", json.dumps(servers))
    hook = {"type": "command", "command": f"agentmem hook claude turn-end {TOKEN}", "key": TOKEN}
    home.write(settings, json.dumps({"env": {"K": TOKEN}, "hooks": {"Stop": [{"hooks": [hook]}]}}))

    for jobs in (install_of(home.host, "claude"), clean_of(home.host, "claude")):
        shown = json.dumps([outcome.to_json() for outcome in plan(home.host, jobs)])
        assert "/old/agentmem" in shown
        assert TOKEN not in shown


def test_an_addition_to_a_file_of_ours_is_neither_shown_nor_dropped_in_silence(home):
    install(home.host, "copilot")
    moved = install_of(home.host, "copilot", executable="/moved/agentmem")
    both = (moved, clean_of(home.host, "copilot"))
    assert [plan(home.host, jobs)[0].notes for jobs in both] == [[], []]
    mine = [{"type": "command", "bash": "./log", "env": {"KEY": TOKEN}}]
    path = home.path / ".copilot/hooks/agentmem.json"
    rewrite(path, lambda data: data["hooks"].update(errorOccurred=mine))

    for jobs in both:
        [outcome] = plan(home.host, jobs)
        assert TOKEN not in json.dumps(outcome.to_json())
        [note] = outcome.notes
        assert note.startswith("~/.copilot/hooks/agentmem.json loses lines that are not ours")


def test_files_of_ours_that_nobody_touched_go_without_remark(home):
    install(home.host, *registry.NAMES)
    assert [note for each in plan(home.host, clean_of(home.host)) for note in each.notes] == []


@pytest.mark.skipif(os.name == "nt", reason="needs symlinks")
def test_a_file_that_the_person_moved_into_their_dotfiles_is_emptied_and_not_deleted(home):
    install(home.host, "codex")
    link = home.path / ".codex/config.toml"
    link.symlink_to(link.rename(home.path / "codex.toml"))
    clean(home.host)
    assert link.read_text().strip() == ""


@pytest.mark.skipif(os.name == "nt", reason="needs symlinks")
def test_a_link_to_a_file_of_ours_is_pointed_out_when_the_file_goes(home):
    install(home.host, "claude")
    link = home.path / ".claude/commands/agentmem.md"
    link.symlink_to(link.rename(home.path / "command.md"))
    [outcome] = apply(home.host, clean_of(home.host, "claude"))
    assert not (home.path / "command.md").exists()
    assert outcome.notes == [
        "~/.claude/commands/agentmem.md is left as a link to nothing. You can remove it."
    ]


@pytest.mark.parametrize(("given", "kept"), [(30, 30), (12.5, 12.5), (1, 10), ("30", 10)])
def test_a_timeout_that_the_person_raised_stays(home, settings, given, kept):
    def handler(data):
        return data["hooks"]["UserPromptSubmit"][0]["hooks"][0]

    install(home.host, "claude")
    rewrite(settings, lambda data: handler(data).update(timeout=given))
    install(home.host, "claude", executable="/moved/agentmem")
    assert handler(read(settings))["timeout"] == kept
    assert "/moved/agentmem" in handler(read(settings))["command"]


@pytest.mark.parametrize("with_receipt", [True, False])
def test_a_shared_entry_goes_with_the_last_agent_that_uses_it(home, with_receipt):
    install(home.host, "claude", "copilot", scope="project")
    if not with_receipt:  # a teammate's clone
        shutil.rmtree(install_dir(home.host))

    [outcome] = apply(home.host, clean_of(home.host, "claude", scope="project"))
    assert outcome.notes[0].startswith(".mcp.json stays wired")
    assert "agentmem" in read(home.project / ".mcp.json")["mcpServers"]

    clean(home.host, "copilot", scope="project")
    assert not [
        data for data, *_ in exact_state(home.project).values() if b"agentmem" in (data or b"")
    ]


@pytest.mark.skipif(os.name == "nt", reason="needs symlinks")
@pytest.mark.parametrize(
    ("links", "staying", "other"),
    [
        ((".cursor/mcp.json", ".kiro/settings/mcp.json"), "cursor", "kiro"),
        ((".config/zed/AGENTS.md", ".copilot/copilot-instructions.md"), "zed", "copilot"),
    ],
)
def test_one_file_linked_into_two_agents_is_shared_too(home, links, staying, other):
    host = home.host._replace(system="linux")
    real = home.write(home.path / "dotfiles/shared", "{}\n")
    for link in (home.path / name for name in links):
        link.parent.mkdir(parents=True)
        link.symlink_to(real)
    install(host, staying)

    for step in (install, clean):
        step(host, other)
        assert "agentmem" in real.read_text()
    clean(host, staying)
    assert real.read_text() == "{}\n"


@pytest.mark.parametrize("times", [1, 2])
def test_a_permission_that_the_person_had_already_given_stays(home, settings, times):
    home.write(settings, json.dumps({"permissions": {"allow": ["mcp__agentmem"] * times}}))
    original = exact_state(home.path)
    install(home.host, "claude", allow_tools=True)
    clean(home.host)
    assert exact_state(home.path) == original


def test_tools_are_pre_approved_only_on_request(home, settings):
    install(home.host, "claude")
    assert read(settings)["permissions"] == {"allow": ["mcp__agentmem__memory_read"]}
    install(home.host, "claude", allow_tools=True)
    install(home.host, "claude")
    assert read(settings)["permissions"]["allow"] == ["mcp__agentmem__memory_read", "mcp__agentmem"]


def test_a_key_that_the_file_needs_stays_while_the_persons_hooks_do(home):
    hooks = home.path / ".cursor" / "hooks.json"
    install(home.host, "cursor")
    rewrite(hooks, lambda data: data["hooks"].update(afterFileEdit=[{"command": "./fmt"}]))
    clean(home.host)
    assert read(hooks) == {"version": 1, "hooks": {"afterFileEdit": [{"command": "./fmt"}]}}


def test_leaving_a_part_out_does_not_unwire_it(home, settings):
    install(home.host, "claude", mcp=False)
    assert not (home.path / ".claude.json").exists()
    [outcome] = apply(home.host, install_of(home.host, "claude", hooks=False))
    assert outcome.notes == ["What you left out is still wired. First run `agentmem clean claude`."]
    assert "Stop" in read(settings)["hooks"]
    assert load_receipt(home.host).installed(target_at(home.host, "user")) == {
        "claude": InstallOptions()
    }


def test_the_rule_that_stood_in_for_hooks_goes_when_they_are_wired(home):
    rules = home.write(home.path / ".copilot/copilot-instructions.md", "Be brief.")
    install(home.host, "copilot", hooks=False)
    assert "memory_search" in rules.read_text()
    install(home.host, "copilot")
    assert rules.read_text() == "Be brief."


def test_our_entry_moves_when_the_agent_has_moved_to_another_file(home):
    host = home.host._replace(system="linux")
    older = home.write(home.path / ".codeium/windsurf/mcp_config.json", "{}")
    install(host, "windsurf")
    assert "agentmem" in read(older)["mcpServers"]
    (home.path / ".config/devin").mkdir(parents=True)

    install(host, "windsurf")

    assert older.read_text() == "{}"
    assert "agentmem" in read(home.path / ".config/devin/mcp_config.json")["mcpServers"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_a_file_keeps_its_encoding(home, encoding):
    original = '{"note": "café"}\r\n'.encode(encoding)
    path = home.write(home.path / ".cursor/mcp.json", original)
    install(home.host, "cursor", executable="/bin/agentmem")
    assert json.loads(path.read_bytes().decode(encoding)).keys() == {"note", "mcpServers"}
    clean(home.host)
    assert path.read_bytes() == original


def test_a_damaged_receipt_stops_nothing(home):
    install(home.host, "claude")
    (install_dir(home.host) / "receipt.json").write_text('{"agents": [1], "files"')
    clean(home.host)
    assert read(home.path / ".claude.json") == {"mcpServers": {}}


def test_a_store_elsewhere_is_recorded_for_processes_without_the_variable(home):
    without = Host(home.path, home.host.system, {}, home.project)
    home.env["AGENTMEM_HOME"] = str(home.root / "synced")
    install(home.host, "codex")
    assert without.store_dir == home.root / "synced"

    home.env["AGENTMEM_HOME"] = "~/.agentmem"
    install(home.host, "codex")
    assert without.store_dir == home.path / ".agentmem"


@pytest.mark.parametrize("scope", ["user", "project"])
def test_hooks_reach_an_agent_only_when_they_are_wired_and_on(home, settings, scope):
    claude = registry.get("claude")
    install(home.host, "claude", "zed", scope=scope, hooks=False)
    assert not hooks_reach(claude, home.host)
    install(home.host, "claude", "zed", scope=scope)
    assert hooks_reach(claude, home.host)
    assert not hooks_reach(registry.get("zed"), home.host)
    home.write(".claude/settings.local.json", '{"disableAllHooks": true}')
    assert not hooks_reach(claude, home.host)
