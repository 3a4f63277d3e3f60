"""Import a Markdown document as its sections, unless the agents have its text already."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agentmem.base.errors import AgentmemError
from agentmem.base.limits import MEMORY_FILE
from agentmem.base.settings import ADR, RULES
from agentmem.sources.kinds import RULE_FILES, classify
from agentmem.sources.overlap import is_repeated, line_offsets, line_weights, only_points_elsewhere
from agentmem.sources.status import ended_status
from agentmem.store.format.frontmatter import split_document
from agentmem.store.format.sections import split_if_long
from agentmem.store.ids import slug
from agentmem.store.memory import Fields
from agentmem.transfer.records import ImportRecord
from agentmem.transfer.source_files import SourceFiles

# The file name of a decision record, wherever it is kept.
_NUMBERED = r"(?i)adr[-_ ]?\d|\d{1,4}[-_ ](?!\d)"


def reason_to_skip(tree: SourceFiles, path: Path, text: str) -> str:
    """Say why a decision record or a rule file is not worth importing, or return ""."""
    inside = path != tree.boundary and path.is_relative_to(tree.boundary)
    file = classify(path.relative_to(tree.boundary).as_posix() if inside else path.name)
    is_record = (file and file.source == ADR) or re.match(_NUMBERED, path.name)
    if is_record and (status := ended_status(text)):
        return f"this decision is {status}"
    if not (file and file.source == RULES):
        return ""
    body = split_document(text).body
    if ".md" in body and only_points_elsewhere(body):
        return "it only points to another rule file"
    weights = line_weights(body)
    for name in RULE_FILES[:-1]:  # all but the legacy file, which few agents load
        other = tree.boundary / file.folder / name
        if other != path and not (os.path.islink(other) and not os.path.islink(path)):
            with suppress(AgentmemError):
                loaded = tree._replace(assumed=None).text(other, MEMORY_FILE)
                if is_repeated(weights, line_offsets(loaded)):
                    return f"it repeats {name}, which agents load. See `agentmem sources`."
    return ""


def sections_of(record: ImportRecord) -> Iterator[ImportRecord]:
    """Yield a record for each section of a long document, or else the record itself."""
    sections = split_if_long(record.fields.get("content", "")) if record.is_document else []
    if len(sections) < 2:
        yield record
        return
    whole_title, keys = record.fields.get("title", ""), set()
    for number, section in enumerate(sections):
        title = section.numbered(section.headings[-1] if section.headings else whole_title)
        above = " > ".join(section.headings[:-1])
        fields: Fields = {
            **record.fields,
            "title": title,
            "content": section.text,
            "description": record.fields.get("description") or above,
            "pinned": False,  # all of them together would fill every session's start
        }
        key = f"{record.key}#{slug(title)}"
        key += f"-{number}" if key in keys else ""
        keys.add(key)
        # Links to the document lead to its first section.
        aliases, warnings = ((), ()) if number else ((record.key, *record.aliases), record.warnings)
        yield ImportRecord(key, fields, aliases, record.scope, warnings=warnings)
