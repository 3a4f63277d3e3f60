"""Sum up the sources for a person: what each holds, and which agent has it already."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from agentmem.base.settings import RULES, SOURCE_NAMES
from agentmem.rules import catalog, consent, loading
from agentmem.rules.build import MAX_SECTIONS
from agentmem.rules.kinds import SourceFile, classify
from agentmem.rules.source_text import stored_text
from agentmem.store.index import linked
from agentmem.store.index.database import AgentFiles
from agentmem.store.store import Store


class SourceFileStatus(NamedTuple):
    """One file of a source."""

    path: str
    source: str
    sections: int
    # The paths to which it applies. Empty means the whole project.
    applies_to: list[str]
    # The agents that load it, or all of its text, by themselves.
    loaded_by: list[str]
    # Why some or all of it is left out.
    problem: str


class AgentCoverage(NamedTuple):
    """How many of the sources' sections an agent loads by itself, twice, or never."""

    agent: str
    loads: int
    twice: int
    never: int
    # The files from which it loads the same text.
    repeated_in: list[str]


class SourcesStatus(NamedTuple):
    """What the sources of a project hold, whether they are on or off."""

    enabled: list[str]
    files: list[SourceFileStatus]
    agents: list[AgentCoverage]
    warnings: list[str]

    def to_json(self) -> dict[str, Any]:
        sources = [
            {
                "name": name,
                "enabled": name in self.enabled,
                "files": [each._asdict() for each in self.files if each.source == name],
            }
            for name in SOURCE_NAMES
        ]
        agents = [each._asdict() for each in self.agents]
        return {"enabled": self.enabled, "sources": sources, "agents": agents}


def summarise(store: Store, agents: Sequence[str]) -> SourcesStatus:
    """Read every source of the store's project, as seen by `agents` started in its folder."""
    enabled = consent.enabled(store.host, store.settings)
    catalog.refresh(store, enabled)  # so that hooks know the files that only a survey finds
    with store.scratch_copy() as scratch:
        found = catalog.refresh(scratch, SOURCE_NAMES)
        loaded = {a: loading.files_of(a, scratch, found.files, found.imports) for a in agents}
        holders = list(linked.holders(scratch.index.db).values())
        files = [_file(scratch, each, loaded, holders) for each in found.files if each.source]
    reasons = found.personal.reasons
    files = [each._replace(problem=reasons.get(each.path, each.problem)) for each in files]
    warnings = consent.warnings(store.host, store.settings)
    if len(found.files) >= catalog.MAX_FILES or sum(f.sections for f in files) > MAX_SECTIONS:
        limits = f"{catalog.MAX_FILES:,} files and {MAX_SECTIONS:,} sections"
        warnings.append(f"only the {limits} nearest the project's root are read.")
    coverage = [_coverage(agent, own, holders) for agent, own in loaded.items()]
    return SourcesStatus(list(enabled), files, coverage, warnings)


def _file(
    store: Store, file: SourceFile, loaded: dict[str, AgentFiles], holders: list[dict[str, int]]
) -> SourceFileStatus:
    text = stored_text(store, file.path)
    own = [each for each in holders if file.path in each]
    agents = [
        agent
        for agent, files in loaded.items()
        if file.path in files.paths or (own and all(_copies(files, each) for each in own))
    ]
    path = store.host.display(file.path) if os.path.isabs(file.path) else file.path
    problem = text.problem
    if file.source == RULES and not (text.sections or problem):
        problem = "it has no rules of its own"
    return SourceFileStatus(path, file.source, len(text.sections), text.globs, agents, problem)


def _coverage(agent: str, own: AgentFiles, holders: list[dict[str, int]]) -> AgentCoverage:
    copies = [_copies(own, each) for each in holders]
    repeated = [each for each in map(_in_one_folder, copies) if each]
    loads = sum(map(bool, copies))
    files = sorted({path for each in repeated for path in each})
    return AgentCoverage(agent, loads, len(repeated), len(copies) - loads, files)


def _copies(own: AgentFiles, holders: dict[str, int]) -> list[str]:
    """Return the files from which an agent loads one text."""
    return [p for p, end in holders.items() if p in own.paths and not 0 < own.most_bytes < end]


def _in_one_folder(paths: list[str]) -> list[str]:
    """Return those of `paths` that apply together. Two packages' rules seldom do."""
    folders = {path: f"{file.folder}/".lstrip("/") for path in paths if (file := classify(path))}
    return [
        path
        for path, mine in folders.items()
        if any(p != path and (f.startswith(mine) or mine.startswith(f)) for p, f in folders.items())
    ]
