"""Which rule files an agent loads by itself. Sources, hooks and `export` all ask here."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from agentmem.adapters import registry
from agentmem.adapters.agent import Agent
from agentmem.adapters.places import Target
from agentmem.base.errors import AgentmemError
from agentmem.base.files import is_inside, read_limited
from agentmem.base.limits import MEMORY_FILE
from agentmem.base.text import decode
from agentmem.installer.read_settings import settings_reader
from agentmem.rules.kinds import SourceFile
from agentmem.rules.overlap import line_offsets
from agentmem.store.globs import covers
from agentmem.store.index.database import AgentFiles
from agentmem.store.store import Store

_IMPORT = r"(?<!\S)@(~?[\w./-]*\w)"
_CODE = r"(?s)```.*?```|`[^`\n]*`"
_MAX_IMPORTS = 50
_MAX_TEXTS = 100
# Every hook asks, and most settings name no rule file. Without one of these they are not parsed.
_SETTING_WORDS = ("fileName", "FileName", "fallback_filenames", "instructions")


def loaded_by(
    agent: Agent,
    files: Sequence[SourceFile],
    imports: Callable[[str], Iterable[str]],
    *,
    here: str = "",
    perhaps: Iterable[str] | None = None,
) -> set[str]:
    """Return the paths of the `files` that an agent loads, and of the files that these import.

    It starts in the folder `here`. With `perhaps`, the files that it only may load count too: those
    that its record lists so, and those that match these further patterns.
    """
    rules = agent.instructions
    patterns, follows_imports = rules.all_of, rules.imports == "yes"
    if perhaps is not None:
        patterns, follows_imports = (*patterns, *rules.perhaps, *perhaps), rules.imports != "no"
    is_listed = cache(lambda name: any(covers(pattern, name) for pattern in patterns))

    at_start = [f for f in files if not f.folder or f"{here}/".startswith(f"{f.folder}/")]
    reached = files if rules.reads_below else at_start
    loaded = {file.path for file in reached if is_listed(file.name)}

    order = rules.first_of
    if rules.falls_back_once and any(file.name in order[:-1] for file in at_start):
        order = order[:-1]
    by_folder: dict[str, dict[str, str]] = {}
    for file in reached:
        by_folder.setdefault(file.folder, {})[file.name] = file.path
    for paths in by_folder.values():
        if first := first_read(order, paths.__contains__):
            loaded.add(paths[first])

    waiting = list(loaded) if follows_imports else []
    while waiting:
        new = set(imports(waiting.pop())) - loaded
        loaded |= new
        waiting += new
    return loaded


def first_read(order: Iterable[str], exists: Callable[[str], object]) -> str:
    """Return the one file of a folder that an agent with this `first_of` reads, or ""."""
    return next(filter(exists, order), "")


def imported_names(text: str) -> list[str]:
    """Return each `@PATH` of a rule file, as it is written."""
    return re.findall(_IMPORT, re.sub(_CODE, "", text))[:_MAX_IMPORTS] if "@" in text else []


def imported_paths(path: str, text: str) -> list[str]:
    """Return the files of the project that the rule file at `path` includes with `@PATH`."""
    names = (name for name in imported_names(text) if not name.startswith("~"))
    paths = (posixpath.normpath(posixpath.join(posixpath.dirname(path), name)) for name in names)
    return [each for each in paths if not each.startswith(("../", "/"))]


def notes_source(agent: str) -> str:
    """Return the name of the source that an agent's own notes are."""
    return f"{agent}-memory"


def files_of(
    name: str, store: Store, files: Sequence[SourceFile], imports: Mapping[str, Sequence[str]]
) -> AgentFiles:
    """Return the sources that an agent started in the store's folder has, or may get later.

    `imports` maps a file to those that it names as `@PATH`.
    """
    if name not in registry.NAMES:
        return AgentFiles()
    agent = registry.get(name)
    named = _named_files(agent, store)
    if named and agent.instructions.replaceable:
        agent = agent._replace(instructions=agent.instructions._replace(all_of=()))
    loaded = loaded_by(
        agent,
        files,
        lambda path: imports.get(path, ()),
        here=store.subfolder,
        perhaps=named,
    )
    loaded |= {file.path for file in files if file.source == notes_source(name)}
    return AgentFiles(sorted(loaded), agent.instructions.max_bytes)


def lines_of_named_files(agent: Agent, store: Store) -> set[str]:
    """Return the hashed lines of the files that an agent's settings name, sources or not."""
    root = store.project.root
    lines: set[str] = set()
    for name in _named_files(agent, store)[:_MAX_TEXTS]:
        with suppress(AgentmemError, OSError, ValueError):
            lines.update(line_offsets(decode(read_limited(root / name, MEMORY_FILE))))
    return lines


def _named_files(agent: Agent, store: Store) -> list[str]:
    target = Target(store.host, "user", store.project.root)
    named = agent.settings(target, settings_reader(*_SETTING_WORDS)).rule_files()
    return [os.path.normpath(each).replace(os.sep, "/") for each in named]


def texts_at_start(agent: Agent, root: Path) -> list[str]:
    """Return the text of each rule file that an agent is sure to have loaded in this project."""
    rules = agent.instructions
    texts: dict[str, str] = {}

    def read(path: str) -> str:
        if path not in texts and len(texts) < _MAX_TEXTS and is_inside(root / path, root):
            with suppress(AgentmemError, OSError):
                data = read_limited(root / path, MEMORY_FILE)
                texts[path] = decode(data[: rules.max_bytes or None])
        return texts.get(path, "")

    found = (path for pattern in (*rules.first_of, *rules.all_of) for path in root.glob(pattern))
    files = [SourceFile(p.relative_to(root).as_posix(), "") for p in found if os.path.isfile(p)]
    return list(map(read, loaded_by(agent, files, lambda path: imported_paths(path, read(path)))))
