"""The patterns in agents' settings, in which `*` is any text and `?` is any one character."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase


def matches_any(patterns: Iterable[object], *names: str) -> bool:
    """Return whether one of the names matches one of the patterns. Other values match nothing."""
    texts = (pattern.replace("[", "[[]") for pattern in patterns if isinstance(pattern, str))
    return any(fnmatchcase(name, pattern) for pattern in texts for name in names)


def remainders(pattern: str, prefix: str) -> frozenset[str]:
    """Return the patterns for what must follow `prefix`, for the whole to match `pattern`.

    After `git_`, `git_log*` gives `log*`, `*_log` gives `*_log` and `log`, and `gh_*` gives none.
    """
    rests = {re.sub(r"\*+", "*", pattern)}
    for character in prefix:
        # A star can take the character and stay, or take nothing.
        staying = {rest for rest in rests if rest.startswith("*")}
        unstarred = (rest.removeprefix("*") for rest in rests)
        rests = staying | {rest[1:] for rest in unstarred if rest[:1] in (character, "?")}
    return frozenset(rests - {""})


def is_nested(one: str, other: str) -> bool:
    """Return whether one pattern covers the other, as `git *` covers `git log *`."""
    return matches_any([one], other) or matches_any([other], one)
