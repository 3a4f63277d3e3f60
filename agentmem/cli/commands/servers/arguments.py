"""The arguments that the `servers` commands share."""

from agentmem.cli_grammar import Argument, arg, items

SCOPES = "user: your own files; project: this project's; local: yours, for this project only"


def scope(default: str) -> Argument:
    return arg(
        "--scope", choices=("user", "project", "local"), help=f"{SCOPES}. Default: {default}"
    )


def agents(default: str) -> Argument:
    return items("--agents", metavar="A,B", help=f"only these agents; default: {default}")
