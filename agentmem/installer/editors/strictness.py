"""Find what we can read in a config file, and its agent cannot."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from agentmem.adapters.entries import STRICT, ConfigFile, Oddity
from agentmem.base.host import Host
from agentmem.installer.editors import jsonc
from agentmem.installer.editors.encoding import decode, read_bytes


class SyntaxProblem(NamedTuple):
    status: Literal["warn", "fail"]
    detail: str
    fix: str


def syntax_problems(host: Host, title: str, file: ConfigFile) -> Iterator[SyntaxProblem]:
    """Check the encoding and JSON extensions of a file that parses."""
    text, encoding = decode(read_bytes(file.path) or b"")
    where = host.display(file.path)
    if encoding.name != "utf-8":
        detail = f"{where} is saved as {encoding.name.upper()}, and {title} expects UTF-8"
        yield SyntaxProblem("warn", detail, "Save it as UTF-8.")
        return
    oddities = _json_extensions(text) if file.format in ("json", "jsonc") else []
    for oddity in [*oddities, *(["a BOM"] if encoding.bom else [])]:
        fix = "Save it as UTF-8 without a BOM." if oddity == "a BOM" else "Remove it."
        if oddity in file.rejects:
            detail = f"{where} has {oddity}, so {title} does not load the file"
            yield SyntaxProblem("fail", detail, fix)
        elif file.format == "json" and oddity in STRICT:
            yield SyntaxProblem("warn", f"{where} has {oddity}, which {title} may not accept", fix)


def _json_extensions(text: str) -> list[Oddity]:
    comments, trailing_commas = jsonc.extensions_in(text)
    has: dict[Oddity, bool] = {"a comment": comments, "a trailing comma": trailing_commas}
    return [oddity for oddity, found in has.items() if found]
