"""Helpers for the tests of the code index."""

from agentmem.codeindex.extract import extract
from agentmem.codeindex.languages import language_of
from agentmem.codeindex.source import normalised


def outline_of(name, data):
    return extract(language_of(name), normalised(data).encode())


def spelled(outline):
    """An outline as the text of a golden file."""
    lines = [f"package {outline.package}"] if outline.package else []
    for s in outline.symbols:
        exported = " exported" if s.exported else ""
        lines.append(
            f"{s.start_line}-{s.end_line} {s.kind} {s.qualified}{exported} | {s.signature}"
        )
        lines += [f"    doc: {s.doc}"] if s.doc else []
    imports, calls, bases = outline.references
    lines += sorted(f"import {i.module} [{i.name}] {i.local}".rstrip() for i in imports)
    lines += sorted(f"{b.heir} extends {_joined(b.receiver, b.name)}" for b in bases)
    for call in calls:
        owner = outline.symbols[call.owner].qualified if call.owner >= 0 else "(top level)"
        lines.append(f"{call.line}: {owner} calls {_joined(call.receiver, call.name)}")
    return "\n".join(lines) + "\n"


def _joined(receiver, name):
    return f"{receiver}.{name}" if receiver else name
