"""Read Windsurf's transcripts. They hold only messages."""

from collections.abc import Iterator

from agentmem.adapters.transcripts.events import Message, TranscriptEvent
from agentmem.adapters.transcripts.reader import TranscriptReader
from agentmem.base.jsondata import JsonObject, text


class Reader(TranscriptReader):
    """Reads the older Cascade agent's transcripts, and our fallback log in the same format."""

    agent = "windsurf"

    @staticmethod
    def recognises(record: JsonObject) -> bool:
        return "user_input" in record or "planner_response" in record

    def read(self, record: JsonObject) -> Iterator[TranscriptEvent]:
        yield Message("person", text(record, "user_input", "user_response"))
        yield Message("agent", text(record, "planner_response", "response"))
