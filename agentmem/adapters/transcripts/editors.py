"""The editors' transcripts. None records how a command ended, so they give words and edits."""

import json
from collections.abc import Iterator
from contextlib import suppress

from agentmem.adapters.payloads import Tools, text
from agentmem.adapters.transcripts.entries import Entry, Said
from agentmem.adapters.transcripts.reader import Reader, edits
from agentmem.adapters.transcripts.records import (
    Record,
    dicts_at,
    inside_block,
    prose_at,
    without_blocks,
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


class AntigravityReader(Reader):
    agent = "antigravity"

    @staticmethod
    def recognises(record: Record) -> bool:
        return "step_index" in record and "source" in record

    def read(self, record: Record) -> Iterator[Entry]:
        content = text(record, "content")
        if record.get("source") == "USER_EXPLICIT":
            # The same source also marks a file that the person opened, or a command that they ran.
            if record.get("type") == "USER_INPUT" or content.startswith("<USER_REQUEST>"):
                typed = without_blocks(content, "ADDITIONAL_METADATA")
                yield Said("person", inside_block(typed, "USER_REQUEST"))
        elif record.get("source") == "MODEL" and record.get("type") == "PLANNER_RESPONSE":
            yield Said("agent", content)
            for tool in dicts_at(record, "tool_calls"):
                call = self.call(text(tool, "name"), tool.get("args"))
                yield from edits(call._replace(writes=tuple(map(_decoded, call.writes))))


class WindsurfReader(Reader):
    """The transcripts of Windsurf's older Cascade agent, and our journal, spelled alike."""

    agent = "windsurf"

    @staticmethod
    def recognises(record: Record) -> bool:
        return "user_input" in record or "planner_response" in record

    def read(self, record: Record) -> Iterator[Entry]:
        yield Said("person", text(record, "user_input", "user_response"))
        yield Said("agent", text(record, "planner_response", "response"))


def _decoded(value: str) -> str:
    """Antigravity sometimes encodes an argument as JSON a second time."""
    with suppress(ValueError):
        return str(json.loads(value)) if value.startswith('"') else value
    return value
