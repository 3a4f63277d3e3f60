"""agentmem's own set-up: its server, hooks, slash command, approvals and rule."""

from collections.abc import Mapping

from agentmem.adapters.agent import Agent
from agentmem.adapters.command_lines import NAME
from agentmem.adapters.places import ConfigReader, Target
from agentmem.adapters.prompts import ARGUMENTS
from agentmem.base.markers import MARK, RULE_MARKERS
from agentmem.installer.engine import Item, Setup
from agentmem.installer.entries.entry import Kind
from agentmem.installer.kinds.approvals import AllToolsApproval, ReadApproval
from agentmem.installer.kinds.hooks import OwnHooks
from agentmem.installer.kinds.prompts import Instruction, SlashCommand
from agentmem.installer.kinds.servers import OwnServer
from agentmem.installer.receipt import InstallOptions

RULE = Instruction(
    NAME,
    """\
## Memory

The `agentmem` MCP server holds what earlier sessions learned about this project, in every agent.

- At the start of a task, call `memory_list`, then `memory_search` with the task's key words.
- Before you change a file, search for its path. Obey a memory marked as a guard.
- Check a memory against the code before you act on it.
- Save preferences, decisions with their reasons, and gotchas with `memory_write`.
  Do not save what the code or git already says.
- Call `memory_handoff` when you stop with work unfinished.
""",
    RULE_MARKERS,
    MARK,
)

SLASH_COMMAND = SlashCommand(
    NAME,
    "Search or save project memories; with no words, show their status",
    f"""\
Use the tools of the `agentmem` MCP server on the request below.

- If it is empty, call `memory_list`. Report the project, how many memories it has, the latest
  handoff, and the pinned memories and guards.
- If it states something to keep ("remember …", a decision, a preference), save it with
  `memory_write`, and report its id and scope.
- Otherwise call `memory_search` with it, and answer from what is found, citing ids.

Request: {ARGUMENTS}
""",
    MARK,
)


def own_setup(
    agent: Agent,
    target: Target,
    options: InstallOptions,
    read: ConfigReader,
    programs: Mapping[Kind, str] | None = None,
) -> Setup:
    """Return what `install` wants. It leaves alone the parts that `options` leave out.

    `programs` has what the server or the hooks call in place of the target's program.
    """
    programs = programs or {}
    has_hooks = options.hooks and bool(agent.hooks(target))
    is_wanted: list[tuple[Item, bool]] = [
        (OwnServer(programs.get("servers", target.program), options.allow_tools), options.mcp),
        (AllToolsApproval(), options.mcp and options.allow_tools),
        (OwnHooks(programs.get("hooks", target.program)), options.hooks),
        (SLASH_COMMAND, options.mcp),
        # The rule tells the model to use our tools, where no hook gives it memories.
        (RULE._replace(is_needed=not has_hooks), options.mcp or has_hooks),
        (ReadApproval(read), options.mcp),
    ]
    wanted = [item for item, wants in is_wanted if wants]
    return Setup(wanted, ignored=[item for item, wants in is_wanted if not wants])


def removal(agent: Agent, target: Target, read: ConfigReader) -> Setup:
    """Return what `clean` wants: nothing that any install may have written."""
    everything = own_setup(agent, target, InstallOptions(allow_tools=True), read)
    return Setup(wanted=(), unwanted=everything.wanted)
