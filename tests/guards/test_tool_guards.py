"""Guards on MCP tools: how they are written, and each agent's spelling of the call."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentmem.adapters.mcp_names import first_match, readings
from agentmem.api.memories import Memories
from agentmem.store.memory import Memory
from agentmem.store.store import Store
from agentmem.store.tool_patterns import clean_tool
from agentmem.store.write.validation import weakening


def add_guard(cli, *tools, level="block"):
    flags = (f"--tool={tool}" for tool in tools)
    return cli("add", "The rule", "Because of the reason.", "--guard", level, *flags)


def is_stopped(cli, agent, name, **more):
    """Send the agent's payload for a call. Cursor's and Antigravity's name is SERVER/TOOL."""
    event, folder = "pre-tool", str(cli.host.cwd)
    server, _, tool = name.partition("/")
    payload = {"tool_name": name, "tool_input": {}}
    if agent == "opencode":
        payload = {"directory": folder, "input": {"tool": name, "sessionID": "s"}}
    elif agent == "vscode":
        agent, payload["transcript_path"] = "copilot", "/x/GitHub.copilot-chat/s.jsonl"
    elif agent == "antigravity":
        call = {"name": "call_mcp_tool", "args": {"ServerName": server, "ToolName": tool}}
        payload = {"workspacePaths": [folder], "toolCall": call}
    elif agent == "cursor":
        event = "pre-mcp"
        payload = {"hook_event_name": "beforeMCPExecution", "workspace_roots": [folder]}
        payload |= {"mcp_server_name": server, "tool_name": tool, "command": "npx server"}
    return "Because of the reason." in json.dumps(cli.hook(event, agent=agent, **payload, **more))


@pytest.mark.parametrize(
    ("agent", "stopped", "allowed"),
    [
        (
            "claude",
            "mcp__git-hub__delete_repo mcp__plugin_my_kit_git-hub__delete_repo mcp__my_db__a__b",
            "mcp__git-hub__delete_repos mcp__hub__delete_repo mcp__my_db2__a mcp__x_my_db__a",
        ),
        ("codex", "mcp__git_hub__delete_repo_21b963cf807c mcp__my_db__run", "mcp__my__db_run"),
        ("windsurf", "mcp__git-hub__delete_repo mcp__web.app__open", "mcp__web.app__close"),
        ("qwen", "mcp__web_app__open_1jx2py8 mcp__my_db__run", "mcp__web_app__open_windows"),
        ("gemini", "mcp_git-hub_delete_repo mcp_web.app_open mcp_my_db_run", "mcp_my_db-2_run"),
        ("opencode", "git-hub_delete_repo web_app_open my_db_run", "my_db-2_run hub_delete_repo"),
        ("copilot", "git-hub-delete_repo web-app-open my_db-run", "my_db_2-run web-app-opened"),
        (
            "vscode",
            "mcp_git-hub_delete_repo mcp_a-very-long-s_wipe mcp_my_db_run",
            "mcp_a-very-long-s_list my_db-extension_run",
        ),
        ("cursor", "git-hub/delete_repo my_db/run /delete_repo", "other/delete_repo /run"),
        ("antigravity", "git-hub/delete_repo web.app/open My_DB/run", "my/db_run"),
    ],
)
def test_each_agents_spelling(cli, agent, stopped, allowed):
    servers = ("git-hub__delete_repo", "my_db__*", "web.app__open", "A-very-long-server__wipe")
    add_guard(cli, *(f"mcp__{each}" for each in servers))
    assert [name for name in stopped.split() if not is_stopped(cli, agent, name)] == []
    assert [name for name in allowed.split() if is_stopped(cli, agent, name)] == []


def test_gemini_says_where_the_servers_name_ends(cli):
    add_guard(cli, "mcp__my__*")
    context = {"server_name": "my_db", "tool_name": "run"}
    assert not is_stopped(cli, "gemini", "mcp_my_db_run", mcp_context=context)
    context = {"server_name": "my", "tool_name": "db_run"}
    assert is_stopped(cli, "gemini", "mcp_my_db_run", mcp_context=context)


def test_a_name_that_was_cut_matches_by_its_start(cli):
    add_guard(cli, f"mcp__s__{'a' * 70}", "mcp__s__b*_all", "mcp__s__*delete*")
    assert [is_stopped(cli, "copilot", "s-" + c * 62) for c in "abc"] == [True, True, False]
    assert not is_stopped(cli, "copilot", "s-" + "a" * 61)


@pytest.mark.parametrize(
    ("agent", "names"),
    [
        ("claude", "Bash Read WebFetch ListMcpResourcesTool mcp__agentmem__memory_read"),
        ("codex", "apply_patch list_mcp_resources"),
        ("gemini", "read_file run_shell_command web_fetch"),
        ("opencode", "apply_patch plan_exit read_mcp_resource agentmem_memory_read"),
        ("copilot", "apply_patch read_bash Bash"),
        ("vscode", "run_in_terminal github-pull-request_activePullRequest"),
    ],
)
def test_no_built_in_tool_matches(cli, agent, names):
    assert add_guard(cli, "mcp__*")["tools"] == ["mcp__*__*"]
    assert [name for name in names.split() if is_stopped(cli, agent, name)] == []


NAMES = st.from_regex(r"[a-z]([a-zA-Z0-9_.-]{0,8}[a-z])?", fullmatch=True)


@given(NAMES, NAMES, st.sampled_from(["__", "_", "-"]))
def test_a_tool_matches_its_own_name_and_no_longer_one(server, tool, separator):
    pattern = clean_tool(f"mcp__{server}__{tool}")
    name = f"{server}{separator}{tool}"
    assert first_match([pattern], readings(name, separator, prefix="")) == pattern
    assert first_match([pattern], readings(f"{name}x", separator, prefix="")) is None


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("mcp__browser", "mcp__browser__*"),
        ("mcp__browser__", "mcp__browser__*"),
        ("mcp__browser__.*", "mcp__browser__*"),
        ("mcp_github_delete_repo", "mcp__github__delete_repo"),
        ("github/delete_repo", "mcp__github__delete_repo"),
        ("github-delete_repo", "mcp__github__delete_repo"),
        ("MCP__github__push(main)", "mcp__github__push"),
        ("mcp__my server__push", "mcp__my_server__push"),
        ("mcp__a__b,mcp__c__d", "repeat --tool"),
        ("WebFetch", "an agent's own tools"),
        ("mcp__agentmem__memory_delete", "the agent's own settings"),
    ],
)
def test_a_value_that_cannot_match_is_refused(cli, typed, advice):
    assert advice in cli.run("add", "Rule", "--guard=block", "--tool", typed).err
    assert cli.titles("list") == []


def test_a_tool_is_refused_as_a_command_unless_it_is_stored(home, cli):
    error = cli.run("add", "Rule", "--guard=block", "--command", "mcp__x__y").err
    assert "--tool mcp__x__y" in error
    home.write(".agentmem/old.md", "---\nguard: block\ncommands: mcp__x__y, npm\n---\nOld\n")
    assert cli("edit", "old", "--pin")["commands"] == ["mcp__x__y", "npm"]
    assert cli.runs("npm ci") == "deny"


def test_a_guard_with_only_tools_is_whole(home, cli):
    saved = add_guard(cli, "mcp__a__b", level="warn")
    assert cli.run("list").err == ""
    assert "ask before you call mcp__a__b" in cli.context("session-start")
    assert cli.decision("mcp__a__b") == "ask"
    assert cli("guard-check", "--tool", "mcp__a__b")["decision"] == "ask"
    assert Memories.from_store(Store(home.host)).try_guards(tool="mcp__a__c").decision == "allow"

    backup = home.write(home.root / "backup.json", cli.run("backup").out)
    cli("rm", "--purge", saved["id"])
    cli("import", backup)
    assert cli("show", saved["id"])["tools"] == ["mcp__a__b"]


def test_without_a_guard_it_stops_nothing(home, cli):
    assert "`tools` has no effect" in cli.run("add", "Note", "--tool", "mcp__a__b").err
    assert cli.decision("mcp__a__b") is None
    home.write(".agentmem/foreign.md", "---\ntools: Read, Grep\n---\nAnother program's note\n")
    assert cli.run("list").err == ""


@pytest.mark.parametrize(
    ("tools", "weakens"),
    [((), True), (("mcp__a__rm_x",), True), (("mcp__a__*",), False), (("mcp__a__rm*",), False)],
)
def test_narrowing_weakens(tools, weakens):
    old = Memory("g", "team", "g.md", "T", "", guard="block", tools=("mcp__a__rm*",))
    assert bool(weakening(old._replace(tools=tools), old)) == weakens


def test_an_agent_may_add_one_from_its_shell_but_not_change_it(cli):
    assert cli.runs("agentmem add Rule --guard block --tool mcp__a__b") is None
    assert cli.runs(f"agentmem edit {add_guard(cli, 'mcp__a__b')['id']} --tool ''") == "deny"
