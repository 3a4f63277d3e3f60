"""Expand the braces in a shell word."""

import re
from collections.abc import Iterator
from itertools import product

_GROUP = r"\{([^{},]*,[^{}]*)\}"


def choices(word: str) -> Iterator[str]:
    """Yield each word that `a.{ts,tsx}` stands for. Several groups can give very many."""
    if "{" not in word:
        return iter([word])
    pieces = re.split(_GROUP, word)
    options = (piece.split(",") if at % 2 else [piece] for at, piece in enumerate(pieces))
    return map("".join, product(*options))


def count_groups(word: str) -> int:
    return len(re.findall(_GROUP, word))


def as_glob(word: str) -> str:
    """Return a glob that matches at least every choice."""
    return re.sub(_GROUP, lambda group: "**" if "/" in group[1] else "*", word)
