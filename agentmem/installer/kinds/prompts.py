"""The kinds that are text for a model, and how each is written for an agent."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from agentmem.adapters.agent import Agent
from agentmem.adapters.places import Target
from agentmem.adapters.prompts import ARGUMENTS, MANUAL_KEY, Commands, Subagents, Tool
from agentmem.base.errors import Invalid
from agentmem.base.jsondata import portable_json
from agentmem.installer.entries.entry import Entry
from agentmem.installer.entries.text import BlockEntry, FileEntry

# Other subagents, skills, and the tools of MCP servers, which are named SERVER_TOOL.
_OTHER_PERMISSIONS = ("task", "skill", "*_*")
_YAML_WORDS = ("true", "false", "yes", "no", "y", "n", "on", "off", "null")


class Instruction(NamedTuple):
    """Text that the model always gets. It is a block between `markers`, or a file of its own."""

    name: str
    text: str
    markers: tuple[str, str]
    # For the head of a file of its own.
    comment: str
    # False when something else does its job, so that it is only taken out.
    is_needed: bool = True

    def entries(self, agent: Agent, target: Target) -> Iterator[Entry]:
        for place in agent.instructions.places(target):
            entry: Entry
            if place.layout == "block":
                entry = BlockEntry(
                    kind="instructions", path=place.path, text=self.text, markers=self.markers
                )
            else:
                head = f"---\n{place.front_matter}\n---\n\n" if place.front_matter else ""
                entry = FileEntry(
                    kind="instructions",
                    path=below(place.path, self.name + place.suffix),
                    content=f"{head}<!-- {self.comment} -->\n\n{self.text}".encode(),
                )
            yield replace(entry, title="the rule", in_use=place.in_use and self.is_needed)


class SlashCommand(NamedTuple):
    """A prompt that the person runs as `/NAME`."""

    name: str
    description: str
    prompt: str
    comment: str = ""
    # Whether to keep it from a model that could otherwise invoke it.
    is_manual: bool = False

    def entries(self, agent: Agent, target: Target) -> Iterator[Entry]:
        commands = agent.commands
        if commands and commands.gets_ours:
            folder = commands.folders(target)[0]
            yield FileEntry(
                kind="commands",
                title=f"the command /{self.name}",
                path=below(folder, self.name + commands.suffix),
                content=self.render(commands).encode(),
                folder=folder,
            )

    def render(self, commands: Commands) -> str:
        """Return the text of its file for an agent."""
        comment = f"# {self.comment}\n" if self.comment else ""
        prompt = self.prompt.replace(ARGUMENTS, commands.arguments or ARGUMENTS)
        if commands.suffix == ".toml":
            return comment + _toml({"description": self.description, "prompt": prompt})
        if not commands.has_front_matter:
            return prompt
        header: dict[str, object] = {"description": self.description}
        if self.is_manual and commands.offers_to_model:
            header[MANUAL_KEY] = True
        return _markdown(header, prompt, comment)


class Subagent(NamedTuple):
    """A prompt that the model can hand a task to."""

    name: str
    description: str
    prompt: str
    # None if it may use every tool.
    tools: frozenset[Tool] | None = None

    def tool_names(self, subagents: Subagents) -> list[str]:
        """Return an agent's names for its tools, without one that would give it more."""
        allowed = self.tools or frozenset()
        given = {tool: names for tool, names in subagents.tools.items() if tool in allowed}
        more = {
            name for tool, names in subagents.tools.items() if tool not in given for name in names
        }
        return list(dict.fromkeys(n for names in given.values() for n in names if n not in more))

    def render(self, subagents: Subagents) -> str:
        """Return the text of its file for an agent, which must be able to limit its tools."""
        header: dict[str, Any] = {"name": self.name, "description": self.description}
        if subagents.prompt_key:
            return _toml({**header, subagents.prompt_key: self.prompt})
        header |= subagents.required
        names = self.tool_names(subagents)
        if self.tools is not None and subagents.limit == "permission":
            # An `allow` here would lift the person's own rules, so all the others are denied.
            known = (name for each in subagents.tools.values() for name in each)
            others = [name for name in known if name not in names]
            header["permission"] = dict.fromkeys([*others, *_OTHER_PERMISSIONS], "deny")
        elif self.tools is not None:
            header["tools"] = ", ".join(names) if subagents.limit == "line" else names
        return _markdown(header, self.prompt)


def below(folder: Path, name: str) -> Path:
    """Return a path in a folder. Refuse a name that would lead anywhere else."""
    parts = name.replace(os.sep, "/").split("/")
    if {"", ".", ".."}.intersection(parts) or os.path.splitdrive(name)[0]:
        raise Invalid(f"{name!r} cannot be the name of a file in {folder}", "Rename it.")
    return folder / name


def _markdown(header: Mapping[str, object], body: str, comment: str = "") -> str:
    lines = "".join(f"{key}: {_yaml_value(value)}\n" for key, value in header.items())
    return f"---\n{comment}{lines}---\n\n{body}"


def _yaml_value(value: object) -> str:
    """Return a value unquoted where every reader takes that for the same text, or else as JSON."""
    is_text = isinstance(value, str) and value.lower() not in _YAML_WORDS
    if is_text and re.fullmatch(r"(?!.*---)[A-Za-z][\w,;.()/-]*( [\w,;.()/-]+)*", str(value)):
        return str(value)
    # Some agents end the front matter at the first three dashes, wherever they stand.
    return portable_json(value).replace("---", "--\\u002d")


def _toml(table: Mapping[str, str]) -> str:
    return "".join(f"{key} = {_toml_string(value)}\n" for key, value in table.items())


def _toml_string(text: str) -> str:
    """Return a literal string, which reads best, unless the text needs escapes."""
    if "'" in text or not text.replace("\n", "").isprintable():
        return portable_json(text)
    return f"'''\n{text}'''" if "\n" in text else f"'{text}'"
