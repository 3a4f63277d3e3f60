"""Import a Markdown document as its sections, unless the agents have its text already."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agentmem.base.errors import AgentmemError
from agentmem.base.limits import MEMORY_FILE
from agentmem.base.settings import ADR, RULES
from agentmem.rules import rule_file
from agentmem.rules.decisions import DecisionRecord, read_record
from agentmem.rules.kinds import ADR_FOLDERS, RULE_FILES, SourceFile, classify
from agentmem.rules.overlap import is_repeated, line_offsets, line_weights, only_points_elsewhere
from agentmem.rules.status import RecordStatus
from agentmem.store.format.frontmatter import split_document
from agentmem.store.format.reader import tidy
from agentmem.store.format.sections import split_if_long, without_comments
from agentmem.store.ids import slug
from agentmem.store.memory import Fields
from agentmem.transfer.records import ImportRecord
from agentmem.transfer.source_files import SourceFiles

# The file name of a decision record, wherever it is kept.
_NUMBERED = r"(?i)adr[-_ ]?\d|\d{1,4}[-_ ](?!\d)"


def source_file(tree: SourceFiles, path: Path) -> SourceFile | None:
    """Describe a file that is a rule file or may be a decision record, or return None."""
    inside = path != tree.boundary and path.is_relative_to(tree.boundary)
    name = path.relative_to(tree.boundary).as_posix() if inside else path.name
    # Outside a project the boundary is the imported folder, whose own name may be the only sign.
    if tree.boundary.name.lower() in ADR_FOLDERS and tree.boundary == tree.path and inside:
        name = f"{tree.boundary.name}/{name}"
    return classify(name) or (SourceFile(name, ADR) if re.match(_NUMBERED, path.name) else None)


def decision_in(file: SourceFile | None, text: str) -> DecisionRecord | None:
    """Return the decision record that a file holds, if it gives a status."""
    if file is None or file.source != ADR:
        return None
    record = read_record(file.path, without_comments(text))
    return record if record and (record.entries or record.status != RecordStatus()) else None


def as_loaded(file: SourceFile | None, content: str) -> str:
    """Return a file's content without what is commented out in a rule file or a record."""
    is_source = file and classify(file.path)
    return tidy(without_comments(content)) if is_source else content


def reason_to_skip(tree: SourceFiles, path: Path, text: str, header: rule_file.Header) -> str:
    """Say why a rule file is not worth importing, or return ""."""
    file = source_file(tree, path)
    if not (file and file.source == RULES):
        return ""
    if path != tree.path and rule_file.is_manual(file, header):
        return f"{rule_file.ONLY_ON_REQUEST}. To import it, give its path."
    body = without_comments(split_document(text).body)
    if text.strip() and not body.strip():
        return "it has no rules, apart from any in comments"
    if ".md" in body and only_points_elsewhere(body):
        return "it only points to another rule file"
    weights = line_weights(body)
    for name in RULE_FILES[:-1]:  # all but the legacy file, which few agents load
        other = tree.boundary / file.folder / name
        if other != path and not (os.path.islink(other) and not os.path.islink(path)):
            with suppress(AgentmemError):
                loaded = tree._replace(assumed=None).text(other, MEMORY_FILE)
                if is_repeated(weights, line_offsets(without_comments(loaded))):
                    return f"it repeats {name}, which agents load. See `agentmem sources`."
    return ""


def labelled(record: ImportRecord) -> ImportRecord:
    """Put a decision's status into the title and description of a record that is not split."""
    if record.decision is None:
        return record
    title, about = record.decision.labels(about=record.fields.get("description", ""))
    return record._replace(fields={**record.fields, "title": title, "description": about})


def sections_of(record: ImportRecord) -> Iterator[ImportRecord]:
    """Yield a record for each section of a long document, or else the record itself."""
    decision, content = record.decision, record.fields.get("content", "")
    sections = decision.sections(content) if decision else split_if_long(content)
    is_log = decision and decision.entries
    if len(sections) < 2 and not is_log:
        yield labelled(record)
        return
    whole_title, keys = record.fields.get("title", ""), set()
    description = record.fields.get("description", "")
    for number, section in enumerate(sections):
        title = section.numbered(section.headings[-1] if section.headings else whole_title)
        key = f"{record.key}#{slug(title)}"
        about = ". ".join(filter(None, (" > ".join(section.headings[:-1]), description)))
        if decision:
            title, about = decision.labels(section.headings, description)
            title = section.numbered(title)
        fields: Fields = {
            **record.fields,
            "title": title,
            "content": section.text,
            "description": about,
            "pinned": False,  # all of them together would fill every session's start
        }
        key += f"-{number}" if key in keys else ""
        keys.add(key)
        # Links to the document lead to its first section.
        aliases, warnings = ((), ()) if number else ((record.key, *record.aliases), record.warnings)
        yield ImportRecord(key, fields, aliases, record.scope, warnings=warnings)
