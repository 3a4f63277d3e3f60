"""Recognise a call that succeeds without doing its work, as `make -n test` does."""

import re
from collections.abc import Iterator, Sequence

from agentmem.guards.effects import ProgramCall
from agentmem.guards.shell.programs import program_name

_OF_ANY_PROGRAM = frozenset(
    """--help --version --dry-run --collect-only --collectonly --co --list --list-tests --listTests
    --showConfig --no-run""".split()
)
_OF_PROGRAM = {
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


def is_no_op(call: ProgramCall, required: Sequence[str]) -> bool:
    """Whether a flag that the `required` words lack makes the call only describe its work."""
    return any(flag not in required for form in call.forms for flag in _describing_flags(form))


def _describing_flags(form: Sequence[str]) -> Iterator[str]:
    program = program_name(form[0])
    known = _OF_ANY_PROGRAM.union(_OF_PROGRAM.get(program, "").split())
    for word, following in zip(form[1:], [*form[2:], "-"], strict=False):
        is_help = word == "-h" and following.startswith("-")  # before a value, it names a host
        is_joined = program == "make" and re.match(r"-[Bdeikrsw]*[nqt]", word)
        if word.partition("=")[0] in known or is_help or is_joined:
            yield word
