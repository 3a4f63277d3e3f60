"""A transcript's paths as the project's, and which of them are still uncommitted."""

import os
from collections.abc import Iterable
from contextlib import suppress

from agentmem.base.errors import Invalid
from agentmem.base.files import is_inside
from agentmem.project.git import GitError, git
from agentmem.store.store import Store


def project_paths(store: Store, paths: Iterable[str], folder: str) -> tuple[str, ...]:
    """Those of `paths` that lie in the project, for a session that started in `folder`."""
    root = store.project.root
    entries = []
    for path in paths:
        with suppress(Invalid, ValueError):
            if ran_here(store, folder):
                entries.append(store.entry(os.path.join(folder or root, path)))
            else:  # in another clone, or on another machine
                relative = path.replace("\\", "/").removeprefix(folder.replace("\\", "/") + "/")
                entries.append(store.entry(relative))
    return tuple(dict.fromkeys(entry for entry in entries if entry != "**"))


def ran_here(store: Store, folder: str) -> bool:
    with suppress(ValueError):
        return not folder or is_inside(folder, store.project.root)
    return False


def uncommitted(store: Store, paths: tuple[str, ...]) -> tuple[str, ...]:
    """Without git to ask, every one of them."""
    if not paths or store.project.checkout is None:
        return paths
    words = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--", *paths)
    try:
        listed = git(store.host, store.project.root, *words, env={"GIT_LITERAL_PATHSPECS": "1"})
    except GitError:
        return paths
    changed = {line[3:] for line in listed.split("\0")}
    return tuple(path for path in paths if path in changed)
