"""Find the guards that reading some files would violate."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from agentmem.guards.edits import GuardViolation, files_below, first_covered
from agentmem.guards.lookup import GuardLookup

# How many files of a folder show whether it holds anything but guarded ones.
_FOLDER_SAMPLE = 50


def read_violations(lookup: GuardLookup, paths: Iterable[str]) -> Iterator[GuardViolation]:
    """Yield a violation for each guard that forbids reading one of these absolute paths.

    A folder counts only if all of its files are guarded. Otherwise one guard on `.env` would
    deny every search of the project.
    """
    fold_case = lookup.host.folds_case
    for path in dict.fromkeys(paths):
        for name, guards in lookup.names(path):
            if not (readable := [guard for guard in guards if guard.reads]):
                continue
            files = _files_in(path, name) if os.path.isdir(path) else [name]
            for guard in readable if files else ():
                if all(first_covered(guard.reads, [each], fold_case=fold_case) for each in files):
                    yield GuardViolation(guard, name, kind="read")


def _files_in(folder: str, name: str) -> list[str]:
    below = islice(files_below(Path(folder).resolve()), _FOLDER_SAMPLE)
    return [Path(name, Path(file).relative_to(Path(folder).resolve())).as_posix() for file in below]
