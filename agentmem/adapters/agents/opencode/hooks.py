"""The hook lines, payloads and replies of OpenCode, which our `plugin.js` defines."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from agentmem.adapters.agents.opencode import database_path
from agentmem.adapters.events import INSIDE_AGENTMEM, Abilities, Event, EventName, Reply
from agentmem.adapters.hook_protocol import (
    CANNOT_START,
    NOTICE_EVENTS,
    TIMEOUT_SECONDS,
    HookProtocol,
)
from agentmem.adapters.mcp_names import McpTool, readings
from agentmem.adapters.payloads import Payload, Tools
from agentmem.adapters.places import Target
from agentmem.base.host import Host
from agentmem.base.jsondata import dig, dig_list, text
from agentmem.base.markers import MARK

_PROGRAM_LINE = "const PROGRAM = "
# Its own tools whose names look like SERVER_TOOL.
_BUILT_IN = (
    "plan_enter",
    "plan_exit",
    "list_mcp_resources",
    "list_mcp_resource_templates",
    "read_mcp_resource",
)


class OpenCodeHooks(HookProtocol):
    agent = "opencode"
    events: ClassVar = {
        "session-start": "experimental.chat.system.transform",
        "subagent-start": "experimental.chat.system.transform",
        "prompt": "chat.message",
        "pre-tool": "tool.execute.before",
        "post-tool": "tool.execute.after",
        "turn-end": "session.idle",
        "session-end": "dispose",
    }
    tools = Tools(
        read=("read",),
        write=("edit", "write", "apply_patch"),
        shell=("bash",),
        path_keys=("filePath", "path"),
        search=("grep",),
        mcp=(".+_.+",),  # SERVER_TOOL
    )
    # It does not wait for a plugin at the end of a turn.
    abilities = Abilities(deny_read=True, exit_status=True, notices=NOTICE_EVENTS)
    start_bytes = 300_000  # the most that was tried

    def script(self, target: Target) -> str:
        plugin = Path(__file__).with_name("plugin.js").read_text("utf-8")
        placeholders = {
            "MARK": MARK,
            "INSIDE": INSIDE_AGENTMEM,
            "TIMEOUT": str(TIMEOUT_SECONDS * 1000),
            "BEFORE": self.matcher("pre-tool")["matcher"],
            "AFTER": self.matcher("post-tool")["matcher"],
            "CANNOT_START": json.dumps(CANNOT_START),
            "PROGRAM": json.dumps(target.program),
        }
        for name, value in placeholders.items():
            plugin = plugin.replace(f"__{name}__", value)
        return plugin

    def program_in(self, script: str) -> str:
        for line in script.splitlines():
            with suppress(ValueError):
                if line.startswith(_PROGRAM_LINE):
                    return str(json.loads(line.removeprefix(_PROGRAM_LINE).rstrip(";")))
        return ""

    def read_session(self, event: Event, payload: Payload, host: Host) -> Event:
        session, parent = text(payload, "input", "sessionID"), text(payload, "parentID")
        typed = (
            part for part in dig_list(payload, "output", "parts") if not dig(part, "synthetic")
        )
        return event._replace(
            session=parent or session,
            subagent=session if parent else "",
            folder=text(payload, "directory"),
            start_reason=text(payload, "source"),
            prompt=_unquoted("\n".join(text(part, "text") for part in typed)),
            transcript=str(database_path(host)),
            call_id=text(payload, "input", "callID"),
        )

    def read_tool(self, event: Event, payload: Payload) -> Event | None:
        arguments = dig(payload, "output", "args") or dig(payload, "input", "args")
        return self.tools.describe(event, text(payload, "input", "tool"), arguments)

    def read_mcp_name(self, name: str, payload: Payload) -> list[McpTool]:
        return [] if name in _BUILT_IN else readings(name, "_", prefix="")

    def read_result(self, event: Event, payload: Payload) -> Event:
        if not event.command:
            return event
        if "output" not in payload:  # the plugin of 0.1.0 sends no result
            return event._replace(abilities=self.abilities._replace(exit_status=False))
        result = payload["output"]
        return event.exited(dig(result, "metadata", "exit"), text(result, "output"))

    def answer(
        self, event_name: EventName, reply: Reply, payload: Payload
    ) -> dict[str, Any] | None:
        answer = {} if reply.kind == "nothing" else {str(reply.kind): reply.text}
        if reply.notice:
            answer["notice"] = reply.notice
        return answer or None

    def sample(self, event: Event) -> dict[str, Any]:
        call: dict[str, Any] = {"sessionID": event.subagent or event.session}
        if event.writes:
            call.update(tool=self.tools.write[0], args=self.sample_arguments(event.writes[0]))
        elif event.command:
            call.update(tool=self.tools.shell[0], args={"command": event.command})
        return {
            "directory": event.folder,
            "parentID": event.session if event.subagent else None,
            "source": event.start_reason,
            "input": call,
            "output": {"parts": [{"type": "text", "text": event.prompt}]},
        }


def _unquoted(prompt: str) -> str:
    """Remove the quotes that `opencode run` puts around a message of several words."""
    if len(prompt) > 1 and prompt[0] == prompt[-1] == '"':
        inner = prompt[1:-1]
        if '"' not in inner.replace('\\"', ""):
            return inner.replace('\\"', '"')
    return prompt
