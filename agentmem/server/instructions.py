"""What the server tells the model when it connects."""

from contextlib import suppress

from agentmem.adapters.agent import Agent
from agentmem.base.errors import AgentmemError
from agentmem.base.host import Host
from agentmem.installer.status import hooks_reach
from agentmem.outgoing.view import for_agent
from agentmem.server.resolve_project import open_store
from agentmem.store.context.builder import ContextBuilder, overview

# Codex shows only the first 250 characters, so they say when to search and when to write.
GUIDE = (
    "Memory shared by all the person's coding agents. Call memory_search before a task or a "
    "decision. Call memory_write for preferences, decisions with reasons, and gotchas; not for "
    "what the code or git already says. "
    "Link a memory to the files it is about. Check one against the code before acting on it, and "
    "update it if it is wrong. Before stopping mid-task, call memory_handoff. Call code_context "
    "to find code without reading whole files."
)
NO_HOOKS = (
    "agentmem's hooks are not wired for this agent: nothing is recalled automatically and guards "
    "are not enforced. Search before each task, and leave guarded files alone."
)
# Claude Code cuts instructions at about 4,096 characters.
_INDEX_BYTES = 3000


def instructions(host: Host, agent: Agent | None) -> str:
    """Return the usage guide. An agent without hooks also gets an overview of the memories."""
    with suppress(AgentmemError, OSError):
        if agent and hooks_reach(agent, host):
            return GUIDE
    context = ContextBuilder(_INDEX_BYTES)
    with suppress(AgentmemError, OSError), open_store(host) as store:
        context.add_overview(overview(for_agent(store, agent.name if agent else "")))
    return "\n\n".join(filter(None, (GUIDE, NO_HOOKS, context.text())))
