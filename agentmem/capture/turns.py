"""Hash a transcript's turns, and read it without chosen turns. A fork has the same hashes.

A turn is a request of the person's, and all that follows it up to the next.
"""

import time
from collections.abc import Iterator, Set
from typing import NamedTuple

from agentmem.adapters.transcripts.events import (
    CommandRun,
    FileEdit,
    Message,
    ModelInfo,
    SessionFolder,
    TranscriptEvent,
)
from agentmem.adapters.transcripts.file import Transcript, TranscriptEntry
from agentmem.base.text import short_hash


class HashedTurns(NamedTuple):
    """The hashes of the turns up to the position `end`."""

    keys: list[str]
    end: int
    # False if time ran out before the transcript did.
    is_complete: bool


def hash_turns(
    transcript: Transcript, since: int, seconds: float, *, except_last: str = ""
) -> HashedTurns:
    """Hash the turns after position `since`, for at most `seconds`.

    `except_last` is a prompt to leave out if the transcript ends with it. Some agents write a
    prompt before they run its hook.
    """
    opening, deadline = _opening(transcript), time.monotonic() + seconds
    keys: list[str] = []
    end, last_request = since, ""
    for entry in transcript.read(since):
        if keys and entry.position > end and time.monotonic() > deadline:
            return HashedTurns(keys, end, is_complete=False)
        end = entry.position
        if _has_content(entry.event):
            last_request = _request(entry.event)
            # A turn that a slash command starts has no request, and a fork may copy only its end.
            if last_request or not keys or (entry.origin and isinstance(entry.event, Message)):
                keys.append(_key(entry, opening))
    if last_request and last_request == except_last.strip():
        keys.pop()
    return HashedTurns(keys, end, is_complete=True)


def read_without(transcript: Transcript, since: int, keys: Set[str]) -> Iterator[TranscriptEntry]:
    """Read a transcript from position `since`, without the turns that have these hashes."""
    opening = _opening(transcript) if keys else ""
    first = next((e for e in transcript.read() if _has_content(e.event)), None) if keys else None
    # Only what comes before `since` can tell whether it lies inside such a turn.
    start = 0 if first and _key(first, opening) in keys else since
    skipping = False
    for entry in transcript.read(start):
        if keys and _has_content(entry.event):
            skipping = (skipping and not _request(entry.event)) or _key(entry, opening) in keys
        if entry.position > since and (not skipping or is_context(entry.event)):
            yield entry


def is_context(event: TranscriptEvent) -> bool:
    """Whether an event only says where the session runs, or on which model."""
    return isinstance(event, ModelInfo | SessionFolder)


def _key(entry: TranscriptEntry, opening: str) -> str:
    """Hash an entry. Where it has no id or time, the `opening` message tells sessions apart."""
    return short_hash(repr((entry.origin or opening, entry.event[:2])))


def _opening(transcript: Transcript) -> str:
    first = transcript.first_message()
    return short_hash(repr(first.event[:2])) if first else ""


def _has_content(event: TranscriptEvent) -> bool:
    is_spoken = isinstance(event, Message) and bool(event.text.strip())
    return is_spoken or isinstance(event, CommandRun | FileEdit)


def _request(event: TranscriptEvent) -> str:
    """Return what the person typed, or "" for any other event."""
    return event.text.strip() if isinstance(event, Message) and event.speaker == "person" else ""
