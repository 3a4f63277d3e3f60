"""Parse a memory file into a Memory, in any encoding and with any line endings."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from agentmem.base.dates import parse_date
from agentmem.base.errors import AgentmemError, Invalid, explain
from agentmem.base.limits import CONTENT
from agentmem.base.text import decode, encoding_problem, one_line, short_hash
from agentmem.store.folders import placeholder, read_memory_file
from agentmem.store.format.frontmatter import HeaderField, MarkdownDocument, split_document
from agentmem.store.memory import GUARDS, RULE_LISTS, TYPES, Link, Memory
from agentmem.store.rule_keys import clean_item
from agentmem.store.tool_patterns import TOOL_PREFIX
from agentmem.store.values import clean_entry, first_sentence, is_in_home, parse_switch

# Other tools' names for our keys. Ours win when a file has both.
SYNONYMS = {
    "name": "title",
    "created": "date",
    "tag": "tags",
    "file": "files",
    "pin": "pinned",
    "guards": "guard",
    "command": "commands",
    "require": "requires",
}
_NO_GUARD = ("", "none", "no", "off", "false")


class ParsedMemory(NamedTuple):
    """A memory, and the problems that were found in its file."""

    memory: Memory
    # What a person should correct. The rest of the file still loads.
    problems: tuple[str, ...] = ()
    # False when its text must not be shown. Its guard still holds.
    usable: bool = True


def load_memory(path: str, scope: str) -> ParsedMemory | None:
    """Read one file, or return None if it is gone.

    Errors are returned as problems, so that one unreadable file does not hide the others.
    """
    try:
        data = read_memory_file(path)
        parsed = parse_memory(data, path, scope)
    except FileNotFoundError:
        return None
    except (OSError, AgentmemError) as error:
        fault = explain(error)
        cause = fault.cause.removeprefix(f"{path}: ").replace(path, "it")
        return ParsedMemory(placeholder(path, scope), (f"{cause}. {fault.hint}",), usable=False)
    if parsed.usable and (assumed := encoding_problem(data)):
        return parsed._replace(problems=(*parsed.problems, assumed))
    return parsed


def parse_memory(data: bytes, path: str, scope: str) -> ParsedMemory:
    """Parse a file's bytes. Invalid values are skipped and reported as problems."""
    bare = placeholder(path, scope)
    text = decode(data)
    document = split_document(text)
    header, entries = document.header or [], document.entries()
    verbatim = verbatim_body(document, entries)

    if line := conflict_line(text if verbatim is None else "\n".join(["", *header])):
        return _unusable(bare, text, f"line {line}: merge-conflict markers. Resolve the conflict.")
    content = tidy(document.body) if verbatim is None else verbatim
    if fault := _why_unusable(document, content, verbatim is not None):
        return _unusable(bare, text, fault)

    problems = [
        f"line {line}: this is no `key: value` line, and is ignored. Put text below the second ---."
        for line in document.strays(entries)[:3]
    ]
    fields = _read_fields(entries, document.first_line, problems)
    fields["title"] = fields.get("title") or first_sentence(content) or bare.id
    fields["date"] = fields.get("date") or _date_in(bare.id)
    fields["links"] = fields.get("links", ()) + fields.pop("linked_from", ())
    memory = bare._replace(content=content, **fields)
    if memory.guards_nothing:
        problems.append(
            "the guard names no files. Add a `files:` line, "
            "or one for `commands`, `text`, `reads`, `tools` or `requires`."
        )
    return ParsedMemory(memory, tuple(problems))


def tidy(body: str) -> str:
    """Return a body with LF line endings and without surrounding blank lines."""
    text = body.replace("\r\n", "\n").rstrip()
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]


def verbatim_body(document: MarkdownDocument, entries: list[HeaderField]) -> str | None:
    """Return the exact body if the header's `verbatim` hash matches it, else None."""
    for entry in entries:
        if entry.key == "verbatim":
            exact = document.body.removeprefix("\n").removesuffix("\n")
            return exact if entry.text() == short_hash(exact) else None
    return None


def conflict_line(text: str) -> int | None:
    """Return the line on which a merge conflict starts. Markers in code fences are ignored."""
    if "<<<<<<<" not in text:
        return None
    fenced, start = False, None
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        if start is None and line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
        elif not fenced and start is None and line.startswith("<<<<<<<"):
            start = number
        elif start and line.startswith(("=======", ">>>>>>>")):
            return start
    return None


def _why_unusable(document: MarkdownDocument, content: str, verbatim: bool) -> str | None:
    if document.has_unclosed_header:
        return "the front matter is never closed. Add a `---` line after it."
    if document.header is None and not content:
        return "the file is empty. Write the memory in it, or delete it."
    if "\0" in content and not verbatim:
        return "this is not a text file. Move it out of the folder."
    if len(content.encode("utf-8", "replace")) > CONTENT.most:
        return f"the content is over the limit of {CONTENT.label}. Split it."
    return None


def _unusable(bare: Memory, text: str, problem: str) -> ParsedMemory:
    """Return an unusable memory that keeps what both sides of a conflict guard."""
    # Without its markers, a list goes on across the conflict. A fence ends it.
    lines = [
        "." if line.startswith("---") else line
        for line in text.splitlines()
        if not line.startswith(("<<<", "===", ">>>", "|||"))
    ]
    entries = MarkdownDocument(lines, "").entries()
    declared = [_guard(entry, []) for entry in entries if entry.key in ("guard", "guards")]
    levels = [level for level in GUARDS if level in declared]
    # In front matter that was never closed, the body's bullets follow the last key.
    entries += [entry._replace(more=[]) for entry in entries]

    def values(key: str) -> list[Any]:
        found = (entry for entry in entries if SYNONYMS.get(entry.key, entry.key) == key)
        return [_READERS[key](entry, []) for entry in found]

    if not levels:
        return ParsedMemory(bare, (problem,), usable=False)
    lists: dict[str, Any] = {
        field: _unique(item for items in values(key) for item in items)
        for key, field in {"files": "files", **RULE_LISTS}.items()
    }
    requires = next(filter(None, values("requires")), None)
    guarding = bare._replace(guard=levels[-1], requires=requires, **lists)
    return ParsedMemory(guarding, (problem,), usable=False)


def _read_fields(
    entries: list[HeaderField], first_line: int, problems: list[str]
) -> dict[str, Any]:
    keys = {entry.key for entry in entries}
    guard_key = "guard" if "guard" in keys else "guards"
    is_guard = next((_guard(entry, []) for entry in entries if entry.key == guard_key), None)
    fields: dict[str, Any] = {}
    for entry in entries:
        key = SYNONYMS.get(entry.key, entry.key)
        if key not in _READERS or (key != entry.key and key in keys):
            continue
        if key == "tools" and not is_guard and TOOL_PREFIX not in entry.text():
            continue  # other programs' notes have this key too
        faults: list[AgentmemError] = []
        try:
            value = _READERS[key](entry, faults)
            if key in ("files", "reads") and not is_guard and any(map(is_in_home, value)):
                value = _cleaned_entries(value, faults, allow_home=False)
            if fields.setdefault(RULE_LISTS.get(key, key), value) != value:
                faults.append(Invalid("it is given twice, and the first counts", "Remove one."))
        except AgentmemError as error:
            faults.append(error)
        where = f"line {first_line + entry.start}: {entry.key}"
        problems += [f"{where}: {fault.cause}. {fault.hint}".rstrip() for fault in faults[:3]]
    return fields


def _word(entry: HeaderField) -> str:
    return entry.text().partition("#")[0].strip().lower()


def _type(entry: HeaderField, faults: list[AgentmemError]) -> str:
    word = _word(entry) or "note"
    if word.removesuffix("s") not in TYPES:
        raise Invalid(f"{one_line(word, 40)!r} is read as note", f"Use {', '.join(TYPES)}.")
    return word.removesuffix("s")


def _guard(entry: HeaderField, faults: list[AgentmemError]) -> str | None:
    word = _word(entry)
    if word in GUARDS or word in _NO_GUARD:
        return word if word in GUARDS else None
    # Someone meant to guard these files, so a typo must not leave them unguarded.
    faults.append(Invalid(f"{one_line(word, 40)!r} is read as warn", "Use warn or block."))
    return "warn"


def _entries(entry: HeaderField, faults: list[AgentmemError]) -> tuple[str, ...]:
    return _cleaned_entries(entry.items(), faults, allow_home=True)


def _cleaned_entries(
    items: Iterable[str], faults: list[AgentmemError], *, allow_home: bool
) -> tuple[str, ...]:
    cleaned = []
    for item in items:
        try:
            cleaned.append(clean_entry(item.strip("`"), allow_home=allow_home))
        except Invalid as error:
            faults.append(error)
    return _unique(cleaned)


def _rule_list(entry: HeaderField, faults: list[AgentmemError]) -> tuple[str, ...]:
    key = SYNONYMS.get(entry.key, entry.key)
    # Code and quoted commands hold commas of their own.
    is_one = key in ("text", "requires") or (
        key in ("commands", "except") and re.fullmatch(r""" *("[^"]*"|'[^']*') *""", entry.value)
    )
    cleaned = []
    for item in entry.items(at_commas=not is_one):
        try:
            cleaned.append(clean_item(key, item))
        except AgentmemError as error:
            faults.append(error)
    return _unique(cleaned)


def _requires(entry: HeaderField, faults: list[AgentmemError]) -> str | None:
    return " && ".join(_rule_list(entry, faults)) or None


def _date(entry: HeaderField, faults: list[AgentmemError]) -> str | None:
    return None if _word(entry) in ("", "never") else parse_date(entry.text())


def _metadata(entry: HeaderField, faults: list[AgentmemError]) -> dict[str, Any]:
    value = entry.nested()
    if value is not None and not isinstance(value, dict):
        raise Invalid("it is not a set of keys and values", "Indent `key: value` lines under it.")
    return value or {}


def _links(entry: HeaderField, faults: list[AgentmemError]) -> tuple[Link, ...]:
    pairs = (item.rpartition(":") for item in entry.items())
    return tuple(
        Link(one_line(kind) or "related", one_line(other).removesuffix(".md"), entry.key != "links")
        for kind, _, other in pairs
    )


def _hashes(entry: HeaderField, faults: list[AgentmemError]) -> dict[str, str]:
    pairs = (item.rpartition("@") for item in entry.items())
    return {name.replace("\\", "/").removeprefix("./"): digest for name, _, digest in pairs}


def _tags(entry: HeaderField, faults: list[AgentmemError]) -> tuple[str, ...]:
    return _unique(one_line(tag) for tag in entry.items())


def _unique(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item for item in items if item))


def _date_in(name: str) -> str | None:
    try:
        return parse_date(name[:10]) if name[4:5] == "-" and name[:4].isdigit() else None
    except Invalid:
        return None


_READERS: dict[str, Callable[[HeaderField, list[AgentmemError]], Any]] = {
    "title": lambda entry, _: one_line(entry.text()),
    "description": lambda entry, _: entry.text(),
    "type": _type,
    "agent": lambda entry, _: one_line(entry.text()) or None,
    "date": _date,
    "updated": _date,
    "expires": _date,
    "pinned": lambda entry, _: parse_switch(_word(entry)),
    "guard": _guard,
    "files": _entries,
    **dict.fromkeys(RULE_LISTS, _rule_list),
    "requires": _requires,
    "tags": _tags,
    "links": _links,
    "linked_from": _links,
    "hashes": _hashes,
    "metadata": _metadata,
}
