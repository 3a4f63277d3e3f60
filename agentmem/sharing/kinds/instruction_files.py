"""Read a file of instructions: the person's own text, and a block that was shared into it."""

import re
from pathlib import Path
from typing import NamedTuple

from agentmem.base.files import read_limited
from agentmem.base.limits import PROMPT_FILE
from agentmem.base.markers import ANY_BLOCK, MARK, SHARED_MARKERS
from agentmem.base.text import decode, encoding_problem, short_hash
from agentmem.installer.editors.marked_block import MarkedBlock

# The block's first line names its source and its hash, so it is understood in any clone.
_HEAD = "<!-- A copy of {origin} ({digest}). Change it there. -->"
_HEAD_PATTERN = r"<!-- A copy of (.+) \((\w+)\)\. Change it there\. -->"


class SharedText(NamedTuple):
    """The text of a shared block."""

    origin: str
    text: str
    is_edited: bool


class InstructionFile(NamedTuple):
    path: Path
    real: Path
    whole: str
    # Without any block of ours.
    own: str
    shared: SharedText | None
    # Whether every agent can read it through a link: it is UTF-8, and has nothing of ours.
    is_plain: bool


def read_instructions(path: Path, real: Path) -> InstructionFile:
    data = read_limited(real, PROMPT_FILE)
    whole = tidy(decode(data))
    own = "" if MARK in whole else tidy(re.sub(ANY_BLOCK, "", whole))
    shared = None
    if lines := MarkedBlock(path.name, *SHARED_MARKERS).read(whole):
        head, text = re.fullmatch(_HEAD_PATTERN, lines[0]), tidy("\n".join(lines[1:]))
        shared = SharedText(head[1] if head else "", text, not head or head[2] != _digest(text))
    is_plain = own == whole and b"\0" not in data and not encoding_problem(data)
    return InstructionFile(path, real, whole, own, shared, is_plain)


def block_text(origin: str, text: str) -> str:
    """Return what stands between the markers."""
    return f"{_HEAD.format(origin=origin, digest=_digest(text))}\n{text}\n"


def tidy(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).strip("\n").rstrip()


def words(text: str) -> str:
    """Return a text without what an editor may change: line ends, and spaces."""
    return " ".join(text.replace("&lt;!--", "<!--").split())


def is_mostly_in(text: str, other: str) -> bool:
    """Return whether half of a text is lines that another has too."""
    known = set(map(words, other.splitlines()))
    lines = list(map(words, text.splitlines()))
    return 0 < sum(map(len, lines)) <= 2 * sum(len(line) for line in lines if line in known)


def _digest(text: str) -> str:
    return short_hash(words(text))[:8]
