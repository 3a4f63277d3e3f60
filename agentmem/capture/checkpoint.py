"""What this machine remembers between captures: how far each got, and today's model runs."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from agentmem.adapters.transcripts.file import Transcript, TranscriptPosition
from agentmem.base.dates import DAY, today
from agentmem.base.files import write_atomically
from agentmem.base.host import Host
from agentmem.base.locks import locked
from agentmem.base.text import short_hash
from agentmem.capture.activity import SessionActivity
from agentmem.capture.pending import capture_dir, sessions_dir
from agentmem.store.store import Store

_KEPT_DAYS = 30


@dataclass
class Checkpoint:
    work: SessionActivity = field(default_factory=SessionActivity)
    # How far `work` goes, and how far a model has read, which may be less.
    worked: TranscriptPosition = field(default_factory=TranscriptPosition)
    told: TranscriptPosition = field(default_factory=TranscriptPosition)
    # Where the transcript ended when a model was last asked, whether or not it answered.
    tried: int = 0
    # What the model last said is unfinished.
    unfinished: str = ""

    @classmethod
    def load(cls, path: Path, transcript: Transcript) -> "Checkpoint":
        """From the start, if the record is missing or damaged, or the transcript is another."""
        with suppress(OSError, ValueError, TypeError, KeyError):
            data = json.loads(path.read_bytes())
            marks = {name: TranscriptPosition(*data[name]) for name in ("worked", "told")}
            if transcript.resume_from(marks["worked"]):
                return cls(**{**data, **marks, "work": SessionActivity(**data["work"])})
        return cls()

    def save(self, path: Path) -> None:
        write_atomically(path, json.dumps(asdict(self)).encode(), mode=0o600)


def checkpoint_path(store: Store, transcript: Transcript) -> Path:
    """The same for a hook and for `agentmem capture`, so that each resumes after the other."""
    name = short_hash(f"{store.project.id}\n{transcript.path.resolve()}\n{transcript.session}")
    return sessions_dir(store.host) / f"{name}.json"


def take_model_run(host: Host, daily_limit: int) -> bool:
    """Count a run against today's limit, for all projects together. False if none is left."""
    path = capture_dir(host) / "model-runs.json"
    with locked(path.with_suffix(".lock")):
        try:
            used = int(json.loads(path.read_bytes())[today()])
        except (OSError, ValueError, TypeError, KeyError):
            used = 0
        if used < daily_limit:
            write_atomically(path, json.dumps({today(): used + 1}).encode())
        return used < daily_limit


def forget_old_sessions(host: Host) -> None:
    for path in capture_dir(host).glob("*/*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT_DAYS * DAY:
                path.unlink()
