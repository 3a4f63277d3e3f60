"""Killing agentmem in the middle of a write, for the tests and for the longer benchmark."""

import json
import shutil
import signal
import sys

from tests.support.cli import Cli
from tests.support.home import snapshot

# A timer would mostly kill Python while it starts. This counts the file operations that come
# after the lock is taken, and sends SIGKILL just before the chosen one.
VICTIM = """
import os, signal, sys
from agentmem.base.host import Host
from agentmem.cli.main import run_cli
from agentmem.store.write import save
from agentmem.store.store import Store

home, left = os.environ["HOME"], int(sys.argv[1])

def count(event, arguments):
    global left
    writing = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    changing = event in ("os.rename", "os.remove", "os.symlink", "os.mkdir", "os.rmdir")
    if (writing or changing) and str(arguments[event == "os.symlink"]).startswith(home):
        left -= 1
        if left == 0:
            os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(count)
if sys.argv[2] == "batch":
    drafts = [save.NewMemory({"content": f"Item {n}"}, ("local", "team")[n % 2]) for n in range(4)]
    save.add_all(Store(Host.current()), drafts)
else:
    sys.exit(run_cli(sys.argv[2:]))
"""
OPERATIONS = {
    "add": ["add", "New", "--team"],
    "update": ["edit", "old", "--content", "Changed"],
    "promote": ["promote", "old"],
    "batch": ["batch"],
    "import": ["import", "../backup.json"],
    "install": ["install", "claude", "codex", "--yes"],
    "clean": ["clean", "--yes"],
}
CONFIGS = {".claude/settings.json": '{"model": "x"}\n', ".codex/config.toml": 'model = "x"\n'}


class Trial:
    """One operation, run again and again from the same home folder."""

    def __init__(self, home, operation):
        self.home, self.cli, self.words = home, Cli(home), OPERATIONS[operation]
        self.wiring = operation in ("install", "clean")
        self._furnish(operation)
        self.saved = shutil.copytree(home.path, home.root / "saved")
        self.before = self._state()
        assert not self.kill_at(0)
        self.after = self._state()
        assert self.after != self.before

    def kill_at(self, step):
        """False when the operation ended before that step."""
        shutil.rmtree(self.home.path)
        shutil.copytree(self.saved, self.home.path)
        done = self.home.spawn([sys.executable, "-c", VICTIM, step, *self.words])
        assert done.returncode in (0, -signal.SIGKILL), done.stdout + done.stderr
        return done.returncode != 0

    def check(self):
        """Check that each file is wholly old or new, and that the next command works."""
        found = self._state()
        if self.wiring:
            for name in {*self.before, *self.after, *found}:
                assert found.get(name) in (self.before.get(name), self.after.get(name)), name
            self.cli("clean", "--yes")
            assert self._state() == {name: text.encode() for name, text in CONFIGS.items()}
        else:
            assert found in (self.before, self.after)
            self.cli("add", "Next", "--team")
            assert not list(self.home.project.rglob("*.agentmem-tmp"))

    def _furnish(self, operation):
        self.cli("add", "Old")
        self.cli("add", "Linked")
        self.cli("link", "old", "linked")
        memories = [{"id": str(n), "content": f"Imported {n}", "tags": []} for n in range(3)]
        self.home.write("../backup.json", json.dumps({"version": 1, "memories": memories}))
        for name, text in CONFIGS.items():
            self.home.write(self.home.path / name, text)
        if operation == "clean":
            assert self.home.run(*OPERATIONS["install"]).returncode == 0

    def _state(self):
        if self.wiring:
            return {
                name: data
                for name, data in snapshot(self.home.path).items()
                if name.startswith((".claude", ".codex")) and data is not None
                if not name.endswith(".agentmem-tmp")
            }
        done = self.cli.run("list", "--json")
        assert (done.code, done.err) == (0, "")
        memories = json.loads(done.out)["memories"]
        return sorted((m["id"], m["scope"], m["content"], str(m["links"])) for m in memories)
