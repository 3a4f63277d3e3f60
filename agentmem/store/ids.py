"""Make memory ids from titles, and resolve what someone typed to an id."""

import re
import unicodedata
from collections.abc import Collection

from agentmem.base.errors import Invalid, NotFound, did_you_mean
from agentmem.base.text import one_line, short_hash
from agentmem.store.memory import SCOPES

_SLUG_LENGTH = 48


def slug(title: str) -> str:
    """Return a file name for a title that is valid on every OS.

    A hash is appended when the title is cut short or has letters outside ASCII.
    """
    plain = fold(title).replace("++", "pp").replace("'", "")
    plain = re.sub(r"(?<=[a-z])#", "sharp", plain)
    whole = re.sub(r"[^a-z0-9]+", "-", plain).strip("-")
    short = whole if len(whole) <= _SLUG_LENGTH else whole[:_SLUG_LENGTH].rpartition("-")[0]
    lost = short != whole or any(char.isalnum() and not char.isascii() for char in plain)
    if lost or not short:  # or two branches could give two memories one file name
        return f"{short}-{short_hash(title)[:6]}".lstrip("-")
    return short


def fold(text: str) -> str:
    """Return `text` in lower case and without accents."""
    if text.isascii():
        return text.lower()
    parts = unicodedata.normalize("NFKD", text.casefold())
    return "".join(char for char in parts if not "\u0300" <= char <= "\u036f")


def split_scope(ref: str) -> tuple[str | None, str]:
    """Split `global:ID` into scope and id. The scope is None when there is no prefix."""
    scope, colon, rest = one_line(ref).partition(":")
    return (scope, rest) if colon and scope in SCOPES else (None, one_line(ref))


def without_date(memory_id: str) -> str:
    return memory_id[11:] if re.match(r"\d{4}-\d\d-\d\d-.", memory_id) else memory_id


def choose_id(ref: str, ids: Collection[str], *, where: str = "", hint: str = "") -> str:
    """Return the one id that `ref` matches: exactly, without its date, or as a prefix."""
    wanted = ref.removesuffix(".md").lower()
    if ref in ids:
        return ref
    slugs = {each: without_date(each).lower() for each in ids}
    matches = [each for each, slug in slugs.items() if wanted in (slug, each.lower())] or [
        each
        for each, slug in slugs.items()
        if wanted and (each.lower().startswith(wanted) or slug.startswith(wanted))
    ]
    if len(matches) == 1:
        return matches[0]
    if matches:
        some = ", ".join(sorted(matches)[:5]) + (", …" if len(matches) > 5 else "")
        raise Invalid(
            f"{one_line(ref, 80)!r} names {len(matches)} memories: {some}",
            "Give more of the id.",
            code="ambiguous",
        )
    nearest = _suggest_id(without_date(wanted), slugs) or "`agentmem list` shows the ids."
    raise NotFound(f"there is no memory {one_line(ref, 80)!r}{where}", hint or nearest)


def _suggest_id(wanted: str, slugs: dict[str, str]) -> str:
    # difflib is slow, so in a large store it sees only the ids with most trigrams in common.
    trigrams = [wanted[at : at + 3] for at in range(0, min(len(wanted), 60), 2)]
    likely = sorted(slugs, key=lambda each: -sum(trigram in slugs[each] for trigram in trigrams))[
        :200
    ]
    ids = {slugs[each]: each for each in likely}
    return did_you_mean(wanted, ids, ids.__getitem__)
