"""The base class of the agents' hook protocols: what is wired, what comes in and what goes out.

The defaults follow Claude Code's hook protocol, which most agents copied.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from agentmem.adapters.command_lines import ShellName, hook_command, single_hook_command
from agentmem.adapters.events import HANDLED_AS, Abilities, Event, EventName, Reply
from agentmem.adapters.mcp_names import McpTool, readings
from agentmem.adapters.payloads import Payload, Tools
from agentmem.adapters.places import Target
from agentmem.base.host import Host
from agentmem.base.jsondata import text

TIMEOUT_SECONDS = 10
CLAUDE_EVENTS: Mapping[EventName, str] = {
    "session-start": "SessionStart",
    "subagent-start": "SubagentStart",
    "prompt": "UserPromptSubmit",
    "pre-tool": "PreToolUse",
    "post-tool": "PostToolUse",
    "turn-end": "Stop",
    "session-end": "SessionEnd",
}
# Where Claude Code, and the agents that copied it, show a reply's `systemMessage`.
NOTICE_EVENTS: tuple[EventName, ...] = (
    "session-start",
    "prompt",
    "pre-tool",
    "post-tool",
    "turn-end",
)
# Ends the reason for a hold. Several agents send that reason back to us as a prompt.
HOLD_SIGNATURE = "(This is from agentmem's hook, not from the person.)"
# Part of a hook's line, which Codex trusts by its text. Do not change it.
CANNOT_START = (
    "agentmem cannot start, so memory and guards are off. "
    "Reinstall it: its Python may have been upgraded or removed."
)
# The replies that each event can carry. Context at the end of a turn would force another.
_REPLY_KINDS: Mapping[EventName, tuple[str, ...]] = {
    "pre-tool": ("deny", "ask"),
    "compact": (),
    "turn-end": ("hold",),
    "session-end": (),
}


class HookProtocol:
    """One agent's hook lines, payloads and replies."""

    # The agent's name in a hook's command line.
    agent: ClassVar[str] = ""
    # The agent's own name for each event that we hook.
    events: ClassVar[Mapping[EventName, str]] = {}
    tools: ClassVar[Tools] = Tools()
    windows_shell: ClassVar[ShellName] = "powershell"
    # The agent, if any, that runs these hook lines with the payload appended as a here-document.
    appending_agent: ClassVar[str] = ""
    # Whether a hook can make it ask the user to confirm a tool call.
    can_ask: ClassVar[bool] = False
    abilities: ClassVar[Abilities] = Abilities()
    # The UTF-8 bytes of context that it takes whole from the hook that starts a context window.
    start_bytes: ClassVar[int] = 10_000
    # Whether a resumed session still has the context that session-start gave it.
    resume_keeps_start: ClassVar[bool] = True
    # How the prompts begin that it writes itself.
    generated_prompts: ClassVar[tuple[str, ...]] = ()
    # True when its hooks get no transcript, so that capture logs the hook events instead.
    needs_fallback_log: ClassVar[bool] = False
    # The seconds that capture waits, if the agent may still be writing its transcript after a hook.
    transcript_delay: ClassVar[float] = 0

    # What is wired

    def shell(self, host: Host) -> ShellName:
        """Return the shell in which the agent runs hook commands."""
        return self.windows_shell if host.system == "windows" else "sh"

    def shell_in_use(self, host: Host) -> ShellName:
        """Return `shell`, or the one that the agent falls back on where that is not installed."""
        return self.shell(host)

    def command(self, target: Target, event_name: EventName) -> str:
        """Return the command line of our hook for one event."""
        shell, program = self.shell(target.host), target.program
        if shell == "sh" and target.host.system == "windows":
            program = program.replace("\\", "/")  # for Git Bash
        call = program, self.agent, event_name, self.failure_reply(event_name)
        if self.appending_agent and target.host.system != "windows":
            return single_hook_command(*call)
        return hook_command(shell, *call)

    def failure_reply(self, event_name: EventName) -> dict[str, Any] | None:
        """Return what a hook's line prints by itself when the program cannot start."""
        if event_name != "session-start":
            return None
        reply = Reply("nothing", notice=CANNOT_START)
        if event_name not in self.abilities.notices:
            reply = reply._replace(kind="context", text=f"Tell the person: {CANNOT_START}")
        return self.answer(event_name, reply, {})

    def matcher(self, event_name: EventName) -> dict[str, str]:
        """Return the key that limits a hook to the tools that we watch, if the event has any."""
        names = self.tools.watched(event_name)
        return {"matcher": f"^({'|'.join(names)})$"} if names else {}

    def handler(self, target: Target, event_name: EventName) -> dict[str, Any]:
        """Return the config object that runs our hook for one event."""
        command = self.command(target, event_name)
        return {"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}

    def item(self, target: Target, event_name: EventName) -> dict[str, Any]:
        """Return our item in an event's list: by default a group of a matcher and our handler."""
        return {**self.matcher(event_name), "hooks": [self.handler(target, event_name)]}

    def script(self, target: Target) -> str:
        """Return the text of our plugin or launcher, for an agent that has a place for one."""
        raise NotImplementedError

    def program_in(self, script: str) -> str:
        """Return the program that such a script calls. Empty for other text."""
        raise NotImplementedError

    # Payloads and replies

    def real_sender(self, payload: Payload, host: Host) -> str:
        """Return the name of the agent that ran this hook. Some agents load others' hook files."""
        return self.agent

    def read_event(self, event_name: str, payload: Payload, host: Host) -> Event | None:
        """Parse a hook payload. Return None when there is nothing to do."""
        known = self._hooked(event_name)
        if known is None:
            return None
        general = HANDLED_AS.get(known, known)
        event = Event(general, can_ask=self.can_ask, agent=self.agent, abilities=self.abilities)
        event = self.read_session(event, payload, host)
        if general == "prompt" and not self._is_typed(event):
            return event._replace(prompt="", typed=False)
        if general not in ("pre-tool", "post-tool"):
            return event
        call = self.read_tool(event._replace(failed=known == "tool-failure"), payload)
        if call and general == "post-tool":
            return self.read_result(call, payload)
        if call and call.mcp:
            return call._replace(mcp_tools=tuple(self.read_mcp_name(call.tool, payload)))
        return call

    def _is_typed(self, event: Event) -> bool:
        generated = event.prompt.lstrip().startswith(self.generated_prompts)
        return event.typed and not (generated or event.subagent or HOLD_SIGNATURE in event.prompt)

    def read_session(self, event: Event, payload: Payload, host: Host) -> Event:
        """Return `event` with the fields that do not depend on a tool call."""
        subagent = text(payload, "agent_id")
        return event._replace(
            session=text(payload, "session_id"),
            folder=text(payload, "cwd"),
            subagent=subagent,
            start_reason=text(payload, "source"),
            prompt="" if subagent else text(payload, "prompt"),  # a model wrote that one
            transcript=text(payload, "transcript_path"),
            answer=text(payload, "last_assistant_message"),
            call_id=text(payload, "tool_use_id"),
            already_held=payload.get("stop_hook_active") is True,
        )

    def read_tool(self, event: Event, payload: Payload) -> Event | None:
        """Return `event` with the tool call's files or command, or None for an unwatched tool."""
        return self.tools.describe(event, text(payload, "tool_name"), payload.get("tool_input"))

    def read_mcp_name(self, name: str, payload: Payload) -> list[McpTool]:
        """Return each server and tool that the name of an MCP call can stand for."""
        return readings(name)

    def read_result(self, event: Event, payload: Payload) -> Event:
        """Return `event` with how the tool call ended: a command's output and exit status."""
        return event._replace(output=text(payload, "tool_response")) if event.command else event

    def format_reply(self, event_name: str, reply: Reply, payload: Payload) -> str:
        """Serialise a reply for the hook's stdout, dropping what this event cannot carry."""
        known = self._hooked(event_name)
        if known is None:
            return ""
        allowed_kinds = _REPLY_KINDS.get(HANDLED_AS.get(known, known), ("context",))
        if reply.kind not in allowed_kinds or not reply.text:
            reply = Reply("nothing", notice=reply.notice)
        elif reply.kind == "ask" and not self.can_ask:
            reply = reply._replace(kind="deny")
        elif reply.kind == "hold" and not self.abilities.hold_turn:
            reply = Reply("nothing", notice=reply.notice or reply.text)
        elif reply.kind == "hold":
            reply = reply._replace(text=f"{reply.text}\n{HOLD_SIGNATURE}")
        answer = self.answer(known, reply, payload)
        return "" if answer is None else json.dumps(answer)  # ASCII, for any console code page

    def answer(
        self, event_name: EventName, reply: Reply, payload: Payload
    ) -> dict[str, Any] | None:
        """Return a reply as the agent's JSON object, or None to print nothing."""
        answer: dict[str, Any] = {"systemMessage": reply.notice} if reply.notice else {}
        if reply.kind == "hold":
            answer |= verdict(reply)
        elif reply.kind != "nothing":
            answer["hookSpecificOutput"] = {
                "hookEventName": self.events[event_name],
                **verdict(reply),
            }
        return answer or None

    def _hooked(self, event_name: str) -> EventName | None:
        return next((known for known in self.events if known == event_name), None)

    # Doctor's probes

    def sample(self, event: Event) -> dict[str, Any]:
        """Return the payload that the agent would send for `event`: the inverse of `read_event`."""
        payload: dict[str, Any] = {
            "hook_event_name": self.events[event.name],
            "session_id": event.session,
            "cwd": event.folder,
        }
        if event.name == "session-start":
            payload["source"] = event.start_reason
        if event.prompt:
            payload["prompt"] = event.prompt
        if event.subagent:
            payload["agent_id"] = event.subagent
        if event.writes:
            payload["tool_name"] = self.tools.write[0]
            payload["tool_input"] = self.sample_arguments(event.writes[0])
        elif event.command or event.name == "tool-failure":
            payload["tool_name"] = self.tools.shell[0]
            payload["tool_input"] = {self.tools.command_key: event.command}
        return payload

    def sample_arguments(self, path: str) -> object:
        """Return the arguments with which the agent's edit tool would change `path`."""
        return {self.tools.path_keys[0]: path}

    def hook_variables(self, folder: str) -> dict[str, str]:
        """Return the variables that the agent adds to a hook's environment."""
        return {}


def verdict(reply: Reply) -> dict[str, str]:
    """Return the fields in which Claude Code takes a reply."""
    if reply.kind == "context":
        return {"additionalContext": reply.text}
    if reply.kind == "hold":
        return {"decision": "block", "reason": reply.text}
    return {"permissionDecision": reply.kind, "permissionDecisionReason": reply.text}


def git_bash(host: Host) -> str | None:
    """Return the bash of Git for Windows. The `bash` on PATH is often WSL's."""
    git = host.which("git")
    roots = list(Path(git).parents)[1:3] if git else []  # of `cmd` or `mingw64/bin`
    roots += [folder / "Git" for folder in filter(None, [host.path_from("PROGRAMFILES")])]
    candidates = (root / "bin" / "bash.exe" for root in roots)
    return next((str(bash) for bash in candidates if bash.is_file()), None)
