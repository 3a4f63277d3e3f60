"""Text as search terms. SQLite stems them afterwards."""

import re
from collections.abc import Iterator

STOP_WORDS = frozenset(
    """a about above after again all also am an and any are aren as at be because been before
    being below between both but by can cannot could couldn d did didn do does doesn doing don
    down during each few for from further had hadn has hasn have haven having he her here hers
    herself him himself his how i if in into is isn it its itself just ll m me more most my myself
    no nor not now of off on once only or other our ours ourselves out over own re s same she
    should shouldn so some such t than that the their theirs them themselves then there these they
    this those through to too under until up us ve very was wasn we were weren what when where
    which while who whom why will with won would wouldn you your yours yourself""".split()
)
_NAME = re.compile(r"\w+(?:[-./\\:]+\w+)*")


def terms(text: str) -> list[str]:
    """The distinct folded words of `text`, without stop words."""
    return list(dict.fromkeys(token for token in tokens(text) if token not in STOP_WORDS))


def tokens(text: str) -> Iterator[str]:
    if not text.isascii():
        import unicodedata

        text = "".join(
            c for c in unicodedata.normalize("NFKD", text) if not "\u0300" <= c <= "\u036f"
        )
        text = re.sub(
            "[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+",
            lambda run: " ".join(["", *(run[0][i : i + 2] for i in range(len(run[0]))), ""]),
            unicodedata.normalize("NFC", text),
        )
    for name in _NAME.findall(text):
        parts = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
        yield from (part.casefold() for part in parts)
        if len(parts) > 1:
            yield "".join(parts).casefold()
