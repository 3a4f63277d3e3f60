"""Read Copilot CLI's `events.jsonl`, and VS Code's transcripts, which have the same format."""

from collections.abc import Iterator
from pathlib import Path

from agentmem.adapters.agents.copilot import FOLDER
from agentmem.adapters.agents.copilot.hooks import EDITOR_WRITES, shell_result
from agentmem.adapters.payloads import Tools
from agentmem.adapters.transcripts.events import Message, SessionFolder, TranscriptEvent
from agentmem.adapters.transcripts.reader import StoredSession, TranscriptReader, edits, ran
from agentmem.base.host import Host
from agentmem.base.jsondata import JsonObject, dig, text


class Reader(TranscriptReader):
    agent = "copilot"

    @staticmethod
    def recognises(record: JsonObject) -> bool:
        return record.get("type") in ("session.start", "user.message", "assistant.message")

    @staticmethod
    def stored_sessions(host: Host, root: Path) -> Iterator[StoredSession]:
        paths = FOLDER.home(host).glob("session-state/*/events.jsonl")
        return (StoredSession(path, path.parent.name) for path in paths)

    def tools(self) -> Tools:
        return Tools(
            write=("edit", "create", "apply_patch", *EDITOR_WRITES),
            shell=("bash", "powershell"),
            path_keys=("path", "filePath"),
        )

    def read(self, record: JsonObject) -> Iterator[TranscriptEvent]:
        data = record.get("data")
        in_subagent = record.get("agentId") or dig(data, "parentToolCallId")
        match record.get("type"):
            case "session.start":
                yield SessionFolder(text(data, "context", "cwd"))
            # A `source` marks a message that a skill or another agent sent.
            case "user.message" if not in_subagent and dig(data, "source") in (None, "user"):
                yield Message("person", text(data, "content"))
            case "assistant.message" if not in_subagent:
                yield Message("agent", text(data, "content"))
            case "tool.execution_start":
                self.open_call(
                    text(data, "toolCallId"), text(data, "toolName"), dig(data, "arguments")
                )
            case "tool.execution_complete":
                yield from self._result(data)

    def _result(self, data: object) -> Iterator[TranscriptEvent]:
        call = self.close_call(text(data, "toolCallId"))
        if dig(data, "success"):
            yield from edits(call)
        yield from ran(call.command, *shell_result(text(data, "result", "content")))
