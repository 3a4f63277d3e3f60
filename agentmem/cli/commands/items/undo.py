"""`undo`."""

from functools import partial

from agentmem.api import setup as api
from agentmem.base.host import Host
from agentmem.base.text import count, one_line
from agentmem.cli import output
from agentmem.cli.command import (
    CONSENT,
    DECLINED,
    Args,
    Result,
    View,
    can_ask,
    command,
    how_to_go_ahead,
)
from agentmem.cli.views.plan import errors
from agentmem.cli.views.setup import files_view
from agentmem.cli_grammar import flag

_NOTHING = "There is nothing to undo."


@command(
    flag("--list", help="show the commands that can be taken back, the latest first"),
    *CONSENT,
    example="agentmem undo\nagentmem undo --list",
)
def undo(args: Args, host: Host) -> Result:
    if args.list:
        return _list(host)
    if args.dry_run or not args.yes:
        planned = api.undo(dry_run=True, host=host)
        if planned.past is None:
            return _result(host, planned, "", ok=True)
        if args.dry_run or not can_ask(args):
            return _result(host, planned, how_to_go_ahead(args), ok=args.dry_run and planned.ok)
        output.show(*_view(host, planned, ""), *planned.kept)
        if not output.confirm("Take it back?", default=False):
            return DECLINED
    result = api.undo(host=host)
    return _result(host, result, "", ok=result.ok)


def _list(host: Host) -> Result:
    commands = api.history(host=host)
    lines = [
        f"{past.time}  {one_line(past.command, 44)} ({count(len(past.changes), 'change')})"
        for past in commands
    ]
    return Result({"commands": [past.to_json() for past in commands]}, "\n".join(lines) or _NOTHING)


def _result(host: Host, result: api.UndoResult, last: str, *, ok: bool) -> Result:
    view = partial(_view, host, result, last)
    return Result({**result.to_json(), "ok": ok}, view, ok, result.kept, errors(result.agents))


def _view(host: Host, result: api.UndoResult, last: str) -> View:
    if result.past is None:
        yield _NOTHING
        return
    verb = "Took back" if result.applied and not errors(result.agents) else "To take back"
    yield f"{verb}: agentmem {one_line(result.past.command, 200)} ({result.past.time})"
    yield from files_view(host, result.agents, applied=result.applied)
    if last:
        yield f"\n{last}"
