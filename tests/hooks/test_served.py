"""The prompt hook, as a process of its own, answered by a running MCP server."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from agentmem.hooks.served import protocol
from tests.support.home import AGENTMEM

pytestmark = pytest.mark.skipif(os.name == "nt", reason="hooks work alone on Windows")

PROMPT = "how do I run the database migrations for staging?"
ANSWER = "make migrate-staging"
# The real hook gives up on a server that is slow to answer, as any is on a busy machine.
PATIENT_HOOK = """
from agentmem.__main__ import main
from agentmem.hooks.served import client
client._ACCEPT_SECONDS = client._ANSWER_SECONDS = 60
main()
"""


@pytest.fixture(autouse=True)
def saved(cli):
    return cli("add", "Staging database migrations", f"Run migrations with {ANSWER}. Café ☕")


@contextmanager
def running_server(home, **env):
    client = {"name": "test", "version": "1"}
    params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(
        [AGENTMEM, "mcp"], cwd=home.project, env=home.env | env, **pipes
    ) as server:
        try:
            print(json.dumps(request), file=server.stdin, flush=True)
            assert "result" in json.loads(server.stdout.readline())
            yield server
        finally:
            server.send_signal(signal.SIGCONT)


def folder_of(home):
    return Path(protocol.socket_folder(home.env))


def payload(home, session, prompt=PROMPT):
    return json.dumps({"session_id": session, "cwd": str(home.project), "prompt": prompt})


def imported(done):
    assert done.returncode == 0
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def hook(home, session, prompt=PROMPT, **env):
    """What the hook printed, and the modules that it imported."""
    env["PYTHONPROFILEIMPORTTIME"] = "1"
    done = home.run("hook", "claude", "prompt", stdin=payload(home, session, prompt), env=env)
    return done.stdout, imported(done)


def served(home, session):
    """What a hook printed and imported, which the server must answer at the first try."""
    words = [sys.executable, "-X", "importtime", "-c", PATIENT_HOOK, "hook", "claude", "prompt"]
    done = home.spawn(words, stdin=payload(home, session))
    assert "agentmem.hooks.main" not in imported(done), "no server answered"
    return done.stdout, imported(done)


def alone(home, session, prompt=PROMPT, **env):
    text, modules = hook(home, session, prompt, **env)
    assert "agentmem.hooks.main" in modules
    return text


@contextmanager
def connected(home, installed=None):
    """The test's own connection to its server, after the first message."""
    (path,) = folder_of(home).iterdir()
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(60)
        protocol.at_socket(connection.connect, str(path.parent), path.name)
        installed = installed or protocol.installation()
        caller = protocol.Caller(installed, "claude", str(home.project), home.env)
        protocol.send(connection, caller.encode())
        yield connection


def test_a_served_hook_gives_the_same_answer_and_loads_nothing_slow(home, cli, saved):
    expected = alone(home, "before")
    with running_server(home):
        (path,) = folder_of(home).iterdir()
        assert path.stat().st_mode & 0o077 == path.parent.stat().st_mode & 0o077 == 0
        text, modules = served(home, "one")
        assert text == expected and ANSWER in text
        assert not modules & {"typing", "json", "sqlite3", "socket", "agentmem.base.host"}
        assert cli("log", "--session", "one")["events"][0]["ids"] == [saved["id"]]
        assert cli.hook("prompt", prompt=PROMPT, session="one") == {}

        cli("edit", saved["id"], "--content", "Run migrations with make upgrade.")
        cli("config", "notices", "false")
        text = served(home, "changed")[0]
        assert "make upgrade" in text and "systemMessage" not in text
    assert list(folder_of(home).iterdir()) == []


def test_on_any_doubt_the_hook_works_alone(home):
    with running_server(home) as server:
        assert alone(home, "store", AGENTMEM_HOME=str(home.root / "other")) == ""
        assert ANSWER in alone(home, "settings", XDG_CONFIG_HOME=str(home.root / "other"))
        assert ANSWER in alone(home, "large", PROMPT + " " * protocol.MAX_MESSAGE_BYTES)
        with connected(home, installed="another version") as connection:
            assert connection.recv(1) == b""

        folder_of(home).chmod(0o755)
        assert ANSWER in alone(home, "not private")
        folder_of(home).chmod(0o700)
        server.send_signal(signal.SIGSTOP)
        assert ANSWER in alone(home, "suspended")
        server.kill()
        server.wait()
        assert ANSWER in alone(home, "killed")

    (left,) = folder_of(home).iterdir()
    os.utime(left, (0, 0))
    with running_server(home):
        assert not left.exists()


def test_a_reply_that_was_not_printed_does_not_count_as_shown(home, cli):
    with running_server(home) as server:
        for session, fault in (("hook gave up", lambda: None), ("server killed", server.kill)):
            with connected(home) as connection:
                protocol.expect(connection, protocol.READY)
                protocol.send(connection, payload(home, session).encode())
                assert ANSWER in protocol.receive(connection).decode()
                fault()
            assert cli("log", "--session", session)["events"] == []
            assert ANSWER in cli.context("prompt", prompt=PROMPT, session=session)


@pytest.mark.parametrize("sent", [0, 10, None], ids=["no reply", "part of it", "all of it"])
def test_a_server_that_dies_in_mid_request_leaves_exactly_one_reply(home, cli, sent):
    folder_of(home).mkdir(mode=0o700, parents=True)
    reply = json.dumps(cli.hook("prompt", prompt=PROMPT, session="model")).encode()

    def die_early():
        with listener.accept()[0] as connection:
            protocol.receive(connection)
            protocol.send(connection, protocol.READY)
            protocol.receive(connection)
            connection.sendall((len(reply).to_bytes(4) + reply)[:sent])

    with socket.socket(socket.AF_UNIX) as listener:
        protocol.at_socket(listener.bind, str(folder_of(home)), "server")
        listener.listen()
        threading.Thread(target=die_early, daemon=True).start()
        assert alone(home, "one") == reply.decode() + "\n"
