"""The `code` commands."""

from collections.abc import Callable

from agentmem.adapters import registry
from agentmem.base.host import Host
from agentmem.cli import output
from agentmem.cli.arguments import open_store
from agentmem.cli.command import Args, Result, command, whole_number
from agentmem.cli_grammar import arg, items
from agentmem.codeindex import feedback
from agentmem.codeindex import status as index_status
from agentmem.codeindex.context import code_context
from agentmem.codeindex.lookup import find_symbol, walk_graph
from agentmem.codeindex.parse.outline import KINDS
from agentmem.codeindex.service import CodeAnswer, CodeProject
from agentmem.outgoing.secrets import SecretFilter

_NAME = arg("name", metavar="NAME", help="refresh, Session.refresh or src/auth.py::Session.refresh")
_HOPS = arg("--hops", type=whole_number, default=1, metavar="N", help="steps to follow (default 1)")


@command(
    arg("task", nargs="+", metavar="TASK", help="what you are about to do"),
    arg("--budget", type=whole_number, metavar="TOKENS", help="the most to print"),
    items("--hint", metavar="HINT", help="a file, folder or symbol that is known to matter"),
    example='agentmem code context "refresh expired sessions" --hint src/auth.py',
    free_text="task",
)
def context(args: Args, host: Host) -> Result:
    task, hints = " ".join(args.task), args.hint or ()
    return _query_index(host, lambda project: code_context(project, task, args.budget, hints))


@command(
    _NAME,
    arg("--kind", choices=KINDS, metavar="KIND", help=f"one of {', '.join(KINDS)}"),
    example="agentmem code symbol Session.refresh",
)
def symbol(args: Args, host: Host) -> Result:
    return _query_index(host, lambda project: find_symbol(project, args.name, args.kind))


@command(_NAME, _HOPS, example="agentmem code callers Session.refresh --hops 2")
def callers(args: Args, host: Host) -> Result:
    return _query_index(host, lambda project: walk_graph(project, args.name, "callers", args.hops))


@command(_NAME, _HOPS, example="agentmem code callees src/auth.py::login")
def callees(args: Args, host: Host) -> Result:
    return _query_index(host, lambda project: walk_graph(project, args.name, "callees", args.hops))


@command(example="agentmem code status")
def status(args: Args, host: Host) -> Result:
    return _query_index(host, index_status.status)


@command(example="agentmem code reindex")
def reindex(args: Args, host: Host) -> Result:
    return _query_index(host, lambda project: index_status.status(project, rebuild=True))


@command(example="agentmem code stats")
def stats(args: Args, host: Host) -> Result:
    return _query_index(host, lambda project: feedback.stats(project.store))


@command(
    arg("id", metavar="CONTEXT_ID", help="the id that ended a `code context` answer"),
    arg("outcome", choices=("ok", "miss"), help="whether it had what was needed"),
    example="agentmem code outcome 3f2a9c1b ok",
)
def outcome(args: Args, host: Host) -> Result:
    return _query_index(
        host, lambda project: feedback.record_outcome(project.store, args.id, args.outcome)
    )


def _query_index(host: Host, query: Callable[[CodeProject], CodeAnswer]) -> Result:
    with open_store(host) as store, output.progress("Indexing") as progress:
        reply = query(CodeProject(store, registry.in_shell_of(host) or "", progress))
    secrets = SecretFilter(host)  # also for the person, who passes the answer on to a model
    return Result(secrets.data(reply.data), secrets.text(reply.text), warnings=reply.warnings)
