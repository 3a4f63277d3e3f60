"""The key that nearly equal titles share, by which duplicates are found."""

import re
from functools import lru_cache

from agentmem.store.ids import fold
from agentmem.store.index import fts

_FILLER = frozenset(
    "a all always an are be for in is it its of on our please s should the this we with".split()
)


def title_key(title: str) -> str:
    """Return a key shared by titles that differ only in case, punctuation, filler or endings."""
    words = re.findall(r"\w+(?:\.\d+)*[+#]*|[<>]=?|!=", fold(title))
    # A lone letter at the end is a name, as in "plan A".
    kept = [word for word in words[:-1] if word not in _FILLER] + words[-1:]
    return " ".join(map(_stem, kept)) or title


@lru_cache(maxsize=8192)  # each call is an SQL query, and titles repeat their words
def _stem(word: str) -> str:
    # The stemmer would drop an operator and split a version number, so it gets only words.
    return fts.stems([word])[word] if word.isascii() and word.isalpha() else word
