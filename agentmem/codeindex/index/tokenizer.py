"""Code and tasks as search words: identifiers split, folded and stemmed."""

import re
from itertools import pairwise

from agentmem.store.index.tokenizer import terms

_IDENTIFIER = re.compile(r"\w+|\n")
_PUNCTUATION = {n: " " for n in range(128) if not _IDENTIFIER.match(chr(n))}
_PART = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
# Far fewer than for memories: in code `before`, `all` and `once` are names.
_STOP_WORDS = frozenset(
    """an and are as at be by can do does for from has have how if in into is it its of on or
    should so that the their this to was we what when where which while why will with you""".split()
)
_MAX_IDENTIFIER_LENGTH = 80
_MAX_CACHED = 200_000
# SQLite's Porter stemmer cannot be called from Python, where words are traced to their lines.
# This stemmer also gives related identifiers one stem: parse, parser, parsing.
_PLURAL = re.compile(r"(?<=...)(?<![sui])s$")
_ENDING = re.compile(r"(?<=...)(?:ing|(?<!e)ed|(?<=[st])ion|(?<=[st])or|(?<=....)er|ment|ly)$")
_TAIL = re.compile(r"(?<=...)(?:ie|[eiy]|(?<=([bdglmnprt]))\1)$")


class _WordCache(dict[str, str]):
    """Each identifier's words. Code repeats few identifiers, so most look-ups stay in C."""

    def __missing__(self, identifier: str) -> str:
        if len(self) > _MAX_CACHED:
            self.clear()
        self[identifier] = words = "\n" if identifier in "\n\0" else _split(identifier)
        return words


_WORD_CACHE = _WordCache()


def tokenize(text: str) -> str:
    """Return the search words of `text`, each between spaces and on its original line."""
    if text.isascii():  # three times as quick as the pattern
        identifiers = text.translate(_PUNCTUATION).replace("\n", " \0 ").split()
    else:
        identifiers = _IDENTIFIER.findall(text)
    return f" {' '.join(filter(None, map(_WORD_CACHE.__getitem__, identifiers)))} "


def pairs(text: str) -> list[str]:
    """Join each two adjacent words, the way `contentType` or `content_type` is indexed."""
    plain = [word.lower() for word in re.findall(r"[A-Za-z0-9]+", text)]
    neighbours = (pair for pair in pairwise(plain) if _STOP_WORDS.isdisjoint(pair))
    return list(dict.fromkeys(_stem("".join(pair)) for pair in neighbours))


def words(text: str) -> list[str]:
    """The distinct words of `text`, in order."""
    return list(dict.fromkeys(tokenize(text).split()))


def _split(identifier: str) -> str:
    if not identifier.isascii():
        return " ".join(map(_stem, terms(identifier)))
    if len(identifier) > _MAX_IDENTIFIER_LENGTH:
        return ""
    parts = [part.lower() for part in _PART.findall(identifier)]
    whole = ["".join(parts)] if len(parts) > 1 else []
    return " ".join(_stem(w) for w in (*parts, *whole) if len(w) > 1 and w not in _STOP_WORDS)


def _stem(word: str) -> str:
    return _TAIL.sub("", _ENDING.sub("", _PLURAL.sub("", word)))
