"""Read Antigravity's transcripts. They hold messages and edits, but no exit codes."""

from collections.abc import Iterator
from pathlib import Path

from agentmem.adapters.transcripts.events import Message, TranscriptEvent
from agentmem.adapters.transcripts.reader import StoredSession, TranscriptReader, edits
from agentmem.adapters.transcripts.records import first_record, inside_block, without_blocks
from agentmem.base.host import Host
from agentmem.base.jsondata import JsonObject, dicts_at, parse_json, text


class Reader(TranscriptReader):
    agent = "antigravity"

    @staticmethod
    def recognises(record: JsonObject) -> bool:
        return "step_index" in record and "source" in record

    @staticmethod
    def stored_sessions(host: Host, root: Path) -> Iterator[StoredSession]:
        # Only a folder's last conversation can be traced to it.
        for index in host.home.glob(".gemini/antigravity*/cache/last_conversations.json"):
            folders = {str(name): folder for folder, name in first_record(index).items()}
            for path in index.parent.parent.glob("brain/*/.system_generated/logs/transcript.jsonl"):
                if (name := path.parents[2].name) in folders:
                    yield StoredSession(path, name, folders[name])

    def read(self, record: JsonObject) -> Iterator[TranscriptEvent]:
        content = text(record, "content")
        if record.get("source") == "USER_EXPLICIT":
            # The same source also marks a file that the user opened, or a command that they ran.
            if record.get("type") == "USER_INPUT" or content.startswith("<USER_REQUEST>"):
                typed = without_blocks(content, "ADDITIONAL_METADATA")
                yield Message("person", inside_block(typed, "USER_REQUEST"))
        elif record.get("source") == "MODEL" and record.get("type") == "PLANNER_RESPONSE":
            yield Message("agent", content)
            for tool in dicts_at(record, "tool_calls"):
                call = self.call(text(tool, "name"), tool.get("args"))
                yield from edits(call._replace(writes=tuple(map(_decoded, call.writes))))


def _decoded(value: str) -> str:
    """Decode an argument that Antigravity has encoded as JSON a second time."""
    return str(parse_json(value, value)) if value.startswith('"') else value
