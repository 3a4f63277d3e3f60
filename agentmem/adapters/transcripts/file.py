"""Opening a transcript of any agent, and streaming it from where the last reading stopped."""

import io
import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from agentmem.adapters.agents.antigravity.transcript import AntigravityReader
from agentmem.adapters.agents.claude.transcript import ClaudeReader
from agentmem.adapters.agents.codex.transcript import CodexReader
from agentmem.adapters.agents.copilot.transcript import CopilotReader
from agentmem.adapters.agents.cursor.transcript import CursorReader
from agentmem.adapters.agents.gemini.transcript import GeminiReader
from agentmem.adapters.agents.opencode.transcript import OpenCodeReader, created, stored_messages
from agentmem.adapters.agents.windsurf.transcript import WindsurfReader
from agentmem.adapters.transcripts.events import Message, TranscriptEvent
from agentmem.adapters.transcripts.reader import TranscriptReader
from agentmem.adapters.transcripts.records import LONGEST_RECORD, parse_record
from agentmem.base.errors import Invalid, NotFound
from agentmem.base.jsondata import JsonObject, dicts_at, text
from agentmem.base.limits import MIB, Limit
from agentmem.base.text import decode, detect_encoding

READERS: dict[str, type[TranscriptReader]] = {
    "claude": ClaudeReader,
    "codex": CodexReader,
    "gemini": GeminiReader,
    "opencode": OpenCodeReader,
    "copilot": CopilotReader,
    "vscode": CopilotReader,
    "cursor": CursorReader,
    "antigravity": AntigravityReader,
    "windsurf": WindsurfReader,
}
# For what cannot be streamed: one JSON document, or text that was saved again as UTF-16.
WHOLE_FILE = Limit("exported transcript", 32 * MIB, "32 MiB")
_MOST_VALUES = 200_000
_WIDE = ("utf-16", "utf-32")


class TranscriptPosition(NamedTuple):
    """A place in a transcript. `seal` tells whether what came before it is still the same."""

    position: int = 0
    seal: int = 0


class Transcript:
    def __init__(self, path: Path, agent: str = "", session: str = "") -> None:
        """Without `agent`, the format is recognised. Only a database needs `session`."""
        if not os.path.exists(path):
            raise NotFound(f"there is no file {path}", "Check the path.")
        if not stat.S_ISREG(os.stat(path).st_mode):  # a pipe would hang
            raise Invalid(f"{path} is not a regular file", "Name a session's transcript.")
        with open(path, "rb") as file:
            head = file.read(4096)
        self.path = path
        self._is_database = head.startswith(b"SQLite format 3\0")
        self._is_wide = not self._is_database and detect_encoding(head).startswith(_WIDE)
        self._is_document = not self._is_database and _opens_document(decode(head))
        self.session = session if self._is_database else ""
        if self._is_database and not session:
            hint = "Name one with --session; `opencode session list` shows them."
            raise Invalid(f"{path} holds many sessions", hint)
        self.agent = agent or self._recognise()

    def entries(self, since: int = 0) -> Iterator[tuple[int, TranscriptEvent]]:
        """Each entry after position `since`, with the position that follows it."""
        reader = READERS[self.agent]()
        for position, record in self._records(since):
            for entry in reader.read(record):
                if not isinstance(entry, Message) or entry.text.strip() or entry.id:
                    yield position, entry

    def mark(self, position: int) -> TranscriptPosition:
        if self._is_database or self._is_document:
            return TranscriptPosition(position)
        with self._open() as file:
            file.seek(max(position - 4096, 0))
            return TranscriptPosition(position, zlib.crc32(file.read(min(position, 4096))))

    def resume_from(self, mark: TranscriptPosition) -> int:
        """The mark's position, or the start if the file has been replaced since."""
        return mark.position if self.mark(mark.position) == mark else 0

    def started(self) -> float | None:
        """When the session began, if its records say."""
        for _, record in islice(self._records(0), 50):
            with suppress(ValueError, OverflowError, OSError):
                if "info" in record:
                    return created(record["info"]) / 1000
                stamp = text(record, "timestamp") or text(record, "created_at")
                return datetime.fromisoformat(stamp).timestamp()
        return None

    def last_written(self) -> float:
        """A database's newest writes are in its write-ahead log, and leave its own time alone."""
        with suppress(OSError):
            return max(os.path.getmtime(f"{self.path}-wal"), os.path.getmtime(self.path))
        return os.path.getmtime(self.path)

    def _recognise(self) -> str:
        if self._is_database:
            return OpenCodeReader.agent
        for _, record in islice(self._records(0), 1000):
            for reader in READERS.values():
                if reader.recognises(record):
                    return reader.agent
        raise Invalid(
            f"{self.path} holds no conversation in a format that agentmem knows",
            "Name the session's file just as its agent wrote it, or an `opencode export`.",
        )

    def _records(self, since: int) -> Iterator[tuple[int, JsonObject]]:
        if self._is_database:
            yield from stored_messages(self.path, self.session, since)
        elif self._is_document:
            messages = dicts_at(parse_record(self._whole()), "messages")
            for number, message in enumerate(messages, 1):
                position = max(created(message.get("info")), number)
                if position > since:
                    yield position, message
        else:
            with self._open() as file:
                yield from _lines(file, since)

    def _whole(self) -> bytes:
        hint = "Name the agent's own transcript or database, which is read at any size."
        WHOLE_FILE.check(os.path.getsize(self.path), str(self.path), hint)
        return self.path.read_bytes()

    def _open(self) -> BinaryIO:
        if self._is_wide:
            return io.BytesIO(decode(self._whole()).encode())
        return open(self.path, "rb")


def _opens_document(head: str) -> bool:
    """Whether this is one object with `messages`: an OpenCode export, or an older Gemini chat."""
    squeezed = "".join(head.split())
    return squeezed.startswith('{"info":') or head.lstrip().partition("\n")[0].strip() == "{"


def _lines(file: BinaryIO, position: int) -> Iterator[tuple[int, JsonObject]]:
    """A half-written last line does not parse, so the position stays before it."""
    file.seek(position)
    skipping = False
    while line := file.readline(LONGEST_RECORD):
        position += len(line)
        if not skipping and not _is_too_dense(line) and (record := parse_record(line)) is not None:
            yield position, record
        skipping = not line.endswith(b"\n")


def _is_too_dense(line: bytes) -> bool:
    """Parsed, a line of tiny values takes 25 times its size."""
    return len(line) > _MOST_VALUES and sum(map(line.count, b"{[,")) > _MOST_VALUES
