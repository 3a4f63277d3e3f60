"""`agentmem model`."""

from typing import Any

from agentmem.base.errors import UsageError
from agentmem.base.host import Host
from agentmem.cli.command import Args, Result, View, command
from agentmem.cli.output import table
from agentmem.cli_grammar import arg
from agentmem.llm.backends import describe, switch


@command(
    arg("name", nargs="?", metavar="NAME", help="a back end from the list, or BACKEND:MODEL"),
    arg("--url", default="", help="base URL of the API"),
    arg("--key-variable", default="", metavar="VARIABLE", help="variable that holds the API key"),
    example="agentmem model\nagentmem model claude:sonnet\nagentmem model ollama:llama3.2",
)
def model(args: Args, host: Host) -> Result:
    if args.name is None:
        if args.url or args.key_variable:
            raise UsageError(
                "NAME is missing", "For example: agentmem model openai:MODEL --url URL"
            )
        listed = describe(host)
        return Result(listed, lambda: _listing(listed))
    choice = switch(host, args.name, url=args.url, key_variable=args.key_variable)
    data = describe(host)
    if not choice.configured:
        warning = f"it cannot run yet: {choice.detail}"
        return Result(data, f"The model is now {data['current']}.", warnings=[warning])
    return Result(data, f"The model is now {data['current']} ({choice.detail}).")


def _listing(data: dict[str, Any]) -> View:
    rows = table("", "back end", "ready", "")
    for row in data["models"]:
        mark, ready = "*" if row["current"] else "", "yes" if row["configured"] else "no"
        rows.add_row(mark, row["name"], ready, row["detail"])
    yield rows
    yield f"\nIn use: {data['current']}. Change it with: agentmem model BACKEND[:MODEL]"
