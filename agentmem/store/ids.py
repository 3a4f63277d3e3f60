"""From what someone typed to the memory that they mean."""

import re
from collections.abc import Collection

from agentmem.base.errors import Invalid, NotFound, did_you_mean
from agentmem.base.text import one_line
from agentmem.store.memory import SCOPES


def split_scope(ref: str) -> tuple[str | None, str]:
    """`global:ID` tells apart two memories that share an id."""
    scope, colon, rest = one_line(ref).partition(":")
    return (scope, rest) if colon and scope in SCOPES else (None, one_line(ref))


def without_date(memory_id: str) -> str:
    return memory_id[11:] if re.match(r"\d{4}-\d\d-\d\d-.", memory_id) else memory_id


def choose_id(ref: str, ids: Collection[str], *, where: str = "", hint: str = "") -> str:
    """The one id that `ref` is, or is the slug of, or begins."""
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
    nearest = _nearest(without_date(wanted), slugs) or "`agentmem list` shows the ids."
    raise NotFound(f"there is no memory {one_line(ref, 80)!r}{where}", hint or nearest)


def _nearest(wanted: str, slugs: dict[str, str]) -> str:
    # difflib is slow, so in a large store it sees only the ids with most pieces in common.
    pieces = [wanted[at : at + 3] for at in range(0, min(len(wanted), 60), 2)]
    likely = sorted(slugs, key=lambda each: -sum(piece in slugs[each] for piece in pieces))[:200]
    ids = {slugs[each]: each for each in likely}
    return did_you_mean(wanted, ids, ids.__getitem__)
