"""`code symbol`, `code callers` and `code callees`."""

from collections.abc import Sequence

from agentmem.base.errors import Invalid, did_you_mean
from agentmem.base.settings import CODE_BUDGET
from agentmem.base.text import count, one_line
from agentmem.codeindex.graph.walk import Direction, Edge, Graph, definitions
from agentmem.codeindex.index.reader import IndexReader
from agentmem.codeindex.parse.outline import FILE, KINDS, Located, distinct, dotted
from agentmem.codeindex.search.rank_symbols import Candidate
from agentmem.codeindex.search.snippets import heading, line_reader, make_snippet
from agentmem.codeindex.service import CodeAnswer, CodeProject, withheld_note
from agentmem.store.context.markup import escape_tags

MAX_HOPS = 10
_MAX_LISTED = 100
# With more definitions than this, only their signatures are shown.
_MAX_IN_FULL = 3


def find_symbol(project: CodeProject, name: str, kind: str | None = None) -> CodeAnswer:
    """Answer with the definitions of `name`: their code if few, or else their signatures."""
    if kind is not None and kind not in KINDS:
        raise Invalid(f"there is no kind {kind!r}", f"The kinds are {', '.join(KINDS)}.")
    name = _checked_name(project, name)

    def search(view: IndexReader) -> tuple[list[Located], str]:
        found = _without_constructors(definitions(view, name, kind))
        if len(found) == 1:
            return found, _member_list(view, found[0])
        return found, "" if found else _not_found_message(view, name, kind)

    found, note = project.ask(search)
    results = [located.to_json() for located in found[:_MAX_LISTED]]
    data = {"results": results, "total": len(found), "ambiguous": len(distinct(found)) > 1}
    parts = []
    if len(found) > 1:
        parts.append(f"{count(len(found), 'definition')} of {one_line(name, 100)}:")
    if len(found) > _MAX_IN_FULL:
        parts.append(_format_list([f"{heading(d)}\n  {d.symbol.signature}" for d in found]))
    elif found:
        lines_of = line_reader(project.store)
        room = project.store.settings.get(CODE_BUDGET) // 2 // len(found)
        for located, result in zip(found, results, strict=True):
            snippet = make_snippet(Candidate(located, 0, {}), lines_of(located.path), room, set())
            result.update(snippet.to_json() if snippet else {})
            parts.append(snippet.text if snippet else escape_tags(heading(located)))
    return project.reply("\n\n".join(filter(None, [*parts, note])), data)


def walk_graph(project: CodeProject, name: str, direction: Direction, hops: int = 1) -> CodeAnswer:
    """Answer with the callers or callees of `name`, or with the choices if it is ambiguous."""
    if not 1 <= hops <= MAX_HOPS:
        raise Invalid(f"hops must be from 1 to {MAX_HOPS}, not {hops}")
    name = _checked_name(project, name)

    def search(view: IndexReader) -> tuple[list[Located], list[Edge], str]:
        found = _without_constructors(distinct(definitions(view, name)))
        if len(found) != 1:
            return found, [], "" if found else _not_found_message(view, name, None)
        return found, Graph(view).walk(found[0], direction, hops, _MAX_LISTED), ""

    found, edges, text = project.ask(search)
    if len(found) > 1:
        choices = _format_list([f"  {d.anchor}" for d in found])
        text = f"{one_line(name, 100)} is ambiguous. Ask again with one of these:\n{choices}"
    elif found:
        text = _format_edges(found[0], direction, edges)
    data = {
        "results": [edge.to_json() for edge in edges[:_MAX_LISTED]],
        "truncated": len(edges) > _MAX_LISTED,
        "ambiguous": len(found) > 1,
        "definitions": [located.to_json() for located in found[:_MAX_LISTED]],
    }
    return project.reply(text, data)


def _checked_name(project: CodeProject, name: str) -> str:
    if not name.strip():
        raise Invalid("the name is empty", "Give one such as refresh or Session.refresh.")
    return project.project_relative(name)


def _without_constructors(found: list[Located]) -> list[Located]:
    """Drop members of the classes found, so `Session` is the class and not its constructor."""
    classes = {located.symbol.qualified for located in found}
    return [located for located in found if located.symbol.container not in classes]


def _member_list(view: IndexReader, owner: Located) -> str:
    """List the members of a long class, since it is not shown in full."""
    name, symbols = owner.symbol.qualified, view.symbols(owner.path)
    lines = [f"{s.start_line}|  {s.signature}" for s in symbols if s.container == name]
    return f"Members:\n{_format_list(lines)}" if lines and owner.symbol.is_long_class else ""


def _format_edges(start: Located, direction: Direction, edges: Sequence[Edge]) -> str:
    if not edges:
        return escape_tags(f"No {direction} of {start.anchor} were found in this project.")
    lines, has_uncertain = [f"{direction.capitalize()} of {start.anchor}:"], False
    for edge in edges:
        if not edge.certain and not has_uncertain:
            lines.append(
                "Possibly these too; the name fits, but scope and imports do not settle it:"
            )
            has_uncertain = True
        symbol = edge.found.symbol
        line = edge.line if direction == "callers" else symbol.start_line
        notes = [
            *(["inheritance"] if edge.relation == "extends" else []),
            *([f"hop {edge.hop}, via {edge.via.symbol.qualified}"] if edge.hop > 1 else []),
        ]
        what = "(top level)" if symbol.kind == FILE else symbol.qualified
        lines.append(
            f"  {edge.found.path}:{line} {what}" + (f" ({'; '.join(notes)})" if notes else "")
        )
    return _format_list(lines, headings=1 + has_uncertain)


def _format_list(lines: Sequence[str], headings: int = 0) -> str:
    most = _MAX_LISTED + headings
    if len(lines) > most:
        lines = [*lines[:most], f"… and {len(lines) - most:,} more"]
    return escape_tags("\n".join(lines))


def _not_found_message(view: IndexReader, name: str, kind: str | None) -> str:
    last = dotted(one_line(name, 1000)).rpartition(".")[2]
    if others := [f"{d.anchor} ({d.symbol.kind})" for d in distinct(view.symbols_named(last))[:3]]:
        advice = f"Did you mean {' or '.join(others)}?"
    elif view.relative(name) in view.catalog.by_path:
        advice = "That is a file: add ::NAME, or give it to code context as a hint."
    else:
        advice = did_you_mean(last, view.names_starting(last[:1]))
        advice = advice or "Code context finds code by its words, in any language."
    advice += withheld_note(view.catalog)
    return escape_tags(f"No {kind or 'symbol'} is called {one_line(name, 100)}. {advice}")
