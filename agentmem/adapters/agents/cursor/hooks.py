"""The hook lines, payloads and replies of Cursor, both the editor and its CLI."""

from typing import Any, ClassVar

from agentmem.adapters.command_lines import NAME
from agentmem.adapters.events import Abilities, Event, EventName, Reply
from agentmem.adapters.hook_protocol import TIMEOUT_SECONDS, HookProtocol
from agentmem.adapters.mcp_names import McpTool
from agentmem.adapters.payloads import Payload, Tools, mcp_call, root_holding
from agentmem.adapters.places import Target
from agentmem.base.host import Host
from agentmem.base.jsondata import dig, parse_json, text, text_list


class CursorHooks(HookProtocol):
    agent = "cursor"
    events: ClassVar = {
        "session-start": "sessionStart",
        "prompt": "beforeSubmitPrompt",
        "pre-tool": "preToolUse",
        "pre-shell": "beforeShellExecution",
        "pre-mcp": "beforeMCPExecution",
        "post-tool": "postToolUse",
        "tool-failure": "postToolUseFailure",
        "compact": "preCompact",
        "turn-end": "stop",
        "session-end": "sessionEnd",
    }
    tools = Tools(
        read=("Read",),
        write=("Write", "Delete"),
        shell=("Shell",),
        path_keys=("file_path", "path"),
        workdir_key="working_directory",
        search=("Grep",),
        mcp=("MCP:.*",),
    )
    abilities = Abilities(deny_read=True, hold_turn=True, exit_status=True)
    appending_agent = agent

    def item(self, target: Target, event_name: EventName) -> dict[str, Any]:
        handler = {"command": self.command(target, event_name), "timeout": TIMEOUT_SECONDS}
        return handler | self.matcher(event_name)

    def command(self, target: Target, event_name: EventName) -> str:
        line = super().command(target, event_name)
        if target.host.system != "windows":
            return line
        # It pastes the line after `$input |`, where a `try` cannot stand.
        return line.removeprefix("try { ").replace(" } catch {};", ";")

    def matcher(self, event_name: EventName) -> dict[str, str]:
        # Our only way to pass preToolUse is "allow", which could skip the approval of a command
        # or an MCP call. Those have events of their own, at which silence is no opinion.
        if event_name == "pre-tool":
            return {"matcher": f"^({'|'.join(self._file_tools)})$"}
        return super().matcher(event_name)

    def read_session(self, event: Event, payload: Payload, host: Host) -> Event:
        roots = [_native_path(root) for root in text_list(payload, "workspace_roots")]
        cwd = text(payload, "cwd")
        return event._replace(
            session=text(payload, "conversation_id"),
            folder=root_holding(roots, text(payload, "tool_input", "file_path"), cwd),
            workdir=cwd,
            prompt=text(payload, "prompt"),
            transcript=text(payload, "transcript_path"),
            covers_start=event.name == "prompt",  # it does not wait for session-start
            call_id=text(payload, "tool_use_id"),
            takes_context=text(payload, "hook_event_name") != self.events["tool-failure"],
            already_held=bool(payload.get("loop_count")),
            abilities=self.abilities._replace(
                hold_turn=text(payload, "status") in ("", "completed")
            ),
        )

    def read_tool(self, event: Event, payload: Payload) -> Event | None:
        name, arguments = text(payload, "tool_name"), _decoded(payload.get("tool_input"))
        command = text(payload, "command")
        if text(payload, "hook_event_name") == self.events["pre-mcp"]:  # `command` is the server's
            return None if f"{NAME} mcp" in command else mcp_call(event, name, arguments)
        if "command" in payload and not name:
            name, arguments = self.tools.shell[0], {"command": command}
        return self.tools.describe(event, name, arguments)

    def read_mcp_name(self, name: str, payload: Payload) -> list[McpTool]:
        return [McpTool(text(payload, "mcp_server_name"), name.removeprefix("MCP:"))]

    def read_result(self, event: Event, payload: Payload) -> Event:
        if not event.command:
            return event
        result = _decoded(payload.get("tool_output"))
        printed = [text(result, key) for key in ("output", "stdout", "stderr")]
        output = "\n".join(filter(None, printed)) or text(payload, "error_message")
        return event.exited(dig(result, "exitCode"), output)

    def answer(
        self, event_name: EventName, reply: Reply, payload: Payload
    ) -> dict[str, Any] | None:
        if reply.kind == "deny":
            return {"permission": "deny", "user_message": reply.text, "agent_message": reply.text}
        if reply.kind == "hold":
            return {"followup_message": reply.text}
        if event_name in ("pre-shell", "pre-mcp"):
            return None
        if event_name == "pre-tool":
            # Some builds take silence as a refusal. Other tools come through Claude Code's hooks.
            is_matched = text(payload, "tool_name") in ("", *self._file_tools)
            return {"permission": "allow"} if is_matched and "command" not in payload else None
        context = {"additional_context": reply.text} if reply.kind == "context" else {}
        return {"continue": True, **context} if event_name == "prompt" else context

    @property
    def _file_tools(self) -> tuple[str, ...]:
        return self.tools.read + self.tools.search + self.tools.write

    def sample(self, event: Event) -> dict[str, Any]:
        payload = super().sample(event)
        if event.name == "pre-shell":
            payload = {"hook_event_name": payload["hook_event_name"], "command": event.command}
        return {
            **payload,
            "conversation_id": event.session,
            "cursor_version": "3.20.17",
            "workspace_roots": [event.folder],
        }

    def hook_variables(self, folder: str) -> dict[str, str]:
        return {"CURSOR_PROJECT_DIR": folder, "CLAUDE_PROJECT_DIR": folder}


def _decoded(value: object) -> object:
    """Return the value inside a string of JSON, which is how some arguments and results come."""
    return parse_json(value, value) if isinstance(value, str) else value


def _native_path(root: str) -> str:
    """Remove the leading slash of a Windows path, which Cursor sends as `/C:/Users/me`."""
    return root[1:] if root[:1] == "/" and root[2:3] == ":" else root
