"""Finds the completions for a command line, from the commands' declared arguments."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

from agentmem.base.errors import UsageError
from agentmem.base.host import Host
from agentmem.base.settings import SETTINGS
from agentmem.base.text import one_line
from agentmem.cli.parser import members, split_command
from agentmem.cli.registry import COMMANDS
from agentmem.cli_grammar.arguments import Argument
from agentmem.cli_grammar.command_line import ALIASES, COMMON

# Each candidate, with its description.
Words = Mapping[str, str]

_PATH_METAVARS = ("FILE", "PATH", "PATHS", "TRANSCRIPT")
_ACTIONS_WITHOUT_VALUE = ("store_true", "store_false", "store_const")
_MAX_DESCRIPTION = 60


class Offer(NamedTuple):
    """The completions for the word under the cursor."""

    # The shell itself completes files and folders.
    kind: Literal["words", "files", "folders"]
    words: Words


class _Line(NamedTuple):
    host: Host
    command: str
    # The positional arguments so far, and the start of the one being typed.
    given: list[str]
    start: str


def offer(host: Host, words: list[str]) -> Offer:
    """Complete the last of `words`, which may be empty. The first is the program's name."""
    *before, current = words[1:] or [""]
    try:
        name, rest = split_command(before)
    except UsageError:
        return Offer("words", {})
    declared = COMMANDS[name].load().arguments if name in COMMANDS else ()
    arguments = (*declared, *COMMON)
    options = {n: each for each in arguments for n in each.names if n.startswith("-")}
    given, values, pending = _parse_typed(rest, options)
    if "--project" in values:
        host = host._replace(project=host.resolve(values["--project"]))
    line = _Line(host, name, given, current)

    if pending:
        return _values(pending, line)
    if current.startswith("-") and "--" not in rest:
        option, equals, start = current.partition("=")
        if equals and option in options:
            return _prefixed(f"{option}=", _values(options[option], line._replace(start=start)))
        flags = {n: each.options["help"] for n, each in options.items()}
        return _matching({**flags, "--help": "show the arguments and an example"}, current)
    if name not in COMMANDS:
        return _matching(_commands(name), current)
    positional = _positional(
        [each for each in declared if each.names[0] not in options], len(given)
    )
    return _values(positional, line) if positional else Offer("words", {})


def _parse_typed(
    words: list[str], options: Mapping[str, Argument]
) -> tuple[list[str], dict[str, str], Argument | None]:
    """The positional words, the options' values, and the option whose value comes next."""
    given: list[str] = []
    values: dict[str, str] = {}
    pending = ""
    for index, word in enumerate(words):
        option, equals, value = word.partition("=")
        if pending:
            values[pending], pending = word, ""
        elif word == "--":
            return [*given, *words[index + 1 :]], values, None
        elif option not in options:
            given.append(word)
        elif equals:
            values[option] = value
        elif options[option].options.get("action") not in _ACTIONS_WITHOUT_VALUE:
            pending = option
    return given, values, options.get(pending)


def _positional(arguments: list[Argument], position: int) -> Argument | None:
    for index, argument in enumerate(arguments):
        if index == position or argument.options.get("nargs") in ("*", "+"):
            return argument
    return None


def _commands(group: str) -> Words:
    if group:
        return {name.partition(" ")[2]: COMMANDS[name].summary for name in members(group)}
    firsts = {name.partition(" ")[0] for name in COMMANDS}
    return {
        name: ", ".join(_commands(name)) or COMMANDS[ALIASES.get(name, name)].summary
        for name in sorted([*firsts, *ALIASES])
    }


def _values(argument: Argument, line: _Line) -> Offer:
    metavar = argument.options.get("metavar", "")
    if metavar in _PATH_METAVARS:
        return Offer("folders" if "--project" in argument.names else "files", {})
    if argument.options.get("action") == "extend" and "," in line.start:
        done, _, start = line.start.rpartition(",")
        return _prefixed(f"{done},", _values(argument, line._replace(start=start)))
    if choices := argument.options.get("choices"):
        return _matching(_undescribed(choices), line.start)
    return _matching(_COMPLETERS[metavar](line) if metavar in _COMPLETERS else {}, line.start)


def _matching(words: Words, start: str) -> Offer:
    found = {word: about for word, about in words.items() if word.startswith(start)}
    return Offer("words", {w: one_line(about, _MAX_DESCRIPTION) for w, about in found.items()})


def _prefixed(prefix: str, found: Offer) -> Offer:
    return found._replace(words={prefix + word: about for word, about in found.words.items()})


def _undescribed(words: Iterable[str]) -> Words:
    return dict.fromkeys(words, "")


# The functions below import only what they need, to keep completion quick.


def _ids(line: _Line) -> Words:
    """Complete ids by their slug where it is unique, since most start with a similar date."""
    from agentmem.store.ids import without_date
    from agentmem.store.store import Filter, Store
    from agentmem.store.write import trash

    with Store(line.host) as store:
        if line.command == "restore":
            titles = _undescribed(item.id for item in trash.contents(store))
        else:
            titles = {m.id: m.title for m in store.stored(Filter(include_expired=True))}
    slugs = Counter(map(without_date, titles))
    words = {}
    for memory_id, title in titles.items():
        slug = without_date(memory_id)
        word = slug if slugs[slug] == 1 and slug.startswith(line.start) else memory_id
        if word.isprintable() and not word.startswith("-"):  # the name could be read as a flag
            words[word] = title
    return words


def _tags(line: _Line) -> Words:
    from agentmem.store.store import Store

    with Store(line.host) as store:
        return _undescribed(
            tag for memory in store.stored() for tag in memory.tags if tag[0] != "-"
        )


def _agents(line: _Line) -> Words:
    from agentmem.adapters.registry import NAMES

    return _undescribed(NAMES)


def _servers(line: _Line) -> Words:
    from agentmem.installer.servers.inventory import Inventory

    names = (server.name for server in Inventory(line.host).every())
    return _undescribed(name for name in names if name.isprintable() and not name.startswith("-"))


def _moments(line: _Line) -> Words:
    from agentmem.adapters.events import EVENT_NAMES

    return _undescribed(EVENT_NAMES)


def _rule_files(line: _Line) -> Words:
    from agentmem.rules.export import RULE_FILES

    return RULE_FILES


def _setting_values(line: _Line) -> Words:
    setting = SETTINGS.get(line.given[0]) if line.given else None
    if setting is None:
        return {}
    return _undescribed(("true", "false") if isinstance(setting.default, bool) else setting.choices)


_COMPLETERS: dict[str, Callable[[_Line], Words]] = {
    "ID": _ids,
    "TAGS": _tags,
    "AGENT": _agents,
    "A,B": _agents,
    "SERVER": _servers,
    "EVENT": _moments,
    "TARGET": _rule_files,
    "KEY": lambda line: {key: setting.about for key, setting in SETTINGS.items()},
    "VALUE": _setting_values,
}
