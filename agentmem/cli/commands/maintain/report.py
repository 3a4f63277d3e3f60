"""`report`: one HTML page of the project's memory."""

from functools import partial

from agentmem.base.host import Host
from agentmem.base.text import count
from agentmem.cli.arguments import open_store, problem_warnings
from agentmem.cli.command import Args, Result, command
from agentmem.cli.output import write_private
from agentmem.cli_grammar import arg, flag
from agentmem.report.data import gather
from agentmem.report.page import build_page, has_private_memories, save_report, why_keep_page
from agentmem.store.memory import SCOPES


@command(
    arg(
        "file",
        nargs="?",
        metavar="FILE",
        help="where to write, or - for stdout; default: agentmem's state folder",
    ),
    arg("--scope", choices=SCOPES, help="only this scope; team makes a page to pass around"),
    flag("--force", help="overwrite a file that is not this project's report"),
    example="agentmem report ~/shop.html",
)
def report(args: Args, host: Host) -> Result:
    store = open_store(host)
    contents = gather(store, args.scope)
    page, total = build_page(contents), len(contents["memories"])
    warnings = problem_warnings(store)
    if args.file == "-":
        return Result({"html": page, "memories": total}, page, warnings=warnings)
    if args.file is None:
        path = save_report(host, store.project, args.scope, page)
    else:
        why_keep = None if args.force else partial(why_keep_page, store.project, contents)
        path = write_private(host, args.file, page, why_keep)
    lines = [f"Wrote {count(total, 'memory')} to {host.display(path)}.", f"Open {path.as_uri()}"]
    if has_private_memories(contents):
        lines.append("It holds your private memories. For a page to share, add --scope team.")
    return Result({"path": str(path), "memories": total}, "\n".join(lines), warnings=warnings)
