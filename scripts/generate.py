"""Generate the Claude Code plugin and the docs' tables of agents from the adapters.

Run `python -m scripts.generate` after changing an adapter. A test fails until you do.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from agentmem.adapters import registry
from agentmem.adapters.base import Adapter
from agentmem.adapters.entries import InstallScope, Target
from agentmem.adapters.events import HANDLED_AS, MOMENTS, Moment
from agentmem.adapters.servers.values import Variable
from agentmem.base.host import Host, System
from agentmem.installer.servers.inventory import dialect_of
from tests.e2e.editors.versions import VERSIONS
from tests.support.agents import AGENTS

REPOSITORY = Path(__file__).resolve().parents[1]
HOME, PROJECT = Path("/no/such/home"), Path("/no/such/project")


def generated() -> dict[Path, str]:
    pages = {"agents.md": _tables(), "servers.md": {"dialects": _dialects()}}
    docs = {REPOSITORY / "docs" / name: tables for name, tables in pages.items()}
    return {
        **{page: _with_tables(page, tables) for page, tables in docs.items()},
        **{REPOSITORY / path: text for path, text in _plugin().items()},
    }


def _with_tables(page: Path, tables: dict[str, str]) -> str:
    text = page.read_text("utf-8")
    for name, table in tables.items():
        start, end = f"<!-- generated: {name} -->\n", "<!-- end -->"
        before, after = text.split(start)
        text = before + start + table + after[after.index(end) :]
    return text


def _plugin() -> dict[str, str]:
    files = (adapter.plugin_files(_target("project")) for adapter in registry.every())
    return {path: text for each in files for path, text in each.items()}


def _tables() -> dict[str, str]:
    adapters = registry.every()
    hooked = [adapter for adapter in adapters if adapter.events]
    moments = [moment for moment in MOMENTS if moment not in HANDLED_AS]
    return {
        "agents": _table(
            ("Agent", "Name", "Tested", "`warn` guards", "`--allow-tools`", "Limits"),
            map(_overview, adapters),
        ),
        "guards": _table(
            (
                *("Agent", "Edits", "Commands", "Text", "Reads"),
                *("A required command", "Passed means", "A changed file is reported to"),
            ),
            map(_guards, hooked),
        ),
        "moments": _table(
            ("Agent", *(f"`{moment}`" for moment in moments)),
            ((a.title, *(_events(a, moment) for moment in moments)) for a in hooked),
        ),
        "files": _table(
            ("Agent", "What", "User scope (Linux)", "Project scope"),
            (row for adapter in adapters for row in _files(adapter)),
        ),
        "systems": _table(("Agent", "macOS", "Windows"), filter(None, map(_elsewhere, adapters))),
    }


def _guards(adapter: Adapter) -> Sequence[str]:
    can = adapter.abilities
    told = "you are told" if "turn-end" in can.notices else "no"
    return (
        adapter.title,
        *("yes", "yes", "yes"),
        "yes" if can.deny_read else "by shell, its only way",
        "holds the turn" if can.hold_turn else told,
        "exit status 0" if can.exit_status else "it ran",
        "the model and you" if "post-tool" in can.notices else "the model",
    )


def _events(adapter: Adapter, moment: Moment) -> str:
    return ", ".join(event for m, event in adapter.events.items() if HANDLED_AS.get(m, m) == moment)


def _dialects() -> str:
    headers = ("Agent", "Run for real", "Remote", "Variables", "Defaults", "Literal `$`")
    headers_too = ("Off", "Allowed tools", "Denied tools", "Folder", "Timeouts")
    return _table((*headers, *headers_too), map(_dialect, registry.every()))


def _dialect(adapter: Adapter) -> Sequence[str]:
    dialect, real = dialect_of(adapter.name), AGENTS.get(adapter.name)
    env, headers = dialect.syntax_of("env"), dialect.syntax_of("headers")
    if env.opening and dialect.writes_references:
        variables = f"`{env.spell((Variable('V'),))}`"
    elif dialect.forward_key:
        variables = "by name"
    else:
        variables = "inherited" if dialect.inherits == "all" else ""
    switch = next(filter(dialect.obeys, dialect.off_switches), "")
    keys = (switch, dialect.allow_key, dialect.deny_key, dialect.cwd_key)
    return (
        adapter.title,
        real.version if real else "no",
        ", ".join(kind.upper() for kind in ("http", "sse") if dialect.form(kind)),
        variables,
        "yes" if env.defaults else "",
        "escaped" if env.escape else "no escape" if env.bare or headers.bare else "kept",
        *(f"`{key}`" if dialect.obeys(key) else "" for key in keys),
        ", ".join(kind.removesuffix("_timeout") for kind in dialect.timeouts),
    )


def _overview(adapter: Adapter) -> Sequence[str]:
    versions = {**VERSIONS, **{name: agent.version for name, agent in AGENTS.items()}}
    real = versions.get(adapter.name)
    user = _target("user")
    approves = adapter.entries(user) != adapter.entries(user._replace(allow_tools=True))
    return (
        adapter.title,
        f"`{adapter.name}`",
        f"for real, {real}" if real else "from its documentation",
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
