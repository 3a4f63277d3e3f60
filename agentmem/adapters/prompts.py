"""The records with which an agent describes its skills, subagents and slash commands."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from agentmem.adapters.places import Target

# The folders that an agent reads at a scope, with the one to write to first.
Folders = Callable[[Target], Sequence[Path]]

# What can be wrong with a file, so that some agents ignore it.
Flaw = Literal[
    "no front matter",
    "no name",
    "odd name",
    "long name",
    "no description",
    "long description",
    "unquoted colon",
    "hint is a list",
    "invalid YAML",
    "BOM",
    "not UTF-8",
    "linked file",
    "in a subfolder",
]
# For an agent that could not be run, what the specification of skills requires.
BY_THE_SPECIFICATION: tuple[Flaw, ...] = ("no front matter", "no name", "no description")

# The front matter key that keeps a skill or a command from the model.
MANUAL_KEY = "disable-model-invocation"
# Stands in a command's prompt for what the person types after it.
ARGUMENTS = "$ARGUMENTS"


def common_folder(target: Target) -> Path:
    """Return `.agents`, whose skills most agents read."""
    return target.folder(target.host.home / ".agents", ".agents")


def folders(name: str, *parents: Callable[[Target], Path | None]) -> Folders:
    """Return the folder `name` in each of these. A parent is None at a scope that has none."""
    return lambda target: [folder / name for parent in parents if (folder := parent(target))]


def in_project(name: str) -> Callable[[Target], Path | None]:
    """Return a parent folder that only a project has."""
    return lambda target: target.root / name if target.project else None


def in_home(name: str) -> Callable[[Target], Path | None]:
    """Return a parent folder that only the user scope has."""
    return lambda target: None if target.project else target.host.home / name


class Skills(NamedTuple):
    """Where an agent looks for skills, and what it makes of them."""

    folders: Folders
    drops: tuple[Flaw, ...] = BY_THE_SPECIFICATION
    # What marks a skill as only for the person to invoke: `MANUAL_KEY`, Codex's policy file, or
    # `triggers: [user]`.
    manual_mark: Literal["", "key", "policy", "triggers"] = ""
    # Whether the person can still invoke a skill that is switched off.
    off_is_manual: bool = False
    # The front matter keys with which a skill approves tools or runs hooks, and limits the tools.
    grant_keys: tuple[str, ...] = ()
    limit_keys: tuple[str, ...] = ()
    # With one name in two of its folders, it takes one, or also warns, or lists both copies.
    repeats: Literal["one", "warns", "both"] = "one"
    # Whether a user's skill hides the project's of that name. Usually it is the other way round.
    user_wins: bool = False
    # Whether it knows a skill by the folder's name, and not by the `name` in the front matter.
    goes_by_folder: bool = False
    # Whether it asks before it reads the other files of a skill that is a link.
    asks_behind_links: bool = False
    # What its model gets for each skill, and after how many characters that is only the name.
    listing: str = "<skill><name>{name}</name><description>{description}</description></skill>"
    listing_limit: int = 0


class Commands(NamedTuple):
    """Where an agent keeps one file for each slash command, and in what format."""

    folders: Folders
    suffix: str = ".md"
    has_front_matter: bool = True
    # What it replaces with the words after the command. Without one, it appends them.
    arguments: str = ARGUMENTS
    # What stands before and after a shell command whose output goes into the prompt.
    shell: tuple[str, str] | None = None
    runs_shell_unasked: bool = False
    # A pattern for other text that it acts on.
    expands: str = ""
    # Whether the model can invoke a command too, unless that has `MANUAL_KEY`.
    offers_to_model: bool = False
    # Whether install adds `/agentmem`. It does only where that has been seen to work.
    gets_ours: bool = False


# What a subagent can be allowed to do, by Claude Code's names for the tools.
Tool = Literal["Read", "Grep", "Glob", "Edit", "Write", "Bash", "WebFetch", "WebSearch"]


class Subagents(NamedTuple):
    """Where an agent keeps one file for each subagent, and in what format."""

    folders: Folders
    suffix: str = ".md"
    drops: tuple[Flaw, ...] = BY_THE_SPECIFICATION
    # How it limits the tools: by `tools`, as one line or a list, or by a table `permission`.
    limit: Literal["", "line", "list", "permission"] = ""
    # Its names for each tool. A name that stands for several is given only with all of them.
    tools: Mapping[Tool, tuple[str, ...]] = {}
    # Further names that it reads, in lower case.
    aliases: Mapping[str, tuple[Tool, ...]] = {}
    # Whether it obeys `disallowedTools`.
    has_deny_list: bool = False
    # The key of the prompt, in a TOML file.
    prompt_key: str = ""
    # What every file must have besides its name and description.
    required: Mapping[str, str] = {}
    # If set, it rejects a file that has any other key.
    only_keys: tuple[str, ...] = ()
    # The names of its own agents, which a file would replace.
    reserved: tuple[str, ...] = ()
    # A pattern for text in a prompt that it takes for a variable.
    expands: str = ""
