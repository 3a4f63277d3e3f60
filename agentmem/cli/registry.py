"""Every command. A command's module is imported only when it runs."""

from importlib import import_module
from typing import NamedTuple

from agentmem.cli.command import Command


class Entry(NamedTuple):
    target: str  # module:attribute under agentmem.cli.commands
    summary: str

    def load(self) -> Command:
        module, attribute = self.target.split(":")
        found: Command = getattr(import_module(f"agentmem.cli.commands.{module}"), attribute)
        return found


SECTIONS: dict[str, dict[str, Entry]] = {
    "Set up": {
        "install": Entry("setup.install:install", "Wire hooks and the MCP server into your agents"),
        "init": Entry("setup.install:init", "Wire this project, in files that you can commit"),
        "clean": Entry("setup.install:clean", "Unwire the agents; memories are kept"),
        "doctor": Entry("setup.doctor:doctor", "Prove that the wiring works, by running it"),
        "status": Entry("setup.status:status", "Show what each agent gets"),
        "path": Entry("setup.config:path", "Show where the scopes live"),
        "config": Entry("setup.config:config", "List, read or change settings"),
        "semantic": Entry("setup.semantic:semantic", "Turn recall by meaning on or off"),
        "model": Entry("setup.model:model", "List or choose the language model"),
        "completion": Entry("setup.completion:completion", "Print a shell completion script"),
    },
    "Remember": {
        "add": Entry("remember.save:add", "Save a memory"),
        "edit": Entry("remember.save:edit", "Change a memory"),
        "handoff": Entry("remember.save:handoff", "Leave a note for the next session"),
        "pin": Entry("remember.change:pin", "Show memories in full at every session start"),
        "unpin": Entry("remember.change:unpin", "Stop showing them at every session start"),
        "verify": Entry("remember.change:verify", "Record the linked files as they are now"),
        "link": Entry("remember.change:link", "Link two memories"),
        "unlink": Entry("remember.change:unlink", "Remove the link between two memories"),
        "rm": Entry("remember.change:rm", "Move memories to the trash"),
        "restore": Entry("remember.change:restore", "Undo a memory's last delete or update"),
    },
    "Find": {
        "list": Entry("find:list_memories", "List memories, newest first"),
        "search": Entry("find:search", "Search memories"),
        "recall": Entry("find:recall", "Show what the prompt hook would add for a message"),
        "show": Entry("find:show", "Show one memory"),
    },
    "Share": {
        "promote": Entry(
            "remember.change:promote", "Move a memory to the team, or copy it to global"
        ),
        "export": Entry(
            "share.export:export", "Write team memories into rule files such as AGENTS.md"
        ),
        "guard-check": Entry("share.guard_check:guard_check", "Check a commit against the guards"),
        "org add": Entry("share.org:add", "Subscribe to an organisation's memory repository"),
        "org pull": Entry("share.org:pull", "Update the organisation repositories"),
        "org list": Entry("share.org:list_orgs", "List the organisation repositories"),
        "org rm": Entry("share.org:rm", "Unsubscribe from an organisation repository"),
        "backup": Entry("share.transfer:backup", "Write memories and links as JSON"),
        "import": Entry(
            "share.transfer:import_memories", "Import a backup or another tool's memories"
        ),
    },
    "Look after": {
        "review": Entry("maintain.review:review", "Walk through the memories that need a person"),
        "check": Entry("maintain.capture:check", "Look for memories that contradict each other"),
        "stats": Entry("maintain.cleanup:stats", "Show counts and usage"),
        "gc": Entry("maintain.cleanup:gc", "Remove expired memories and old trash"),
        "report": Entry("maintain.report:report", "Write one HTML page of the project's memory"),
        "capture": Entry("maintain.capture:capture", "Save what a session's transcript teaches"),
        "capture-pr": Entry(
            "maintain.capture:capture_pr", "Propose team memories from a pull request"
        ),
    },
    "Code": {
        "code context": Entry("code:context", "Show the symbols that matter for a task"),
        "code symbol": Entry("code:symbol", "Find a symbol's definition"),
        "code callers": Entry("code:callers", "Show what calls a symbol"),
        "code callees": Entry("code:callees", "Show what a symbol calls"),
        "code status": Entry("code:status", "Show the state of the code index"),
        "code reindex": Entry("code:reindex", "Build the code index from nothing"),
        "code stats": Entry("code:stats", "Show how well code context has done"),
        "code outcome": Entry("code:outcome", "Record whether an answer helped"),
    },
    "Run by agents": {
        "mcp": Entry("serve:mcp", "Run the MCP server on stdin and stdout"),
        "hook": Entry("serve:hook", "Answer one hook event, read from stdin"),
    },
}

COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
ALIASES = {"uninstall": "clean", "forget": "rm"}
