"""The kinds that are text for a model: instructions, slash commands and skills."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from agentmem.adapters.agent import Agent
from agentmem.adapters.places import CommandFolder, Target
from agentmem.base.errors import Invalid
from agentmem.base.jsondata import portable_json
from agentmem.installer.entries.entry import Entry
from agentmem.installer.entries.text import BlockEntry, FileEntry, LinkEntry

# Stands in a command's prompt for what the person types after it.
ARGUMENTS = "$ARGUMENTS"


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
                    path=_below(place.path, self.name + place.suffix),
                    content=f"{head}<!-- {self.comment} -->\n\n{self.text}".encode(),
                )
            yield replace(entry, title="the rule", in_use=place.in_use and self.is_needed)


class SlashCommand(NamedTuple):
    """A prompt that the person runs as `/NAME`."""

    name: str
    description: str
    prompt: str
    comment: str = ""

    def entries(self, agent: Agent, target: Target) -> Iterator[Entry]:
        if folder := agent.commands:
            yield FileEntry(
                kind="commands",
                title=f"the command /{self.name}",
                path=_below(folder.path(target), self.name + folder.suffix),
                content=self.render(folder).encode(),
                folder=folder.path(target),
            )

    def render(self, folder: CommandFolder) -> str:
        """Return the text of its file in this folder."""
        comment = f"# {self.comment}\n" if self.comment else ""
        prompt = self.prompt.replace(ARGUMENTS, folder.arguments)
        if folder.suffix == ".md":
            return f"---\n{comment}description: {_yaml_string(self.description)}\n---\n\n{prompt}"
        description, prompt = _toml_string(self.description), _toml_string(prompt)
        return f"{comment}description = {description}\nprompt = {prompt}\n"


class SkillFile(NamedTuple):
    content: bytes
    is_executable: bool = False


class Skill(NamedTuple):
    """A folder with a SKILL.md: either its files, by their paths in it, or a link to it."""

    name: str
    source: Mapping[str, SkillFile] | Path

    def entries(self, agent: Agent, target: Target) -> Iterator[Entry]:
        if agent.skills is None:
            return
        folder, title = agent.skills.path(target), f"the skill {self.name}"
        tree = _below(folder, self.name)
        if isinstance(self.source, Path):
            source = bytes(self.source)
            yield LinkEntry(kind="skills", title=title, path=tree, content=source, folder=folder)
            return
        for name, file in self.source.items():
            yield FileEntry(
                kind="skills",
                title=f"{name} of {title}",
                path=_below(tree, name),
                content=file.content,
                is_executable=file.is_executable,
                folder=folder,
            )


def _below(folder: Path, name: str) -> Path:
    """Return a path in a folder. Refuse a name that would lead anywhere else."""
    path = Path(os.path.normpath(folder / name))
    if ".." in Path(name).parts or Path(os.path.normpath(folder)) not in path.parents:
        raise Invalid(f"{name!r} cannot be the name of a file in {folder}", "Rename it.")
    return folder / name


def _yaml_string(text: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z][\w,;.()/-]*( [\w,;.()/-]+)+", text)
    return text if is_plain else portable_json(text)


def _toml_string(text: str) -> str:
    """Return a literal string, which reads best, unless the text needs escapes."""
    if "'" in text or not text.replace("\n", "").isprintable():
        return portable_json(text)
    return f"'''\n{text}'''" if "\n" in text else f"'{text}'"
