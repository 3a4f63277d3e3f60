"""The files of the Claude Code plugin and its marketplace, which the repository publishes."""

import json

from agentmem import __version__
from agentmem.adapters.agents.claude.agent import AGENT
from agentmem.adapters.command_lines import NAME
from agentmem.adapters.places import Target
from agentmem.installer.kinds.servers import OwnServer
from agentmem.installer.own_setup import SLASH_COMMAND

_SUMMARY = "One memory shared by every AI coding agent you use. Needs the agentmem command on PATH."


def plugin_files(target: Target) -> dict[str, str]:
    """Return each file's text, by its path in the repository.

    Give a project on Windows as the `target`: its hook lines run in any shell, on every system.
    """
    protocol = AGENT.protocol
    hooks = {event: [protocol.item(target, name)] for name, event in protocol.events.items()}
    about = {"name": NAME, "description": _SUMMARY}
    documents = {
        ".claude-plugin/marketplace.json": {
            **about,
            "owner": {"name": NAME},
            "plugins": [{**about, "source": "./plugin"}],
        },
        "plugin/.claude-plugin/plugin.json": {
            **about,
            "version": __version__,
            "author": {"name": NAME},
            "license": "MIT",
        },
        "plugin/.mcp.json": {
            "mcpServers": {NAME: next(OwnServer(NAME).entries(AGENT, target)).value}
        },
        "plugin/hooks/hooks.json": {"hooks": hooks},
    }
    files = {path: json.dumps(data, indent=2) + "\n" for path, data in documents.items()}
    assert AGENT.commands
    files[f"plugin/commands/{NAME}.md"] = SLASH_COMMAND._replace(comment="").render(AGENT.commands)
    return files
