"""`promote`: give a memory a wider scope."""

from agentmem.base.host import Host
from agentmem.cli.arguments import ID, open_store
from agentmem.cli.command import Args, Result, arg, command
from agentmem.cli.views import memory as views
from agentmem.store.write import promote as promotion


@command(
    ID,
    arg("--to", choices=("team", "global"), default="team", help="team moves it; global copies it"),
    example="agentmem promote use-pnpm",
)
def promote(args: Args, host: Host) -> Result:
    store = open_store(host)
    saved = promotion.promote(store, args.id, args.to)
    return Result(saved.to_json(), views.saved_text(store, "Promoted", saved._replace(related=())))
