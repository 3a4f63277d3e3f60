"""`servers list` and `servers check`.

Their output is plain text: a rich table of some hundred cells takes longer than all the reading.
"""

from collections.abc import Iterator, Sequence

from agentmem.api import servers as api
from agentmem.base.host import Host
from agentmem.base.text import count, one_line
from agentmem.cli import output
from agentmem.cli.command import Args, Result, can_ask, command
from agentmem.cli_grammar import Argument, arg, flag, items
from agentmem.doctor.findings import Finding
from agentmem.installer.servers.compare import ServerListing
from agentmem.installer.servers.inventory import ConfiguredServer

_NONE = "No agent has an MCP server. Add one: agentmem servers add NAME -- COMMAND"
_MARKS = {
    "*": "* differs from the others; `agentmem servers check` says how",
    "(p)": "(p) in this project's files",
    "(l)": "(l) in your own file, for this project only",
}


SCOPES = "user: your own files; project: this project's; local: yours, for this project only"


def scope_option(default: str) -> Argument:
    return arg(
        "--scope", choices=("user", "project", "local"), help=f"{SCOPES}. Default: {default}"
    )


def agents_option(default: str) -> Argument:
    return items("--agents", metavar="A,B", help=f"only these agents; default: {default}")


@command(agents_option("all"), scope_option("all"), example="agentmem servers list")
def list_servers(args: Args, host: Host) -> Result:
    listing = api.list_servers(args.agents, scope=args.scope, host=host)
    if args.json:
        return Result(listing.to_json(), warnings=listing.problems)
    return Result({}, "\n".join(_table(listing)), warnings=listing.problems)


@command(
    arg("names", nargs="*", metavar="SERVER", help="only these servers"),
    flag("--run", help="also start each one that is on, and list its tools"),
    agents_option("all"),
    scope_option("all"),
    example="agentmem servers check\nagentmem servers check github --run",
)
def check(args: Args, host: Host) -> Result:
    confirm = _confirm_start if can_ask(args) else None
    report = api.check(
        args.names, args.agents, scope=args.scope, run=args.run, confirm=confirm, host=host
    )
    return Result(report.to_json(), "\n".join(_findings(report.findings, args.run)), report.ok)


def _table(listing: ServerListing) -> Iterator[str]:
    if not listing.versions:
        yield _NONE
        return
    rows = [["server", *listing.agents]]
    for name, groups in listing.versions.items():
        cells: dict[str, list[str]] = {}
        for index, group in enumerate(groups):
            differs = "*" if index else ""
            for server in group:
                cells.setdefault(server.agent, []).append(_cell(server) + differs)
        rows.append(
            [one_line(name), *(",".join(dict.fromkeys(cells.get(a, "-"))) for a in listing.agents)]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    marks = "".join(cell for row in rows[1:] for cell in row[1:])
    if legend := [meaning for mark, meaning in _MARKS.items() if mark in marks]:
        yield from ("", *legend)


def _cell(server: ConfiguredServer) -> str:
    return server.state + ("" if server.table.scope == "user" else f"({server.table.scope[0]})")


def _findings(findings: Sequence[Finding], ran: bool) -> Iterator[str]:
    """Show each finding once, with all the agents that it is about."""
    if not findings:
        yield _NONE
        return
    shown: dict[tuple[str, str], list[Finding]] = {}
    for each in sorted(findings, key=lambda each: each.detail):
        if each.status != "ok" or each.name != "entry":
            shown.setdefault((each.status, each.detail), []).append(each)
    for (status, detail), same in shown.items():
        agents = ", ".join(dict.fromkeys(each.agent for each in same))
        yield f"{status:<6}{one_line(detail)} [{agents}]"
        yield from (f"      {one_line(fix)}" for fix in dict.fromkeys(f.fix for f in same) if fix)
    if shown:
        yield ""
    failures, warnings = (sum(key[0] == status for key in shown) for status in ("fail", "warn"))
    if failures:
        yield f"{count(failures, 'check')} failed."
    else:
        passed = f"Passed, with {count(warnings, 'warning')}." if warnings else "Passed."
        yield passed + ("" if ran else " To start the servers as well, add --run.")


def _confirm_start(server: str) -> bool:
    output.print_text(f"\nThis project defines {one_line(server)}")
    return output.confirm("Start it, and give it those variables?", default=False)
