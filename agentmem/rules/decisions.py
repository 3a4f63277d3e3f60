"""Read a decision record, and label its sections so that each makes sense by itself."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from agentmem.base.text import one_line
from agentmem.rules.kinds import ADR_FOLDERS, DOCS_FOLDERS
from agentmem.rules.statements import Statement, read_outline
from agentmem.rules.status import RecordStatus, judge
from agentmem.store.format.frontmatter import split_document
from agentmem.store.format.sections import (
    Section,
    parse_blocks,
    plain_heading,
    split_if_long,
    split_sections,
)

_NUMBERED_NAME = r"(?:.*\W)?adr[-_ ]?\d|\d{3}"
_DECISION_HEADING = r"(?i)[\W\d_]*(?:the )?decision(?: outcome)?"
# In a file that is a log of many decisions.
_ENTRY_HEADING = r"(?i)\W*(?:adr|dec|decision|dr|d)[-_ ]?\d"
_FIELD = r"status|super[sc]eded[ _-]?by"
_MAX_NAME_LENGTH = 80


class DecisionRecord(NamedTuple):
    """A record's name and status, with which each of its sections is labelled."""

    name: str
    status: RecordStatus
    # In a log of many decisions, the status of each by its heading.
    entries: Mapping[str, RecordStatus]

    def status_under(self, headings: Sequence[str]) -> RecordStatus:
        return next((self.entries[h] for h in headings if h in self.entries), self.status)

    def sections(self, body: str) -> list[Section]:
        """Split the record, and leave out what has ended. A short one stays whole."""
        parts = split_sections(body) if self.entries else split_if_long(body)
        if len(parts) == 1 and not self.entries:
            return [parts[0]._replace(headings=())]
        return [part for part in parts if not self.status_under(part.headings).ended]

    def labels(self, headings: Sequence[str] = (), about: str = "") -> tuple[str, str]:
        """Return the title and description of the section under these headings.

        A list of memories shows only titles, so the title says if the record is not accepted.
        """
        status = self.status_under(headings)
        trail = " > ".join(heading for heading in headings if heading != self.name)
        name = one_line(self.name, _MAX_NAME_LENGTH) if trail else self.name
        title = ": ".join(filter(None, (status.caveat, name, trail)))
        facts = [
            f"Status: {status.text}." if status.text else "",
            f"Under: {trail}." if " > " in trail else "",
            about,
        ]
        return title, " ".join(filter(None, facts))


def read_record(path: str, text: str) -> DecisionRecord | None:
    """Read the file at this path from the project's root. Return None if it is no record."""
    document = split_document(text)
    header = document.fields()
    outline = read_outline(document.body)
    fields = [
        Statement("opening", f"{key.replace('dedby', 'ded by')}: {' '.join(value)}")
        for key, entry in header.items()
        if re.fullmatch(_FIELD, key) and (value := entry.items(at_commas=False))
    ]
    *folders, file_name = path.lower().split("/")
    depth = next((at for at, name in enumerate(folders) if name in ADR_FOLDERS), len(folders))
    written_title = one_line(header["title"].text(), 160) if "title" in header else ""
    stem = path.rpartition("/")[2].rpartition(".")[0]
    name = outline.title or written_title or stem
    status = judge([*fields, *outline.statements], name, folders[depth + 1 :])

    # A folder with such a name may also be a package, whose other documents decide nothing.
    is_among_docs = not depth or any(folder in DOCS_FOLDERS for folder in folders[:depth])
    has_decision = any(re.fullmatch(_DECISION_HEADING, heading) for heading in outline.headings)
    if (
        is_among_docs
        or has_decision
        or status != RecordStatus()
        or re.match(_NUMBERED_NAME, file_name)
    ):
        is_log = sum(bool(re.match(_ENTRY_HEADING, each)) for each in outline.headings) > 1
        entries = dict(_entries(document.body)) if is_log else {}
        if name in entries:  # a log with no title of its own
            name, status = stem, RecordStatus()
        return DecisionRecord(name, status, entries)
    return None


def _entries(body: str) -> Iterator[tuple[str, RecordStatus]]:
    """Yield the heading and status of each decision in a log that has a status."""
    starts: list[tuple[int, str, str]] = []
    for token, following in pairwise(parse_blocks(body)):
        heading = plain_heading(following.content) if token.type == "heading_open" else ""
        if token.map and re.match(_ENTRY_HEADING, heading):
            starts.append((token.map[0], token.tag, heading))
    # A record's title can look like an entry too, but has no other at its level.
    levels = Counter(tag for _, tag, _ in starts)
    starts = [each for each in starts if levels[each[1]] > 1]
    lines = body.split("\n")
    for (start, _, heading), (end, _, _) in pairwise([*starts, (len(lines), "", "")]):
        status = judge(read_outline("\n".join(lines[start:end])).statements, heading, ())
        if status != RecordStatus():
            yield heading, status
