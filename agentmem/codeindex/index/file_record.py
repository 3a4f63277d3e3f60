"""Read one file into the rows that the index keeps for it."""

import json
import os
from typing import NamedTuple

from agentmem.codeindex.index.tokenizer import tokenize
from agentmem.codeindex.parse.languages import language_of
from agentmem.codeindex.parse.outline import Outline, References, Symbol
from agentmem.codeindex.parse.source import (
    TOO_LARGE,
    UNREADABLE,
    normalised,
    read_source,
    skip_reason,
    tokens_in,
)

# Each is a full-text table of its own, so that a word has its own rarity in each.
FIELDS = ("body", "names", "docs", "paths")
# One more such table finds the files that call, inherit or import a name.
MENTIONS = "mentions"
_NO_OUTLINE = Outline([], [], References([], [], []))


class FileRecord(NamedTuple):
    """Everything that the index stores for one file."""

    path: str
    digest: str
    # Why the file is not indexed. It keeps its row, so that it is not read again.
    skipped: str = ""
    tokens: int = 0
    package: str = ""
    has_errors: bool = False
    references: str = "[[],[],[]]"
    symbols: tuple[Symbol, ...] = ()
    # For each of FIELDS, and for MENTIONS.
    texts: tuple[str, ...] = ()


def read_record(root: str, path: str, limit: int, *, parse: bool = True) -> FileRecord:
    """Read, parse and tokenize a file. Without `parse`, only its words are indexed."""
    digest, data = read_source(os.path.join(root, path), limit)
    text = normalised(data)
    if skipped := digest if digest in (TOO_LARGE, UNREADABLE) else skip_reason(path, text):
        return FileRecord(path, digest, skipped)

    outline = _NO_OUTLINE._replace(has_errors=not parse)
    if parse and (language := language_of(path)):
        from agentmem.codeindex.parse.extract import extract  # an unchanged project needs no parser

        outline = extract(language, text.encode("utf-8", "replace"))
    imports, calls, bases = outline.references
    mentioned = [
        *(i.taken for i in imports),
        *(c.name for c in calls),
        *(b.name for b in bases),
    ]
    return FileRecord(
        path,
        digest,
        tokens=tokens_in(text),
        package=outline.package,
        has_errors=outline.has_errors,
        references=json.dumps(outline.references, separators=(",", ":")),
        symbols=tuple(outline.symbols),
        texts=(
            tokenize(text),
            tokenize(" ".join(symbol.name for symbol in outline.symbols)),
            tokenize(" ".join(symbol.doc for symbol in outline.symbols)),
            tokenize(path.rpartition(".")[0] if language_of(path) else path),
            " ".join(dict.fromkeys(mentioned)),
        ),
    )
