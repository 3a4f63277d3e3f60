"""Delete the caches that nothing uses any more, such as those of removed worktrees."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from agentmem.base.database import discard
from agentmem.base.dates import DAY
from agentmem.base.host import Host
from agentmem.base.settings import load_settings

# The folders of the cache that have a file for each checkout.
_FOLDERS = ("memories", "code", "git")
_ROOT_SUFFIX = ".root"
_UNUSED_SECONDS = 30 * DAY
# This runs inside other work, so one call does only so much. The next goes on.
_MOST_EXAMINED = 1000
_MOST_DELETED = 50


def record_root(cache: Path, root: Path) -> None:
    """Note which folder a cache is about, so that it can be deleted when that folder is."""
    with suppress(OSError), open(f"{cache}{_ROOT_SUFFIX}", "xb") as file:
        file.write(os.fsencode(root))


def recorded_roots(host: Host) -> set[Path]:
    """Return the folders that the caches are about."""
    roots = set()
    for note in host.cache_dir.glob(f"*/*{_ROOT_SUFFIX}"):
        with suppress(OSError):
            roots.add(os.fsdecode(note.read_bytes()))
    return {Path(root) for root in roots if os.path.isdir(root)}


def clear_unused(host: Host, *, keep: Path) -> None:
    """Delete caches whose folder is gone, or that were not used for a month."""
    found = (path for name in _FOLDERS for path in _caches_in(host.cache_dir / name))
    unused = list(islice((p for p in found if p != str(keep) and _is_unused(p)), _MOST_DELETED))
    if unused and not load_settings(host).error:
        for path in unused:
            discard(Path(path))
            with suppress(OSError):
                os.unlink(path + _ROOT_SUFFIX)


def _caches_in(folder: Path) -> Iterator[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        paths = (entry.path for entry in islice(entries, _MOST_EXAMINED))
        yield from {p.removesuffix(_ROOT_SUFFIX).removesuffix("-journal") for p in paths}


def _is_unused(path: str) -> bool:
    try:
        info = os.stat(path)
    except OSError:  # only the note of its root is left
        return True
    if time.time() - max(info.st_atime, info.st_mtime) > _UNUSED_SECONDS:
        return True
    with suppress(OSError), open(path + _ROOT_SUFFIX, "rb") as file:
        return bool(root := file.read()) and not os.path.exists(root)
    return False
