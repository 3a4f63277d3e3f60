"""Recognise the copy that a sync tool leaves beside a file that two machines changed.

A copy is not listed or recalled, and `write/conflicts.py` settles it. Until then the guards of
both the copy and the original apply. A file with a guard counts as a copy only if its name leaves
no doubt: otherwise, creating a similarly named file could hide it.
"""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from agentmem.base.text import one_line, short_hash
from agentmem.store.folders import placeholder
from agentmem.store.format.reader import ParsedMemory, load_memory
from agentmem.store.memory import Memory

# Dropbox and others translate the word.
_WORD = r"(?i:[ck]onfli|конфл|競合|冲突|衝突|충돌)"
# Endings that nobody types. Such a file is a copy even if its original has been deleted.
_CERTAIN = (
    r"\.sync-conflict-\d{8}-\d{6}.*",  # Syncthing
    r"\.conflict-[0-9a-f]{12}",  # `copy_path`
    # Dropbox, Nextcloud, Seafile, Obsidian, Proton Drive, Unison
    r" ?\([^()]*(?i:conflicted copy|sfconflict|edit conflict|conflict_on).*\)",
    r"_conflict-\d{8}-\d{6}",  # ownCloud
    r"_[^_]+_[A-Z][a-z]{2}-\d\d-\d{6}-\d{4}_\w*Conflict\w*",  # Synology
)
# Endings that mark a copy when the original is beside it.
_LIKELY = (
    rf" ?[(\[].*{_WORD}.*[)\]].*",  # pCloud, Google Drive, translations
    r"\.[Cc]onflict\d*",  # Resilio, rclone
    r"_(BACKUP|BASE|LOCAL|REMOTE)_\d+",  # git mergetool
    # OneDrive, on computers with the names that Windows and macOS gave them
    r"-((DESKTOP|LAPTOP)-[A-Z0-9]{7}|([A-Z][^ -]*s[ -])?(MacBook|iMac|Mac[ -](mini|Studio))).*",
)
# iCloud, Google Drive and MEGA add only a number, as a person may: "Python 3.md".
_NUMBER = r" \d{1,2}|( |_conf)?\(\d{1,2}\)"
# OneDrive adds the computer's name, whatever that is.
_COMPUTER = r"-.*[A-Z].*"
_ALIKE = 0.6  # the share of words in common

_Test = Callable[[Memory, Memory], bool]


def copy_path(original: Path, data: bytes) -> Path:
    """Return where to keep `data`, another machine's text of `original`, for `review` to settle.

    The name depends only on the text, so machines that meet the same conflict write one file.
    """
    return original.with_name(f"{original.stem}.conflict-{short_hash(data)}{original.suffix}")


def may_be_copy(name: str) -> bool:
    """Whether a file could be a copy, going by its name. The ids that we make never are."""
    return not re.fullmatch(r"[a-z0-9-]*", name[:-3])


def is_certain_copy(name: str) -> bool:
    return may_be_copy(name) and any(_stems(name[:-3], _CERTAIN))


def original_of(path: str) -> str | None:
    """Return the path of the file that this one is a conflict copy of, or None."""
    folder, name = os.path.split(path)
    if not may_be_copy(name):
        return None

    def originals(*endings: str) -> Iterator[str]:
        return (os.path.join(folder, stem + name[-3:]) for stem in _stems(name[:-3], endings))

    if certain := next(originals(*_CERTAIN), None):
        return certain
    tests: dict[str, _Test | None] = dict.fromkeys(_LIKELY)
    tests |= {_NUMBER: _are_alike, _COMPUTER: _have_one_title}
    for ending, test in tests.items():
        for original in filter(os.path.isfile, originals(ending)):
            one, other = load_memory(original, "local"), load_memory(path, "local")
            if other and other.memory.guard:
                return None
            if test is None or (one and other and test(one.memory, other.memory)):
                return original
    return None


def load_unless_copy(path: str, scope: str) -> ParsedMemory | None:
    """Like `load_memory`, but a conflict copy gives only a problem, and its guard."""
    original, parsed = original_of(path), load_memory(path, scope)
    if original is None or parsed is None:
        return parsed
    fix = "Delete it in that repository." if scope == "org" else "Run `agentmem review`."
    name = one_line(os.path.basename(original))
    if parsed.memory.guard:
        problem = f"it is a conflict copy of {name}, and only its guard applies. {fix}"
        return ParsedMemory(parsed.memory, (problem,), usable=False)
    problem = f"it is a conflict copy of {name}, and is left out. {fix}"
    return ParsedMemory(placeholder(path, scope), (problem,), usable=False)


def _stems(stem: str, endings: tuple[str, ...]) -> Iterator[str]:
    """Yield what is left of `stem` without one of `endings`, for each way to remove one."""
    pattern = re.compile("|".join(f"(?:{ending})" for ending in endings))
    return (stem[:at] for at in range(1, len(stem)) if pattern.fullmatch(stem, at))


def _have_one_title(one: Memory, other: Memory) -> bool:
    return one.title == other.title


def _are_alike(one: Memory, other: Memory) -> bool:
    from difflib import SequenceMatcher  # noqa: PLC0415

    first, second = (f"{each.title} {each.content}".split()[:500] for each in (one, other))
    is_similar = SequenceMatcher(None, first, second, autojunk=False).ratio() >= _ALIKE
    return _have_one_title(one, other) or (one.files == other.files and is_similar)
