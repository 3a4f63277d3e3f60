"""Find a symbol by name, and walk to its callers and callees."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from agentmem.base.text import one_line
from agentmem.codeindex.graph.resolve_calls import Resolution, Resolver
from agentmem.codeindex.index.reader import IndexReader
from agentmem.codeindex.parse.outline import (
    FILE,
    TOP_LEVEL,
    TYPE_KINDS,
    Located,
    dotted,
    file_level_symbol,
    is_named,
)

Direction = Literal["callers", "callees"]
# A call with more possible targets than this, such as `get`, is left out.
_MAX_UNCERTAIN_TARGETS = 3


class Edge(NamedTuple):
    """A call or an inheritance that leads from `via` to `found`."""

    found: Located
    # The symbol from which it was reached.
    via: Located
    relation: Literal["calls", "extends"]
    # Of the call, in the caller's file.
    line: int
    # False when scope and imports do not settle which definition is meant.
    certain: bool
    hop: int = 1

    def to_json(self) -> dict[str, Any]:
        edge = {**self._asdict(), "via": self.via.anchor}
        del edge["found"]
        return {**self.found.to_json(), **edge}


def definitions(view: IndexReader, name: str, kind: str | None = None) -> list[Located]:
    """The symbols that `name` could mean: `refresh`, `Session.refresh`, `auth.py::refresh`."""
    path, mark, rest = (name := one_line(name, 1000)).partition("::")
    path = view.relative(path)
    if not (mark and "." in path):
        path, rest = "", name
    wanted = dotted(rest)
    found = [
        located
        for located in view.symbols_named(wanted.rpartition(".")[2])
        if is_named(located.symbol, wanted) and kind in (None, located.symbol.kind)
    ]
    if not path:
        return found
    found = [d for d in found if d.path == path] or [
        d for d in found if d.path.endswith(f"/{path}")
    ]
    return [d for d in found if d.symbol.qualified == wanted] or found


class Graph:
    """The call graph, resolved on demand from the index."""

    def __init__(self, view: IndexReader) -> None:
        self._view = view
        self._resolver = Resolver(view)

    def walk(self, start: Located, direction: Direction, hops: int, most: int) -> list[Edge]:
        """Return the edges within `hops` of `start`, nearest first and each symbol once.

        The walk stops after the hop that passes `most` edges. An uncertain edge is reported, and
        not followed.
        """
        step = self.callers if direction == "callers" else self.callees
        reached: dict[str, Edge] = {}
        frontier = [start]
        for hop in range(1, hops + 1):
            edges = [edge._replace(hop=hop) for symbol in frontier for edge in step(symbol)]
            frontier = []
            for edge in sorted(edges, key=lambda edge: not edge.certain):
                known = reached.get(edge.found.anchor)
                if known is None or (edge.certain and not known.certain):
                    reached[edge.found.anchor] = edge
                    if edge.certain and edge.found.symbol.kind != FILE:
                        frontier.append(edge.found)
            if len(reached) > most:
                break
        return sorted(reached.values(), key=lambda edge: (not edge.certain, edge.hop))

    def callees(self, caller: Located, *, quickly: bool = False) -> Iterator[Edge]:
        """What it calls or extends. A class calls whatever its members do.

        `quickly` leaves out those members, and calls whose receiver is unknown.
        """
        path, name = caller.path, caller.symbol.qualified
        references, symbols = self._view.references(path), self._view.symbols(path)
        for base in references.bases:
            if base.heir == name:
                resolution = self._resolver.base(path, base)
                for found in resolution.targets:
                    yield Edge(
                        found, caller, "extends", caller.symbol.start_line, resolution.certain
                    )
        inner = () if quickly else f"{name}."
        owners = {
            n for n, s in enumerate(symbols) if s.qualified == name or s.qualified.startswith(inner)
        }
        for call in references.calls:
            if call.owner not in owners:
                continue
            if quickly:
                resolution = Resolution(self._resolver.in_scope(path, call) or [])
            else:
                resolution = self._resolver.call(path, call)
            if resolution.in_scope or len(resolution.targets) <= _MAX_UNCERTAIN_TARGETS:
                for found in resolution.targets:
                    if not found.anchor.startswith(f"{caller.anchor}."):
                        yield Edge(found, caller, "calls", call.line, resolution.certain)

    def callers(self, callee: Located) -> Iterator[Edge]:
        """What calls or extends it, under its own name or one that an import gave it."""
        names = [callee.symbol.name]
        for name in names:
            for path in self._view.files_mentioning(name):
                yield from self.callers_in(path, callee, name)
                names += [a for a in self._aliases(path, callee, name) if a not in names]

    def callers_in(self, path: str, callee: Located, name: str) -> Iterator[Edge]:
        """What calls or extends `callee` in one file, where it is known as `name`."""
        references = self._view.references(path)
        for call in references.calls:
            if call.name == name and _includes(
                resolution := self._resolver.call(path, call), callee
            ):
                top = file_level_symbol(call.line, call.line)
                owner = top if call.owner == TOP_LEVEL else self._view.symbols(path)[call.owner]
                yield Edge(Located(path, owner), callee, "calls", call.line, resolution.certain)
        for base in references.bases if callee.symbol.kind in TYPE_KINDS else ():
            if base.name == name and _includes(
                resolution := self._resolver.base(path, base), callee
            ):
                here = self._resolver.names.in_file(path, base.heir)
                for heir in here[:1] or self._resolver.types(path, None, base.heir):
                    yield Edge(heir, callee, "extends", heir.symbol.start_line, resolution.certain)

    def _aliases(self, path: str, target: Located, name: str) -> Iterator[str]:
        for found in self._view.references(path).imports:
            if found.taken == name != found.local and _includes(
                Resolution(self._resolver.names.imported(path, found)), target
            ):
                yield found.local


def _includes(resolution: Resolution, wanted: Located) -> bool:
    path, name = wanted.path, wanted.symbol.qualified
    return any(
        found.path == path and found.symbol.qualified == name for found in resolution.targets
    )
