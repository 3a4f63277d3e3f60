"""A throwaway home folder, with an environment built from nothing."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from agentmem.base.host import Host

REPOSITORY = Path(__file__).resolve().parents[2]
FIXTURES = REPOSITORY / "fixtures"
CACHE = Path(os.environ.get("AGENTMEM_TEST_CACHE") or REPOSITORY / ".cache")
AGENTMEM = Path(sysconfig.get_path("scripts"), "agentmem.exe" if os.name == "nt" else "agentmem")
# Windows cannot start a process without these. They say nothing about the person.
SYSTEM_ENV = {k: os.environ[k] for k in ("SYSTEMROOT", "COMSPEC", "PATHEXT") if k in os.environ}
GIT = shutil.which("git")
# For a test in which only agentmem runs git. `Home.git` skips the others by itself.
needs_git = pytest.mark.skipif(GIT is None, reason="needs git")
# Not /usr/bin, where a real agent could be installed and be detected or run.
TOOLS = "git sh bash env cat true false sleep sed cp mv rm tee ls mkdir dirname basename uname"
TOOL_PATHS = [path for path in map(shutil.which, TOOLS.split()) if path]


class Home:
    """`root` holds the home folder (with a space in its name), and `bin`, the only PATH entry."""

    def __init__(self, root):
        self.root = Path(root).resolve()
        self.path = self.root / "my home"
        self.bin = self.root / "bin"
        for folder in (self.path, self.bin, self.root / "tmp"):
            folder.mkdir(parents=True)
        self.project = self.repository("shop", init=False)
        self.env = {
            **SYSTEM_ENV,
            "HOME": str(self.path),
            "USERPROFILE": str(self.path),
            "PATH": self._search_path(),
            "TMPDIR": str(self.root / "tmp"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_AUTHOR_NAME": "Test",
            "GIT_AUTHOR_EMAIL": "test@example.com",
            "GIT_COMMITTER_NAME": "Test",
            "GIT_COMMITTER_EMAIL": "test@example.com",
        }
        self._init_repository(self.project)

    def _search_path(self):
        if os.name == "nt":
            git = [Path(GIT).parent] if GIT else []
            return os.pathsep.join(map(str, [self.bin, AGENTMEM.parent, *git]))
        for program in (*TOOL_PATHS, AGENTMEM):
            (self.bin / Path(program).name).symlink_to(program)
        return str(self.bin)

    @property
    def host(self):
        """What the product sees when it runs in the project."""
        return Host(self.path, Host.current().system, dict(self.env), self.project)

    def repository(self, name, *, init=True):
        folder = self.path / "code" / name
        folder.mkdir(parents=True)
        if init:
            self._init_repository(folder)
        return folder

    def _init_repository(self, folder):
        if GIT:
            self.git("init", "-q", "-b", "main", cwd=folder)
        else:  # under Wine. agentmem reads these files itself.
            self.write(folder / ".git/HEAD", "ref: refs/heads/main\n")
            self.write(folder / ".git/config", "[core]\n")

    def write(self, path, content):
        """Write exact bytes. A relative path starts in the project."""
        target = self.project / path
        if target.name == ".gitignore" and GIT is None:
            pytest.skip("needs git, to read .gitignore")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content if isinstance(content, bytes) else content.encode())
        return target

    def spawn(self, argv, *, stdin="", cwd=None, env=None, timeout=120):
        return subprocess.run(
            [str(word) for word in argv],
            input=stdin,
            cwd=cwd or self.project,
            env={**self.env, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )

    def run(self, *words, **options):
        """Run `agentmem` as a person would."""
        return self.spawn([AGENTMEM, *words], **options)

    def json(self, *words, exit_code=0, **options):
        done = self.run("--json", *words, **options)
        assert done.returncode == exit_code, done.stdout + done.stderr
        return json.loads(done.stdout)

    def git(self, *words, **options):
        if GIT is None:
            pytest.skip("needs git")
        done = self.spawn([GIT, *words], **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message="change", **options):
        self.git("add", "-A", **options)
        self.git("commit", "-q", "--allow-empty", "-m", message, **options)


def prepared(name):
    """The folder that `scripts/prepare NAME` has built."""
    assert (CACHE / name / "built-from").exists(), f"run `scripts/prepare {name}` first"
    return (CACHE / name).resolve()


def snapshot(folder):
    """Every file below `folder` as bytes, and every folder as None, by relative path."""
    return {
        path.relative_to(folder).as_posix(): None if path.is_dir() else path.read_bytes()
        for path in sorted(Path(folder).rglob("*"))
        if ".git" not in path.relative_to(folder).parts
    }
