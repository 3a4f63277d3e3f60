"""Match command patterns, such as `git push --force`, against the calls in a command line.

A pattern is a program, its leading operands in order, and flags that may stand anywhere.
"""

import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import dropwhile, pairwise
from typing import NamedTuple

from agentmem.guards.effects import ProgramCall
from agentmem.guards.shell.programs import is_assignment, program_name

# With these a call succeeds without doing its work, as `make -n test` does.
_NO_OP_FLAGS = frozenset(
    """--help --version --dry-run --collect-only --collectonly --co --list --list-tests --listTests
    --showConfig --no-run""".split()
)
_NO_OP_FLAGS_OF = {
    "pytest": "-h -V --fixtures --markers --setup-only --setup-plan",
    "make": "-h -n -q -t -v --just-print --recon --question --touch",
    "just": "-n -l --show --summary",
    "task": "-n -l --dry",
    "ninja": "-n",
    "go": "-n -list",
    "gradle": "-m",
    "gradlew": "-m",
    "ctest": "-N --show-only",
    "tox": "-l -a --notest",
    "nox": "-l",
}
# Other spellings of an operand or a flag. The key is a program, with or without its subcommand.
_SYNONYMS = {
    "npm": {"i": "install", "add": "install", "t": "test", "--global": "-g"},
    "pnpm": {"i": "install", "t": "test", "--global": "-g"},
    "rm": {"--force": "-f", "--recursive": "-r", "-R": "-r"},
    "git clean": {"--force": "-f"},
    "git commit": {"--no-verify": "-n"},
    "git push": {"--force": "-f", "--delete": "-d"},
}
# The word after a flag may be its value or an operand, and both are tried, except after these.
_NEVER_A_VALUE = frozenset("-- -q -y --global --quiet --silent --verbose --yes".split())
# These take a value in other programs, as in `kubectl -s URL`.
_SWITCHES = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), ("-g", "-r", "-s")),
    **dict.fromkeys(("make", "rm", "cp"), ("-r", "-s")),
}
_ALWAYS_A_VALUE = {"git": ("-C", "-c", "-m", "--git-dir", "--work-tree", "--message", "--grep")}
# A longer word after one dash is a flag's name, as in `find -delete`, except in these.
_MAX_JOINED_FLAGS = 5
_ONLY_JOIN_FLAGS = ("rm", "cp", "mv", "rsync", "tar")


class _Operand(NamedTuple):
    text: str
    # The flag just before it, if this may be that flag's value.
    flag: str


class _Arguments(NamedTuple):
    operands: list[_Operand]
    flags: set[str]
    # Each flag with the word that follows it or its `=`.
    values: set[tuple[str, str]]
    # Those of `values` that are certain.
    assigned: set[tuple[str, str]]


class CallIndex:
    """The calls of a command line by program, so that many patterns can be tried cheaply."""

    def __init__(self, calls: Iterable[ProgramCall]) -> None:
        self._calls: dict[str, list[ProgramCall]] = {}
        for call in calls:
            for program in {program_name(form[0]) for form in call.forms}:
                self._calls.setdefault(program, []).append(call)

    def first_match(self, patterns: Iterable[str]) -> str | None:
        for pattern in patterns:
            words = split_pattern(pattern)
            calls = self._calls.get(program_name(words[0]), ()) if words else ()
            if any(matches(words, call) for call in calls):
                return pattern
        return None


def first_match(patterns: Iterable[str], calls: Sequence[ProgramCall]) -> str | None:
    """Return the first pattern that one of the calls matches. `effects_of` finds the calls."""
    return CallIndex(calls).first_match(patterns)


def could_match(pattern: str, words: Collection[str]) -> bool:
    """Whether some call made of these words could match. They are as `program_name` gives them."""
    program, *args = split_pattern(pattern) or [""]
    name = program_name(program)
    if name not in words:
        return False
    # Any other operand may be spelled in several ways.
    subcommand = args[0] if args and args[0].isalpha() else ""
    return not subcommand or name in _SYNONYMS or subcommand.lower() in words


def split_pattern(pattern: str) -> list[str]:
    """Split a valid pattern into its words, without leading variables."""
    words = pattern.split()
    if "'" in pattern or '"' in pattern:
        words = shlex.split(pattern)
    return list(dropwhile(is_assignment, words))


def matches(pattern: Sequence[str], call: ProgramCall) -> bool:
    """Whether a call, or a wrapper around it, matches the words of a pattern."""
    program = program_name(pattern[0])
    forms = [form for form in call.forms if program_name(form[0]) == program]
    if not forms:
        return False
    subcommand = next((word for word in pattern[1:] if not word.startswith("-")), "")
    synonyms = _SYNONYMS.get(program) or _SYNONYMS.get(f"{program} {subcommand}", {})
    # Most patterns for one program differ in their subcommand, which is quick to rule out.
    if not synonyms and not any(subcommand.strip("./") in word for form in forms for word in form):
        return False
    wanted = _arguments(program, pattern[1:], synonyms)
    return any(_has(_arguments(program, form[1:], synonyms), wanted) for form in forms)


def _has(given: _Arguments, wanted: _Arguments) -> bool:
    if not (wanted.flags <= given.flags and wanted.assigned <= given.values):
        return False
    remaining = iter(given.operands)
    for text, flag in wanted.operands:
        if (flag, text) in given.values:  # as in `-n prod`, which may stand anywhere
            continue
        found = next((each for each in remaining if each.text == text or not each.flag), None)
        if found is None or found.text != text:
            return False
    return True


def _arguments(program: str, args: Sequence[str], synonyms: dict[str, str]) -> _Arguments:
    found = _Arguments([], set(), set(), set())
    only_operands = False
    for before, word in pairwise(["", *args]):
        if before in _ALWAYS_A_VALUE.get(program, ()) and not only_operands:
            found.assigned.add((before, word))
        elif only_operands or word == "-" or not word.startswith(("-", "+")):
            flag = before if _may_take_a_value(program, before) and not only_operands else ""
            text = synonyms.get(word, word).removeprefix("./").rstrip("/") or word.rstrip("/")
            found.operands.append(_Operand(text or "/", flag))
            found.values.update([(flag, text)] if flag else [])
        else:
            name, equals, value = word.partition("=")
            found.flags.update(synonyms.get(each, each) for each in _single_flags(program, name))
            found.assigned.update([(name, value)] if equals else [])
            only_operands = word == "--"
    found.values.update(found.assigned)
    return found


def _may_take_a_value(program: str, word: str) -> bool:
    is_flag = word.startswith("-") and "=" not in word
    is_switch = word in _NEVER_A_VALUE or word in _SWITCHES.get(program, ())
    return is_flag and not is_switch and not word.startswith("--no-")


def _single_flags(program: str, flag: str) -> list[str]:
    """Split `-rf` into `-r` and `-f`."""
    letters = flag[1:]
    can_join = len(letters) <= _MAX_JOINED_FLAGS or program in _ONLY_JOIN_FLAGS
    is_joined = flag[0] == "-" and letters.isalpha() and can_join
    return [f"-{letter}" for letter in letters] if is_joined else [flag]


def is_no_op(call: ProgramCall, required: Sequence[str]) -> bool:
    """Whether a flag that the `required` words lack makes the call only describe its work."""
    return any(flag not in required for form in call.forms for flag in _describing_flags(form))


def _describing_flags(form: Sequence[str]) -> Iterator[str]:
    program = program_name(form[0])
    known = _NO_OP_FLAGS.union(_NO_OP_FLAGS_OF.get(program, "").split())
    for word, following in zip(form[1:], [*form[2:], "-"], strict=False):
        is_help = word == "-h" and following.startswith("-")  # before a value, it names a host
        is_joined = program == "make" and re.match(r"-[Bdeikrsw]*[nqt]", word)
        if word.partition("=")[0] in known or is_help or is_joined:
            yield word
