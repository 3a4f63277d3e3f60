"""Find the parts of a decision record's Markdown that can give the record's own status.

Those are its opening, and sections such as "Status". What it says elsewhere is about other things:
an option that was rejected, or a record that this one superseded.
"""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from agentmem.store.format.sections import parse_blocks, plain_heading

if TYPE_CHECKING:
    from markdown_it.token import Token

RecordPart = Literal["opening", "status", "links"]

# The words for where a decision stands, as alternatives for a regular expression.
ENDED = (
    r"super[sc]eded|rejected|deprecated|withdrawn|obsoleted?|replaced|reverted|reversed|revoked"
    r"|retired|abandoned|declined|cancell?ed|archived|not accepted"
)
ACCEPTED = r"accepted|approved|adopted|implemented|active|decided|agreed|final|done"
OPEN = r"proposed|draft|pending|deferred|on hold|(?:in|under) (?:review|discussion|consideration)"
ANY_STATUS = rf"{ENDED}|{ACCEPTED}|{OPEN}"

_LABEL = r"(?:status|state|super[sc]eded[ _-]by)"
_NUMBERING = r"[\W\d_]{0,12}"
_STATUS_HEADING = rf"(?i){_NUMBERING}(?:current |decision |adr )?status(?: history| and .*| & .*)?"
_FIELDS_HEADING = rf"(?i){_NUMBERING}(?:\w+ )?(?:meta ?(?:data)?|info(?:rmation)?|header|control)"
_LINKS_HEADING = rf"(?i){_NUMBERING}(?:links|related|references|more information)\b.*"
# A "Status" below one of these is the record's. Below any other it is an option's.
_OVERVIEW_HEADING = rf"(?i){_NUMBERING}(?:summary|overview|meta ?data|decision|status)"
_BODY_HEADING = (
    rf"(?i){_NUMBERING}(?:(?:context|background|decision|summary)(?: and .*)?|problem statement"
    r"|(?:considered |rejected )?(?:options|alternatives)(?: considered)?|option \w+\b.*)"
)
# The columns of a table whose rows are the record's own history.
_HISTORY_COLUMN = r"(?i)status|date|version|revision|authors?|by|deciders?|notes?|comments?|reason"


class Statement(NamedTuple):
    """A sentence or a field, as plain text on one line."""

    place: RecordPart
    text: str
    # From a table's column, which says less about whose status it is than a field does.
    in_column: bool = False


class RecordOutline(NamedTuple):
    """What the Markdown of a record says about the record."""

    title: str
    headings: list[str]
    statements: list[Statement]


def read_outline(body: str) -> RecordOutline:
    """Parse a record that has no front matter. Code blocks and struck-out text are ignored."""
    from markdown_it import MarkdownIt  # slow to import  # noqa: PLC0415

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    links: dict[str, Any] = {}

    def with_inline(block: Sequence["Token"]) -> Sequence["Token"]:
        for token in block:
            if token.type == "inline":
                token.children = parser.parseInline(token.content, links)[0].children
        return block

    # Inline markup is slow to parse, and only that of a few blocks is needed.
    tokens = parse_blocks(body, links)
    title = ""
    headings: list[str] = []
    statements: list[Statement] = []
    trail: dict[int, str] = {}
    place: RecordPart | None = "opening"
    for kind, block in _blocks(tokens):
        if kind != "heading":
            statements += _statements(kind, with_inline(block), place) if place else []
            continue
        level, text = int(block[0].tag[1]), _cell(with_inline(block)[1])
        headings.append(text)
        trail = {above: heading for above, heading in trail.items() if above < level}
        parents = (heading for above, heading in trail.items() if above > 1)
        is_own = all(re.fullmatch(_OVERVIEW_HEADING, heading) for heading in parents)
        found = _place_of(text) if is_own else None
        if not (found or trail or re.fullmatch(_BODY_HEADING, text)) and len(headings) == 1:
            title = plain_heading(block[1].content)
            continue
        is_subtitle = title and len(headings) == 2 and not (found or statements)
        if is_subtitle and not re.fullmatch(_BODY_HEADING, text) and not re.search(r"\d", text):
            continue
        trail[level], place = text, found
        if place and (field := re.match(rf"(?i){_NUMBERING}({_LABEL}) ?(?:[:–—-](.*)|$)", text)):
            statements.append(Statement(place, f"{field[1]}:{field[2] or ''}"))
    return RecordOutline(title, headings, statements)


def _place_of(heading: str) -> RecordPart | None:
    if re.fullmatch(_STATUS_HEADING, heading) or re.match(r"(?i)status ?[:–—-] ", heading):
        return "status"
    if re.fullmatch(_FIELDS_HEADING, heading):
        return "opening"
    if re.fullmatch(_LINKS_HEADING, heading) or re.match(r"(?i)super[sc]eded by\b", heading):
        return "links"
    return None


def _blocks(tokens: Sequence["Token"]) -> Iterator[tuple[str, Sequence["Token"]]]:
    """Yield each heading, paragraph, table and block of HTML, however deep in lists or quotes."""
    start = 0
    for at, token in enumerate(tokens):
        kind, _, side = token.type.rpartition("_")
        if token.type == "html_block":
            yield "html", [token]
        elif kind in ("heading", "paragraph", "table") and side == "open":
            start = at
        elif kind in ("heading", "paragraph", "table"):
            yield kind, tokens[start:at]


def _statements(kind: str, block: Sequence["Token"], place: RecordPart) -> Iterator[Statement]:
    if kind == "table":
        yield from _table_fields(_rows(block), place)
        return
    if kind == "html":
        text = re.sub(r"(?i)</?(?:b|strong|i|em|span|a)\b[^<>]*>", "", block[0].content)
        lines = [line.strip() for line in re.split(r"<[^<>]*>|\n", text)]
    else:
        lines = _unwrapped(_text(block[1]))
    for line in lines:
        # Several fields can share a line.
        for part in re.split(rf"(?i)(?<=[|·•;,.]) (?={_LABEL} ?:)", " ".join(line.split())):
            if part.strip("|·•;,. "):
                yield Statement(place, part.rstrip("|·•;, "))


def _rows(table: Sequence["Token"]) -> list[list[str]]:
    rows: list[list[str]] = []
    for token in table:
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(_cell(token))
    return rows


def _table_fields(rows: list[list[str]], place: RecordPart) -> Iterator[Statement]:
    """Yield a table's cells as fields, whether their names are down its side or along its top."""
    names, *body = rows
    is_header_a_field = len(names) > 1 and re.match(rf"(?i)\W*(?:{ANY_STATUS})\b(?! by$)", names[1])
    for row in rows if is_header_a_field else body:
        if len(row) > 1 and re.fullmatch(rf"(?i){_LABEL}", row[0]):
            yield Statement(place, f"{row[0]}: {row[1]}")
    # Many rows with other columns are a list of records or of options.
    is_history = all(re.fullmatch(_HISTORY_COLUMN, name) for name in names)
    if (len(body) == 1 or is_history) and not (is_header_a_field and len(names) == 2):
        for row in _latest(body):
            for name, cell in zip(names, row, strict=False):
                if re.fullmatch(rf"(?i){_LABEL}", name):
                    yield Statement(place, f"{name}: {cell}", in_column=True)


def _latest(rows: list[list[str]]) -> list[list[str]]:
    """Return the rows of a history that have its last date, or all if one has no date."""
    dates = [re.search(r"\b(?:19|20)\d\d(?:-\d\d){0,2}\b", " ".join(row)) for row in rows]
    days = [date[0] for date in dates if date]
    if len(days) < len(rows):
        return rows
    # A later row may only note an edit.
    with_status = [
        (day, row)
        for day, row in zip(days, rows, strict=True)
        if any(re.match(rf"(?i)\W*(?:{ANY_STATUS})\b", cell) for cell in row)
    ]
    last = max((day for day, _ in with_status), default=None)
    return [row for day, row in with_status if day == last] or rows


def _cell(inline: "Token") -> str:
    """Return the text of a table's cell or of a heading, on one line."""
    return " ".join(_text(inline).split()).rstrip(":")


def _text(inline: "Token") -> str:
    """Return plain text, with `\\n` where the source wraps and `\\r` where a line surely starts."""
    parts: list[str] = []
    children, is_struck = inline.children or [], False
    for at, child in enumerate(children):
        if child.type in ("s_open", "s_close"):
            is_struck = child.type == "s_open"
        elif is_struck:
            continue
        elif child.type in ("text", "code_inline", "image"):
            parts.append(child.content)
        elif child.type == "link_open" and _is_successor(child, "".join(parts[-3:])):
            parts.append("the record ")  # its title may start with "No" or "This"
        elif child.type == "softbreak":
            parts.append("\n")
        elif _starts_line(child, children[at + 1 : at + 4]):
            parts.append("\r")
    return "".join(parts)


def _is_successor(link: "Token", before: str) -> bool:
    """Whether a link follows "by", and is not a template's."""
    is_filled_in = not re.search(r"(?i)^#?$|x{3}|n{3}", str(link.attrs.get("href", "")))
    return is_filled_in and before.rstrip(": \n").endswith(" by")


def _starts_line(token: "Token", following: Sequence["Token"]) -> bool:
    """Whether a token is a line break, or opens a field's name: `**Name:**` or `**Name**:`."""
    if token.type == "strong_open":
        return following[0].content.endswith(":") or following[-1].content.startswith(":")
    return token.type == "hardbreak" or token.content.lower().startswith("<br")


def _unwrapped(text: str) -> list[str]:
    """Split a paragraph into lines, and join those that only continue a wrapped sentence."""
    lines: list[list[str]] = []
    for run in text.split("\r"):
        previous = ""
        for line in filter(None, map(str.strip, run.split("\n"))):
            if previous and _continues(previous, line):
                lines[-1].append(line)
            else:
                lines.append([line])
            previous = line
    return [" ".join(parts) for parts in lines]


def _continues(previous: str, line: str) -> bool:
    field = r"[\w -]{1,30}:"
    if re.match(rf"(?i)\W{{0,4}}{_LABEL} ?[:=]", line) or len(previous.split()) == 1:
        return False
    if re.fullmatch(rf"(?i)(?:status: )?(?:{ANY_STATUS})(?: on)?[\W\d]*", previous):
        return False
    if line[0].islower():
        return not re.match(field, line)
    is_short_field = re.match(field, previous) and len(previous.split()) <= 6
    ends_in_word = re.search(r"\b[a-z]+,?$", previous)
    return bool(ends_in_word and not is_short_field and not re.match(field, line))
