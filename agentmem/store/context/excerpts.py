"""Cut a long memory down to the passage that matched a query."""

from collections.abc import Iterator, Mapping

from agentmem.base.secrets import redact
from agentmem.base.text import printable
from agentmem.store.ids import fold
from agentmem.store.memory import Memory
from agentmem.store.store import Hit

# A recalled memory is shown whole up to this size. Three of them fit in one hook's reply.
RECALLED_BYTES = 2400
# Words this near each other belong to one match.
_MATCH_CHARACTERS = 300
_MAX_OCCURRENCES = 50
_SENTENCE_ENDS = ("\n", ". ", "? ", "! ", "。")


def matching_part(hit: Hit, size: int = RECALLED_BYTES) -> Memory:
    """Return the hit's memory, with content over `size` bytes cut to the passage that matched."""
    content = hit.memory.content
    if len(content.encode(errors="replace")) <= size:
        return hit.memory
    content = redact(printable(content))  # a part of a secret is not recognised later
    start = passage_start(hit._replace(memory=hit.memory._replace(content=content)), lead=size // 8)
    passage = content[start : start + size].encode(errors="replace")[:size].decode(errors="ignore")
    before = "…" if start > 0 else ""
    after = "…" if start + len(passage) < len(content) else ""
    return hit.memory._replace(
        content=f"{before}{passage}{after} [cut: memory_read gives the rest]"
    )


def passage_start(hit: Hit, *, lead: int) -> int:
    """Return where the best match in the content starts: at its sentence, if `lead` reaches it."""
    content = hit.memory.content
    at = _best_match(content, dict(hit.stems))
    if at is None:
        at = len(content) - len(content.split(None, hit.words_before)[-1]) if content.strip() else 0
    earliest = max(at - lead, 0)
    ends = (
        found + len(end)
        for end in _SENTENCE_ENDS
        if (found := content.rfind(end, earliest, at)) >= 0
    )
    return max(ends, default=(earliest and content.find(" ", earliest, at) + 1) or earliest)


def _best_match(content: str, weights: Mapping[str, float]) -> int | None:
    """Return the offset at which the most weight of words follows, or None if none is there."""
    # One character for each, so that offsets stay the same.
    text = content.translate({ord(each): fold(each)[:1] or each for each in set(content)})
    # A stem is the start of its words, apart from the `i` that stands for `y`.
    starts = {stem.removesuffix("i") or stem: weight for stem, weight in weights.items()}

    def weight_after(at: int) -> float:
        window = text[at : at + _MATCH_CHARACTERS]
        return sum(weight for start, weight in starts.items() if start in window)

    places = sorted({at for start in starts for at in _occurrences(text, start)})
    best = max(places, key=weight_after, default=None)
    if best is None:
        return None
    # Skip leading words that the rest of the match repeats.
    near = [at for at in places if best <= at < best + _MATCH_CHARACTERS]
    return max(at for at in near if weight_after(at) == weight_after(best))


def _occurrences(text: str, word: str) -> Iterator[int]:
    at = -1
    for _ in range(_MAX_OCCURRENCES):
        if (at := text.find(word, at + 1)) < 0:
            return
        yield at
