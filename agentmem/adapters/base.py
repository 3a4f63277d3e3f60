"""What every adapter answers. The defaults are Claude Code's dialect, which most agents copied."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from agentmem.adapters import schemas
from agentmem.adapters.command_lines import NAME, ShellName, hook_command
from agentmem.adapters.entries import (
    ConfigEntry,
    ConfigFile,
    ConfigReader,
    KeyEntry,
    ListEntry,
    Obstacle,
    Target,
)
from agentmem.adapters.events import Event, Moment, Reply
from agentmem.adapters.payloads import Payload, Tools
from agentmem.base.host import Host
from agentmem.base.jsondata import text

TIMEOUT_SECONDS = 10
CLAUDE_EVENTS: Mapping[Moment, str] = {
    "session-start": "SessionStart",
    "subagent-start": "SubagentStart",
    "prompt": "UserPromptSubmit",
    "pre-tool": "PreToolUse",
    "post-tool": "PostToolUse",
    "turn-end": "Stop",
    "session-end": "SessionEnd",
}


class Adapter:
    """One agent. It looks at which files exist, and never writes."""

    name: ClassVar[str]
    title: ClassVar[str]
    programs: ClassVar[tuple[str, ...]] = ()  # on PATH when the agent is installed
    project_marks: ClassVar[tuple[str, ...]] = ()  # in a project that uses the agent
    # The agent's event for each moment that is wired. Empty for an MCP-only client.
    events: ClassVar[Mapping[Moment, str]] = {}
    tools: ClassVar[Tools] = Tools()
    windows_shell: ClassVar[ShellName] = "powershell"
    can_ask: ClassVar[bool] = False
    # Started from a dock or a menu, so without the variables of the person's shell.
    desktop: ClassVar[bool] = False
    # What the person does before the agent sees new wiring.
    reload: ClassVar[str] = "Start a new session."
    # What the agent cannot do for us, for `status` and the docs.
    limits: ClassVar[str] = ""

    # Where it is

    def folders(self, host: Host) -> Sequence[Path]:
        """Paths of which one exists when the agent is installed."""
        raise NotImplementedError

    def detected(self, host: Host) -> bool:
        return any(map(Path.exists, self.folders(host))) or any(map(host.which, self.programs))

    def used_in(self, root: Path) -> bool:
        return any((root / mark).exists() for mark in self.project_marks)

    # What its files should hold

    def entries(self, target: Target) -> list[ConfigEntry]:
        """What install writes. Empty when the agent has no files at this scope."""
        wanted: list[ConfigEntry] = []
        hooks = list(self.hooks(target)) if target.hooks else []
        if target.mcp:
            wanted += self.servers(target)[:1]
            wanted += self.permissions(target) if target.allow_tools else ()
            wanted += self.slash_commands(target)
            wanted += () if hooks else self.rules(target)[:1]
        return wanted + hooks

    def all_entries(self, target: Target) -> list[ConfigEntry]:
        """Everywhere that any install at this scope may have written: what clean looks at.

        One that is not in `entries`, although its role is, is a leftover in a file that the
        person no longer uses; install should remove it. So is a rule once hooks are wired.
        """
        target = target._replace(mcp=True, hooks=True, allow_tools=True)
        found: dict[object, ConfigEntry] = {}
        for entry in (*self.entries(target), *self.servers(target), *self.rules(target)):
            found.setdefault(entry.place, entry)
        return list(found.values())

    def servers(self, target: Target) -> Sequence[KeyEntry]:
        """The server entry in each file that the agent reads, with the one to use first."""
        raise NotImplementedError

    def hooks(self, target: Target) -> Iterable[ConfigEntry]:
        return ()

    def permissions(self, target: Target) -> Iterable[ConfigEntry]:
        """What pre-approves our tools, where that is not a key of the server entry."""
        return ()

    def slash_commands(self, target: Target) -> Iterable[ConfigEntry]:
        return ()

    def rules(self, target: Target) -> Sequence[ConfigEntry]:
        """What tells the model to use the tools when no hook does, with the one to use first."""
        return ()

    def plugin_files(self, target: Target) -> dict[str, str]:
        """Return the files of the plugin that we publish for this agent, by repository path."""
        return {}

    def shell(self, host: Host) -> ShellName:
        return self.windows_shell if host.system == "windows" else "sh"

    def command(self, target: Target, moment: Moment) -> str:
        shell, program = self.shell(target.host), target.program
        if shell == "sh" and target.host.system == "windows":
            program = program.replace("\\", "/")  # for Git Bash
        return hook_command(shell, program, self.name, moment)

    def matcher(self, moment: Moment) -> dict[str, str]:
        names = self.tools.watched(moment)
        return {"matcher": f"^({'|'.join(names)})$"} if names else {}

    def handler(self, target: Target, moment: Moment) -> dict[str, Any]:
        command = self.command(target, moment)
        return {"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}

    def group(self, target: Target, moment: Moment) -> dict[str, Any]:
        return {**self.matcher(moment), "hooks": [self.handler(target, moment)]}

    def groups(self, target: Target, file: ConfigFile, *table: str) -> Iterator[ListEntry]:
        for moment, event in self.events.items():
            group = self.group(target, moment)
            yield ListEntry("hooks", file, (*table, event), group, schemas.GROUP, grouped=True)

    # What stands in the way. These only read.

    def pending_trust(self, target: Target, read: ConfigReader) -> Iterable[Obstacle]:
        """Approvals that the person has yet to give, for wiring that is in place."""
        return ()

    def switched_off(self, target: Target, read: ConfigReader) -> Iterable[Obstacle]:
        """Settings that keep the agent from running our hooks."""
        return ()

    def plugin_enabled(self, target: Target, read: ConfigReader) -> bool:
        """Whether our plugin supplies the hooks and the server, with no entry of ours."""
        return False

    # How it speaks

    def real_sender(self, payload: Payload, host: Host) -> str:
        """The agent that ran this adapter's hook command: some load each other's files."""
        return self.name

    def read_event(self, moment: str, payload: Payload, host: Host) -> Event | None:
        """What a payload means. None when there is nothing to do."""
        known = self._wired(moment)
        if known is None:
            return None
        event = self.read_session(Event(known, can_ask=self.can_ask), payload, host)
        if known in ("pre-tool", "post-tool"):
            return self.read_tool(event, payload)
        return event

    def read_session(self, event: Event, payload: Payload, host: Host) -> Event:
        subagent = text(payload, "agent_id")
        return event._replace(
            session=text(payload, "session_id"),
            folder=text(payload, "cwd"),
            subagent=subagent,
            source=text(payload, "source"),
            prompt="" if subagent else text(payload, "prompt"),  # a model wrote that one
            transcript=text(payload, "transcript_path"),
            answer=text(payload, "last_assistant_message"),
        )

    def read_tool(self, event: Event, payload: Payload) -> Event | None:
        return self.tools.describe(event, text(payload, "tool_name"), payload.get("tool_input"))

    def spell(self, moment: str, reply: Reply, payload: Payload) -> str:
        """What to print. A reply that the moment cannot carry is spelled as no opinion."""
        carried = ("deny", "ask") if moment == "pre-tool" else ("context",)
        ended = moment in ("turn-end", "session-end")  # context there would force another turn
        known = self._wired(moment)
        if known is None:
            return ""
        if ended or reply.kind not in carried or not reply.text:
            reply = Reply("nothing", notice=reply.notice)
        elif reply.kind == "ask" and not self.can_ask:
            reply = reply._replace(kind="deny")
        answer = self.answer(known, reply, payload)
        return "" if answer is None else json.dumps(answer)  # ASCII, for any console code page

    def answer(self, moment: Moment, reply: Reply, payload: Payload) -> dict[str, Any] | None:
        answer: dict[str, Any] = {"systemMessage": reply.notice} if reply.notice else {}
        if reply.kind != "nothing":
            answer["hookSpecificOutput"] = {"hookEventName": self.events[moment], **verdict(reply)}
        return answer or None

    def _wired(self, moment: str) -> Moment | None:
        return next((wired for wired in self.events if wired == moment), None)

    # For doctor

    def program_in(self, text: str) -> str:
        """The program that a script of ours calls, such as a plugin. Empty for any other text."""
        return ""

    def sample(self, event: Event) -> dict[str, Any]:
        """The payload that the agent would send for `event`: `read_event` backwards."""
        payload: dict[str, Any] = {
            "hook_event_name": self.events[event.moment],
            "session_id": event.session,
            "cwd": event.folder,
        }
        if event.moment == "session-start":
            payload["source"] = event.source
        if event.prompt:
            payload["prompt"] = event.prompt
        if event.subagent:
            payload["agent_id"] = event.subagent
        if event.writes:
            payload["tool_name"] = self.tools.write[0]
            payload["tool_input"] = self.sample_arguments(event.writes[0])
        return payload

    def sample_arguments(self, path: str) -> object:
        return {self.tools.path_keys[0]: path}

    def hook_variables(self, folder: str) -> dict[str, str]:
        """What the agent adds to a hook's environment."""
        return {}

    def server_variables(self, entry: Payload, inherited: Mapping[str, str]) -> dict[str, str]:
        """The environment that the agent gives the server, when its own is `inherited`."""
        own = entry.get("env") or entry.get("environment") or entry.get("envs")
        pairs = own.items() if isinstance(own, dict) else ()
        return {**inherited, **{str(name): str(value) for name, value in pairs}}


def verdict(reply: Reply) -> dict[str, str]:
    if reply.kind == "context":
        return {"additionalContext": reply.text}
    return {"permissionDecision": reply.kind, "permissionDecisionReason": reply.text}


def stdio_server(target: Target, file: ConfigFile, table: str = "mcpServers") -> KeyEntry:
    """The entry with a `type`. Agents that share `.mcp.json` must agree on it."""
    value = {"type": "stdio", "command": target.program, "args": ["mcp"]}
    shape = schemas.server(type=schemas.one_of("stdio", "local"))
    return KeyEntry("server", file, (table, NAME), value, shape, adjustable=("type",))


def plain_server(
    target: Target, file: ConfigFile, table: str = "mcpServers", **more: Any
) -> KeyEntry:
    value = {"command": target.program, "args": ["mcp"], **more}
    return KeyEntry("server", file, (table, NAME), value, schemas.server())


def folder_untrusted(target: Target, what: str, step: str) -> Obstacle:
    """From the home folder, this must not read as advice to trust all of it."""
    at_home = target.root == target.host.home
    where = "a project" if at_home else target.host.display(target.root)
    return Obstacle(f"{what} in {where} until you trust that folder", step)


def existing_first(*candidates: Path) -> list[Path]:
    """Where an agent reads several files, we edit the one that the person already has."""
    return sorted(candidates, key=lambda path: not path.is_file())
