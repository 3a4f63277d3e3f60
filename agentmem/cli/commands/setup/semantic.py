"""`agentmem semantic`: turn recall by meaning on or off."""

import sys

from agentmem.api import settings
from agentmem.base.errors import UsageError
from agentmem.base.host import Host
from agentmem.base.text import count
from agentmem.cli import output
from agentmem.cli.command import Args, Result, command
from agentmem.cli_grammar import arg


@command(
    arg("switch", nargs="?", choices=("on", "off"), help="leave out to see which it is"),
    arg("--model", metavar="NAME", help="with `on`: a Hugging Face name, or a folder"),
    example="agentmem semantic on",
)
def semantic(args: Args, host: Host) -> Result:
    if args.switch == "on":
        return turn_on(host, args.model)
    if args.model is not None:
        raise UsageError("--model goes with `on`", "Run: agentmem semantic on --model NAME")
    if args.switch == "off":
        settings.disable_semantic(host)
    return _status(host)


def turn_on(host: Host, chosen: str | None = None) -> Result:
    """Turn recall by meaning on, with progress bars in a terminal."""
    status = settings.enable_semantic(
        host, chosen, show_download=sys.stderr.isatty(), progress_bar=output.progress
    )
    return Result(
        {"enabled": True, "model": status.model, "indexed": status.indexed},
        f"Recall by meaning is on, with {host.display(status.model)}.\n"
        f"Indexed {count(status.indexed, 'memory')}. Other projects are indexed as you use them.",
    )


def _status(host: Host) -> Result:
    status = settings.semantic_status(host)
    data = {"enabled": status.enabled, "model": status.model}
    if not status.enabled:
        return Result(data, "Recall by meaning is off: memories are found by their words.")
    if status.problem:
        view = f"Recall by meaning is on, but only words are used: {status.problem}"
        return Result({**data, "problem": status.problem.cause}, view, ok=False)
    return Result(data, f"Recall by meaning is on, with {host.display(status.model)}.")
