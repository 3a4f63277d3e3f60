"""Read Cursor's transcripts. They hold messages and edits, but no exit codes."""

from collections.abc import Iterator

from agentmem.adapters.payloads import Tools, text
from agentmem.adapters.transcripts.events import Entry, Said
from agentmem.adapters.transcripts.reader import Reader, edits
from agentmem.adapters.transcripts.records import (
    Record,
    dicts_at,
    prose_at,
)


class CursorReader(Reader):
    agent = "cursor"

    @staticmethod
    def recognises(record: Record) -> bool:
        return "role" in record and "message" in record

    def tools(self) -> Tools:
        return Tools(write=("StrReplace", "ApplyPatch", "Write", "Delete"), path_keys=("path",))

    def read(self, record: Record) -> Iterator[Entry]:
        prose = prose_at(record, "message", "content")
        if record.get("role") == "user":
            # Attached files come first, and one of them could spell the tag.
            yield Said("person", prose.rpartition("<user_query>")[2].partition("</user_query>")[0])
        elif record.get("role") == "assistant":
            yield Said("agent", prose)
            for block in dicts_at(record, "message", "content"):
                yield from edits(self.call(text(block, "name"), block.get("input")))
