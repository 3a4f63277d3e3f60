"""Try the guards without an agent: what would the hook answer to a command, a file or a tool?"""

from typing import Any, Literal, NamedTuple

from agentmem.adapters.events import Event, TextEdit
from agentmem.adapters.mcp_names import readings
from agentmem.guards.calls.decision import assess
from agentmem.guards.edits import GuardViolation
from agentmem.guards.lookup import GuardLookup
from agentmem.store.store import Store
from agentmem.store.tool_patterns import clean_tool


class GuardAnswer(NamedTuple):
    """What the guards would answer to a tool call."""

    violations: list[GuardViolation]
    # The `agentmem` command or flag in it that only the person may use.
    person_only: str | None = None
    # Why what it does to agentmem needs the person's approval, as a clause.
    closed: str | None = None

    @property
    def decision(self) -> Literal["allow", "ask", "deny"]:
        if self.person_only or any(violation.blocks for violation in self.violations):
            return "deny"
        return "ask" if self.violations or self.closed else "allow"

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": self.decision != "deny",
            "decision": self.decision,
            "violations": [violation.to_json() for violation in self.violations],
            "person_only": self.person_only,
            "closed": self.closed,
        }


def try_guards(
    store: Store, *, command: str = "", file: str = "", text: str = "", tool: str = ""
) -> GuardAnswer:
    """Check running `command`, calling the MCP `tool`, and reading or editing `file`.

    With `text`, the edit adds that.
    Nothing is run, and no use of a guard is counted. Paths start at the current folder.
    """
    files = (file,) if file else ()
    event = Event(
        "pre-tool",
        command=command,
        reads=() if text else files,
        writes=files,
        mcp_tools=tuple(readings(clean_tool(tool))) if tool else (),
        edits=(TextEdit(file, text),) if file and text else (),
    )
    found = assess(store, GuardLookup(store), event)
    return GuardAnswer(found.violations, found.person_only, found.closed)
