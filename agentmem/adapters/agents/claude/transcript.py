"""Read Claude Code's `<session>.jsonl`."""

from collections.abc import Iterator
from pathlib import Path

from agentmem.adapters.agents.claude import FOLDER
from agentmem.adapters.transcripts.events import Message, SessionFolder, TranscriptEvent
from agentmem.adapters.transcripts.reader import StoredSession, TranscriptReader, edits, ran
from agentmem.adapters.transcripts.records import prose_at, without_blocks
from agentmem.base.host import Host
from agentmem.base.jsondata import JsonObject, dicts_at, dig, text

_NON_MESSAGE_FLAGS = ("isMeta", "isCompactSummary", "isApiErrorMessage")
# Claude Code records text that starts like this as the user's, though nobody typed it.
_GENERATED_PREFIXES = (
    *("<command-", "<local-command-", "<bash-", "<ide_", "<task-notification", "<channel"),
    *("<teammate-message", "<user-prompt-submit-hook", "[Request interrupted"),
)


class Reader(TranscriptReader):
    agent = "claude"

    @staticmethod
    def recognises(record: JsonObject) -> bool:
        has_content = dig(record, "message", "content") is not None
        return record.get("type") in ("user", "assistant") and has_content

    @staticmethod
    def stored_sessions(host: Host, root: Path) -> Iterator[StoredSession]:
        return (
            StoredSession(path, path.stem) for path in FOLDER.home(host).glob("projects/*/*.jsonl")
        )

    def read(self, record: JsonObject) -> Iterator[TranscriptEvent]:
        if folder := text(record, "cwd"):
            yield SessionFolder(folder)
        # In a sidechain the "user" is the agent, briefing a subagent.
        is_message = not record.get("isSidechain") and not any(map(record.get, _NON_MESSAGE_FLAGS))
        kind = record.get("type")
        if kind == "assistant":
            yield from self._assistant(record, is_message)
        elif kind == "user":
            yield from self._user(record, is_message)
        elif is_message and dig(record, "attachment", "commandMode") == "prompt":  # typed mid-turn
            yield from _user_messages(record["attachment"], "prompt")

    def _assistant(self, record: JsonObject, is_message: bool) -> Iterator[TranscriptEvent]:
        if is_message:
            yield Message("agent", prose_at(record, "message", "content"))
        for block in dicts_at(record, "message", "content"):
            if block.get("type") == "tool_use" and not dig(block, "input", "run_in_background"):
                self.open_call(text(block, "id"), text(block, "name"), block.get("input"))

    def _user(self, record: JsonObject, is_message: bool) -> Iterator[TranscriptEvent]:
        blocks = dicts_at(record, "message", "content")
        results = [block for block in blocks if block.get("type") == "tool_result"]
        if is_message and not results:
            yield from _user_messages(record.get("message"), "content")
        for result in results:
            call, output = self.close_call(text(result, "tool_use_id")), prose_at(result, "content")
            if result.get("is_error"):
                if output.startswith("Exit code "):
                    yield from ran(call.command, 1, output.partition("\n")[2])
            elif not dig(record, "toolUseResult", "backgroundTaskId"):
                yield from ran(call.command, 0, output)
                yield from edits(call)


def _user_messages(message: object, key: str) -> Iterator[TranscriptEvent]:
    for part in [text(message, key), *(text(block, "text") for block in dicts_at(message, key))]:
        typed = without_blocks(part, "system-reminder")
        if not typed.startswith(_GENERATED_PREFIXES):
            yield Message("person", typed)
