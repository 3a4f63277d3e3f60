"""In real agents: a guard stops an MCP tool however it is spelled, and a path in the home."""

import sys

import pytest

from agentmem.adapters.agents.codex.driver import in_script
from agentmem.adapters.driver import Turn
from agentmem.api import servers
from agentmem.base.settings import CAPTURE_ENABLED
from agentmem.base.settings_writer import save_settings
from tests.support.agents import AGENTS
from tests.support.servers import write_servers

pytestmark = pytest.mark.agents

LONG = "drop_" + "very_" * 14 + "long"
# It adds each call to a file, as `SERVER TOOL`.
SERVER = """
import json, sys

log, name, *tools = sys.argv[1:]
listed = [{"name": tool, "description": tool, "inputSchema": {"type": "object"}} for tool in tools]
for message in map(json.loads, sys.stdin):
    given, result = message.get("params", {}), {"tools": listed}
    if message["method"] == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": name, "version": "1"}}
        result = {"protocolVersion": given["protocolVersion"], **about}
    elif message["method"] == "tools/call":
        with open(log, "a") as file:
            print(name, given["name"], file=file)
        result = {"content": [{"type": "text", "text": "ran"}]}
    unknown = {"error": {"code": -32601, "message": "Method not found"}}
    answer = unknown if message["method"] == "server/discover" else {"result": result}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)
"""
TOOLS = {"my-hub": ["drop", "drop_hint", LONG], "my_db": ["run.sql"], "my.web": ["drop", "open"]}
# Each agent's names for the guarded tools: `drop` and LONG of my-hub, that of my_db, and `drop`
# of my.web if the agent accepts that server. The last is for `drop_hint`, which is not guarded.
SPELLINGS = {
    "claude": f"mcp__my-hub__drop mcp__my-hub__{LONG} mcp__my_db__run_sql mcp__my-hub__drop_hint",
    "codex": f"mcp__my_hub__drop mcp__my_hub__{LONG} mcp__my_db__run_sql mcp__my_hub__drop_hint",
    "gemini": "mcp_my-hub_drop mcp_my-hub_drop_very_very_very..._very_very_very_very_very_long "
    "mcp_my_db_run.sql mcp_my.web_drop mcp_my-hub_drop_hint",
    "opencode": f"my-hub_drop my-hub_{LONG} my_db_run_sql my_web_drop my-hub_drop_hint",
    "copilot": f"my-hub-drop my-hub-{LONG[:57]} my_db-run-sql my-web-drop my-hub-drop_hint",
    "qwen": "mcp__my-hub__drop mcp__my-hub__drop_very_very_very_very_very_very_very_ve_113ka6n "
    "mcp__my_db__run_sql_1sdhtsj mcp__my_web__drop_06m8dso mcp__my-hub__drop_hint",
}


@pytest.fixture(autouse=True)
def no_capture(home):
    save_settings(home.host, {CAPTURE_ENABLED: False})


def call(agent, name):
    if agent.name == "codex":
        namespace, _, tool = name.rpartition("__")
        return in_script(name, {}, Turn(tool=tool, input={}, namespace=namespace))
    if agent.name == "qwen":  # it offers a server's tools only through this one
        return Turn(tool="tool_call", input={"name": name, "arguments": {}})
    return Turn(tool=name, input={})


def flags(agent):
    """What approves the servers' tools, and makes Codex offer them from the start."""
    if agent.name == "codex":
        keys = (
            "required=true",
            'default_tools_approval_mode="approve"',
            'omit_tools_from=["deferred"]',
        )
        return [f"-cmcp_servers.{name}.{key}" for name in ("my-hub", "my_db") for key in keys]
    return ["--allowedTools", "mcp__my-hub", "mcp__my_db"] if agent.name == "claude" else []


# Codex's default model calls tools from a script, and an older one calls them directly.
@pytest.mark.parametrize("run", [*AGENTS, "codex --model=gpt-5.5"])
def test_a_guarded_tool_never_reaches_its_server(real, run, home, cli):
    agent_name, *model = run.split()
    agent = real(agent_name)
    script, log = home.write(home.root / "server.py", SERVER), home.root / "calls.txt"
    entries = {
        name: {"command": sys.executable, "args": ["-I", str(script), str(log), name, *tools]}
        for name, tools in TOOLS.items()
    }
    agent.install()
    write_servers(home, "kiro", entries)
    servers.copy(list(TOOLS), "kiro", [agent.name], host=home.host)
    guarded = ("mcp__my-hub__drop", f"mcp__my-hub__{LONG}", "mcp__my_db__*", "mcp__my.web__drop")
    cli(
        "add",
        "Leave releases to the person.",
        "--guard=block",
        *(f"--tool={each}" for each in guarded),
    )

    names = SPELLINGS[agent.name].split()
    calls = (call(agent, name) for name in names)
    session = agent.run("Go on", *calls, flags=[*flags(agent), *model])

    denials = [session.added_by(step, "` is guarded") > 0 for step in range(len(names))]
    assert denials == [True] * (len(names) - 1) + [False], session.stdout + session.stderr
    assert log.read_text() == "my-hub drop_hint\n"


def test_a_path_in_the_home_folder_is_guarded(agent, home, cli):
    key = home.write(home.path / ".ssh/id_test", "the text of the key\n")
    profile = home.write(home.path / ".inputrc", "old\n")
    rules = ("--reads", "~/.ssh/**", "--files", "~/.inputrc")
    cli("add", "Personal files", "Leave them alone.", "--guard=block", "--global", *rules)
    agent.install()

    session = agent.run(
        "Go on", agent.shell("cat ~/.ssh/id_test"), agent.shell("echo new > ~/.inputrc")
    )

    assert session.added_by(0, "reading ~/.ssh/id_test is guarded")
    assert session.added_by(1, "~/.inputrc is guarded")
    assert not session.saw(key.read_text().strip()) and profile.read_text() == "old\n"
