"""Read Cursor's transcripts. They hold messages and edits, but no exit codes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agentmem.adapters.payloads import Tools
from agentmem.adapters.transcripts.events import Message, TranscriptEvent
from agentmem.adapters.transcripts.reader import StoredSession, TranscriptReader, edits
from agentmem.adapters.transcripts.records import prose_at
from agentmem.base.host import Host
from agentmem.base.jsondata import JsonObject, dicts_at, text


class Reader(TranscriptReader):
    agent = "cursor"

    @staticmethod
    def recognises(record: JsonObject) -> bool:
        return "role" in record and "message" in record

    @staticmethod
    def stored_sessions(host: Host, root: Path) -> Iterator[StoredSession]:
        for history in host.home.glob(".cursor/projects/*/agent-transcripts"):
            slug = _slug(history.parent.name)
            folders = (
                list(_folders(Path(root.anchor), slug)) if slug.startswith(_slug(root)) else []
            )
            if len(folders) == 1:  # `a-b` and `a/b` have one slug, and so share their sessions
                for path in (*history.glob("*.jsonl"), *history.glob("*/*.jsonl")):
                    yield StoredSession(path, path.stem, str(folders[0]))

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


def _slug(path: Path | str) -> str:
    return re.sub("[^a-z0-9]+", "-", str(path).lower()).strip("-")


def _folders(parent: Path, slug: str) -> Iterator[Path]:
    """Yield the folders below `parent` whose paths have this slug."""
    with suppress(OSError):
        for child in parent.iterdir():
            if _slug(child) == slug and child.is_dir():
                yield child
            elif slug.startswith(f"{_slug(child)}-") and not child.is_symlink():
                yield from _folders(child, slug)
