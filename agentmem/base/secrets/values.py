"""Tell a secret value from a name, a placeholder or a reference to where the secret is kept."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_PLACEHOLDER = (
    r"(?i)^(?:\$[{(]|\{[{%]|%\w+%|%[s(]|<%|#\{)|^<.*>\W*$|^\{.*\}\W*$|\*{3}|x{4}|\.{3}|…"
    r"|(?<![a-z])(?:your|my)[_-]|^your|example|placeholder|redacted|change[_-]?(?:me|it|this)|dummy"
)
_REFERENCE = "|".join(
    (
        r"[$@:<{\[(][A-Za-z_][\w.,:/ ()\[\]<>}-]*",  # $DB_PASSWORD, <your password>
        r"[A-Za-z_][\w.:>-]{2,}[(\[](?!\d+[A-Za-z])[\w.,()\[\]{}$=:/ -]*",  # os.environ["X"]
        r"(?:[a-z_]+|[A-Z][a-z]+(?=\.[A-Za-z_.]+\W*$))(?:\??\.[A-Za-z_]\w*)+\W*",  # settings.token
        r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\W*",  # DB_PASSWORD
        r"(?:[~.]{0,2}/|[A-Z]:\\|\w+://|(?:arn|vault|env|file|ssm):)[\w./:#\\-]+",  # ~/.netrc
        r"[a-z][\w-]*(?:/[a-z][\w.-]*)+",  # prod/db/main
    )
)
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"


class Secret(NamedTuple):
    """The kind of a secret, and its place in a text."""

    kind: str
    start: int
    end: int


def matches(pattern: str, text: str, *needed: str) -> Iterator[re.Match[str]]:
    """Search for a pattern, every match of which holds one of the `needed` texts, in any case.

    Most texts hold none, and a hook then saves the time that compiling the pattern takes.
    """
    folded = text.casefold()
    return re.finditer(pattern, text) if any(each in folded for each in needed) else iter(())


def is_placeholder(value: str) -> bool:
    """Whether `value` stands in for a secret, or is code or a path that leads to one."""
    if re.search(_PLACEHOLDER, value):
        return True
    return bool(re.fullmatch(_REFERENCE, value)) and all(map(is_name, segments(value)))


def segments(value: str) -> list[str]:
    """Split `value` into its runs of letters and digits."""
    return re.findall(r"[A-Za-z0-9]+", value)


def is_name(segment: str) -> bool:
    """Whether a run of letters and digits reads as words, such as `nextPageToken2` or `k8s`."""
    pieces = re.findall(_PIECE, segment)
    if len(pieces) <= 3 and len(segment) <= 6:
        return True
    if re.fullmatch(r"(?i)(?=.*[a-f])(?=.*\d)[\da-f]{12,}", segment):
        return False
    if len(pieces) <= 2 and len(segment) <= 15:
        return True
    numbers = [piece for piece in pieces if piece.isdigit()]
    digits = sum(map(len, numbers))
    if len(numbers) > 2 or digits > 8:
        return len(pieces) == 1
    in_words = sum(len(piece) for piece in pieces if _is_word(piece))
    return in_words >= 0.7 * (len(segment) - digits)


def looks_random(value: str) -> bool:
    """Whether much of `value` is neither words nor numbers."""
    if re.fullmatch(r"\d+\.\d+(?:[eE][+-]?\d{1,3})?", value):  # a decimal number
        return False
    parts = segments(value)
    random = sum(len(part) for part in parts if not is_name(part))
    return random >= 8 and random * 3 >= sum(map(len, parts))


def _is_word(piece: str) -> bool:
    if piece.isupper() and len(piece) in (3, 4):  # an acronym
        return True
    word = piece.lower()
    has_vowel = len(word) >= 3 and re.search("[aeiouy]", word)
    return bool(has_vowel) and not re.search("[^aeiouy]{6}|q[^ul]|[jvxz][^aeiouyctpz]", word)
