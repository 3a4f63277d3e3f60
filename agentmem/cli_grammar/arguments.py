"""Declare a command's arguments as data, in argparse's terms."""

from typing import Any, NamedTuple

from agentmem.store.values import split_list


class Argument(NamedTuple):
    """The parameters of one call to argparse's `add_argument`."""

    names: tuple[str, ...]
    options: dict[str, Any]


def arg(*names: str, help: str, **options: Any) -> Argument:
    """An argument, in argparse's terms. The metavars ID and AGENT get shell completion."""
    return Argument(names, {"help": help, **options})


def flag(*names: str, help: str) -> Argument:
    """An option that takes no value."""
    return arg(*names, action="store_true", help=help)


def items(*names: str, help: str, metavar: str) -> Argument:
    """An option that takes a comma-separated list, and may be repeated."""
    return arg(*names, type=split_list, action="extend", metavar=metavar, help=help)
