"""The config files and hook protocol of Cursor, both the editor and its CLI."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from agentmem.adapters import schemas, templates
from agentmem.adapters.base import TIMEOUT_SECONDS, Adapter, stdio_server
from agentmem.adapters.command_lines import NAME
from agentmem.adapters.entries import (
    ConfigEntry,
    ConfigFile,
    KeyEntry,
    ListEntry,
    ManagedFile,
    RequiredKey,
    Target,
)
from agentmem.adapters.events import Event, Moment, Reply
from agentmem.adapters.payloads import Payload, Tools, root_holding
from agentmem.base.host import Host
from agentmem.base.jsondata import text, text_list

_HANDLER = schemas.table(
    "command", command=schemas.TEXT, timeout=schemas.DURATION, matcher=schemas.TEXT
)


class Cursor(Adapter):
    name = "cursor"
    title = "Cursor"
    programs = ("cursor", "cursor-agent")
    project_marks = (".cursor", ".cursorrules")
    events: ClassVar = {
        "session-start": "sessionStart",
        "prompt": "beforeSubmitPrompt",
        "pre-tool": "preToolUse",
        "post-tool": "postToolUse",
        "turn-end": "stop",
        "session-end": "sessionEnd",
    }
    tools = Tools(
        read=("Read",), write=("Write", "Delete"), shell=("Shell",), path_keys=("file_path", "path")
    )
    desktop = True
    reload = "Restart Cursor."
    limits = "Guards cover its file tools, not its shell commands."

    def folders(self, host: Host) -> list[Path]:
        return [host.home / ".cursor", host.app_config / "Cursor"]

    def servers(self, target: Target) -> list[KeyEntry]:
        entry = stdio_server(target, ConfigFile(_folder(target) / "mcp.json"))
        # It often starts servers in the home folder.
        env = {"AGENTMEM_PROJECT_ROOT": "${workspaceFolder}"}
        return [entry._replace(value={**entry.value, "env": env})]

    def hooks(self, target: Target) -> Iterator[ConfigEntry]:
        file = ConfigFile(_folder(target) / "hooks.json")
        yield RequiredKey("hooks", file, ("version",), 1)
        for moment, event in self.events.items():
            handler = {"command": self.command(target, moment), "timeout": TIMEOUT_SECONDS}
            yield ListEntry(
                "hooks", file, ("hooks", event), handler | self.matcher(moment), _HANDLER
            )

    def command(self, target: Target, moment: Moment) -> str:
        line = super().command(target, moment)
        if target.host.system != "windows":
            return line
        # It pastes the line after `$input |`, where a `try` cannot stand.
        return line.removeprefix("try { ").replace(" } catch {};", ";")

    def matcher(self, moment: Moment) -> dict[str, str]:
        if moment == "pre-tool":  # our only way to pass is "allow", which must not reach a shell
            return {"matcher": f"^({'|'.join(self.tools.write)})$"}
        return super().matcher(moment)

    def rules(self, target: Target) -> list[ManagedFile]:
        rule = templates.rule_file("alwaysApply: true")
        path = _folder(target) / "rules" / f"{NAME}-tools.mdc"  # `export` has the plain name
        return [ManagedFile("rule", path, rule)] if target.scope == "project" else []

    def read_session(self, event: Event, payload: Payload, host: Host) -> Event:
        roots = [_native_path(root) for root in text_list(payload, "workspace_roots")]
        cwd = text(payload, "cwd")
        return event._replace(
            session=text(payload, "conversation_id"),
            folder=root_holding(roots, text(payload, "tool_input", "file_path"), cwd),
            workdir=cwd,
            prompt=text(payload, "prompt"),
            transcript=text(payload, "transcript_path"),
            covers_start=event.moment == "prompt",  # it does not wait for session-start
        )

    def read_tool(self, event: Event, payload: Payload) -> Event | None:
        return (
            None
            if self._is_unmatched_tool(event.moment, payload)
            else super().read_tool(event, payload)
        )

    def answer(self, moment: Moment, reply: Reply, payload: Payload) -> dict[str, Any] | None:
        if self._is_unmatched_tool(moment, payload):
            return None
        if reply.kind == "deny":
            return {"permission": "deny", "user_message": reply.text, "agent_message": reply.text}
        if moment == "pre-tool":
            return {"permission": "allow"}  # some builds take silence as a refusal
        context = {"additional_context": reply.text} if reply.kind == "context" else {}
        return {"continue": True, **context} if moment == "prompt" else context

    def _is_unmatched_tool(self, moment: Moment, payload: Payload) -> bool:
        """Return whether this is a pre-tool call of a tool that our matcher excludes.

        Such calls reach us only through Claude Code's hooks, which Cursor also runs.
        """
        tool = text(payload, "tool_name")
        return moment == "pre-tool" and tool not in ("", *self.tools.write)

    def sample(self, event: Event) -> dict[str, Any]:
        return {
            **super().sample(event),
            "conversation_id": event.session,
            "cursor_version": "3.20.17",
            "workspace_roots": [event.folder],
        }

    def hook_variables(self, folder: str) -> dict[str, str]:
        return {"CURSOR_PROJECT_DIR": folder, "CLAUDE_PROJECT_DIR": folder}


def _folder(target: Target) -> Path:
    return target.folder(target.host.home / ".cursor", ".cursor")


def _native_path(root: str) -> str:
    """Remove the leading slash of a Windows path, which Cursor sends as `/C:/Users/me`."""
    return root[1:] if root[:1] == "/" and root[2:3] == ":" else root
