"""The files of the Claude Code plugin and its marketplace, which the repository publishes."""

import json
import re

from agentmem import __version__
from agentmem.adapters import templates
from agentmem.adapters.base import Adapter
from agentmem.adapters.command_lines import NAME
from agentmem.adapters.entries import ListEntry, Target

_SUMMARY = "One memory shared by every AI coding agent you use. Needs the agentmem command on PATH."


def plugin_files(claude: Adapter, target: Target) -> dict[str, str]:
    """Return each file's text, by its path in the repository."""
    # The lines for Windows run in any shell, and one plugin serves every system.
    anywhere = target._replace(host=target.host._replace(system="windows"))
    hooks = {e.key[-1]: [e.value] for e in claude.hooks(anywhere) if isinstance(e, ListEntry)}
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
        "plugin/.mcp.json": {"mcpServers": {NAME: claude.servers(target)[0].value}},
        "plugin/hooks/hooks.json": {"hooks": hooks},
    }
    files = {path: json.dumps(data, indent=2) + "\n" for path, data in documents.items()}
    command = re.sub(r"(?m)^# Written by.*\n", "", templates.slash_markdown())
    return {**files, f"plugin/commands/{NAME}.md": command}
