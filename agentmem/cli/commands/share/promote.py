"""`promote`: give a memory a wider scope."""

from agentmem.base.host import Host
from agentmem.cli.arguments import open_memories
from agentmem.cli.command import Args, Result, command
from agentmem.cli.views import memory as views
from agentmem.cli_grammar.arguments import arg
from agentmem.cli_grammar.memory_commands import ID
from agentmem.store.write.save import Saved


@command(
    ID,
    arg("--to", choices=("team", "global"), default="team", help="team moves it; global copies it"),
    example="agentmem promote use-pnpm",
)
def promote(args: Args, host: Host) -> Result:
    memories, store = open_memories(host)
    memory = memories.promote(args.id, args.to)
    data = Saved(memory, memories.related(memory)).to_json()
    return Result(data, views.saved_text(store, "Promoted", Saved(memory)))
