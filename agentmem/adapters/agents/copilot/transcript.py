"""The `events.jsonl` of Copilot CLI, and the transcripts of VS Code, which have the same lines."""

import re
from collections.abc import Iterator

from agentmem.adapters.entries import dig
from agentmem.adapters.payloads import Tools, text
from agentmem.adapters.transcripts.events import Entry, Opened, Said
from agentmem.adapters.transcripts.reader import Reader, edits, ran
from agentmem.adapters.transcripts.records import Record

_EXIT = re.compile(r"<[^<>]*with exit code (-?\d{1,10})>\s*")


class CopilotReader(Reader):
    agent = "copilot"

    @staticmethod
    def recognises(record: Record) -> bool:
        return record.get("type") in ("session.start", "user.message", "assistant.message")

    def tools(self) -> Tools:
        in_editor = (
            *("create_file", "replace_string_in_file", "multi_replace_string_in_file"),
            *("insert_edit_into_file", "edit_notebook_file"),
        )
        return Tools(
            write=("edit", "create", "apply_patch", *in_editor),
            shell=("bash", "powershell"),
            path_keys=("path", "filePath"),
        )

    def read(self, record: Record) -> Iterator[Entry]:
        data = record.get("data")
        in_subagent = record.get("agentId") or dig(data, "parentToolCallId")
        match record.get("type"):
            case "session.start":
                yield Opened(text(data, "context", "cwd"))
            # A `source` marks a message that a skill or another agent sent.
            case "user.message" if not in_subagent and dig(data, "source") in (None, "user"):
                yield Said("person", text(data, "content"))
            case "assistant.message" if not in_subagent:
                yield Said("agent", text(data, "content"))
            case "tool.execution_start":
                self.open_call(
                    text(data, "toolCallId"), text(data, "toolName"), dig(data, "arguments")
                )
            case "tool.execution_complete":
                yield from self._result(data)

    def _result(self, data: object) -> Iterator[Entry]:
        call = self.close_call(text(data, "toolCallId"))
        if dig(data, "success"):
            yield from edits(call)
        output, bracket, last = text(data, "result", "content").rpartition("<")
        if status := _EXIT.fullmatch(bracket + last):
            yield from ran(call.command, int(status[1]), output)
