"""Decide which `agentmem` commands an agent's shell may not run.

The CLI trusts whoever runs it, so the check is made here, before the shell starts.
tests/hooks/test_own_commands.py fails until each new command has been classified.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentmem.base.errors import AgentmemError
from agentmem.cli_grammar import memory_commands
from agentmem.cli_grammar.arguments import Argument
from agentmem.cli_grammar.command_line import split_arguments, split_name
from agentmem.hooks.paths import absolute
from agentmem.store.folders import scan
from agentmem.store.guards.active import active_guards
from agentmem.store.guards.lookup import GuardLookup
from agentmem.store.ids import choose_id, split_scope
from agentmem.store.memory import Memory
from agentmem.store.store import Store


class GuardRule(NamedTuple):
    """How to find the memories that a command changes. By default its operands name them."""

    arguments: tuple[Argument, ...] = ()
    # This option names the memory, and the operands do not.
    id_option: str = ""
    # The command can remove any memory of this scope, and names none.
    whole_scope: str = ""


# Denied when they would change a guard.
CAN_WEAKEN_A_GUARD = {
    "add": GuardRule(memory_commands.ADD, id_option="--name"),
    "edit": GuardRule(memory_commands.EDIT),
    "restore": GuardRule(memory_commands.RESTORE),
    "rm": GuardRule(memory_commands.RM),
    "org rm": GuardRule(whole_scope="org"),
}
# These name no guard, and are denied wherever one is in force: with this flag, or with any.
CAN_SWITCH_GUARDS_OFF = {
    "clean": "",
    "install": "--no-hooks",
    "init": "--no-hooks",
    # Many agents' shells are terminals, in which it can delete a guard or accept a command.
    "review": "",
    # A made-up event can pass for the person's reply, or for a required command's success.
    "hook": "",
}
# Always denied, whether or not there is a guard. A flag is denied on every command.
PERSON_ONLY_COMMANDS = frozenset({"sync"})
PERSON_ONLY_FLAGS = frozenset(
    {
        *memory_commands.ALLOW_SECRETS.names,
        *memory_commands.SETTLE.names,
        "--with-secrets",
        *memory_commands.KEEP.names,
        *memory_commands.DROP.names,
        *memory_commands.PAST.names,
    }
)

_MAX_WORDS = 200


class CommandTarget(NamedTuple):
    """What one command line would change, as it was typed."""

    project: str
    refs: list[str]
    whole_scope: str


def person_only_part(words: list[str]) -> str | None:
    """Return the command or flag in `words` that only the person may use, if there is one."""
    name, rest = split_name(words)
    if name in PERSON_ONLY_COMMANDS:
        return name
    options = (word.partition("=")[0] for word in rest[: [*rest, "--"].index("--")])
    return next((option for option in options if option in PERSON_ONLY_FLAGS), None)


def switching_part(lookup: GuardLookup, words: list[str], folder: str) -> str | None:
    """Return the command in `words` if it could switch off guards that are in force."""
    name, rest = split_name(words)
    flag = CAN_SWITCH_GUARDS_OFF.get(name)
    if flag is None or (flag and flag not in rest):
        return None
    only_shows = {"hook": (), "review": ("--help", "-h", "--json")}
    if set(only_shows.get(name, ("--help", "-h", "--dry-run"))).intersection(rest):
        return None
    project = absolute(lookup.host, split_arguments((), rest)[1].get("--project", ""), folder)
    in_force = any(guards for _, guards in lookup.projects(Path(project).resolve()))
    return f"agentmem {name} {flag}".rstrip() if in_force else None


def target_of(words: list[str]) -> CommandTarget | None:
    """Read what the command would change. None if it cannot weaken a guard."""
    name, rest = split_name(words[:_MAX_WORDS])
    if (rule := CAN_WEAKEN_A_GUARD.get(name)) is None:
        return None
    refs, values = split_arguments(rule.arguments, rest)
    if rule.id_option or rule.whole_scope:
        refs = [values[rule.id_option]] if rule.id_option in values else []
    return CommandTarget(values.get("--project", ""), refs, rule.whole_scope)


def guards_changed_by_command(store: Store, words: list[str], folder: str) -> list[Memory]:
    """Return the guards that `agentmem WORDS`, run in `folder`, would change or remove."""
    target = target_of(words)
    if target is None or not (target.refs or target.whole_scope):
        return []
    project = Path(absolute(store.host, target.project, folder))
    target_store = Store(store.host._replace(project=project))
    guards = active_guards(target_store)
    named = set(_resolve_ids(target_store, target.refs)) if guards else set()
    return [guard for guard in guards if guard.id in named or guard.scope == target.whole_scope]


def _resolve_ids(store: Store, refs: list[str]) -> Iterator[str]:
    """Resolve references from file names alone, so that the hook never waits for the index."""
    files = [(each.scope, stamp[0]) for each in store.folders for stamp in scan(each.path)]
    for scope, ref in set(map(split_scope, refs)):
        ids = {name.removesuffix(".md") for found_in, name in files if scope in (None, found_in)}
        with suppress(AgentmemError):
            yield choose_id(ref, ids)
