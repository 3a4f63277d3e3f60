"""Match projects against the names, folders and globs of a setting such as `capture.exclude`."""

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from agentmem.base.host import Host
from agentmem.project.identity import Project, project_at
from agentmem.project.places import Places, places_of
from agentmem.project.remotes import parse_remote


def matches_project(host: Host, patterns: Iterable[str], project: Project) -> bool:
    return matches(host, patterns, project.ids_past_and_present, places_of(project))


def matches(host: Host, patterns: Iterable[str], ids: Iterable[str], places: Places) -> bool:
    """Whether a pattern matches a project's name, id, remote or a folder above it."""
    names = [name for each in ids for name in (each, each.rpartition("-")[0])]
    for root, remotes in places.items():
        names += [Path(root).name, root, *(folder.as_posix() for folder in Path(root).parents)]
        names += [name for remote in remotes for name in _names_of_remote(remote)]
    forms = [each.rstrip("/").lower() for typed in patterns for each in _forms(host, typed)]
    return any(
        name == pattern or fnmatchcase(name, pattern)
        for name in map(str.lower, names)
        for pattern in forms
    )


def with_absolute_folders(host: Host, patterns: Iterable[str]) -> list[str]:
    """Resolve the relative folders among these patterns, which are later read from anywhere."""
    resolved = []
    for typed in patterns:
        first = re.split(r"[/\\]", typed)[0]
        is_folder = first in (".", "..")
        if not is_folder:  # `acme/shop` may be a folder here, and a remote as well
            resolved.append(typed)
        if is_folder or (first and not os.path.isabs(typed) and os.path.isdir(host.cwd / first)):
            folder = Path(os.path.realpath(host.cwd / typed))
            if is_folder and folder.is_dir():  # `.` in a subfolder means its project
                folder = project_at(host, folder).root
            resolved.append(folder.as_posix())
    return list(dict.fromkeys(resolved))


def _names_of_remote(remote: str) -> Iterator[str]:
    """Yield a remote's name, and its address and each group above it, with and without the host."""
    parts = remote.split("/")
    yield parts[-1]
    for end in range(1, len(parts) + 1):
        yield from filter(None, ("/".join(parts[:end]), "/".join(parts[1:end])))


def _forms(host: Host, typed: str) -> list[str]:
    """Return a pattern as a folder or a remote is spelled in `Places`."""
    typed = re.sub(r"^\$(HOME\b|\{HOME\})", "~", typed.strip())
    if typed.startswith("~") or os.path.isabs(typed):
        return [Path(os.path.realpath(host.resolve(typed))).as_posix()]
    url = typed if ":" in typed else f"https://{typed}"
    return [typed, typed.removesuffix(".git"), str(parse_remote(url))]
