"""Cline's command-line agent, which shares its settings with the editor extension."""

import json
import os
import shutil

import pytest

from agentmem.adapters.driver import Turn
from tests.e2e.editors.versions import VERSIONS
from tests.support.home import prepared
from tests.support.offline import run_offline

pytestmark = pytest.mark.editors
NODE = shutil.which("node")
QUIET = {
    "CLINE_TELEMETRY_DISABLED": "1",
    "CLINE_NO_AUTO_UPDATE": "1",
    "CLINE_SESSION_BACKEND_MODE": "local",  # or it leaves a daemon running
}


def test_it_reads_the_rule_and_calls_the_server(home, cli, model):
    def cline(*words):
        argv = [prepared("cline") / "node_modules/.bin/cline", *words]
        done = run_offline(argv, model, cwd=home.project, env={**home.env, **QUIET}, timeout=250)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    os.symlink(NODE, home.bin / "node")
    assert cline("--version").strip() == VERSIONS["cline"]
    cli("add", "Use pnpm", "npm install breaks the workspace links. SERVED-MARK")
    home.json("install", "cline", "--yes")
    settings = home.path / ".cline/data/settings/cline_mcp_settings.json"
    wired = json.loads(settings.read_bytes())
    wired["mcpServers"]["agentmem"]["timeout"] = 120  # a busy machine can overrun its 10 s
    home.write(settings, json.dumps(wired))
    cline("auth", "-p", "openai-compatible", "-k", "dummy", "-m", "mock", "-b", f"{model.url}/v1")
    model.play(Turn(tool="agentmem__memory_search", input={"query": "pnpm"}))

    cline("--act", "--auto-approve", "true", "look it up")

    first, searched = (request for request in model.requests if request.in_session)
    rule = (home.path / "Documents/Cline/Rules/agentmem.md").read_text("utf-8")
    assert first.count(max(rule.splitlines(), key=len))
    assert first.count("SERVED-MARK") == 0 < searched.count("SERVED-MARK")
