"""Choose the root's instruction file for an agent that loads none of them by itself."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from agentmem.adapters.agent import Agent
from agentmem.base.host import Host
from agentmem.base.settings import RULES
from agentmem.project.identity import Project
from agentmem.rules import consent, loading
from agentmem.rules.catalog import with_sources
from agentmem.rules.kinds import PERSONAL_FILES, RULE_FILES
from agentmem.rules.overlap import is_repeated, line_weights
from agentmem.rules.source_text import stored_text
from agentmem.store.context import markup
from agentmem.store.memory import LINKED
from agentmem.store.store import Filter, Store


class RootFile(NamedTuple):
    """An instruction file of the project's root."""

    name: str
    # Without secrets, comments and the blocks that agentmem wrote.
    text: str


def given_whole(
    host: Host, project: Project, agent: Agent, may_read: Callable[[Path], bool] = lambda path: True
) -> Path | None:
    """Return the root's file that the hooks give this agent whole, where they are wired.

    `may_read` applies the read rules, which `outgoing/` knows.
    """
    if not agent.protocol.events:
        return None
    with Store(host, project=project) as store:
        found = root_file(with_sources(store, agent.name), agent, may_read)
    if found and len(markup.instructions(*found).encode()) <= agent.protocol.start_bytes:
        return project.root / found.name
    return None


def root_file(store: Store, agent: Agent, may_read: Callable[[Path], bool]) -> RootFile | None:
    """Return the file that this agent must be given. The store has the agent's sources."""
    own = store.index_for(Filter(LINKED)).agent_files
    if own is None or RULES not in consent.enabled(store.host, store.settings):
        return None
    if any(_replaces_root_file(store, agent, path) for path in own.paths):
        return None
    files = (RootFile(name, stored_text(store, name).whole) for name in RULE_FILES)
    found = next((f for f in files if f.text and may_read(store.project.root / f.name)), None)
    if found is None:
        return None
    loaded = {line for path in own.paths for line in stored_text(store, path).lines}
    loaded.update(loading.lines_of_named_files(agent, store))
    return None if is_repeated(line_weights(found.text), loaded) else found


def _replaces_root_file(store: Store, agent: Agent, path: str) -> bool:
    """Whether an agent that loads this file has instructions from the root.

    A file that is empty, only points to another, or holds only what agentmem wrote has none.
    """
    if path in PERSONAL_FILES:  # one that is read in place of the others is meant to override them
        return path in agent.instructions.first_of
    return path in RULE_FILES and bool(stored_text(store, path).whole)
