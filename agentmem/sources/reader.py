"""Read one source file into sections. Its text is as untrusted as a team memory's."""

import os
import posixpath
import re
from pathlib import Path
from typing import NamedTuple

from agentmem.adapters.entries import MARK
from agentmem.adapters.instruction_files import imported_names
from agentmem.base.errors import AgentmemError, Invalid, Refused, explain
from agentmem.base.files import is_inside, read_limited
from agentmem.base.limits import CONTENT
from agentmem.base.markers import ANY_BLOCK, EXPORT_NOTICE
from agentmem.base.secrets import redact
from agentmem.base.settings import ADR, RULES
from agentmem.base.text import decode, encoding_problem, one_line, printable
from agentmem.sources.kinds import PERSONAL_FILES, SourceFile
from agentmem.sources.overlap import line_offsets, only_points_elsewhere
from agentmem.sources.status import ended_status
from agentmem.store.format.frontmatter import HeaderField, split_document
from agentmem.store.format.reader import conflict_line
from agentmem.store.format.sections import Section, split_if_long, split_sections
from agentmem.store.values import clean_entry, first_sentence, split_list

_MAX_GLOBS, _MAX_IMPORTS = 50, 50
_TEXT_SUFFIXES = (".md", ".mdc", ".markdown", ".txt", ".cursorrules")
# In an agent's own notes, a line that only lists another of its files.
_INDEX_LINE = r"(?m)^ {0,8}[-*+] \[[^\]\n]{1,300}\]\([^):\n]{1,300}\.md\).*$"


class SourceText(NamedTuple):
    """What one file holds. It is cached as JSON."""

    # The title, description, text and line of each section.
    sections: list[tuple[str, str, str, int]]
    # The globs to which they apply. Empty means the whole project.
    globs: list[str]
    # Where each distinct line ends, in bytes.
    lines: dict[str, int]
    imports: list[str]
    # Why some or all of it is left out.
    problem: str = ""


def read_source(root: Path, file: SourceFile) -> SourceText:
    """Read a file. One that cannot be used has no sections, and says why."""
    try:
        data = _checked_bytes(root, file)
        return _parse(file, decode(data), encoding_problem(data))
    except (OSError, AgentmemError) as error:
        cause = explain(error).cause.removeprefix(f"{root / file.path}: ")
        return SourceText([], [], {}, [], cause.replace(str(root / file.path), "it"))


def _checked_bytes(root: Path, file: SourceFile) -> bytes:
    path = root / file.path
    boundary = path.parent if os.path.isabs(file.path) else root
    if not is_inside(path, boundary) or is_inside(path, boundary / ".git"):
        raise Refused("it is behind a symlink that leads out of the project")
    name = os.path.basename(os.path.realpath(path))
    if file.source and not name.lower().endswith(_TEXT_SUFFIXES):
        raise Refused("it is a symlink to another kind of file")
    if file.source and name in PERSONAL_FILES:
        raise Refused(f"{name} is personal")
    return read_limited(path, CONTENT)


def _parse(file: SourceFile, raw: str, problem: str) -> SourceText:
    if "\0" in raw:
        raise Invalid("it is not a text file")
    visible = printable(raw.replace("\r\n", "\n").replace("\r", "\n"))
    text = redact(visible)
    if text != visible:
        problem = "what looks like a secret is left out"
    folder = posixpath.dirname(file.path)
    named = (posixpath.normpath(posixpath.join(folder, name)) for name in imported_names(text))
    imports = [path for path in named if not path.startswith(("../", "/"))][:_MAX_IMPORTS]
    unused = SourceText([], [], line_offsets(text), imports if file.source != ADR else [])
    if not file.source:
        return unused
    if line := conflict_line(text):
        return unused._replace(problem=f"line {line}: merge-conflict markers")

    own = _blanked(ANY_BLOCK, text)
    if EXPORT_NOTICE in own or MARK in own:  # agentmem wrote the whole file
        return unused
    document = split_document(own)
    header = {entry.key: entry for entry in reversed(document.entries())}
    body = "\n" * (own.count("\n") - document.body.count("\n")) + document.body
    if file.source == ADR and (status := ended_status(own)):
        return unused._replace(problem=f"it is {status}")
    sections = _sections(file, header, body)
    return unused._replace(sections=sections, globs=_globs(file, header), problem=problem)


def _sections(
    file: SourceFile, header: dict[str, HeaderField], body: str
) -> list[tuple[str, str, str, int]]:
    name, title, about = (_text(header, key) for key in ("name", "title", "description"))
    name = title or name
    if file.source == RULES:
        parts = [each for each in split_sections(body) if not only_points_elsewhere(each.text)]
    elif name or file.source == ADR:
        parts = split_if_long(body)
    else:
        parts = split_sections(_blanked(_INDEX_LINE, body))
    return [(*_labels(file, each, name, about), each.text, each.line) for each in parts]


def _labels(file: SourceFile, section: Section, name: str, about: str) -> tuple[str, str]:
    """Return a section's title and description."""
    trail = [*filter(None, [name]), *(each for each in section.headings if each != name)]
    trail = [each for each in trail if not each.lower().endswith(".md")]
    if not trail:
        return one_line(about, 160) or first_sentence(section.text) or file.name, ""
    if file.source != RULES and len(trail) > 1:  # "Consequences" alone names no subject
        return section.numbered(f"{trail[0]}: {trail[-1]}"), about
    return section.numbered(trail[-1]), about or " > ".join(trail[:-1])


def _globs(file: SourceFile, header: dict[str, HeaderField]) -> list[str]:
    """Return the paths to which a file applies: its folder, narrowed by its front matter."""
    keys = ("paths", "globs", "applyto") if file.source == RULES else ()
    is_always = _text(header, "alwaysapply").lower() == "true"
    items = (
        item for key in keys if key in header and not is_always for item in header[key].items()
    )
    written = [glob.lstrip("/") for item in items for glob in split_list(item) if glob[0] != "!"]
    if not written or {"*", "**", "**/*"}.intersection(written):
        return [f"{file.folder}/**"] if file.folder else []
    if file.folder:
        written = [f"{file.folder}/{'' if '/' in glob else '**/'}{glob}" for glob in written]
    # A glob outside the project matches nothing here. A file with only such globs is refused.
    inside = [glob for glob in written if not posixpath.normpath(glob).startswith("../")]
    return list(dict.fromkeys(map(clean_entry, (inside or written)[:_MAX_GLOBS])))


def _text(header: dict[str, HeaderField], key: str) -> str:
    return one_line(header[key].text(), 400) if key in header else ""


def _blanked(pattern: str, text: str) -> str:
    """Remove each match, and keep the numbers of the other lines."""
    return re.sub(pattern, lambda found: "\n" * found[0].count("\n"), text)
