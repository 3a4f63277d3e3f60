"""Find a project's sessions in every agent's history."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from agentmem.adapters.transcripts.events import Message
from agentmem.adapters.transcripts.file import Transcript
from agentmem.adapters.transcripts.reader import reader_classes
from agentmem.base.errors import AgentmemError, explain
from agentmem.base.files import is_inside
from agentmem.base.markers import DOCTOR_QUESTION
from agentmem.capture import opt_out
from agentmem.capture.session.run import INTRODUCTION
from agentmem.project.identity import project_at
from agentmem.store.store import Store


def find_sessions(store: Store, warn: Callable[[str], object]) -> Iterator[Transcript]:
    """Yield the sessions that started in this project."""
    host, is_ours = store.host, cache(partial(_is_in_project, store))
    for agent, reader in reader_classes().items():
        with reporting(warn):
            for stored in reader.stored_sessions(host, store.project.root):
                if stored.folder and not is_ours(stored.folder):
                    continue
                with reporting(warn):
                    transcript = Transcript(stored.path, agent, stored.id)
                    folder = stored.folder or transcript.folder()
                    if is_ours(folder) and not _was_started_by_us(transcript):
                        yield transcript


@contextmanager
def reporting(warn: Callable[[str], object]) -> Iterator[None]:
    """Turn a failure to read one history or session into a warning."""
    try:
        yield
    except (AgentmemError, OSError) as error:
        warn(explain(error).cause)


def _is_in_project(store: Store, folder: str) -> bool:
    # A folder that is gone may have been another repository inside this one.
    if not os.path.isabs(folder) or not os.path.isdir(folder):
        return False
    if is_inside(folder, store.host.cache_dir):  # where agents run as our model
        return False
    project = project_at(store.host, Path(folder))
    same = project.id in store.project.ids or os.path.samefile(folder, store.project.root)
    return same and not opt_out.is_excluded(store.host, store.settings, project)


def _was_started_by_us(transcript: Transcript) -> bool:
    """Whether capture or doctor started the session. A killed one stays in the history."""
    first = transcript.first_message()
    text = first.event.text if first and isinstance(first.event, Message) else ""
    return DOCTOR_QUESTION in text or INTRODUCTION in text
