"""The key that nearly equal titles share, by which duplicates are found."""

import re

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
    # The stemmer would drop an operator and split a version number, so it gets only words.
    stems = fts.stems({word for word in kept if word.isascii() and word.isalpha()})
    return " ".join(stems.get(word, word) for word in kept) or title
