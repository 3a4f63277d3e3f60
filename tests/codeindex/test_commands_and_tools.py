"""The commands and the MCP tools, through real processes."""

import json
import sys

from agentmem.server.tools.registry import TOOLS, describe
from tests.support.mcp_client import connect

FILES = {
    "auth.py": "class Session:\n    def refresh(self):\n        return 1\n",
    "app.py": "from auth import Session\n\ndef login():\n    user = Session()\n    user.refresh()",
}


def symbols(data):
    return [result["symbol"] for result in data["results"]]


def test_the_commands(code, home):
    code.write(FILES)
    answer = home.json("code", "context", "refresh", "-x", "--hint", "login", "--budget", "500")
    assert symbols(answer)[:2] == ["login", "Session.refresh"]
    assert {"path", "kind", "start_line", "end_line", "snippet"} <= answer["results"][0].keys()
    assert symbols(home.json("code", "symbol", "refresh", "--kind", "method")) == [
        "Session.refresh"
    ]
    assert symbols(home.json("code", "callers", "Session.refresh", "--hops", "2")) == ["login"]
    assert symbols(home.json("code", "callees", "login")) == ["Session", "Session.refresh"]
    assert "2 files, 3 symbols" in home.run("code", "status").stdout
    assert home.run("code", "outcome", answer["id"], "ok").returncode == 0
    assert "100% (1 of 1 rated)" in home.run("code", "stats").stdout
    assert home.git("status", "--short").split() == ["??", "app.py", "??", "auth.py"]


def test_the_tools(code, home):
    code.write(FILES)
    with connect(home, "--tools", "all") as server:
        server.call("memory_write", content="It retries.", files=["auth.py::Session.refresh"])
        code.write({"auth.py": FILES["auth.py"].replace("1", "2")})
        text = server.text("code_context", task="refresh a session", budget=900, hints=[])
        assert text.startswith("auth.py:")
        assert "changed" in text.partition("<agentmem>")[2]
        assert "as ok" in server.text("code_outcome", id=text.split()[-1], outcome="ok")
        assert "3|        return 2" in server.text("code_symbol", name="refresh")
        assert "app.py:5 login" in server.text("code_graph", name="refresh")
        assert "auth.py:2" in server.text("code_graph", name="login", direction="callees")
        assert "2 files" in server.text("code_status")
        assert "hops must be" in server.error("code_graph", name="login", hops=0)


def test_the_core_tools_are_cheap_to_list_and_to_import(home):
    listed = [describe(tool) for tool in TOOLS if tool.core and tool.name.startswith("code_")]
    assert listed and len(json.dumps(listed)) < 2000
    program = "import sys, agentmem.server.tools.code; print(*sys.modules)"
    loaded = home.spawn([sys.executable, "-c", program]).stdout.split()
    assert "agentmem.server.tools.code" in loaded
    assert not {"tree_sitter", "pathspec", "agentmem.codeindex.index.code_index"} & set(loaded)
