"""Slash commands: reading each agent's, and what changes when one is translated."""

import re
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

from agentmem.adapters.agent import Agent
from agentmem.adapters.prompts import ARGUMENTS, MANUAL_KEY, Commands
from agentmem.base.errors import Invalid
from agentmem.base.jsondata import text
from agentmem.base.secrets import shortened
from agentmem.base.text import decode, one_line
from agentmem.installer.editors.document import ConfigDocument
from agentmem.installer.kinds.prompts import SlashCommand
from agentmem.sharing.front_matter import read_document
from agentmem.sharing.items import Found, unsupported
from agentmem.sharing.kinds.prompt_files import (
    PromptFiles,
    PromptSource,
    Translation,
    lost_keys,
    refuse_expansion,
    same_words,
)
from agentmem.sharing.kinds.skill_finder import SkillFinder

# With these a command runs with fewer tools than the session has.
_LIMIT_KEYS = ("disallowed-tools", "agent")


class ReadCommand(NamedTuple):
    command: SlashCommand
    # The prompt's pieces: text, then a shell command, then text again, and so on.
    pieces: list[str]
    other_keys: list[str]


class SlashCommands(PromptFiles):
    name = "commands"
    # The skills that the same set-up brings.
    coming_skills: Sequence[str] = ()

    def format_of(self, agent: Agent) -> Commands | None:
        return agent.commands

    def file_name(self, name: str) -> str:
        return name.replace(":", "/")

    def examine(self, found: Found, source: PromptSource, depth: int) -> Found:
        command = read_command(source).command
        found = found._replace(listed_as=found.name, description=command.description)
        finder = self.machine.helper(SkillFinder)
        is_a_skill = found.agent.commands and found.agent.commands.offers_to_model
        switch = finder.switch_for(found.agent, found.name, found.real) if is_a_skill else None
        if switch and switch.state != "on":
            return found._replace(state=switch.state, reason="by its settings")
        if command.is_manual:
            return found._replace(state="manual")
        characters = len(f"- {found.name}: {command.description}\n")
        return found._replace(characters=characters)

    @cached_property
    def _skill_names(self) -> set[str]:
        finder = self.machine.helper(SkillFinder)
        agents = (agent for agent in self.machine.agents if agent.skills)
        found = (skill for agent in agents for skill in finder.of(agent, self.target))
        return {*self.coming_skills, *(skill.listed_as for skill in found)}

    def version_of(self, source: PromptSource) -> Hashable:
        return tuple(map(same_words, read_command(source).pieces))

    def translate(self, source: PromptSource, agent: Agent) -> Translation:
        command, pieces, other_keys = read_command(source)
        theirs, ours = agent.commands, source.agent.commands
        assert theirs and ours
        if agent.skills and source.name in self._skill_names:
            raise unsupported("there is a skill of that name")
        if limits := [key for key in other_keys if key in _LIMIT_KEYS]:
            raise unsupported(f"{agent.title} would not limit its tools as `{limits[0]}` does")
        notes, plain = lost_keys(other_keys), "\n".join(pieces[::2])
        for pattern in _active_patterns(theirs) - {ours.expands}:
            refuse_expansion(pattern, plain, agent)
        if numbered := re.search(r"(?<![\w\\])\$(\d\b|ARGUMENTS\[)", command.prompt):
            notes.append(f"agents differ on which argument `{numbered[0]}` stands for, if any")
        if not theirs.arguments and ARGUMENTS in plain:
            notes.append(f"{agent.title} adds the arguments at the end, and leaves {ARGUMENTS}")
        if ours.expands and not theirs.expands and (found := re.search(ours.expands, plain)):
            notes.append(f"`{found[0]}` is only text to {agent.title}")

        parts = list(pieces)
        for at in range(1, len(parts), 2):
            parts[at] = _shell_text(parts[at], agent)
        if len(parts) > 1 and not theirs.shell:
            notes.append(f"{agent.title} does not run its shell commands")
        return Translation(command._replace(prompt="".join(parts) + "\n").render(theirs), notes)


def read_command(source: PromptSource) -> ReadCommand:
    commands = source.agent.commands
    assert commands
    if commands.suffix == ".toml":
        table = ConfigDocument("it", "toml", decode(source.data)).table()
        description, prompt, keys = text(table, "description"), text(table, "prompt"), list(table)
        is_manual = not commands.offers_to_model
    else:
        document = read_document(source.data)
        description, prompt, keys = document.text("description"), document.body, document.keys
        is_manual = document.is_on(MANUAL_KEY) or not commands.offers_to_model
    if not prompt.strip():
        raise Invalid("it has no prompt", "Write one, or delete the file.")
    prompt = prompt.strip("\n").replace(commands.arguments or ARGUMENTS, ARGUMENTS)
    description = description or one_line(prompt.strip().partition("\n")[0].lstrip("# "), 100)
    return ReadCommand(
        SlashCommand(source.name, description, prompt, is_manual=is_manual),
        re.split(_shell_pattern(commands), prompt) if commands.shell else [prompt],
        [key for key in keys if key not in ("name", "description", "prompt", MANUAL_KEY)],
    )


def _active_patterns(commands: Commands) -> set[str]:
    """Return the patterns for the text in a prompt that an agent acts on."""
    arguments = "" if commands.arguments == ARGUMENTS else re.escape(commands.arguments)
    return {commands.expands, arguments, _shell_pattern(commands) if commands.shell else ""}


def _shell_pattern(commands: Commands) -> str:
    """Return a pattern for a shell command in a prompt, with the command as its group."""
    if commands.shell == ("!`", "`"):
        return r"!`([^`]+)`"
    return r"!\{((?:[^{}]|\{[^{}]*\})*)\}"


def _shell_text(command: str, agent: Agent) -> str:
    """Return a shell command as an agent's prompts have it."""
    commands = agent.commands
    assert commands
    if commands.shell is None:
        return f"`{command}`"
    if commands.runs_shell_unasked:
        raise unsupported(f"{agent.title} would run `{shortened(command, 60)}` without asking")
    written = command.join(commands.shell)
    if not re.fullmatch(_shell_pattern(commands), written):
        raise unsupported(f"{agent.title} has no way to write `{shortened(command, 60)}`")
    return written
