"""The CLI and the hooks inside the test's own process, which is far quicker than starting one."""

import gc
import io
import json
import os
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from agentmem.cli.main import run_cli
from agentmem.hooks import failure_log
from agentmem.hooks.main import answer


class Done(NamedTuple):
    code: int
    out: str
    err: str


class Cli:
    def __init__(self, home, cwd=None, env=None):
        self.home = home
        self.host = home.host._replace(cwd=cwd or home.project, env={**home.env, **(env or {})})

    def at(self, cwd=None, **env):
        return Cli(self.home, cwd or self.host.cwd, {**self.host.env, **env})

    def run(self, *words, stdin=b""):
        out, err = io.StringIO(), io.StringIO()
        typed = io.TextIOWrapper(io.BytesIO(stdin))
        with redirect_stdout(out), redirect_stderr(err), patch("sys.stdin", typed):
            try:
                code = run_cli([str(word) for word in words], self.host)
            except SystemExit as stop:
                code = stop.code
        if os.name == "nt":  # close the command's files, as its exit would, so they can be deleted
            gc.collect()
        return Done(code, out.getvalue(), err.getvalue())

    def __call__(self, *words, exit_code=0, stdin=b""):
        """The command's JSON."""
        done = self.run("--json", *words, stdin=stdin)
        assert done.code == exit_code, done
        return json.loads(done.out)

    def error(self, *words, exit_code=1, **options):
        return self(*words, exit_code=exit_code, **options)["error"]

    def titles(self, *words):
        return [memory["title"] for memory in self(*words)["memories"]]

    def hook(self, event_name, *, agent="claude", session="one", **payload):
        """The hook's reply as data. A failure that it swallowed fails the test."""
        sent = {"session_id": session, "cwd": str(self.host.cwd), **payload}
        text = answer(self.host, agent, event_name, io.BytesIO(json.dumps(sent).encode()))
        assert failure_log.recent(self.host) == []
        return json.loads(text) if text else {}

    def context(self, event_name, **payload):
        reply = self.hook(event_name, **payload)
        return reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    def decision(self, tool, *, agent="claude", **tool_input):
        """`deny`, `ask`, or None when the hook makes no decision."""
        reply = self.hook("pre-tool", agent=agent, tool_name=tool, tool_input=tool_input)
        return reply.get("hookSpecificOutput", {}).get("permissionDecision")

    def edits(self, path):
        return self.decision("Edit", file_path=str(path))

    def runs(self, command):
        return self.decision("Bash", command=command)
