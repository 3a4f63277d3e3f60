"""Answer a shell's request for completions, which argcomplete's script makes."""

import argparse
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import argcomplete

from agentmem.adapters import registry
from agentmem.adapters.events import EVENT_NAMES
from agentmem.base.host import Host, host_for
from agentmem.base.secrets import redact
from agentmem.base.settings import SETTINGS
from agentmem.base.text import one_line
from agentmem.cli.arguments import open_store
from agentmem.cli.command import Args
from agentmem.cli.parser import members
from agentmem.cli.registry import COMMANDS
from agentmem.cli_grammar import (
    ALIASES,
    COMMON,
    Argument,
    split_arguments,
    split_name,
    value_options,
)
from agentmem.store.ids import without_date
from agentmem.store.store import Filter
from agentmem.store.write import trash

# Each candidate, with its description.
Words = Mapping[str, str]

_MAX_DESCRIPTION = 60


class _OperandParser(argparse.ArgumentParser):
    """Skips the options that are complete, since argparse takes no operand after one."""

    def __init__(self, declared: Sequence[Argument]) -> None:
        super().__init__(allow_abbrev=False, add_help=False)
        self.add_argument("--help", action="store_true", help="show the arguments and an example")
        self._declared = declared
        self._with_value = value_options((*declared, *COMMON))

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        _, words = split_name(args)
        last_option = [word for word in words[-1:] if word in self._with_value]
        operands = split_arguments(self._declared, words).operands
        return super().parse_known_args([*operands, *last_option], namespace)


def complete(host: Host) -> None:
    """Send the shell the completions of the line in COMP_LINE, and end the process."""
    typed = argcomplete.split_line(host.env["COMP_LINE"], int(host.env["COMP_POINT"]))[3]
    name, rest = split_name(typed[1:])
    declared = COMMANDS[name].load().arguments if name in COMMANDS else ()
    host = host_for(split_arguments(declared, rest).values.get("--project") or None, host)
    # Only the typed command is in the parser, since loading them all would take too long.
    parser = _OperandParser(declared)
    parser.set_defaults(command=name)
    if name not in COMMANDS:
        _add(parser, Argument(("name",), {}), lambda **_: _commands(name))
    for argument in (*declared, *COMMON):
        _add(parser, argument, partial(_values, host, argument))
    argcomplete.autocomplete(parser, always_complete_options=False)


def _add(
    parser: argparse.ArgumentParser, argument: Argument, completer: Callable[..., object]
) -> None:
    action = parser.add_argument(*argument.names, **argument.options)
    action.completer = completer  # type: ignore[attr-defined]


def _commands(group: str) -> Words:
    if group:
        return {name.partition(" ")[2]: COMMANDS[name].summary for name in members(group)}
    firsts = {name.partition(" ")[0] for name in COMMANDS}
    return {
        name: ", ".join(_commands(name)) or COMMANDS[ALIASES.get(name, name)].summary
        for name in sorted([*firsts, *ALIASES])
    }


def _values(host: Host, argument: Argument, prefix: str, parsed_args: Args, **_: object) -> Words:
    """Return an argument's values. In a list with commas, those of its last item."""
    done, start = "", prefix
    if argument.options.get("action") == "extend":
        start = prefix.rpartition(",")[2]
        done = prefix.removesuffix(start)
    words = _undescribed(argument.options.get("choices", ()))
    if find := _BY_METAVAR.get(argument.options.get("metavar", "")):
        words = find(host, parsed_args, start)
    return {
        done + word: one_line(redact(about), _MAX_DESCRIPTION)
        for word, about in words.items()
        # A name that starts with a dash would be read as a flag.
        if word.startswith(start) and word.isprintable() and not word.startswith("-")
    }


def _undescribed(words: Iterable[str]) -> Words:
    return dict.fromkeys(words, "")


def _ids(host: Host, args: Args, start: str) -> Words:
    """Complete ids by their slug where it is unique, since most start with a similar date."""
    with open_store(host) as store:
        if args.command == "restore":
            titles = _undescribed(item.id for item in trash.contents(store))
        else:
            titles = {m.id: m.title for m in store.stored(Filter(include_expired=True))}
    slugs = Counter(map(without_date, titles))
    words = {}
    for memory_id, title in titles.items():
        slug = without_date(memory_id)
        words[slug if slugs[slug] == 1 and slug.startswith(start) else memory_id] = title
    return words


def _tags(host: Host, args: Args, start: str) -> Words:
    with open_store(host) as store:
        return _undescribed(tag for memory in store.stored() for tag in memory.tags)


def _servers(host: Host, args: Args, start: str) -> Words:
    from agentmem.installer.servers.inventory import Inventory  # slow to import

    return _undescribed(server.name for server in Inventory(host).every())


def _item_names(host: Host, args: Args, start: str) -> Words:
    from agentmem.api.setup import items  # slow to import

    return _undescribed(item.name for item in items(args.kind, host=host)) if args.kind else {}


def _kinds(host: Host, args: Args, start: str) -> Words:
    from agentmem.sharing.items import KINDS  # slow to import

    return _undescribed(("servers", "skills") if args.command in ("enable", "disable") else KINDS)


def _rule_files(host: Host, args: Args, start: str) -> Words:
    from agentmem.rules.export import RULE_FILES  # slow to import

    return RULE_FILES


def _setting_values(host: Host, args: Args, start: str) -> Words:
    setting = SETTINGS.get(args.key)
    if setting is None:
        return {}
    return _undescribed(("true", "false") if isinstance(setting.default, bool) else setting.choices)


_BY_METAVAR: dict[str, Callable[[Host, Args, str], Words]] = {
    "ID": _ids,
    "TAGS": _tags,
    "AGENT": lambda *_: _undescribed(registry.NAMES),
    "A,B": lambda *_: _undescribed(registry.NAMES),
    "SERVER": _servers,
    "KIND": _kinds,
    "ITEM": _item_names,
    "EVENT": lambda *_: _undescribed(EVENT_NAMES),
    "TARGET": _rule_files,
    "KEY": lambda *_: {key: setting.about for key, setting in SETTINGS.items()},
    "VALUE": _setting_values,
}
