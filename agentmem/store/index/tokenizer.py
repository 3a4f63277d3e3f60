"""Split text into search terms: case and accents folded, and identifiers split into parts."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple
from unicodedata import category, normalize

from agentmem.store.index.wordlists import STOP_WORDS, USUAL_FORM

# Everything but ASCII punctuation. Unlike \w it keeps vowel signs, as in Hindi, in their word.
_LETTERS = r"[^\x00-/:-@\[-`{-\x7f]+"
_NAME = rf"{_LETTERS}(?:[-_./\\:@]{{1,3}}{_LETTERS})*(?:(?<=\b[A-Za-z])(?:\+\+|#))?"
_CAMEL_CASE_BOUNDARY = (
    r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
)
_NUMBER_SUFFIX = r"(?<=[A-Za-z])(?=[0-9]+(?:_|$))"
# Scripts that put no spaces between words: Thai to Myanmar, Khmer, kana, Han, Hangul, more Han.
_UNSPACED = (
    ("\u0e00", "\u0eff"),
    ("\u1000", "\u109f"),
    ("\u1780", "\u17ff"),
    ("\u3005", "\u30ff"),
    ("\u3400", "\u9fff"),
    ("\uac00", "\ud7af"),
    ("\U00020000", "\U000323af"),
)
# Accents, variation selectors, and the soft hyphens and joiners that pasted text hides in words.
_IGNORED = (("\u0300", "\u036f"), ("\ufe00", "\ufe0f"), ("\xad", "\xad"), ("\u200c", "\u200d"))
# Letters whose accent Unicode does not decompose.
_PLAIN = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}


class Name(NamedTuple):
    """One word as written. `api.getUser` has the parts api, get and user.

    Its `wholes` are the joined forms, apigetuser and getuser.
    """

    written: str
    parts: tuple[str, ...]
    wholes: tuple[str, ...] = ()


def terms(text: str) -> list[str]:
    """Return the distinct folded words of `text`, without stop words."""
    return list(dict.fromkeys(term for name in names(text) for term in name.parts + name.wholes))


def names(text: str) -> Iterator[Name]:
    """Yield each word or identifier of `text`, with its terms."""
    for written in re.findall(_NAME, text if text.isascii() else _fold(text)):
        if is_unspaced(written):
            yield _bigrams(written)
        elif not _is_plain(written):
            yield from _split_identifier(written)
        elif (word := written.casefold()) not in STOP_WORDS:
            yield Name(written, (USUAL_FORM.get(word, word),))


def is_unspaced(text: str) -> bool:
    """Whether `text` starts in a script that puts no spaces between words."""
    first = text[0]
    return first >= "\u0e00" and any(low <= first <= high for low, high in _UNSPACED)


def _is_plain(written: str) -> bool:
    """Whether this is a number or an ordinary word, which has nothing to split."""
    if written.isalpha():
        return len(written) == 1 or written[1:].islower()
    return written.isdigit()


def _split_identifier(written: str) -> Iterator[Name]:
    segments = [
        re.sub(f"{_CAMEL_CASE_BOUNDARY}|{_NUMBER_SUFFIX}", "_", segment)
        .casefold()
        .replace("_", " ")
        .split()
        for segment in re.split(r"[-./\\:@]", written)
    ]
    parts = [part for segment in segments for part in segment]
    wholes = dict.fromkeys("".join(each) for each in (parts, *segments) if len(each) > 1)
    kept = tuple(USUAL_FORM.get(part, part) for part in parts if part not in STOP_WORDS)
    if kept or wholes:
        yield Name(written, kept, tuple(USUAL_FORM.get(whole, whole) for whole in wholes))


def _bigrams(run: str) -> Name:
    """Split an unspaced script into character bigrams, which needs no dictionary."""
    return Name(run, tuple(run[i : i + 2] for i in range(max(len(run) - 1, 1))))


def _fold(text: str) -> str:
    """Remove accents and symbols, and put spaces around each run of an unspaced script."""
    text = normalize("NFKD", text)
    plain: dict[int, str] = {}
    for character in set(text):
        if any(low <= character <= high for low, high in _IGNORED):
            plain[ord(character)] = ""
        elif character.lower() in _PLAIN:
            plain[ord(character)] = _PLAIN[character.lower()]
        elif not character.isascii() and category(character)[0] not in "LMN":
            plain[ord(character)] = " "
    text = normalize("NFC", text.translate(plain))
    unspaced = set(filter(is_unspaced, set(text)))
    if not unspaced:
        return text
    return " ".join("".join(run) for _, run in groupby(text, unspaced.__contains__))
