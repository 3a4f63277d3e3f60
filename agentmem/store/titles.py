"""What is made from a title: an id, and a key that near-duplicates share."""

import re
import unicodedata

from agentmem.base.text import short_hash

_SLUG_LENGTH = 48
_FILLER = frozenset(
    "a all always an are be for in is it its of on our please s should the this we with".split()
)


def slug(title: str) -> str:
    """A name that is valid on every OS. It differs for titles that differ in any real way."""
    plain = _fold(title).replace("++", "pp").replace("'", "")
    plain = re.sub(r"(?<=[a-z])#", "sharp", plain)
    whole = re.sub(r"[^a-z0-9]+", "-", plain).strip("-")
    short = whole if len(whole) <= _SLUG_LENGTH else whole[:_SLUG_LENGTH].rpartition("-")[0]
    lost = short != whole or any(char.isalnum() and not char.isascii() for char in plain)
    if lost or not short:  # or two branches could give two memories one file name
        return f"{short}-{short_hash(title)[:6]}".lstrip("-")
    return short


def title_key(title: str) -> str:
    """The same for titles that differ only in case, punctuation, filler or word endings."""
    words = re.findall(r"\w+(?:\.\d+)*[+#]*|[<>]=?|!=", _fold(title))
    # A lone letter at the end is a name, as in "plan A".
    kept = [word for word in words[:-1] if word not in _FILLER] + words[-1:]
    return " ".join(map(_stem, kept)) or title


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    parts = unicodedata.normalize("NFKD", text.casefold())
    return "".join(char for char in parts if not "\u0300" <= char <= "\u036f")


def _stem(word: str) -> str:
    for ending in ("ing", "ed", "es", "s", "e"):
        if word.endswith(ending) and len(word) > len(ending) + 1 and word.isalpha():
            return word.removesuffix(ending)
    return word
