"""`org add`, `org pull`, `org list` and `org rm`."""

from typing import Any

from agentmem.base.errors import AgentmemError
from agentmem.base.host import Host
from agentmem.base.text import count
from agentmem.cli import output
from agentmem.cli.command import Args, Result, command
from agentmem.cli_grammar import arg
from agentmem.project.identity import find_project
from agentmem.store import org
from agentmem.store.folders import org_applies

_NO_ORGS = "No organisation repositories. Add one: agentmem org add GIT_URL"


@command(
    arg("url", metavar="URL", help="a git repository with an .agentmem folder"),
    example="agentmem org add git@github.com:acme/memory.git",
)
def add(args: Args, host: Host) -> Result:
    with output.progress("Cloning"):
        added = org.subscribe(host, args.url)
    data = _describe(host, added)
    empty = ["it has no memories yet: they go in its .agentmem folder"]
    return Result(data, f"Added {_line(data)}", warnings=[] if data["memories"] else empty)


@command(
    arg("url", nargs="?", metavar="URL", help="one repository; with none, all"),
    example="agentmem org pull",
)
def pull(args: Args, host: Host) -> Result:
    rows, lines, failures = [], [], []
    for each in [org.find(host, args.url)] if args.url else org.subscribed(host):
        try:
            with output.progress(f"Pulling {each.name}"):
                updated = org.pull(host, each)
            rows.append({**_describe(host, each), "updated": updated})
            lines.append(f"{each.name}: {'updated' if updated else 'already up to date'}")
        except AgentmemError as error:
            rows.append({**_describe(host, each), "updated": False, "error": error.cause})
            failures.append(f"{each.name}: {error}\nThe last copy stays in use.")
    text = "\n".join(lines) if rows else _NO_ORGS
    return Result({"orgs": rows}, text, ok=not failures, warnings=failures)


@command(example="agentmem org list")
def list_orgs(args: Args, host: Host) -> Result:
    rows = [_describe(host, each) for each in org.subscribed(host)]
    return Result({"orgs": rows}, "\n".join(map(_line, rows)) or _NO_ORGS)


@command(
    arg("url", metavar="URL", help="its URL, or the end of its name"),
    example="agentmem org rm acme/memory",
)
def rm(args: Args, host: Host) -> Result:
    found = org.find(host, args.url)
    org.unsubscribe(host, found)
    return Result({"removed": [found.name]}, f"Removed {found.name}.")


def _describe(host: Host, each: org.Org) -> dict[str, Any]:
    return {**each.to_json(), "applies": org_applies(host, each.path, find_project(host))}


def _line(data: dict[str, Any]) -> str:
    here = "this project too" if data["applies"] else "not this project"
    return f"{data['name']}: {count(data['memories'], 'memory')} for {data['owner']}/* ({here})."
