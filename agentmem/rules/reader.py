"""Read one source file into sections. Its text is as untrusted as a team memory's."""

import os
import re
from pathlib import Path

from agentmem.base.errors import AgentmemError, Invalid, Refused, explain
from agentmem.base.files import is_inside, read_limited
from agentmem.base.limits import CONTENT
from agentmem.base.markers import ANY_BLOCK, EXPORT_NOTICE, MARK
from agentmem.base.secrets import redact
from agentmem.base.settings import ADR, RULES
from agentmem.base.text import decode, encoding_problem, one_line, printable
from agentmem.rules import rule_file
from agentmem.rules.decisions import DecisionRecord, read_record
from agentmem.rules.kinds import PERSONAL_FILES, RULE_FILES, SourceFile
from agentmem.rules.loading import imported_paths
from agentmem.rules.overlap import line_offsets, only_points_elsewhere
from agentmem.rules.source_text import SourceSection, SourceText
from agentmem.store.format.frontmatter import HeaderField, split_document
from agentmem.store.format.reader import conflict_line
from agentmem.store.format.sections import Section, split_if_long, split_sections, without_comments
from agentmem.store.values import first_sentence

_TEXT_SUFFIXES = (".md", ".mdc", ".markdown", ".txt", ".cursorrules")
# In an agent's own notes, a line that lists another of its files, by its title and name.
INDEX_LINE = r" {0,8}[-*+] \[([^\]\n]{1,300})\]\((?:\./)?([^):\n]{1,300})\.md\)"


def read_source(root: Path, file: SourceFile) -> SourceText:
    """Read a file. One that cannot be used has no sections, and says why."""
    try:
        data = _checked_bytes(root, file)
        return _parse(file, decode(data), encoding_problem(data))
    except (OSError, AgentmemError) as error:
        cause = explain(error).cause.removeprefix(f"{root / file.path}: ")
        return SourceText([], [], {}, [], cause.replace(str(root / file.path), "it"))


def check_link(path: Path, boundary: Path, suffixes: tuple[str, ...], hint: str = "") -> None:
    """Refuse a path that leads out of `boundary` or into .git: a clone's link can go anywhere.

    If `suffixes` are given, a link to a file may lead to AGENTS.md, say, but not to .env.
    """
    if not is_inside(path, boundary) or is_inside(path, boundary / ".git"):
        raise Refused("it is behind a symlink that leads out of its folder or project", hint)
    is_linked_file = path.is_symlink() and path.is_file()
    if suffixes and is_linked_file and not os.path.realpath(path).lower().endswith(suffixes):
        raise Refused("it is a symlink to another kind of file", hint)


def _checked_bytes(root: Path, file: SourceFile) -> bytes:
    path = root / file.path
    boundary = path.parent if os.path.isabs(file.path) else root
    check_link(path, boundary, _TEXT_SUFFIXES if file.source else ())
    name = os.path.basename(os.path.realpath(path))
    if file.source and name in PERSONAL_FILES:
        raise Refused(f"{name} is personal")
    return read_limited(path, CONTENT)


def _safe_text(raw: str, problem: str) -> tuple[str, str]:
    """Return the text without secrets or control characters, and what is wrong with it."""
    if "\0" in raw:
        raise Invalid("it is not a text file")
    visible = printable(raw.replace("\r\n", "\n").replace("\r", "\n"))
    text = redact(visible)
    return text, problem if text == visible else "what looks like a secret is left out"


def _parse(file: SourceFile, raw: str, problem: str) -> SourceText:
    text, problem = _safe_text(raw, problem)
    shown = without_comments(text)
    imports = imported_paths(file.path, shown)
    unused = SourceText([], [], line_offsets(shown, text), imports if file.source != ADR else [])
    if not file.source:
        return unused
    if line := conflict_line(text):
        return unused._replace(problem=f"line {line}: merge-conflict markers")

    own = _blanked(ANY_BLOCK, text)
    if EXPORT_NOTICE in own or MARK in own:  # agentmem wrote the whole file
        return unused
    own = shown if own == text else without_comments(own)
    document = split_document(own)
    header = document.fields()
    body = "\n" * (own.count("\n") - document.body.count("\n")) + document.body
    if file.source == RULES and rule_file.is_manual(file, header):
        # No agent has its text, so another file that repeats it is still given.
        return SourceText([], [], {}, [], rule_file.ONLY_ON_REQUEST)
    globs = rule_file.globs_of(file.folder, header if file.source == RULES else {})
    used = unused._replace(globs=globs, problem=problem)
    if file.source == ADR:
        return _with_record(used, read_record(file.path, own), _text(header, "description"), body)
    sections = _sections(file, header, body)
    whole = re.sub(r"\n{4,}", "\n\n\n", own).strip() if sections and file.path in RULE_FILES else ""
    return used._replace(sections=sections, whole=whole)


def _with_record(
    text: SourceText, record: DecisionRecord | None, description: str, body: str
) -> SourceText:
    """Add the sections of a decision record, unless it no longer holds."""
    if record is None:
        return text._replace(problem="it is not a decision record")
    if record.status.ended:
        return text._replace(problem=f"it is {record.status.ended}")
    sections = []
    for part in record.sections(body):
        title, about = record.labels(part.headings, description)
        caveat = record.status_under(part.headings).caveat
        sections.append((part.numbered(title), about, part.text, part.line, caveat))
    return text._replace(sections=sections)


def _sections(file: SourceFile, header: dict[str, HeaderField], body: str) -> list[SourceSection]:
    name, title, about = (_text(header, key) for key in ("name", "title", "description"))
    name = title or name
    if file.source == RULES:
        parts = [each for each in split_sections(body) if not only_points_elsewhere(each.text)]
    elif name:
        parts = split_if_long(body)
    else:
        parts = split_sections(_blanked(f"(?m)^{INDEX_LINE}.*$", body))
    # A heading that the whole file is under does not tell its rules apart.
    shared = len({each.headings[:1] for each in parts}) == 1
    return [(*_labels(file, each, name, about, shared), each.text, each.line, "") for each in parts]


def _labels(
    file: SourceFile, section: Section, name: str, about: str, has_one_top: bool
) -> tuple[str, str]:
    """Return a section's title and description, which between them hold all of its headings."""
    trail = [*filter(None, [name]), *(each for each in section.headings if each != name)]
    trail = [each for each in trail if not each.lower().endswith(".md")]
    if not trail:
        return one_line(about, 160) or first_sentence(section.text) or file.name, ""
    if file.source != RULES and len(trail) > 1:  # "Details" alone names no subject
        return section.numbered(f"{trail[0]}: {' > '.join(trail[1:])}"), about
    own = [each for each in section.headings[has_one_top:] if each in trail][-2:] or trail[-1:]
    above = " > ".join(trail[: -len(own)])
    return section.numbered(" > ".join(own)), ". ".join(filter(None, (above, about)))


def _text(header: dict[str, HeaderField], key: str) -> str:
    return one_line(header[key].text(), 400) if key in header else ""


def _blanked(pattern: str, text: str) -> str:
    """Remove each match, and keep the numbers of the other lines."""
    return re.sub(pattern, lambda found: "\n" * found[0].count("\n"), text)
