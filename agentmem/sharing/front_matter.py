"""Read the file of a skill, a subagent or a command, and find what agents reject in it."""

import codecs
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from agentmem.adapters.agent import Agent
from agentmem.adapters.prompts import Flaw
from agentmem.base.errors import AgentmemError
from agentmem.base.text import decode, encoding_problem, switch
from agentmem.store.format.frontmatter import HeaderField, split_document

# What each flaw is, and how it is mended.
FLAWS: dict[Flaw, tuple[str, str]] = {
    "no front matter": (
        "it does not start with front matter",
        "Start it with `---`, a name and a description, and `---`.",
    ),
    "no name": ("it has no `name`", "Add one to its front matter."),
    "odd name": ("its name has a space or a sign", "Use lower-case letters, digits and hyphens."),
    "long name": ("its name has over 64 characters", "Shorten it."),
    "no description": ("it has no `description`", "Add one to its front matter."),
    "long description": ("its description has over 1,024 characters", "Shorten it."),
    "unquoted colon": ("a value in its front matter has `: `", "Put that value in quotes."),
    "hint is a list": ("its `argument-hint` reads as a list", "Put that value in quotes."),
    "invalid YAML": ("its front matter is not valid YAML", "Correct it, or quote the values."),
    "BOM": ("it starts with a byte order mark", "Save it as UTF-8 without one."),
    "not UTF-8": ("it is not UTF-8", "Save it as UTF-8."),
    "linked file": ("the file itself is a link", "Link its folder instead, or copy it."),
    "in a subfolder": ("it is in a subfolder", "Move it up."),
}
_QUOTED = r"""("([^"\\]|\\["\\/nrt]|\\u[0-9a-fA-F]{4})*"|'([^']|'')*')(\s+#.*)?"""
_FLAT_LIST = r"\[[\w\s,.-]*\]"


class Document(NamedTuple):
    """A Markdown file with front matter, read as the most lenient agent reads it."""

    # By key, in lower case.
    fields: dict[str, HeaderField]
    texts: dict[str, str]
    # The keys as they are written.
    keys: list[str]
    body: str
    flaws: set[Flaw]

    def text(self, key: str) -> str:
        return self.texts.get(key.lower(), "")

    def items(self, key: str) -> list[str] | None:
        """Return a list, however it is written, or None if the key is missing or has no value."""
        return self.fields[key.lower()].items() if self.text(key) else None

    def nested(self, key: str) -> Any:
        """Return a value of any depth. Raises Invalid if it is not YAML."""
        field = self.fields.get(key.lower())
        return field.nested() if field else None

    def is_on(self, key: str) -> bool:
        return bool(switch(self.text(key)))


def read_document(data: bytes) -> Document:
    text = decode(data)
    document = split_document(text)
    entries, header = document.entries(), document.header or []
    fields = {field.key: field for field in entries}
    keys = [header[field.start].partition(":")[0].strip(" \"'") for field in entries]
    texts = {key: field.text() for key, field in fields.items()}
    read = Document(fields, texts, keys, document.body.strip("\n"), set())

    has_flaw: dict[Flaw, object] = {
        # An agent reads any file as UTF-8.
        "no front matter": document.header is None
        or not data.removeprefix(codecs.BOM_UTF8).startswith((b"---\n", b"---\r\n", b"--- ")),
        "invalid YAML": len(fields) < len(entries) or document.strays(entries),
        "BOM": data.startswith(codecs.BOM_UTF8),
        "not UTF-8": not data.isascii() and encoding_problem(data),
    }
    read.flaws.update(flaw for flaw, has in has_flaw.items() if has)
    read.flaws.update(filter(None, map(_yaml_flaw, entries)))
    read.flaws.update(naming_flaws(read.text("name"), read.text("description")))
    return read


def naming_flaws(name: str, description: str) -> list[Flaw]:
    has_flaw: dict[Flaw, object] = {
        "no name": not name,
        "odd name": name and not re.fullmatch(r"[\w:.-]+", name),
        "long name": len(name) > 64,
        "no description": not description,
        "long description": len(description) > 1024,
    }
    return [flaw for flaw, has in has_flaw.items() if has]


def why_dropped(agent: Agent, drops: Iterable[Flaw], flaws: set[Flaw]) -> tuple[str, str] | None:
    """Return the reason and the fix, if an agent ignores a file that has these flaws."""
    for flaw in drops:
        if flaw in flaws:
            what, fix = FLAWS[flaw]
            return f"{agent.title} ignores it: {what}", fix
    return None


def _yaml_flaw(field: HeaderField) -> Flaw | None:
    """Say what YAML makes of a value. Its parser is slow, so it gets only the rare forms."""
    first = field.value.strip()
    if not first or first[0] in "|>#":
        return None
    whole = " ".join([first, *map(str.strip, field.more)])
    if first[0] not in "\"'[{]}*&!@`%,":
        return "unquoted colon" if ": " in whole.partition(" #")[0] + " " else None
    if not (re.fullmatch(_QUOTED, whole) or re.fullmatch(_FLAT_LIST, whole) or _parses(field)):
        return "invalid YAML"
    return "hint is a list" if field.key == "argument-hint" and first[0] == "[" else None


def _parses(field: HeaderField) -> bool:
    with suppress(AgentmemError):
        field.nested()
        return True
    return False
