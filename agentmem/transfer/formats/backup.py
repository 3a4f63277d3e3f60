"""Read agentmem's backups, and agent-memory-mcp's exports, whose format they extend."""

import base64
import re
from collections.abc import Iterator, Mapping
from typing import Any, cast

from agentmem.base.errors import Invalid
from agentmem.base.text import decode, short_hash
from agentmem.store.ids import slug
from agentmem.store.memory import RULE_LISTS, SCOPES, Fields
from agentmem.store.values import first_sentence
from agentmem.store.write.validation import check_no_secret
from agentmem.transfer.backup import VERSION
from agentmem.transfer.formats import _json
from agentmem.transfer.records import (
    ImportFormat,
    ImportItem,
    ImportRecord,
    Relation,
    or_skipped,
    type_and_tags,
)


def read_document(document: Any) -> Iterator[ImportItem]:
    """Yield the memories and links of a parsed backup."""
    if not isinstance(document, dict) or not isinstance(document.get("memories"), list):
        raise Invalid("it has no `memories` list", "`agentmem backup` shows the shape.")
    version = document.get("version")
    if "project" in document and isinstance(version, int) and version > VERSION:
        raise Invalid("it was written by a newer agentmem", "Upgrade, then import it again.")
    for number, each in enumerate(document["memories"], 1):
        given_id = each.get("id") if isinstance(each, dict) else None
        name = str(given_id) if given_id and isinstance(given_id, str | int) else f"memory {number}"
        yield from or_skipped(name, _memory(each, name))
    for number, each in enumerate(_json.field(document, "links", list[Any]()), 1):
        yield from or_skipped(f"link {number}", _link(each))


def _memory(value: Any, name: str) -> Iterator[ImportItem]:
    record = _json.as_object(value)
    if "createdAt" not in record and "date" in record:
        raise Invalid("it is a listing, not a backup", "Write one with `agentmem backup`.")
    if record.get("content") is None:
        raise Invalid("it has no `content`")
    fields: Fields = {
        **type_and_tags(_json.field(record, "type", "note"), {}, _json.texts(record, "tags")),
        "title": _json.field(record, "title", ""),
        "description": _json.field(record, "description", ""),
        "content": _json.field(record, "content", ""),
        "files": _json.texts(record, "files"),
        "pinned": _json.field(record, "pinned", False),
        "guard": _json.field(record, "guard", ""),
        "agent": _json.field(record, "agent", ""),
        "metadata": _json.field(record, "metadata", dict[str, Any]()),
        "date": _json.date(record, "createdAt"),
        "updated": _json.date(record, "updatedAt"),
        "expires": _json.date(record, "expiresAt"),
    }
    if record.get("scope") in SCOPES:  # another tool's export may mean something else by `text`
        lists = {field: _json.texts(record, key) for key, field in RULE_LISTS.items()}
        fields.update(cast(Fields, {**lists, "requires": _json.field(record, "requires", "")}))
    if "hashes" in record:
        fields["hashes"] = _hashes(_json.field(record, "hashes", dict[str, Any]()))
    old_id, scope = _json.name(record, "id"), record.get("scope")
    is_our_backup = old_id and scope in SCOPES
    data = _file_bytes(record) if is_our_backup else b""
    yield ImportRecord(
        name,
        fields,
        scope=str(scope) if scope in SCOPES else "local",
        id=old_id if is_our_backup else _readable_id(old_id, fields),
        file=(decode(data) or _json.field(record, "file", "")) if is_our_backup else None,
        file_bytes=data,
    )


def _file_bytes(record: Mapping[str, Any]) -> bytes:
    try:
        return base64.b64decode(_json.field(record, "fileBase64", ""), validate=True)
    except ValueError:
        raise Invalid("`fileBase64` is not Base64") from None


def _readable_id(old_id: str, fields: Fields) -> str:
    """Build a readable id to replace a UUID. It is stable, so a second import matches it."""
    title = slug(fields["title"] or first_sentence(fields["content"]))
    suffix = short_hash(old_id or fields["content"])[:6]
    return f"{(fields['date'] or '')[:10]}-{title}-{suffix}".lstrip("-")


def _hashes(hashes: dict[str, Any]) -> dict[str, str]:
    for entry, digest in hashes.items():
        check_no_secret("hashes", f"{entry}\n{digest}")
        if not isinstance(digest, str) or not re.fullmatch(r"\w{1,64}", digest):
            raise Invalid("`hashes` must give a hash for each file")
    return hashes


def _link(value: Any) -> Iterator[ImportItem]:
    link = _json.as_object(value)
    kind = _json.field(link, "linkType", "related")
    yield Relation(_json.name(link, "sourceId"), kind, _json.name(link, "targetId"))


FORMAT = ImportFormat(
    "backup",
    read=lambda tree, store: read_document(_json.parse_json(tree.text(tree.path))),
    recognises=lambda tree: (
        tree.path.suffix.lower() == ".json" or tree.head(tree.path).lstrip().startswith("{")
    ),
)
