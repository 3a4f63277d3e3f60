"""Find the source files of a project without walking its folders.

Git's index names those that are tracked. The others are looked for in the few folders where the
work is, and by `survey`, which no hook runs.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from agentmem.base.errors import AgentmemError
from agentmem.base.host import Host
from agentmem.project.git.repository import Repository
from agentmem.project.identity import Project
from agentmem.rules.kinds import ADR_FOLDERS, DOCS_FOLDERS, RULE_FOLDERS, classify

_SUFFIXES = (".md", ".mdc", ".markdown", ".cursorrules")
_CONFIG_FOLDERS = {folder.partition("/")[0] for folder in RULE_FOLDERS}
_MAX_DEPTH = 5
_MAX_SURVEYED_FOLDERS = 20_000


def tracked(host: Host, project: Project) -> set[str]:
    """Return the sources in git's index, or none if git cannot be asked."""
    with suppress(AgentmemError, OSError):
        return _listed_by_git(Repository(host, project.root))
    return set()


def survey(host: Host, project: Project) -> set[str]:
    """Return every source that git does not ignore. This walks the project."""
    if project.checkout:
        with suppress(AgentmemError, OSError):
            return _listed_by_git(Repository(host, project.root, timeout=60), with_untracked=True)
    found: set[str] = set()
    for number, (folder, folders, _) in enumerate(os.walk(project.root)):
        relative = Path(folder).relative_to(project.root).as_posix()
        found.update(_in_folder(project.root, "" if relative == "." else relative))
        is_searched = number < _MAX_SURVEYED_FOLDERS
        folders[:] = [f for f in folders if is_searched and f[0] != "." and _may_have_rules(f)]
    return found


def near(root: Path, paths: Iterable[str]) -> set[str]:
    """Return the sources of the root, and of each folder above one of `paths`."""
    folders = {""}
    for names in (path.split("/") for path in paths):
        folders.update("/".join(names[:depth]) for depth in range(len(names)))
    return {path for each in folders if _may_have_rules(each) for path in _in_folder(root, each)}


def _may_have_rules(folder: str) -> bool:
    return classify(f"{folder}/AGENTS.md") is not None


def _listed_by_git(repository: Repository, *, with_untracked: bool = False) -> set[str]:
    patterns = [f"*{suffix}" for suffix in _SUFFIXES]
    return set(filter(classify, repository.files(*patterns, with_untracked=with_untracked)))


def _in_folder(root: Path, folder: str, depth: int = 0) -> Iterator[str]:
    """Yield the sources in a folder, and in those below it that are named for holding them."""
    with suppress(OSError), os.scandir(os.path.join(root, folder)) as entries:
        for entry in entries:
            path = f"{folder}/{entry.name}" if folder else entry.name
            if entry.name.endswith(_SUFFIXES):
                yield from filter(classify, [path])
            elif depth < _MAX_DEPTH and entry.is_dir() and _leads_to_sources(path, entry.name):
                yield from _in_folder(root, path, depth + 1)


def _leads_to_sources(path: str, name: str) -> bool:
    is_named = name in _CONFIG_FOLDERS or name.lower() in (*DOCS_FOLDERS, *ADR_FOLDERS)
    return is_named or any(f"{folder}/" in f"{path}/" for folder in RULE_FOLDERS)
