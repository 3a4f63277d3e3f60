"""Generate the Claude Code plugin and the tables of docs/agents.md from the adapters.

Run `python -m scripts.generate` after changing an adapter. A test fails until you do.
"""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from agentmem import __version__
from agentmem.adapters import registry, templates
from agentmem.adapters.base import Adapter
from agentmem.adapters.command_lines import NAME
from agentmem.adapters.entries import InstallScope, ListEntry, Target
from agentmem.adapters.events import MOMENTS
from agentmem.base.host import Host, System
from tests.support.agents import AGENTS

REPOSITORY = Path(__file__).resolve().parents[1]
SUMMARY = "One memory shared by every AI coding agent you use. Needs the agentmem command on PATH."
HOME, PROJECT = Path("/no/such/home"), Path("/no/such/project")


def generated() -> dict[Path, str]:
    page = REPOSITORY / "docs" / "agents.md"
    text = page.read_text("utf-8")
    for name, table in _tables().items():
        start, end = f"<!-- generated: {name} -->\n", "<!-- end -->"
        before, after = text.split(start)
        text = before + start + table + after[after.index(end) :]
    return {page: text, **{REPOSITORY / path: text for path, text in _plugin().items()}}


def _plugin() -> dict[str, str]:
    claude, target = registry.get("claude"), _target("project")
    hooks = {e.key[-1]: [e.value] for e in claude.hooks(target) if isinstance(e, ListEntry)}
    about = {"name": NAME, "description": SUMMARY}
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


def _tables() -> dict[str, str]:
    adapters = registry.every()
    hooked = [adapter for adapter in adapters if adapter.events]
    return {
        "agents": _table(
            ("Agent", "Name", "Tested", "`warn` guards", "`--allow-tools`", "Limits"),
            map(_overview, adapters),
        ),
        "moments": _table(
            ("Agent", *(f"`{moment}`" for moment in MOMENTS)),
            ((a.title, *(a.events.get(moment, "") for moment in MOMENTS)) for a in hooked),
        ),
        "files": _table(
            ("Agent", "What", "User scope (Linux)", "Project scope"),
            (row for adapter in adapters for row in _files(adapter)),
        ),
        "systems": _table(("Agent", "macOS", "Windows"), filter(None, map(_elsewhere, adapters))),
    }


def _overview(adapter: Adapter) -> Sequence[str]:
    real = AGENTS.get(adapter.name)
    user = _target("user")
    approves = adapter.entries(user) != adapter.entries(user._replace(allow_tools=True))
    return (
        adapter.title,
        f"`{adapter.name}`",
        f"for real, {real.version}" if real else "from its documentation",
        ("ask" if adapter.can_ask else "deny once") if adapter.events else "",
        "yes" if approves else "",
        adapter.limits,
    )


def _files(adapter: Adapter) -> Iterable[Sequence[str]]:
    roles = {"server": "server", "hooks": "hooks", "slash-command": "`/agentmem`", "rule": "rule"}
    title = adapter.title
    for role, what in roles.items():
        paths = [_path(adapter, role, _target(scope)) for scope in ("user", "project")]
        if any(paths):
            yield title, what, *paths
            title = ""


def _elsewhere(adapter: Adapter) -> Sequence[str]:
    systems: tuple[System, ...] = ("linux", "macos", "windows")
    linux, *others = (_path(adapter, "server", _target("user", system)) for system in systems)
    cells = [path if path != linux else "" for path in others]
    return (adapter.title, *cells) if any(cells) else ()


def _path(adapter: Adapter, role: str, target: Target) -> str:
    for entry in adapter.entries(target):
        if entry.role == role:
            path = entry.path.as_posix().replace(f"{PROJECT.as_posix()}/", "")
            return f"`{path.replace(HOME.as_posix(), '~')}`"
    return ""


def _target(scope: InstallScope, system: System = "linux") -> Target:
    return Target(Host(HOME, system, {}, PROJECT), scope, PROJECT)


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (headers, ["---"] * len(headers), *rows)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


if __name__ == "__main__":
    for path, text in generated().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
