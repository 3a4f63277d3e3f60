"""The backup tools. They take inline data, since a path would let a model reach any file."""

import json

from agentmem.base.errors import Invalid
from agentmem.outgoing.secrets import SecretFilter
from agentmem.server.tool import Answer, ToolCall, boolean, mapping, text, texts, tool
from agentmem.store.context import markup
from agentmem.store.memory import WRITABLE_SCOPES
from agentmem.transfer import discover
from agentmem.transfer.backup import make_backup
from agentmem.transfer.importer import ImportOptions, run_import

_MAX_LINES = 50


@tool(
    "This project's memories and links, as the JSON that memory_import takes.",
    {"scope": text(enum=WRITABLE_SCOPES), "tags": texts(), "include_expired": boolean()},
    effect="reads",
    core=False,
)
def memory_export(call: ToolCall) -> Answer:
    given = call.arguments
    document = make_backup(
        call.store(),
        scope=given.get("scope"),
        tags=given.get("tags", ()),
        expired=given.get("include_expired", False),
    )
    document = SecretFilter(call.host).data(document)  # before escapes can disguise a secret
    # Escape `<` so that no memory can close the wrapping tag. The JSON decodes unchanged.
    encoded = json.dumps(document, separators=(",", ":")).replace("<", "\\u003c")
    return Answer(markup.wrap([markup.CAUTION, encoded]), document)


@tool(
    "Add the memories of a backup. Existing ones are never replaced. Give `data` or `text`.",
    {
        "data": mapping("What memory_export gave: {memories, links}"),
        "text": text("The contents of a backup or of a server-memory file; never a path"),
        "scope": text("Default: the scope that each one had", enum=WRITABLE_SCOPES),
        "dry_run": boolean(),
    },
    effect="adds",
    core=False,
)
def memory_import(call: ToolCall) -> Answer:
    given, store = call.arguments, call.store()
    if ("data" in given) == ("text" in given):
        raise Invalid("give either `data` or `text`", "Call it again.", code="invalid_argument")
    place = "data" if "data" in given else "text"
    source = discover.from_text(given.get("text") or json.dumps(given.get("data")), place)
    options = ImportOptions(given.get("scope"), dry_run=given.get("dry_run", False))
    result = run_import(store, [source], options)

    lines = [f"- skipped {each.item}: {each.reason}" for each in result.skipped]
    lines += [f"- {old} is now {new}" for old, new in result.sources[0].ids.items() if old != new]
    more = [f"- and {len(lines) - _MAX_LINES:,} more"] if len(lines) > _MAX_LINES else []
    message = "\n".join([result.summary(store.project.name), *lines[:_MAX_LINES], *more])
    return Answer(markup.escape_tags(message), result.to_json())
