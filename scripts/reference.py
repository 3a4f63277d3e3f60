"""Writes the reference pages from the real commands, tools and settings.

Run `python -m scripts.reference` after changing one of them. A test fails until you do.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from agentmem.base.settings import SETTINGS
from agentmem.cli.registry import SECTIONS, CommandSpec
from agentmem.cli_grammar import ALIASES, Argument
from agentmem.server.tool import Tool, ToolSchema
from agentmem.server.tools.registry import TOOLS

DOCS = Path(__file__).resolve().parents[1] / "docs"
MARK = "<!-- The rest is written by `python -m scripts.reference`. -->\n"


def pages() -> dict[Path, str]:
    parts = {"commands.md": _commands(), "mcp-tools.md": _tools(), "settings.md": _settings()}
    return {
        DOCS / name: "\n".join([(DOCS / name).read_text("utf-8").split(MARK)[0] + MARK, *blocks])
        for name, blocks in parts.items()
    }


def _commands() -> Iterator[str]:
    for title, section in SECTIONS.items():
        yield f"## {title}\n"
        for name, entry in section.items():
            yield from _command(name, entry)


def _command(name: str, entry: CommandSpec) -> Iterator[str]:
    command = entry.load()
    aliases = "".join(f" Also `{alias}`." for alias, real in ALIASES.items() if real == name)
    yield f"### {name}\n\n{entry.summary}.{aliases}\n\n```sh\n{command.example}\n```\n"
    if command.arguments:
        rows = ((f"`{_spell(each)}`", each.options["help"]) for each in command.arguments)
        yield _table(("Argument", "Meaning"), rows)


def _spell(argument: Argument) -> str:
    options, name = argument.options, argument.names[-1]
    value = (
        options.get("metavar") or "|".join(options.get("choices", ())) or name.strip("-").upper()
    )
    if not name.startswith("-"):
        shapes = {"?": "[{}]", "+": "{}…", "*": "{}" if "[" in value else "[{}…]"}
        return shapes.get(options.get("nargs", ""), "{}").format(value)
    names = ", ".join(argument.names)
    return names if options.get("action", "").startswith("store_") else f"{names} {value}"


def _tools() -> Iterator[str]:
    for title, core in (("Core tools", True), ("With `--tools all`", False)):
        yield f"## {title}\n"
        yield from (_tool(tool) for tool in TOOLS if tool.core == core)


def _tool(tool: Tool) -> str:
    effect = {"reads": " Read-only.", "adds": "", "destroys": " Destructive."}[tool.effect]
    rows = [
        (
            f"`{name}`" + " (required)" * (name in tool.required),
            _kind(each),
            each.get("description", ""),
        )
        for name, each in tool.properties.items()
    ]
    table = "\n" + _table(("Argument", "Type", "Meaning"), rows) if rows else ""
    return f"### {tool.name}\n\n{tool.description}{effect}\n{table}"


def _kind(schema: ToolSchema) -> str:
    if "enum" in schema:
        return ", ".join(schema["enum"])
    return f"array of {schema['items']['type']}" if "items" in schema else str(schema["type"])


def _settings() -> Iterator[str]:
    rows = (
        (
            f"`{key}`",
            f"`{json.dumps(each.default)}`",
            each.about + f" ({each.expected})" * bool(each.choices),
        )
        for key, each in SETTINGS.items()
    )
    yield _table(("Setting", "Default", "Meaning"), rows)


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (headers, ["---"] * len(headers), *rows)
    return "".join("| " + " | ".join(c.replace("|", "\\|") for c in row) + " |\n" for row in lines)


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8", newline="\n")
