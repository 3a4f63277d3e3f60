"""The tools that read memories."""

import json
from typing import Any

from agentmem.base.text import count
from agentmem.server.tool import Answer, ToolCall, boolean, integer, text, texts, tool
from agentmem.store import usage
from agentmem.store.context import markup
from agentmem.store.context.excerpts import matching_part
from agentmem.store.memory import SCOPES, TYPES
from agentmem.store.read import stats
from agentmem.store.read.cross_project import search_everywhere
from agentmem.store.read.listing import listing
from agentmem.store.store import Filter, Store

_FILTERS = {"scope": text(enum=SCOPES), "type": text(enum=TYPES), "tags": texts()}
# Limits that keep a reply small, whatever `limit` the model asks for.
_MAX_LISTED = 200
_MAX_FOUND = 50
_SEARCH_CHARACTERS = 12_000


@tool(
    "Search the memory that the person's coding agents share. Use it before a task or a decision.",
    {
        "query": text("Plain words"),
        "limit": integer(minimum=1),
        **_FILTERS,
        "files": texts(),
        "all_projects": boolean(),
    },
    required=("query",),
    effect="reads",
)
def memory_search(call: ToolCall) -> Answer:
    store, given = call.store(), call.arguments
    limit = min(given.get("limit", 10), _MAX_FOUND)
    query, wanted = given["query"], _filter(store, given)._replace(linked=True)
    if given.get("all_projects"):
        found = search_everywhere(store, query, wanted, limit=limit + 1)
    else:
        found = store.search(query, wanted, limit=limit + 1)
    hits, more = found[:limit], len(found) > limit
    data = {"memories": [hit.to_json() for hit in hits], "more": more}
    if not hits:
        return Answer("No memory matches. memory_list shows what there is.", data)
    usage.record(store, (hit.memory for hit in hits if hit.confident), "recalled")
    size = _SEARCH_CHARACTERS // max(len(hits), 6)
    reply = markup.notes(matching_part(hit, size) for hit in hits)
    return Answer(reply + "\nThere are more matches: narrow the query." * more, data)


@tool(
    "List memories, the latest handoff first and then the newest.",
    {
        **_FILTERS,
        "limit": integer(minimum=1),
        "offset": integer(minimum=0),
        "include_expired": boolean(),
    },
    effect="reads",
)
def memory_list(call: ToolCall) -> Answer:
    store, given = call.store(), call.arguments
    limit = min(given.get("limit", 50), _MAX_LISTED)
    page = listing(store, _filter(store, given), limit=limit, offset=given.get("offset", 0))
    lines = [f"{count(page.total, 'memory')} in {markup.escape_tags(store.project.name)}."]
    if page.memories:
        lines.append(markup.wrap(map(markup.line, page.memories)))
    if page.more:
        lines.append(f"{page.more} more: call again with offset {page.total - page.more}.")
    return Answer("\n".join(lines), page.to_json())


@tool("Read one memory in full, with its links.", {"id": text()}, required=("id",), effect="reads")
def memory_read(call: ToolCall) -> Answer:
    store = call.store()
    memory = store.get(call.arguments["id"])
    usage.record(store, [memory], "read")
    return Answer(
        markup.wrap([markup.CAUTION, markup.full(memory, details=True)]), memory.to_json()
    )


@tool("Count the memories by type, tag and scope, with their use.", {}, effect="reads", core=False)
def memory_stats(call: ToolCall) -> Answer:
    data = stats.gather(call.store())
    brief = {
        **data,
        "by_tag": dict(list(data["by_tag"].items())[:20]),
        "usage": {use["id"]: use["count"] for use in data["usage"][:10]},
        "unused": len(data["unused"]),
    }
    return Answer(markup.escape_tags(json.dumps(brief, ensure_ascii=False)), data)


def _filter(store: Store, given: dict[str, Any]) -> Filter:
    return Filter(
        scope=given.get("scope"),
        type=given.get("type"),
        tags=given.get("tags", ()),
        files=[store.entry(path) for path in given.get("files", ())],
        include_expired=given.get("include_expired", False),
    )


TOOLS = (memory_search, memory_list, memory_read, memory_stats)
