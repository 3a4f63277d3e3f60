"""Find the encodings and syntax in a config file that we accept, but its agent may reject."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from agentmem.adapters.places import STRICT, ConfigFile
from agentmem.base.files import read_if_present
from agentmem.base.host import Host
from agentmem.installer.editors import jsonc
from agentmem.installer.editors.encoding import decode


class SyntaxProblem(NamedTuple):
    status: Literal["warn", "fail"]
    detail: str
    fix: str


def syntax_problems(host: Host, title: str, file: ConfigFile) -> Iterator[SyntaxProblem]:
    """Check the encoding and JSON extensions of a file that parses."""
    text, encoding = decode(read_if_present(file.path) or b"")
    where = host.display(file.path)
    if encoding.name != "utf-8":
        detail = f"{where} is saved as {encoding.name.upper()}, and {title} expects UTF-8"
        yield SyntaxProblem("warn", detail, "Save it as UTF-8.")
        return
    extensions = jsonc.extensions_in(text) if file.format in ("json", "jsonc") else []
    for extension in [*extensions, *(["a BOM"] if encoding.bom else [])]:
        fix = "Save it as UTF-8 without a BOM." if extension == "a BOM" else "Remove it."
        if extension in file.rejects:
            detail = f"{where} has {extension}, so {title} does not load the file"
            yield SyntaxProblem("fail", detail, fix)
        elif file.format == "json" and extension in STRICT:
            yield SyntaxProblem(
                "warn", f"{where} has {extension}, which {title} may not accept", fix
            )
