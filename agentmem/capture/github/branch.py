"""Push a branch that adds team memories, using git plumbing so the checkout is untouched."""

import base64
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from agentmem.base.errors import Refused
from agentmem.base.host import Host
from agentmem.project.git.run import git, git_bytes
from agentmem.store.folders import TEAM_FOLDER
from agentmem.store.format.writer import render
from agentmem.store.memory import Memory

_BOT_NAME = "github-actions[bot]"
_BOT_EMAIL = "41898282+github-actions[bot]@users.noreply.github.com"
_BOT_IDENTITY = {
    **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), _BOT_NAME),
    **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), _BOT_EMAIL),
}


class Origin(NamedTuple):
    """The checkout's `origin` remote, accessed with a GitHub token."""

    host: Host
    root: Path
    token: str

    def has(self, branch: str) -> bool:
        """Whether the remote has this branch."""
        return bool(self._git_with_token("ls-remote", "origin", f"refs/heads/{branch}"))

    def push(self, branch: str, base: str, memories: Sequence[Memory], message: str) -> None:
        """Push a new branch with one commit on top of `base` that adds the memories."""
        self._git_with_token(
            "fetch", "--no-tags", "--no-recurse-submodules", "origin", f"refs/heads/{base}"
        )
        parent = self._git("rev-parse", "FETCH_HEAD")
        tree = self._tree_with(parent, memories)
        author = _BOT_IDENTITY if self.host.env.get("GITHUB_ACTIONS") else {}
        commit = self._git("commit-tree", tree, "-p", parent, "-m", message, env=author)
        self._git_with_token("push", "--no-verify", "origin", f"{commit}:refs/heads/{branch}")

    def _tree_with(self, parent: str, memories: Sequence[Memory]) -> str:
        with TemporaryDirectory() as folder:
            index = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
            self._git("read-tree", parent, env=index)
            for memory in memories:
                path = f"{TEAM_FOLDER}/{memory.id}.md"
                if self._git("ls-tree", parent, "--", path):
                    hint = "Update this checkout, then try again."
                    raise Refused(f"the base branch already has {path}", hint)
                args = ("hash-object", "-w", "--stdin")
                blob = git_bytes(self.host, self.root, *args, stdin=render(memory, None))
                entry = f"100644,{blob.decode().strip()},{path}"
                self._git("update-index", "--add", "--cacheinfo", entry, env=index)
            return self._git("write-tree", env=index)

    def _git(self, *args: str, env: dict[str, str] | None = None) -> str:
        return git(self.host, self.root, *args, env=env, timeout=300)

    def _git_with_token(self, *args: str) -> str:
        """Run git with the token, which is sent only to GitHub's server.

        It is passed in the environment, never on a command line or in a file.
        """
        server = self.host.env.get("GITHUB_SERVER_URL") or "https://github.com"
        login = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        first = int(self.host.env.get("GIT_CONFIG_COUNT") or 0)
        env = {"GIT_CONFIG_COUNT": str(first + 2)}
        # The empty value clears the header set by actions/checkout, since GitHub refuses two.
        for number, value in enumerate(("", f"Authorization: Basic {login}"), first):
            env[f"GIT_CONFIG_KEY_{number}"] = f"http.{server.rstrip('/')}/.extraheader"
            env[f"GIT_CONFIG_VALUE_{number}"] = value
        return self._git(*args, env=env)
