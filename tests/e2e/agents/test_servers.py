"""Servers copied from each real agent to each other one. One run of the target proves them all."""

import socket
import sys

import pytest

from agentmem.api import servers
from tests.support import recording_server
from tests.support.agents import AGENTS
from tests.support.recording_server import recorded
from tests.support.servers import files_holding, write_servers

pytestmark = pytest.mark.agents

SECRETS = {
    "SHOP_TOKEN": "s3cr3t-for-stdio",
    "OTHER_TOKEN": "s3cr3t-renamed",
    "WEB_TOKEN": "s3cr3t-web",
}
LITERAL = "pa$word"


def native_entries(agent, argv, url):
    """A stdio and an HTTP entry, as each agent's own documentation has them."""
    stdio = {"command": argv[0], "args": argv[1:]}
    env = {"SHOP_TOKEN": "${SHOP_TOKEN}", "RENAMED": "${OTHER_TOKEN}", "LITERAL": LITERAL}
    headers = {"Authorization": "Bearer ${WEB_TOKEN}", "X-Literal": LITERAL}
    match agent:
        case "claude" | "copilot":
            return {**stdio, "env": env}, {"type": "http", "url": url, "headers": headers}
        case "qwen":
            return {**stdio, "env": env}, {"httpUrl": url, "headers": headers}
        case "gemini":
            escaped = r"pa\$word"
            remote = {"httpUrl": url, "headers": {**headers, "X-Literal": escaped}}
            return {**stdio, "env": {**env, "LITERAL": escaped}}, remote
        case "opencode":
            env = {**env, "SHOP_TOKEN": "{env:SHOP_TOKEN}", "RENAMED": "{env:OTHER_TOKEN}"}
            headers = {**headers, "Authorization": "Bearer {env:WEB_TOKEN}"}
            local = {"type": "local", "command": argv, "environment": env}
            return local, {"type": "remote", "url": url, "headers": headers}
        case "codex":
            remote = {"url": url, "bearer_token_env_var": "WEB_TOKEN"}
            local = {**stdio, "env": {"LITERAL": LITERAL}, "env_vars": ["SHOP_TOKEN"]}
            return local, {**remote, "http_headers": {"X-Literal": LITERAL}}


def test_copied_servers_get_the_true_values(agent, home, cli, tmp_path_factory):
    records = tmp_path_factory.mktemp("records")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    sources = [name for name in AGENTS if name != agent.name]
    cli = cli.at(**home.env, **SECRETS)
    for source in sources:
        names = f"{source}-stdio", f"{source}-http"
        argv, url = (
            recording_server.command(records, names[0]),
            f"http://127.0.0.1:{port}/{names[1]}",
        )
        write_servers(
            home, source, dict(zip(names, native_entries(source, argv, url), strict=True))
        )
        (result,) = cli("servers", "copy", *names, "--from", source, "--to", agent.name, "-y")[
            "agents"
        ]
        has_no_escape = any("no escape" in note for note in result["notes"])
        assert has_no_escape == (agent.name in ("copilot", "qwen"))
    program, *args = recording_server.command(records, "off")
    write_servers(home, "kiro", {"off": {"command": program, "args": args, "disabled": True}})
    skipped = servers.copy(["off"], "kiro", [agent.name], host=cli.host).skipped
    assert bool(skipped) == (agent.name in ("claude", "gemini", "qwen"))
    assert files_holding(home.path, "s3cr3t") == []

    recorder = [sys.executable, "-I", recording_server.__file__, "http", records, port]
    done = agent.spawn([*recorder, agent.program, *agent.headless("Hello")], env=SECRETS)

    assert done.returncode == 0, done.stdout + done.stderr
    assert recorded(records, "off") is None
    for source in sources:
        env, headers = (recorded(records, f"{source}-{kind}") for kind in ("stdio", "http"))
        assert env and headers, source
        assert (env["SHOP_TOKEN"], env["LITERAL"]) == (SECRETS["SHOP_TOKEN"], LITERAL), source
        assert source == "codex" or env["RENAMED"] == SECRETS["OTHER_TOKEN"], source
        assert headers["authorization"] == f"Bearer {SECRETS['WEB_TOKEN']}", source
        assert headers["x-literal"] == LITERAL, source
