"""Helpers for the tests of the code index."""

import textwrap

from agentmem.codeindex.context import code_context
from agentmem.codeindex.lookup import find_symbol, walk_graph
from agentmem.codeindex.parse.extract import extract
from agentmem.codeindex.parse.languages import language_of
from agentmem.codeindex.parse.source import normalised
from agentmem.codeindex.parse.symbol_hash import symbol_hash
from agentmem.codeindex.service import CodeProject
from agentmem.codeindex.status import status
from agentmem.store.store import Store


class Code:
    """Queries a home's project as a server would: a new Store each time, and one index."""

    def __init__(self, home):
        self.home = home

    def write(self, files):
        for path, text in files.items():
            self.home.write(path, textwrap.dedent(text).lstrip("\n"))

    def ask(self, question, *args, timeout=None, progress=None, **options):
        with Store(self.home.host, symbols=symbol_hash) as store:
            project = CodeProject(store, progress=progress, timeout=timeout)
            return question(project, *args, **options)

    def context(self, task, **options):
        return self.ask(code_context, task, **options)

    def found(self, task, **options):
        return [_anchor(result) for result in self.context(task, **options).data["results"]]

    def defined(self, name, **options):
        return [_anchor(r) for r in self.ask(find_symbol, name, **options).data["results"]]

    def graph(self, direction, name, hops=1):
        """The anchors that are reached, with `?` after those that are uncertain."""
        data = self.ask(walk_graph, name, direction, hops).data
        assert len(data["definitions"]) == 1, data["definitions"]
        return sorted(_anchor(r) + "?" * (not r["certain"]) for r in data["results"])

    def status(self, **options):
        return self.ask(status, **options).data

    def paths(self):
        return self.ask(
            lambda project: project.ask(lambda v: {f.path for f in v.catalog.indexed.values()})
        )


def _anchor(result):
    return f"{result['path']}::{result['symbol']}".removesuffix("::")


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
