"""The table of commands, by section of `--help`. Each is imported only when it runs."""

from importlib import import_module
from typing import NamedTuple

from agentmem.cli.command import Command


class CommandSpec(NamedTuple):
    """Where a command is defined, and its line in `--help`."""

    target: str  # module:attribute under agentmem.cli.commands
    summary: str

    def load(self) -> Command:
        module, attribute = self.target.split(":")
        found: Command = getattr(import_module(f"agentmem.cli.commands.{module}"), attribute)
        return found


SECTIONS: dict[str, dict[str, CommandSpec]] = {
    "Set up": {
        "install": CommandSpec(
            "setup.install:install", "Wire hooks and the MCP server into your agents"
        ),
        "init": CommandSpec(
            "setup.install:init", "Wire this project, in files that you can commit"
        ),
        "clean": CommandSpec("setup.install:clean", "Unwire the agents; memories are kept"),
        "doctor": CommandSpec("setup.doctor:doctor", "Prove that the wiring works, by running it"),
        "status": CommandSpec("setup.status:status", "Show what each agent gets"),
        "path": CommandSpec("setup.config:path", "Show where the scopes live"),
        "config": CommandSpec("setup.config:config", "List, read or change settings"),
        "sources": CommandSpec(
            "setup.sources:sources", "Show the rule files and notes that are read in place"
        ),
        "semantic": CommandSpec("setup.semantic:semantic", "Turn recall by meaning on or off"),
        "model": CommandSpec("setup.model:model", "List or choose the language model"),
        "completion": CommandSpec("setup.completion:completion", "Print a shell completion script"),
    },
    "Your MCP servers": {
        "servers list": CommandSpec("servers.show:list_servers", "Show every server by agent"),
        "servers add": CommandSpec("servers.change:add", "Add a server to your agents"),
        "servers copy": CommandSpec("servers.change:copy", "Copy servers to other agents"),
        "servers rm": CommandSpec("servers.change:rm", "Remove servers, after a backup"),
        "servers check": CommandSpec("servers.show:check", "Find what keeps a server from working"),
        "servers export": CommandSpec(
            "servers.change:export", "Write your servers as one TOML file"
        ),
        "servers apply": CommandSpec("servers.change:apply", "Add the servers of an exported file"),
    },
    "Remember": {
        "add": CommandSpec("remember.save:add", "Save a memory"),
        "edit": CommandSpec("remember.save:edit", "Change a memory"),
        "handoff": CommandSpec("remember.save:handoff", "Leave a note for the next session"),
        "pin": CommandSpec("remember.change:pin", "Show memories in full at every session start"),
        "unpin": CommandSpec("remember.change:unpin", "Stop showing them at every session start"),
        "verify": CommandSpec("remember.change:verify", "Record the linked files as they are now"),
        "link": CommandSpec("remember.change:link", "Link two memories"),
        "unlink": CommandSpec("remember.change:unlink", "Remove the link between two memories"),
        "rm": CommandSpec("remember.change:rm", "Move memories to the trash"),
        "restore": CommandSpec("remember.change:restore", "Undo a memory's last delete or update"),
    },
    "Find": {
        "list": CommandSpec("find.memories:list_memories", "List memories, newest first"),
        "search": CommandSpec("find.memories:search", "Search memories"),
        "recall": CommandSpec(
            "find.memories:recall", "Show what the prompt hook would add for a message"
        ),
        "show": CommandSpec("find.memories:show", "Show one memory"),
        "log": CommandSpec("find.log:log", "Show what each session was given, and why"),
    },
    "Share": {
        "promote": CommandSpec(
            "share.export:promote", "Move a memory to the team, or copy it to global"
        ),
        "export": CommandSpec(
            "share.export:export", "Write team memories into rule files such as AGENTS.md"
        ),
        "guard-check": CommandSpec(
            "share.guard_check:guard_check", "Check a commit against the guards"
        ),
        "org add": CommandSpec("share.org:add", "Subscribe to an organisation's memory repository"),
        "org pull": CommandSpec("share.org:pull", "Update the organisation repositories"),
        "org list": CommandSpec("share.org:list_orgs", "List the organisation repositories"),
        "org rm": CommandSpec("share.org:rm", "Unsubscribe from an organisation repository"),
        "sync": CommandSpec("share.sync:sync", "Carry your private memories between machines"),
        "backup": CommandSpec("share.transfer:backup", "Write memories and links as JSON"),
        "import": CommandSpec(
            "share.transfer:import_memories", "Import a backup or another tool's memories"
        ),
    },
    "Look after": {
        "review": CommandSpec(
            "maintain.review:review", "Walk through the memories that need a person"
        ),
        "check": CommandSpec(
            "maintain.capture:check", "Look for memories that contradict each other"
        ),
        "stats": CommandSpec("maintain.cleanup:stats", "Show counts and usage"),
        "gc": CommandSpec("maintain.cleanup:gc", "Remove expired memories and old trash"),
        "report": CommandSpec(
            "maintain.report:report", "Write one HTML page of the project's memory"
        ),
        "capture": CommandSpec(
            "maintain.capture:capture", "Save what a session's transcript teaches"
        ),
        "capture-pr": CommandSpec(
            "maintain.capture:capture_pr", "Propose team memories from a pull request"
        ),
    },
    "Code": {
        "code context": CommandSpec(
            "code.index:context", "Show the symbols that matter for a task"
        ),
        "code symbol": CommandSpec("code.index:symbol", "Find a symbol's definition"),
        "code callers": CommandSpec("code.index:callers", "Show what calls a symbol"),
        "code callees": CommandSpec("code.index:callees", "Show what a symbol calls"),
        "code status": CommandSpec("code.index:status", "Show the state of the code index"),
        "code reindex": CommandSpec("code.index:reindex", "Build the code index from nothing"),
        "code stats": CommandSpec("code.index:stats", "Show how well code context has done"),
        "code outcome": CommandSpec("code.index:outcome", "Record whether an answer helped"),
    },
    "Run by agents": {
        "mcp": CommandSpec("agents.serve:mcp", "Run the MCP server on stdin and stdout"),
        "hook": CommandSpec("agents.serve:hook", "Answer one hook event, read from stdin"),
    },
}

COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
