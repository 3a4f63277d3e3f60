"""The parts of a request to a model."""

import re
from collections.abc import Iterable

from agentmem.base.secrets import redact
from agentmem.store.context import markup
from agentmem.store.context.redaction import with_redacted_content
from agentmem.store.memory import Memory
from agentmem.store.store import Filter, Store

_MOST_KNOWN = 20


def section(tag: str, text: str) -> str:
    """A part of a prompt that its text cannot close."""
    inside = re.sub(rf"(?i)<(?=[\s/]{{0,20}}{tag})", "&lt;", text)
    return f"<{tag}>\n{inside}\n</{tag}>"


def shown(memories: Iterable[Memory]) -> str:
    return redact("\n".join(markup.full(with_redacted_content(m), most=600) for m in memories))


def known_section(store: Store, text: str) -> str:
    """The memories that `text` touches on. The ranker takes a short query, so it goes in pieces."""
    step = max(1000, len(text) // 40)
    hits = [
        hit
        for start in range(0, len(text), step)
        for hit in store.search(text[start : start + step], Filter(current=True), hurried=True)
        if is_settled(hit.memory)
    ]
    best_first = {hit.memory.identity: hit.memory for hit in sorted(hits, key=lambda h: -h.score)}
    return section("known", shown(list(best_first.values())[:_MOST_KNOWN]))


def is_settled(memory: Memory) -> bool:
    """A fact that explains a candidate, or is mentioned in a handoff, is still worth saving."""
    return memory.type != "handoff" and not memory.is_candidate
