"""The hook lines, payloads and replies of Codex CLI."""

from typing import Any

from agentmem.adapters.command_lines import NAME, hook_command
from agentmem.adapters.events import Abilities, Event, EventName
from agentmem.adapters.hook_protocol import CLAUDE_EVENTS, NOTICE_EVENTS, HookProtocol
from agentmem.adapters.mcp_names import McpTool, unhashed_readings
from agentmem.adapters.payloads import Payload, Tools
from agentmem.adapters.places import Target
from agentmem.base.host import Host
from agentmem.base.jsondata import text


class CodexHooks(HookProtocol):
    agent = "codex"
    events = CLAUDE_EVENTS
    tools = Tools(write=("apply_patch",), shell=("Bash",), path_keys=(), mcp=("mcp_.*",))
    abilities = Abilities(hold_turn=True, notices=NOTICE_EVENTS)  # it reads through the shell
    generated_prompts = ("<subagent_notification>", "<hook_prompt")

    def handler(self, target: Target, event_name: EventName) -> dict[str, Any]:
        handler = super().handler(target, event_name)
        if event_name == "session-end":
            handler["timeout"] = 3  # more is cut to this, with a warning
        if target.scope == "project":  # committed, so for every system at once
            call = NAME, self.agent, event_name, self.failure_reply(event_name)
            handler["command"] = hook_command("sh", *call)
            handler["commandWindows"] = hook_command("powershell", *call)
        return handler

    def read_session(self, event: Event, payload: Payload, host: Host) -> Event:
        event = super().read_session(event, payload, host)
        # For a shell call, `cwd` is that command's own. We are started in the session's folder.
        in_shell = text(payload, "tool_name") in self.tools.shell
        folder = text(payload, "workspace_cwd") or (str(host.cwd) if in_shell else event.folder)
        return event._replace(folder=folder, workdir=event.folder)

    def read_mcp_name(self, name: str, payload: Payload) -> list[McpTool]:
        return unhashed_readings(name, r"_[0-9a-f]{12}(?=__|$)", longest=128)

    def sample_arguments(self, path: str) -> object:
        return {"command": f"*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+b\n*** End Patch"}
