"""Cache what git and ssh answer, so that a hook starts no process while nothing has changed."""

import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentmem.base.errors import AgentmemError
from agentmem.base.files import write_atomically
from agentmem.base.host import Host
from agentmem.base.stamps import stamp_text
from agentmem.base.text import short_hash

# Not every change shows in a file that was read: an include can start to match a new one.
_VALID_SECONDS = 24 * 3600
# A guess is kept briefly, so that a program that hangs does not hold up every hook.
_GUESS_SECONDS = 60

# A query calls this with each further file that its answer turns out to depend on.
Watch = Callable[[Path], None]


def cached_answer(
    host: Host,
    question: str,
    sources: Sequence[Path],
    query: Callable[[Watch], Any],
    is_guess: Callable[[Any], bool] = lambda _: False,
) -> Any:
    """Return `query`'s answer, which is JSON data, running it only if a file has changed.

    When the query fails, return its last answer, or None if it never gave one.
    An answer for which `is_guess` holds is soon asked for again.
    """
    if not os.path.isfile(sources[0]):  # git would hang on a pipe
        return None
    path = host.cache_dir / "git" / f"{short_hash(f'{question} {sources[0]}')}.json"
    try:
        asked_at, stamps, answer = json.loads(path.read_bytes())
        lifetime = _GUESS_SECONDS if is_guess(answer) else _VALID_SECONDS
        is_recent = abs(time.time() - asked_at) < lifetime
        if is_recent and all(stamp_text(file) == stamp for file, stamp in stamps):
            return answer
    except (OSError, ValueError, TypeError):
        answer = None

    watched = {str(source): stamp_text(source) for source in sources}

    def watch(file: Path) -> None:
        watched.setdefault(str(file), stamp_text(file))

    with suppress(AgentmemError, OSError):
        answer = query(watch)
        # Looking at a project, as a dry run does, must not be what creates our folders.
        if host.cache_dir.is_dir():
            entry = [time.time(), list(watched.items()), answer]
            write_atomically(path, json.dumps(entry).encode(), mode=0o600)
    return answer
