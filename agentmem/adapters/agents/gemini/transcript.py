"""Read Gemini CLI's `session-*.jsonl`, in which a message is written again each time it grows.

`$patch` records are skipped. They come from compaction, which retracts nothing that was said.
"""

import os
from collections import deque
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from agentmem.adapters.agents.gemini import home
from agentmem.adapters.agents.gemini.results import shell_result
from agentmem.adapters.transcripts.events import Message, Rewind, TranscriptEvent
from agentmem.adapters.transcripts.reader import StoredSession, TranscriptReader, edits, ran
from agentmem.adapters.transcripts.records import first_record, prose_at, without_blocks
from agentmem.base.host import Host
from agentmem.base.jsondata import JsonObject, dicts_at, text

_INJECTED = ("session_context", "hook_context", "state_snapshot")
_ATTACHED_FILES = "--- Content from referenced files ---"
_SHELL_MODE = "I ran the following shell command:"


class Reader(TranscriptReader):
    agent = "gemini"

    def __init__(self) -> None:
        super().__init__()
        self._finished: deque[str] = deque(maxlen=200)

    @staticmethod
    def recognises(record: JsonObject) -> bool:
        return "projectHash" in record or record.get("type") == "gemini"

    @staticmethod
    def stored_sessions(host: Host, root: Path) -> Iterator[StoredSession]:
        for path in home(host).glob("tmp/*/chats/session-*.json*"):
            header = first_record(path)
            if header.get("kind", "main") == "main":
                folder = _project_folder(path.parent.parent, root)
                yield StoredSession(path, text(header, "sessionId"), folder)

    def read(self, record: JsonObject) -> Iterator[TranscriptEvent]:
        if rewound := text(record, "$rewindTo"):
            yield Rewind(rewound)
        elif record.get("type") == "user":
            yield Message("person", _user_text(record), text(record, "id"))
        elif record.get("type") == "gemini":
            yield Message("agent", prose_at(record, "content"), text(record, "id"))
            for call in dicts_at(record, "toolCalls"):
                yield from self._tool(call)

    def _tool(self, record: JsonObject) -> Iterator[TranscriptEvent]:
        status, call_id = record.get("status"), text(record, "id")
        if status not in ("success", "error") or call_id in self._finished:
            return
        self._finished.append(call_id)
        call = self.call(text(record, "name"), record.get("args"))
        if status == "success":
            yield from edits(call)
        for result in dicts_at(record, "result")[:1] if call.command else ():
            output = text(result, "functionResponse", "response", "output")
            yield from ran(call.command, *shell_result(output))


def _user_text(record: JsonObject) -> str:
    if any("functionResponse" in part for part in dicts_at(record, "content")):
        return ""
    typed = prose_at(record, "displayContent") or prose_at(record, "content")
    typed = without_blocks(typed.partition(_ATTACHED_FILES)[0], *_INJECTED)
    return "" if typed.startswith(_SHELL_MODE) else typed


def _project_folder(history: Path, root: Path) -> str:
    """Return the folder that a history folder is for. Older releases name it by a hash."""
    try:
        return os.fsdecode((history / ".project_root").read_bytes()).strip()
    except OSError:
        return str(root) if history.name == sha256(os.fsencode(root)).hexdigest() else ""
