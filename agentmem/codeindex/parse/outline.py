"""What the index knows about one source file, as values."""

from collections.abc import Iterable
from typing import Any, NamedTuple

# Kinds that have methods, can be inherited from, or both.
TYPE_KINDS = frozenset({"class", "struct", "interface", "trait", "enum", "type", "module"})
VALUE_KINDS = frozenset({"constant", "variable"})
KINDS = tuple(
    sorted({*TYPE_KINDS, *VALUE_KINDS, "function", "method", "macro", "namespace", "declaration"})
)
# The name in an import that takes everything, and the owner of code outside any symbol.
EVERYTHING = "*"
TOP_LEVEL = -1
FILE = "file"
# What a JavaScript module exports under no name.
DEFAULT = "default"
# Receivers that mean the same in every language.
SELF, SUPER, UNKNOWN = "self", "super", "?"
_LONG_CLASS_LINES = 20


class Symbol(NamedTuple):
    """One definition in a file."""

    name: str
    kind: str
    # The dotted names of what it belongs to, such as a method's class.
    container: str
    signature: str
    doc: str
    # Counted from 1. Decorators and attributes are inside; the comment above is not.
    start_line: int
    end_line: int
    # Where that comment starts, or `start_line`.
    doc_line: int
    exported: bool

    @property
    def qualified(self) -> str:
        return f"{self.container}.{self.name}" if self.container else self.name

    @property
    def is_long_class(self) -> bool:
        """Whether it is a long container. Its members are symbols too, and rank above it."""
        is_long = self.end_line - self.start_line >= _LONG_CLASS_LINES
        return is_long and self.kind in ("class", "module", "namespace", "trait")


class Located(NamedTuple):
    """A symbol with the path of its file."""

    path: str
    symbol: Symbol

    @property
    def anchor(self) -> str:
        """`path::Symbol`, as a memory or a query names it. Overloads share one."""
        return f"{self.path}::{self.symbol.qualified}" if self.symbol.name else self.path

    def to_json(self) -> dict[str, Any]:
        data = self.symbol._asdict()
        del data["doc_line"]
        return {"path": self.path, "symbol": self.symbol.qualified, **data}


class Import(NamedTuple):
    # As it is written: `../auth`, `shop.auth`, `crate::auth`.
    module: str
    # What is taken from it: a name, EVERYTHING, or nothing for the module itself.
    name: str
    # What this file calls it.
    local: str

    @property
    def taken(self) -> str:
        """The name that is imported. For a whole module, that is its default export."""
        return self.name or DEFAULT


class CallSite(NamedTuple):
    name: str
    # What stands before the dot: a name, or its type where the file declares one.
    receiver: str
    line: int
    # The calling symbol's index among the file's symbols, or TOP_LEVEL.
    owner: int


class Base(NamedTuple):
    """An inheritance: the subtype `heir` extends or implements `receiver.name`."""

    heir: str
    name: str
    receiver: str


class References(NamedTuple):
    """What a file imports, calls and inherits."""

    imports: list[Import]
    calls: list[CallSite]
    bases: list[Base]


class Outline(NamedTuple):
    """The result of parsing one file."""

    # In order of position, so a container comes before what it holds.
    symbols: list[Symbol]
    # Each symbol's bytes in the source.
    spans: list[tuple[int, int]]
    references: References
    package: str = ""
    has_errors: bool = False


def file_level_symbol(start_line: int, end_line: int) -> Symbol:
    """A placeholder symbol for lines that belong to no definition."""
    return Symbol("", FILE, "", "", "", start_line, end_line, start_line, False)


def distinct(found: Iterable[Located]) -> list[Located]:
    """Keep one symbol for each anchor, and drop declarations if there is any definition."""
    found = list(found)
    first: dict[str, Located] = {}
    for located in [f for f in found if f.symbol.kind != "declaration"] or found:
        first.setdefault(located.anchor, located)
    return list(first.values())


def dotted(name: str) -> str:
    """`Session::refresh`, `Session#refresh` and `Session->refresh()` as `Session.refresh`."""
    name = name.strip().removesuffix("()")
    for separator in ("::", "->", "\\"):
        name = name.replace(separator, ".")
    container, mark, member = name.partition("#")
    is_ruby_style = mark and container and not container.endswith(".")  # not JavaScript's `#x`
    return f"{container}.{member}" if is_ruby_style else name


def is_named(symbol: Symbol, name: str) -> bool:
    """Whether the dotted `name` is the symbol's full name, or the end of it."""
    return symbol.qualified == name or symbol.qualified.endswith("." + name)
