"""Our own backups, and agent-memory-mcp's exports, whose shape they extend."""

import re
from collections.abc import Iterator
from typing import Any

from agentmem.base.errors import Invalid
from agentmem.base.text import short_hash
from agentmem.store.memory import SCOPES, Fields
from agentmem.store.rules import check_no_secret
from agentmem.store.titles import slug
from agentmem.store.transfer import data
from agentmem.store.transfer.backup import VERSION
from agentmem.store.transfer.items import Format, Item, Record, Relation, or_skipped, typed
from agentmem.store.values import first_sentence


def read_document(document: Any) -> Iterator[Item]:
    if not isinstance(document, dict) or not isinstance(document.get("memories"), list):
        raise Invalid("it has no `memories` list", "`agentmem backup` shows the shape.")
    version = document.get("version")
    if "project" in document and isinstance(version, int) and version > VERSION:
        raise Invalid("it was written by a newer agentmem", "Upgrade, then import it again.")
    for number, each in enumerate(document["memories"], 1):
        known = each.get("id") if isinstance(each, dict) else None
        name = str(known) if known and isinstance(known, str | int) else f"memory {number}"
        yield from or_skipped(name, _memory(each, name))
    for number, each in enumerate(data.field(document, "links", list[Any]()), 1):
        yield from or_skipped(f"link {number}", _link(each))


def _memory(value: Any, name: str) -> Iterator[Item]:
    record = data.as_object(value)
    if "createdAt" not in record and "date" in record:
        raise Invalid("it is a listing, not a backup", "Write one with `agentmem backup`.")
    if record.get("content") is None:
        raise Invalid("it has no `content`")
    fields: Fields = {
        **typed(data.field(record, "type", "note"), {}, data.texts(record, "tags")),
        "title": data.field(record, "title", ""),
        "description": data.field(record, "description", ""),
        "content": data.field(record, "content", ""),
        "files": data.texts(record, "files"),
        "pinned": data.field(record, "pinned", False),
        "guard": data.field(record, "guard", ""),
        "agent": data.field(record, "agent", ""),
        "metadata": data.field(record, "metadata", dict[str, Any]()),
        "date": data.date(record, "createdAt"),
        "updated": data.date(record, "updatedAt"),
        "expires": data.date(record, "expiresAt"),
    }
    if "hashes" in record:
        fields["hashes"] = _hashes(data.field(record, "hashes", dict[str, Any]()))
    old_id, scope = data.name(record, "id"), record.get("scope")
    ours = old_id and scope in SCOPES
    yield Record(
        name,
        fields,
        scope=str(scope) if scope in SCOPES else "local",
        id=old_id if ours else _readable_id(old_id, fields),
        file=data.field(record, "file", "") if ours else None,
    )


def _readable_id(old_id: str, fields: Fields) -> str:
    """In place of a UUID. It is the same each time, so no key has to go into the metadata."""
    title = slug(fields["title"] or first_sentence(fields["content"]))
    mark = short_hash(old_id or fields["content"])[:6]
    return f"{(fields['date'] or '')[:10]}-{title}-{mark}".lstrip("-")


def _hashes(hashes: dict[str, Any]) -> dict[str, str]:
    for entry, digest in hashes.items():
        check_no_secret("hashes", f"{entry}\n{digest}")
        if not isinstance(digest, str) or not re.fullmatch(r"\w{1,64}", digest):
            raise Invalid("`hashes` must give a hash for each file")
    return hashes


def _link(value: Any) -> Iterator[Item]:
    link = data.as_object(value)
    kind = data.field(link, "linkType", "related")
    yield Relation(data.name(link, "sourceId"), kind, data.name(link, "targetId"))


FORMAT = Format(
    "backup",
    read=lambda tree, store: read_document(data.parse_json(tree.text(tree.path))),
    recognises=lambda tree: (
        tree.path.suffix.lower() == ".json" or tree.head(tree.path).lstrip().startswith("{")
    ),
)
