"""The config files and hook protocol of GitHub Copilot CLI, which VS Code also uses."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from agentmem.adapters import schemas, templates
from agentmem.adapters.base import (
    CLAUDE_EVENTS,
    TIMEOUT_SECONDS,
    Adapter,
    existing_first,
    stdio_server,
    verdict,
)
from agentmem.adapters.command_lines import NAME, hook_command
from agentmem.adapters.entries import (
    BlockEntry,
    ConfigFile,
    ConfigReader,
    KeyEntry,
    ManagedFile,
    Obstacle,
    Target,
)
from agentmem.adapters.events import Abilities, Event, Moment, Reply
from agentmem.adapters.payloads import Payload, Tools, holds
from agentmem.adapters.switches import (
    HOOKS_OFF,
    SERVER_OFF,
    SettingsLayers,
    hooks_barred,
    server_barred,
    system_folder,
)
from agentmem.base.host import Host
from agentmem.base.jsondata import dig_list, text

_HANDLER = schemas.table(
    "type",
    "bash",
    "powershell",
    type=schemas.one_of("command"),
    bash=schemas.TEXT,
    powershell=schemas.TEXT,
    matcher=schemas.TEXT,
    timeoutSec=schemas.DURATION,
)
_HOOKS_FILE = schemas.table(
    "version",
    "hooks",
    version=schemas.one_of(1),
    hooks={"type": "object", "additionalProperties": schemas.list_of(_HANDLER)},
)
# Claude Code's names, which PascalCase events report, and Copilot's own.
_COPILOT_TOOLS = Tools(
    read=("Read", "view"),
    write=("Edit", "Write", "edit", "create", "apply_patch"),
    shell=("Bash", "bash", "powershell"),
    search=("Grep", "grep", "rg"),
    mcp=(".+-.+",),  # SERVER-TOOL
)
# The tools with which VS Code's own engine edits files.
EDITOR_WRITES = (
    "create_file",
    "replace_string_in_file",
    "multi_replace_string_in_file",
    "insert_edit_into_file",
    "edit_notebook_file",
    "edit_files",
)
# How a command's result ends: in the CLI, and in VS Code's engine after a failure.
_EXIT = r"(?:<[^<>]*with exit code (-?\d{1,10})>|Command exited with code (-?\d{1,10}))\s*\Z"


class Copilot(Adapter):
    name = "copilot"
    title = "Copilot CLI"
    project_marks: ClassVar[tuple[str, ...]] = (
        ".github/copilot",
        ".github/copilot-instructions.md",
        ".github/hooks",
    )
    events: ClassVar = {
        **CLAUDE_EVENTS,
        "tool-failure": "PostToolUseFailure",
        "compact": "PreCompact",
    }
    tools = Tools(
        read=(*_COPILOT_TOOLS.read, "read_file"),
        write=(*_COPILOT_TOOLS.write, *EDITOR_WRITES),
        shell=(*_COPILOT_TOOLS.shell, "run_in_terminal", "send_to_terminal"),
        path_keys=("path", "paths", "filePath", "files", "includePattern"),
        search=(*_COPILOT_TOOLS.search, "grep_search"),
        mcp=(*_COPILOT_TOOLS.mcp, "mcp_.*"),
    )
    abilities = Abilities(deny_read=True, hold_turn=True, exit_status=True)
    home_variables: ClassVar[tuple[str, ...]] = ("${HOME}", "$HOME")
    server_switches: ClassVar = {"disabled": True}
    tool_lists = ("tools", "")
    generated_prompts = ("<system_notification>", "[Terminal ")
    can_ask = True

    def folders(self, host: Host) -> list[Path]:
        # VS Code creates the folder too, and can put a `copilot` of its own on PATH.
        if any(map(Path.exists, editor_builds(host))):
            return [home(host) / "config.json"]
        program = host.which("copilot")
        return [home(host), *([Path(program)] if program else [])]

    def servers(self, target: Target) -> list[KeyEntry]:
        if target.scope == "project":  # the second is read only when the first is absent
            paths = existing_first(target.root / ".mcp.json", target.root / ".github" / "mcp.json")
            return [stdio_server(target, ConfigFile(path)) for path in paths]
        entry = stdio_server(target, ConfigFile(home(target.host) / "mcp-config.json", "jsonc"))
        value = {**entry.value, "tools": ["*"]}
        return [entry._replace(value=value, adjustable=("type", "tools"))]

    def hooks(self, target: Target) -> Iterator[ManagedFile]:
        table = {event: [self.handler(target, moment)] for moment, event in self.events.items()}
        path = target.folder(home(target.host), ".github") / "hooks" / f"{NAME}.json"
        content = json.dumps({"version": 1, "hooks": table}, indent=2) + "\n"
        yield ManagedFile("hooks", path, content, _HOOKS_FILE)

    def handler(self, target: Target, moment: Moment) -> dict[str, Any]:
        names = _COPILOT_TOOLS.watched(moment)  # the editor's own engine ignores matchers
        call = target.program, Copilot.name, moment, Copilot().failure_reply(moment)
        return {
            "type": "command",
            **({"matcher": "|".join(names)} if names else {}),
            "bash": hook_command("sh", *call),
            "powershell": hook_command("powershell", *call),
            "timeoutSec": TIMEOUT_SECONDS,
        }

    def rules(self, target: Target) -> list[BlockEntry]:
        path = target.folder(home(target.host), ".github") / "copilot-instructions.md"
        return [BlockEntry("rule", path, templates.RULE)]

    def pending_trust(self, target: Target, read: ConfigReader) -> Iterator[Obstacle]:
        trusted = dig_list(
            read(ConfigFile(home(target.host) / "config.json", "jsonc")), "trustedFolders"
        )
        if target.scope == "project" and not any(holds(str(f), str(target.root)) for f in trusted):
            yield Obstacle(
                "this project's hooks and server are skipped until you trust the folder",
                "Start `copilot` here, trust the folder, and have it remember that.",
            )

    def switched_off(self, target: Target, read: ConfigReader) -> Iterator[Obstacle]:
        yield from hooks_barred(_policy(target, read))
        for setting in _layers(target, read).deciding(True, ("disableAllHooks",)):
            yield setting.removal(HOOKS_OFF)

    def server_blocked(
        self, target: Target, read: ConfigReader, entry: Payload
    ) -> Iterator[Obstacle]:
        policy = _policy(target, read)
        yield from server_barred(policy, policy, entry)
        for setting in _layers(target, read).listing(NAME, "disabledMcpServers"):
            yield setting.exclusion(SERVER_OFF)

    def real_sender(self, payload: Payload, host: Host) -> str:
        return "vscode" if "copilot-chat" in text(payload, "transcript_path") else self.name

    def read_session(self, event: Event, payload: Payload, host: Host) -> Event:
        event = super().read_session(event, payload, host)
        # A subagent's events carry its own id as the session's.
        event = event._replace(session=text(payload, "parent_agent_id") or event.session)
        if event.transcript or not event.session.replace("-", "").isalnum():
            return event
        path = home(host) / "session-state" / event.session / "events.jsonl"
        return event._replace(transcript=str(path))

    def read_result(self, event: Event, payload: Payload) -> Event:
        if not event.command:
            return event
        result = text(payload, "tool_result", "text_result_for_llm")
        status, output = shell_result(
            result or text(payload, "tool_response") or text(payload, "error")
        )
        # The CLI gives the status of every command that has ended.
        running = status is None and bool(result)
        return event.exited(status, output)._replace(unfinished=running)

    def answer(self, moment: Moment, reply: Reply, payload: Payload) -> dict[str, Any] | None:
        """Reply twice over: the CLI reads the top level, and VS Code's engine the nested form."""
        nested = super().answer(moment, reply, payload)
        if reply.kind == "hold":
            specific = {"hookEventName": self.events[moment], **verdict(reply)}
            return {**(nested or {}), "hookSpecificOutput": specific}
        return nested if reply.kind == "nothing" else {**verdict(reply), **(nested or {})}

    def hook_variables(self, folder: str) -> dict[str, str]:
        return {"COPILOT_CLI": "1", "COPILOT_PROJECT_DIR": folder, "CLAUDE_PROJECT_DIR": folder}


def shell_result(result: str) -> tuple[int | None, str]:
    """Return a command's exit status, if its result states one, and its output."""
    ending = re.compile(_EXIT).search(result, max(0, len(result) - 300))
    return (int(ending[1] or ending[2]), result[: ending.start()]) if ending else (None, result)


def home(host: Host) -> Path:
    """Return the folder of Copilot CLI's user-level configuration."""
    return host.path_from("COPILOT_HOME") or host.home / ".copilot"


def _policy(target: Target, read: ConfigReader) -> SettingsLayers:
    folder = system_folder(
        target.host,
        linux="github-copilot",
        macos="GitHubCopilot",
        windows=("PROGRAMFILES", "GitHubCopilot"),
    )
    return SettingsLayers(
        target.host, read, [ConfigFile(folder / "managed-settings.json", "jsonc")]
    )


def _layers(target: Target, read: ConfigReader) -> SettingsLayers:
    projects = (target.root / ".github" / "copilot", target.root / ".claude")
    paths = [
        *(
            folder / name
            for name in ("settings.local.json", "settings.json")
            for folder in projects
        ),
        home(target.host) / "settings.json",
        home(target.host) / "config.json",  # where older releases kept settings
    ]
    if target.root == target.host.home:  # it does not read Claude Code's user settings
        paths = paths[-2:]
    return SettingsLayers(target.host, read, [ConfigFile(path, "jsonc") for path in paths])


def editor_profiles(host: Host) -> list[Path]:
    """Return the user folder of each build of VS Code, installed or not."""
    return list(editor_builds(host).values())


def editor_builds(host: Host) -> dict[Path, Path]:
    """Map the folder that shows that a build of VS Code is installed to its user folder."""
    editions = ("Code", "Code - Insiders")
    folders = [host.app_config / edition for edition in editions]
    folders += [folder for edition in editions for folder in host.sandboxed_configs(edition)]
    folders.append((host.path_from("XDG_DATA_HOME") or host.home / ".local/share") / "code-server")
    # The remote side of SSH, WSL, containers and Codespaces.
    remote = (".vscode-server", ".vscode-server-insiders", ".vscode-remote")
    return {
        **{folder: folder / "User" for folder in folders},
        **{host.home / name: host.home / name / "data" / "User" for name in remote},
    }
