"""Codex's `rollout-*.jsonl`. Its completed items omit all injected text, unlike the raw ones."""

from collections.abc import Iterator

from agentmem.adapters.entries import dig
from agentmem.adapters.payloads import text, text_list
from agentmem.adapters.transcripts.events import Edited, Entry, Opened, Said, Using
from agentmem.adapters.transcripts.reader import Reader, ran
from agentmem.adapters.transcripts.records import Record, prose_at


class CodexReader(Reader):
    agent = "codex"

    @staticmethod
    def recognises(record: Record) -> bool:
        return record.get("type") in ("session_meta", "event_msg", "response_item")

    def read(self, record: Record) -> Iterator[Entry]:
        kind, payload = record.get("type"), record.get("payload")
        if kind == "session_meta":
            yield Opened(text(payload, "cwd"))
            yield Using(provider=text(payload, "model_provider"))
        elif kind == "turn_context":
            yield Using(model=text(payload, "model"))
        elif kind == "event_msg":
            yield from _event(payload)


def _event(payload: object) -> Iterator[Entry]:
    match dig(payload, "type"):
        case "item_completed":
            yield from _item(dig(payload, "item"))
        # Older versions have these two in place of items.
        case "user_message":
            yield Said("person", text(payload, "message"))
        case "agent_message":
            yield Said("agent", text(payload, "message"))


def _item(item: object) -> Iterator[Entry]:
    match dig(item, "type"):
        case "UserMessage":
            yield Said("person", prose_at(item, "content"))
        case "AgentMessage":
            yield Said("agent", prose_at(item, "content"))
        case "CommandExecution" if dig(item, "status") != "declined":
            script = "".join(text_list(item, "command")[-1:])  # after `bash -lc`
            yield from ran(script, dig(item, "exit_code"), text(item, "aggregated_output"))
        case "FileChange" if dig(item, "status") == "completed":
            changes = dig(item, "changes")
            for path, change in changes.items() if isinstance(changes, dict) else ():
                yield Edited(text(change, "move_path") or path)
