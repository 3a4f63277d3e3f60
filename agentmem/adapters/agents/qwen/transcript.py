"""Read Qwen Code's `chats/<session>.jsonl`."""

from collections.abc import Iterator
from pathlib import Path

from agentmem.adapters.agents.qwen import FOLDER
from agentmem.adapters.transcripts.events import (
    Message,
    ModelInfo,
    Rewind,
    SessionFolder,
    TranscriptEvent,
)
from agentmem.adapters.transcripts.reader import StoredSession, TranscriptReader, edits, ran
from agentmem.adapters.transcripts.records import prose_at, without_blocks
from agentmem.base.host import Host
from agentmem.base.jsondata import JsonObject, dicts_at, dig, text

_INJECTED = ("qwen:user-prompt-submit-context", "system-reminder")
_ATTACHED_FILES = "--- Content from referenced files ---"


class Reader(TranscriptReader):
    agent = "qwen"

    def __init__(self) -> None:
        super().__init__()
        self._last_request = ModelInfo()

    @staticmethod
    def recognises(record: JsonObject) -> bool:
        return "parentUuid" in record and bool(dicts_at(record, "message", "parts"))

    @staticmethod
    def stored_sessions(host: Host, root: Path) -> Iterator[StoredSession]:
        folder = host.path_from("QWEN_RUNTIME_DIR") or FOLDER.home(host)
        return (StoredSession(path, path.stem) for path in folder.glob("projects/*/chats/*.jsonl"))

    def read(self, record: JsonObject) -> Iterator[TranscriptEvent]:
        if folder := text(record, "cwd"):
            yield SessionFolder(folder)
        kind, subtype = record.get("type"), record.get("subtype")
        # A rewind names only the record that it goes back to, so a turn is known by its parent.
        turn = f"after {text(record, 'parentUuid')}"
        if kind == "user" and subtype in (None, "mid_turn_user_message"):
            yield Message("person", _typed(record), turn)
        elif kind == "assistant":
            yield from self._assistant(record)
        elif kind == "tool_result":
            yield from self._result(record.get("toolCallResult"))
        elif subtype == "rewind":
            yield Rewind(turn)
        elif provider := text(record, "systemPayload", "uiEvent", "auth_type"):
            model = text(record, "systemPayload", "uiEvent", "model")
            self._last_request = ModelInfo(provider, model)

    def _assistant(self, record: JsonObject) -> Iterator[TranscriptEvent]:
        if self._last_request.model == record.get("model"):  # not a side request to another
            yield self._last_request
        yield Message("agent", prose_at(record, "message", "parts"))
        for part in dicts_at(record, "message", "parts"):
            if call := part.get("functionCall"):
                self.open_call(text(call, "id"), text(call, "name"), dig(call, "args"))

    def _result(self, result: object) -> Iterator[TranscriptEvent]:
        call, shown = self.close_call(text(result, "callId")), dig(result, "resultDisplay")
        yield from ran(call.command, dig(shown, "exitCode"), text(shown, "output"))
        if dig(result, "status") == "success":
            yield from edits(call)


def _typed(record: JsonObject) -> str:
    typed = text(record, "systemPayload", "displayText") or prose_at(record, "message", "parts")
    return without_blocks(typed.partition(_ATTACHED_FILES)[0], *_INJECTED)
