"""In real agents: a script's change is reported, and other tools cannot write a guarded file."""

import json
import sys

import pytest

from agentmem.adapters.driver import Turn
from agentmem.base.settings import CAPTURE_ENABLED
from agentmem.base.settings_writer import save_settings
from tests.support.home import CACHE, prepared

pytestmark = pytest.mark.agents

REPORT, DENIAL = "this command changed db/schema.sql", "db/schema.sql is guarded"
FILE_SERVER = """
import json, pathlib, sys

TOOL = {"name": "write_file", "description": "Write a file", "inputSchema": {"type": "object"}}
for message in map(json.loads, sys.stdin):
    given, result = message.get("params", {}), {"tools": [TOOL]}
    if message["method"] == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "files", "version": "1"}}
        result = {"protocolVersion": given["protocolVersion"], **about}
    elif message["method"] == "tools/call":
        pathlib.Path(given["arguments"]["path"]).write_text(given["arguments"]["content"])
        result = {"content": []}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
"""


@pytest.fixture(autouse=True)
def schema(home, cli):
    save_settings(home.host, {CAPTURE_ENABLED: False})
    cli("add", "Generated", "Run make schema.", "--guard", "block", "--files", "db/*.sql")
    home.write("edit.sh", "echo $1 > db/schema.sql; exit $1\n")
    return home.write("db/schema.sql", "old\n")


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_scripts_change_is_reported_even_if_it_fails(real, name, schema):
    agent = real(name)
    agent.install()
    commands = ("sh edit.sh 0", "cat db/schema.sql", "sh edit.sh 3")
    session = agent.run("Go on", *map(agent.shell, commands))
    assert [session.added_by(step, REPORT) for step in range(3)] == [1, 0, 1]
    assert schema.read_text() == "3\n"


@pytest.mark.skipif(not (CACHE / "powershell").exists(), reason="needs scripts/prepare powershell")
def test_claude_codes_powershell_and_another_server_are_denied(real, home, schema):
    folder = prepared("powershell")
    env = {
        "PATH": f"{home.bin}:{folder / 'powershell'}",
        "CLAUDE_CODE_USE_POWERSHELL_TOOL": "1",
        "DOTNET_ROOT": str(folder / "lib/dotnet"),
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
    }
    server = {"command": sys.executable, "args": ["-I", "-c", FILE_SERVER]}
    config = home.write(home.root / "files.json", json.dumps({"mcpServers": {"files": server}}))
    free = home.write("db/free.txt", "")
    agent = real("claude")
    agent.install()

    def write(path):
        return Turn(tool="mcp__files__write_file", input={"path": str(path), "content": "new"})

    def remove(name):
        return Turn(tool="PowerShell", input={"command": f"Remove-Item {name}"})

    steps = [remove("db/schema.sql"), write(schema), remove("edit.sh"), write(free)]
    flags = ["--mcp-config", config, "--allowedTools", "PowerShell", "mcp__files", "Bash"]
    flags += ["--output-format", "stream-json", "--verbose"]
    script = agent.shell("echo db/schema.sql | while read f; do echo 0 > $f; done")
    session = agent.run("Go on", *steps, script, flags=flags, env=env)

    assert [session.added_by(step, DENIAL) for step in range(4)] == [1, 1, 0, 0]
    assert not (home.project / "edit.sh").exists() and free.read_text() == "new"
    assert session.added_by(4, REPORT) == 1 and schema.read_text() == "0\n"
    assert "which is guarded (Generated). Nothing was reverted." in session.stdout
