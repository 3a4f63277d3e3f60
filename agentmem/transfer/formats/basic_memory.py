"""basic-memory's notes: Markdown with a `permalink`, and links written as `- verb [[Target]]`."""

import re
from collections.abc import Iterator
from pathlib import Path

from agentmem.base.errors import Invalid
from agentmem.base.jsondata import dig_table
from agentmem.store.format.frontmatter import HeaderField
from agentmem.store.memory import Fields
from agentmem.store.store import Store
from agentmem.transfer.formats import _json
from agentmem.transfer.formats._markdown import (
    MarkdownPage,
    any_header_matches,
    read_pages,
    wiki_targets,
)
from agentmem.transfer.records import (
    ImportFormat,
    ImportItem,
    ImportRecord,
    Relation,
    type_and_tags,
)

_STANDARD_KEYS = ("title", "type", "permalink", "tags", "created", "modified")
_RELATION_LINE = r"""\s{0,40}[-*] (?:"([^"]{1,80})"|([^\s\[\]"]{1,80})) \[\["""
_OBSERVATION_LINE = r"\s{0,40}[-*] \[(?![ xX]\])[^\[\]]{1,80}\] "


def _note(page: MarkdownPage) -> Iterator[ImportItem]:
    title = page.text("title") or page.path.stem
    key = page.text("permalink") or page.name
    observations = [line for line in page.prose if re.match(_OBSERVATION_LINE, line)]
    tags = [tag for line in observations for tag in re.findall(r"(?<!\S)#([^\W\d][\w/-]*)", line)]
    dates = {name: page.text(name) for name in ("created", "modified")}
    fields: Fields = {
        "title": title,
        "content": page.body,
        **type_and_tags(page.text("type"), {}, [*page.items("tags"), *tags]),
        "updated": _json.date(dates, "modified"),
        "metadata": {
            name: _value(entry)
            for name, entry in sorted(page.header.items())
            if name not in _STANDARD_KEYS
        },
    }
    if created := _json.date(dates, "created"):
        fields["date"] = created
    # A link may leave out the permalink's first part, which is the project.
    yield ImportRecord(key, fields, (title, page.name, page.path.stem, key.partition("/")[2]))
    for line in page.prose:
        verb = re.match(_RELATION_LINE, line)
        for at, target in enumerate(wiki_targets(line)):
            kind = verb[1] or verb[2] if verb and at == 0 else "links_to"
            yield Relation(key, kind, target.removeprefix("memory://"))


def _value(entry: HeaderField) -> object:
    try:
        return (
            entry.nested()
            if entry.more or entry.value.strip().startswith(("[", "{"))
            else entry.text()
        )
    except Invalid:  # a header made by hand need not be YAML
        return entry.text()


def _places(store: Store) -> Iterator[Path]:
    """Yield basic-memory's projects that have this project's name, or are inside it."""
    host = store.host
    xdg = host.path_from("XDG_CONFIG_HOME")
    usual = [*([xdg / "basic-memory"] if xdg else []), host.home / ".basic-memory"]
    chosen = host.path_from("BASIC_MEMORY_CONFIG_DIR")
    settings = (
        _json.tool_settings(each / "config.json") for each in ([chosen] if chosen else usual)
    )
    projects = dig_table(next(filter(None, settings), None), "projects")
    for name, entry in projects.items():
        written = entry.get("path") if isinstance(entry, dict) else entry
        if written and isinstance(written, str):
            path = host.resolve(written)
            named = name.casefold() == store.project.name.casefold()
            if named or path.resolve().is_relative_to(store.project.root):
                yield path


FORMAT = ImportFormat(
    "basic-memory",
    read=lambda tree, store: read_pages(tree, _note),
    recognises=lambda tree: any_header_matches(tree, r"""["']?permalink["']?\s*:"""),
    places=_places,
)
