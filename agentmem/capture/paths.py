"""Convert a transcript's paths to project paths."""

import os
from collections.abc import Iterable
from contextlib import suppress

from agentmem.base.errors import Invalid
from agentmem.base.files import is_inside
from agentmem.store.store import Store


def project_paths(store: Store, paths: Iterable[str], folder: str) -> tuple[str, ...]:
    """Return the `paths` inside the project, relative to its root.

    `folder` is where the session started.
    """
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
    """Whether a session's folder is inside this checkout. An unknown folder counts as inside."""
    with suppress(ValueError):
        return not folder or is_inside(folder, store.project.root)
    return False
