"""Read Cursor's transcripts. They hold messages and edits, but no exit codes."""

from collections.abc import Iterator

from agentmem.adapters.payloads import Tools
from agentmem.adapters.transcripts.events import Message, TranscriptEvent
from agentmem.adapters.transcripts.reader import TranscriptReader, edits
from agentmem.adapters.transcripts.records import prose_at
from agentmem.base.jsondata import JsonObject, dicts_at, text


class CursorReader(TranscriptReader):
    agent = "cursor"

    @staticmethod
    def recognises(record: JsonObject) -> bool:
        return "role" in record and "message" in record

    def tools(self) -> Tools:
        return Tools(write=("StrReplace", "ApplyPatch", "Write", "Delete"), path_keys=("path",))

    def read(self, record: JsonObject) -> Iterator[TranscriptEvent]:
        prose = prose_at(record, "message", "content")
        if record.get("role") == "user":
            # Attached files come first, and one of them could contain the tag.
            yield Message(
                "person", prose.rpartition("<user_query>")[2].partition("</user_query>")[0]
            )
        elif record.get("role") == "assistant":
            yield Message("agent", prose)
            for block in dicts_at(record, "message", "content"):
                yield from edits(self.call(text(block, "name"), block.get("input")))
