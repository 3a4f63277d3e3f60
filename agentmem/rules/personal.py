"""Find the source files that git ignores. They are one person's own, and are never passed on.

The answer is kept with the stamps of the files that decide it, so a hook seldom asks git.
"""

import os
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from agentmem.base.errors import AgentmemError, explain
from agentmem.base.host import Host
from agentmem.base.stamps import settled_stamp_text, stamp_text
from agentmem.project.checkout import Checkout, checkout_at
from agentmem.project.identity import Project
from agentmem.project.ignored import ignored_files

_IGNORED = "git ignores it, so it is personal"
# So that a git that hangs does not hold up every hook.
_RETRY_SECONDS = 60


class PersonalFiles(NamedTuple):
    """The files that must not be passed on."""

    # Why, by path from the project's root.
    reasons: dict[str, str]
    # The files on which the answer depends, by absolute path.
    stamps: dict[str, str]
    # When git could not be asked, if it could not.
    failed_at: float = 0

    @property
    def is_current(self) -> bool:
        if self.failed_at and abs(time.time() - self.failed_at) > _RETRY_SECONDS:
            return False
        return all(stamp_text(path) == stamp for path, stamp in self.stamps.items())


def personal_files(host: Host, project: Project, paths: Sequence[str]) -> PersonalFiles:
    """Ask git about these files and what they link to. Without an answer, a file is withheld."""
    reasons: dict[str, str] = {}
    stamps: dict[str, str] = {}
    failed_at = 0.0

    def watch(file: Path) -> None:
        if str(file) not in stamps:
            stamps[str(file)] = settled_stamp_text(file)

    for checkout, names in _by_checkout(project, paths).items():
        withheld: Collection[str]
        try:
            withheld, reason = ignored_files(host, checkout, names.keys(), watch), _IGNORED
        except (AgentmemError, OSError) as error:
            withheld, failed_at = names.keys(), time.time()
            reason = f"it may be personal, and git could not say: {explain(error).cause}"
        reasons.update((path, reason) for name in withheld for path in names[name])
    return PersonalFiles(reasons, stamps, failed_at)


def _by_checkout(project: Project, paths: Sequence[str]) -> dict[Checkout, dict[str, list[str]]]:
    """Return the names to ask each repository about, each with the files that it stands for.

    A file in a submodule or a nested clone is that repository's. The one around it is asked only
    whether it ignores the whole of it.
    """
    top = project.checkout.root if project.checkout else project.root
    checkout_in = cache(checkout_at)
    questions: dict[Checkout, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for path in paths:
        for place in _places(project.root / path):
            inner = place
            for folder in place.parents:
                if folder.is_relative_to(top) and (checkout := checkout_in(folder)):
                    questions[checkout][inner.relative_to(folder).as_posix()].append(path)
                    inner = folder
    return questions


def _places(file: Path) -> set[Path]:
    """Return where a file is and, if it is a link, where its text is."""
    return {Path(os.path.realpath(file.parent), file.name), Path(os.path.realpath(file))}
