"""What a command is: arguments in, a Result out. Text and JSON are two renderings of it."""

import argparse
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from agentmem.base.host import Host
from agentmem.cli_grammar.arguments import Argument as Argument
from agentmem.cli_grammar.arguments import arg as arg
from agentmem.cli_grammar.arguments import flag as flag
from agentmem.cli_grammar.arguments import items as items

if TYPE_CHECKING:
    from rich.console import RenderableType

Args = argparse.Namespace
# The lines and tables that a command shows to a person.
View = Iterator["RenderableType"]


class Result(NamedTuple):
    # What --json prints.
    data: dict[str, Any]
    # What a person sees. A function is called only then, so it may import rich.
    view: "str | Callable[[], Iterable[RenderableType]]" = ""
    ok: bool = True
    # Printed on stderr, whichever the rendering.
    warnings: Sequence[str] = ()
    # What failed while the rest went ahead. Printed last; with --json, `data` must say it.
    errors: Sequence[str] = ()


CommandFunction = Callable[[Args, Host], Result]


class Command(NamedTuple):
    run: CommandFunction
    example: str
    arguments: tuple[Argument, ...]
    # The positional list, if any, that also takes words such as `-x`: a query is plain text.
    free_text: str


def command(
    *arguments: Argument, example: str, free_text: str = ""
) -> Callable[[CommandFunction], Command]:
    """Declare a command. `--json` and `--project` are added to each one."""
    return lambda run: Command(run, example, arguments, free_text)


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, 0 or more, not {text!r}")
    return int(text)
