"""The code index's MCP tools. The index itself is imported by the first call that needs it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from agentmem.server.tool import Answer, ToolCall, integer, text, texts, tool

if TYPE_CHECKING:
    from agentmem.codeindex.service import CodeAnswer, CodeProject

# How long a call waits for the index to be built. Agents give up on a tool after a minute.
_INDEXING_WAIT_SECONDS = 40
_NAME = text("refresh, Session.refresh or src/auth.py::Session.refresh")


@tool(
    "Get the code that matters for a task, as ranked snippets, with the memories linked to those "
    "files. Use it before you grep or read whole files.",
    {
        "task": text("What you are about to do"),
        "budget": integer("Most tokens to return"),
        "hints": texts("Files, folders or symbols known to matter"),
    },
    required=("task",),
    effect="reads",
)
def code_context(call: ToolCall) -> Answer:
    from agentmem.codeindex import context

    given = call.arguments
    task, budget, hints = given["task"], given.get("budget"), given.get("hints", ())
    return _query_index(call, lambda project: context.code_context(project, task, budget, hints))


@tool(
    "Show where and how a symbol is defined.",
    {"name": _NAME, "kind": text("Such as class, function or method")},
    required=("name",),
    effect="reads",
)
def code_symbol(call: ToolCall) -> Answer:
    from agentmem.codeindex.lookup import find_symbol

    name, kind = call.arguments["name"], call.arguments.get("kind") or None
    return _query_index(call, lambda project: find_symbol(project, name, kind))


@tool(
    "List a symbol's callers (the default) or callees, across files.",
    {"name": _NAME, "direction": text(enum=["callers", "callees"]), "hops": integer()},
    required=("name",),
    effect="reads",
)
def code_graph(call: ToolCall) -> Answer:
    from agentmem.codeindex.lookup import walk_graph

    given = call.arguments
    name, direction, hops = given["name"], given.get("direction", "callers"), given.get("hops", 1)
    return _query_index(call, lambda project: walk_graph(project, name, direction, int(hops)))


@tool("Show what the code index holds, or how far it is built.", {}, effect="reads", core=False)
def code_status(call: ToolCall) -> Answer:
    from agentmem.codeindex.status import status

    return _query_index(call, status)


@tool(
    "Record whether a code_context answer had what you needed.",
    {"id": text("The id that ended the answer"), "outcome": text(enum=["ok", "miss"])},
    required=("id", "outcome"),
    effect="adds",
    core=False,
)
def code_outcome(call: ToolCall) -> Answer:
    from agentmem.codeindex.feedback import record_outcome

    answer_id, outcome = call.arguments["id"], call.arguments["outcome"]
    return _query_index(call, lambda project: record_outcome(project.store, answer_id, outcome))


def _query_index(call: ToolCall, query: "Callable[[CodeProject], CodeAnswer]") -> Answer:
    from agentmem.codeindex.service import CodeProject

    reply = query(CodeProject(call.store(), call.agent, timeout=_INDEXING_WAIT_SECONDS))
    warnings = {"warnings": list(reply.warnings)} if reply.warnings else {}
    return Answer(reply.text, {**reply.data, **warnings})
