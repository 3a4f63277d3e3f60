"""Remember what was said while capture was off, so that no later capture reads it.

A session can be resumed or forked with capture on, and a fork copies its messages to a new
transcript. So the hooks store hashes of such a session's turns, and capture skips every turn that
has one. Until a turn has been hashed, a note names its transcript.
"""

import json
import math
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentmem.adapters import registry
from agentmem.adapters.events import Event
from agentmem.base.errors import AgentmemError
from agentmem.base.files import append_privately, make_private_dir, write_atomically
from agentmem.base.host import Host
from agentmem.base.text import short_hash
from agentmem.state.paths import capture_dir

# Why capture was off, as a folder's name: `AGENTMEM_CAPTURE=0`, or the settings. The first holds
# against every capture. The second holds against those that the person did not ask for.
OPTED_OUT, PAUSED = REASONS = ("opted-out", "paused")
# A hook leaves the rest of a long transcript to the next.
_HOOK_SECONDS = 1.0


class _Note(NamedTuple):
    """How far the transcript of a session that ran with capture off has been hashed."""

    agent: str = ""
    transcript: str = ""
    session: str = ""
    position: int = 0
    seal: int = 0
    # Whether what follows `position` was also said with capture off.
    is_open: bool = True


def record_off(host: Host, reason: str, agent: str, event: Event) -> None:
    """Record a hook event of a session that runs with capture off."""
    protocol = registry.get(agent).protocol
    if protocol.needs_fallback_log and not event.transcript:
        return  # nothing is logged, so there is nothing to withhold
    path = _note_path(host, reason, event.session or event.transcript)
    note = _load(path) or _Note()
    if event.transcript not in ("", note.transcript):
        _hash_turns(host, reason, note, seconds=_HOOK_SECONDS)
        note = _Note(agent, event.transcript, event.session)
    note = note._replace(is_open=True)
    if event.name != "prompt":
        note = _hash_turns(host, reason, note, seconds=_HOOK_SECONDS)
    if protocol.transcript_delay:  # the turn may not have been written yet
        note = note._replace(is_open=True)
    _save(path, note, keep=event.name != "session-end")


def record_on(host: Host, agent: str, event: Event) -> None:
    """Record that a session runs with capture on, so that its later turns are not withheld."""
    for reason in REASONS:
        path = _note_path(host, reason, event.session or event.transcript)
        if note := _load(path):
            if not os.path.isfile(note.transcript):
                note = _Note(agent, event.transcript, event.session, is_open=note.is_open)
            note = _hash_turns(host, reason, note, seconds=_HOOK_SECONDS, prompt=event.prompt)
            _save(path, note, keep=False)


def load_withheld(host: Host, root: Path, reasons: Sequence[str]) -> set[str]:
    """Return the hashes of the turns that are withheld for these reasons, in any project."""
    keys: set[str] = set()
    for reason in reasons:
        paths = _folder(host, reason).glob("[!.]*")
        notes = {path: note for path in paths if (note := _load(path)) and note.is_open}
        if not all(note.transcript for note in notes.values()):
            notes |= _find_transcripts(host, root, reason, notes)
        # These sessions still run, were killed, or wrote their last turn after their last hook.
        for note in notes.values():
            keys.update(_read_turns(note, math.inf)[0])
        with suppress(FileNotFoundError):
            keys.update(_keys_path(host, reason).read_text("ascii", "replace").split())
    return keys


def _hash_turns(host: Host, reason: str, note: _Note, *, seconds: float, prompt: str = "") -> _Note:
    """Store the hashes of an open note's turns. Return it closed, if all could be read."""
    keys, note = _read_turns(note, seconds, prompt) if note.is_open else ([], note)
    if keys:
        append_privately(_keys_path(host, reason), "".join(f"\n{key}" for key in keys))
    return note


def _read_turns(note: _Note, seconds: float, prompt: str = "") -> tuple[list[str], _Note]:
    """Return the hashes of the turns after a note's position, and the note that follows them."""
    # A hook imports this module, and usually reads no transcript.
    from agentmem.adapters.transcripts.file import Transcript, TranscriptPosition  # noqa: PLC0415
    from agentmem.capture.turns import hash_turns  # noqa: PLC0415

    try:
        transcript = Transcript(Path(note.transcript), note.agent, note.session)
        since = transcript.resume_from(TranscriptPosition(note.position, note.seal))
        turns = hash_turns(transcript, since, seconds, except_last=prompt)
        position, seal = transcript.mark(turns.end)
    except (AgentmemError, OSError):  # it may be there by the next hook or capture
        return [], note
    return turns.keys, note._replace(position=position, seal=seal, is_open=not turns.is_complete)


def _find_transcripts(
    host: Host, root: Path, reason: str, notes: dict[Path, _Note]
) -> dict[Path, _Note]:
    """Look in the agents' histories for the sessions whose notes name no transcript."""
    from agentmem.adapters.transcripts.reader import reader_classes  # noqa: PLC0415

    found = {}
    for agent, reader in reader_classes().items():
        with suppress(AgentmemError, OSError):
            for stored in reader.stored_sessions(host, root):
                path = _note_path(host, reason, stored.id)
                if path in notes and not notes[path].transcript:
                    note = _Note(agent, str(stored.path), stored.id)
                    note = _hash_turns(host, reason, note, seconds=math.inf)
                    found[path] = note._replace(is_open=True)
                    _save(path, found[path], keep=True)
    return found


def _load(path: Path) -> _Note | None:
    try:
        return _Note(*json.loads(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, TypeError):  # 0.2.0 left an empty file: all of the session is withheld
        return _Note()


def _save(path: Path, note: _Note, *, keep: bool) -> None:
    """Write a note. Delete a closed one, unless `keep` is set to avoid hashing its turns again."""
    if note.is_open or keep:
        make_private_dir(path.parent)
        write_atomically(path, json.dumps(note).encode(), mode=0o600)
    else:
        path.unlink(missing_ok=True)


def _note_path(host: Host, reason: str, session: str) -> Path:
    return _folder(host, reason) / short_hash(session)


def _keys_path(host: Host, reason: str) -> Path:
    return capture_dir(host) / "kept" / "withheld" / reason


def _folder(host: Host, reason: str) -> Path:
    # One level deeper than the files that are deleted after 30 days.
    return capture_dir(host) / "kept" / reason
