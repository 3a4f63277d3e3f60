"""Work out which of the source files an agent loads by itself, at its start or later."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from agentmem.adapters import registry
from agentmem.adapters.spec import AgentSpec
from agentmem.base.errors import AgentmemError
from agentmem.base.files import read_limited
from agentmem.base.limits import CONFIG_FILE
from agentmem.base.text import decode
from agentmem.sources.kinds import SourceFile
from agentmem.store.globs import covers
from agentmem.store.index.database import AgentFiles
from agentmem.store.store import Store

# Settings are searched, not parsed: they are JSON with comments or TOML, and this runs in hooks.
_SETTING = r"""(?m)^(?![ \t]*(?://|#)).*?\b(?:%s)"?\s*[:=]\s*(\[[^\]]*\]|"[^"]*")"""


def notes_source(agent: str) -> str:
    """Return the name of the source that an agent's own notes are."""
    return f"{agent}-memory"


def files_of(
    agent: str, store: Store, files: Sequence[SourceFile], imports: Mapping[str, Sequence[str]]
) -> AgentFiles:
    """Return the files that an agent started in the store's folder has, or gets when it needs them.

    `imports` maps a file to those that it names as `@PATH`.
    """
    if agent not in registry.NAMES:
        return AgentFiles()
    spec = registry.spec(agent)
    here = f"{store.subfolder}/"
    reached = [
        f for f in files if spec.reads_below or not f.folder or here.startswith(f"{f.folder}/")
    ]
    patterns = (*spec.reads_all_of, *spec.also_reads, *_named_in_settings(spec, store))
    is_read = cache(lambda name: any(covers(pattern, name) for pattern in patterns))
    loaded = {each.path for each in reached if is_read(each.name)} | _first_of(spec, reached, here)
    loaded |= {each.path for each in files if each.source == notes_source(agent)}
    waiting = list(loaded) if spec.rule_imports or spec.may_import else []
    while waiting:
        new = set(imports.get(waiting.pop(), ())) - loaded
        loaded |= new
        waiting += new
    return AgentFiles(sorted(loaded), spec.rule_bytes)


def _first_of(spec: AgentSpec, files: Sequence[SourceFile], here: str) -> set[str]:
    """Return, for each folder, the file that comes first in the agent's order."""
    order = spec.reads_first_of
    at_start = (f.name for f in files if not f.folder or here.startswith(f"{f.folder}/"))
    if spec.falls_back_once and any(name in order[:-1] for name in at_start):
        order = order[:-1]
    listed = sorted((f for f in files if f.name in order), key=lambda f: -order.index(f.name))
    return set({each.folder: each.path for each in listed}.values())


def _named_in_settings(spec: AgentSpec, store: Store) -> Iterator[str]:
    """Yield the further rule files that the person or the project has told the agent to read."""
    for name in spec.rule_settings:
        path = store.host.home / name[2:] if name[0] == "~" else Path(store.project.root, name)
        with suppress(OSError, AgentmemError):
            text = decode(read_limited(path, CONFIG_FILE))
            if any(key in text for key in spec.rule_setting_keys):
                values = "".join(re.findall(_SETTING % "|".join(spec.rule_setting_keys), text))
                for each in re.findall(r"""["']([^"']+)["']""", values):
                    yield os.path.normpath(each).replace(os.sep, "/")
