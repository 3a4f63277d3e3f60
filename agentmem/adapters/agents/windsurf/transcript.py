"""Read Windsurf's transcripts. They hold only messages."""

from collections.abc import Iterator

from agentmem.adapters.payloads import text
from agentmem.adapters.transcripts.events import Entry, Said
from agentmem.adapters.transcripts.reader import Reader
from agentmem.adapters.transcripts.records import (
    Record,
)


class WindsurfReader(Reader):
    """The transcripts of Windsurf's older Cascade agent, and our journal, spelled alike."""

    agent = "windsurf"

    @staticmethod
    def recognises(record: Record) -> bool:
        return "user_input" in record or "planner_response" in record

    def read(self, record: Record) -> Iterator[Entry]:
        yield Said("person", text(record, "user_input", "user_response"))
        yield Said("agent", text(record, "planner_response", "response"))
