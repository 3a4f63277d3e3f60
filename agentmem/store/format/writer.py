"""Render a Memory as a file. Only the lines whose value changed are rewritten."""

import codecs
import re
from collections.abc import Sequence

from agentmem.base.errors import Invalid
from agentmem.base.jsondata import portable_json
from agentmem.base.text import decode, decode_for_edit, encode_edited, short_hash
from agentmem.store.format.frontmatter import MarkdownDocument, split_document
from agentmem.store.format.reader import SYNONYMS, conflict_line, parse_memory, tidy
from agentmem.store.memory import Memory

# Values are formatted by hand: a YAML writer would refold the person's lines, and takes longer to
# import than a whole write. The tests read every form back with one.
_YAML_WORDS = ("true", "false", "yes", "no", "y", "n", "on", "off", "null")


def render(memory: Memory, original: bytes | None = None) -> bytes:
    """Return the file for `memory`, keeping `original`'s unknown keys, comments and newlines."""
    wanted = _header_values(memory)
    if original is None:
        lines = [f"{key}: {value}" for key, value in wanted.items() if value]
        return _join(lines, _body(memory.content), "\n").encode()

    text = decode_for_edit(original)
    document = split_document(text)
    before = parse_memory(original, memory.path, memory.scope).memory
    had = _header_values(before)
    changes = {key: value for key, value in wanted.items() if value != had[key]}
    body = document.body if document.header is not None else "\n" + document.body
    if memory.content != before.content:
        body = _in_encoding_of(text, _body(memory.content))
        changes["title"] = wanted["title"]  # it may have come from the old content
    changes = {key: _in_encoding_of(text, value) for key, value in changes.items()}
    newline = "\n" if "\r" in memory.content else document.newline
    bom = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
    return bom + encode_edited(_join(_splice(document, changes), body, newline))


def _in_encoding_of(file: str, value: str) -> str:
    """Restore the original bytes of the characters that `file` holds in a legacy encoding.

    A new value often carries over part of the old one, which may have been read wrongly.
    """
    if value.isascii():
        return value
    escaped = set(re.findall("[\udc80-\udcff]", file))
    byte_of = {ord(decode(encode_edited(byte))): byte for byte in escaped}
    if "\ufffd" in value and ord("\ufffd") in byte_of:  # it stands for any of several bytes
        raise Invalid(
            "the memory's file is not Unicode, and this change would lose some of its text",
            "Open it in the encoding that it has, and save it as UTF-8. Then try again.",
        )
    restored = value.translate(byte_of)
    return restored if byte_of and decode(encode_edited(restored)) == value else value


def _splice(document: MarkdownDocument, changes: dict[str, str]) -> list[str]:
    header = list(document.header or [])
    entries = document.entries()
    margin = re.split(r"\S", header[entries[0].start])[0] if entries else ""
    missing = dict(changes)
    for entry in reversed(entries):
        if entry.key in changes:
            value = missing.pop(entry.key, "")
            if value != entry.value.strip() or entry.more:
                line = f"{margin}{entry.key}: {value}{entry.comment}"
                comment = [margin + entry.comment.strip()] if entry.comment else []
                header[entry.start : entry.end] = [line] if value else comment
        elif changes.get(SYNONYMS.get(entry.key, "")) == "":
            del header[entry.start : entry.end]  # or the synonym would bring the old value back
    return header + [f"{margin}{key}: {value}" for key, value in missing.items() if value]


def _join(header: list[str], body: str, newline: str) -> str:
    return "\n".join(["---", *header, "---", body]).replace("\n", newline)


def _body(content: str) -> str:
    return f"\n{content}\n"


def _header_values(memory: Memory) -> dict[str, str]:
    """Return each key's formatted value, in file order. Empty values are not written."""
    content = memory.content
    round_trips = tidy(content) == content and not conflict_line(content) and "\0" not in content
    return {
        "title": _scalar(memory.title),
        "description": _scalar(memory.description),
        "type": memory.type,
        "agent": _scalar(memory.agent or ""),
        "date": memory.date or "",
        "updated": memory.updated or "",
        "expires": memory.expires or "",
        "pinned": "true" if memory.pinned else "",
        "guard": memory.guard or "",
        "files": _list(memory.files),
        **{key: portable_json(items) if items else "" for key, items in memory.rule_lists.items()},
        "requires": _scalar(memory.requires or ""),
        "tags": _list(memory.tags),
        "links": _list([f"{x.type}:{x.id}" for x in memory.links if not x.incoming]),
        "linked_from": _list([f"{x.type}:{x.id}" for x in memory.links if x.incoming]),
        "hashes": _list([f"{entry}@{digest}" for entry, digest in memory.hashes.items()]),
        "metadata": portable_json(dict(memory.metadata)) if memory.metadata else "",
        "verbatim": "" if round_trips else portable_json(short_hash(content)),
    }


def _scalar(text: str) -> str:
    return text if not text or _is_plain(text) else portable_json(text)


def _list(items: Sequence[str]) -> str:
    joined = ", ".join(items)
    if not items or (_is_plain(joined) and not re.search(r"""[,{}"']""", "".join(items))):
        return joined
    return portable_json(list(items))


def _is_plain(text: str) -> bool:
    """Whether every YAML reader reads `text`, unquoted, as the same string."""
    looks_numeric = re.fullmatch(r"[\d.][\da-fotxz_.:+ -]*|\.inf|\.nan", text.lower())
    return (
        (text[0].isalnum() or text[0] in "_./(")
        and text.isprintable()
        and text == text.strip()
        and not re.search(r":( |$)| #", text)
        and not looks_numeric
        and text.lower() not in _YAML_WORDS
    )
