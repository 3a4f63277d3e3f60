"""Judge the status of a decision record from what it says about itself."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agentmem.base.text import one_line
from agentmem.rules.statements import ACCEPTED, ANY_STATUS, ENDED, OPEN, Statement

# What may stand before the word: emoji, a date, a ticked box, an adverb.
_LEAD = r"(?:[\W\d_]|\[x\]|\b(?:and|but|now|then|later|since|fully|effectively)\b){0,40}?"
# What follows the word when it is a status. "Rejected options are below" is none.
# Nor is "replaced 0003", which names the record that has ended.
_TAIL = (
    r"(?! #?0\d\d)"
    r"(?=[^a-z]*$|[ :]*[\d(]| (?:by|in favou?r|as of|because|due to|(?:on|in|since) \w* ?\d))"
)
_CLAUSE_BREAK = r"[,;(]|\s[–—-]\s|\s(?=(?:and|but|now|then) )"
_STATUS_FIELD = r"(?i)\W{0,4}(?:(?:current|decision|adr) )?(?:status|state) ?(?:[:=–—]|- |$)(.*)"
_NOTE = r"(?i)\W{0,6}(?:(?:note|warning|update|important)\W{1,4})?"
_THIS_IS = r"this (?:adr|decision|record|document) (?:is|was|has been) (?:now |since )?"
_SUCCESSOR = rf"{_NOTE}(?:{_THIS_IS})?(super[sc]eded|replaced|obsoleted|deprecated)[ _-]by\b:?(.*)"
_BANNER = rf"{_NOTE}{_THIS_IS}({ENDED})\b"
_NOBODY = (
    r"(?i)\W*(?:$|(?:currently |still )?"
    r"(?:n/?a|none|no|not|nothing|nil|null|false|tb[cd]|this|if)\b"
    r"|(?:adr\W?)?(?:x{2,}|n{3,}|link|number)\b)"
)
_IN_PART = r"(?i)\b(?:in part|partly|partially)\b"
# A line that qualifies a status without ending it.
_CHANGED = r"(?i)\b(?:amended|super[sc]eded|replaced|refined|extended)(?: in part)? by\b"
_MARK_IN_TITLE = rf"(?i)^(?:adr)?[\W\d]*[(\[]({ENDED})[)\]]|[(\[]({ENDED})(?:[)\]]\W*$| by\b)"
# Less sure, as in "Order states: cancelled", so it counts only in a record without a status.
_WORD_IN_TITLE = rf"(?i)^\W*({ENDED}):|[:–—-] ({ENDED})\W*$"
# A template's list of choices, of which the author took none.
_CHOICES = rf"(?i)\W*(?:(?:{ANY_STATUS}) ?[|/] ?){{2}}\w"
_MAX_CAVEAT_LENGTH = 30
_SPELLINGS = {"superceded": "superseded", "archive": "archived"}


class RecordStatus(NamedTuple):
    """Where a decision stands. Without a status, a record counts as accepted."""

    # As the record words it.
    text: str = ""
    # The word, such as "superseded", by which it no longer holds.
    ended: str = ""
    # What to call a record that is neither accepted nor ended, such as "Proposed".
    caveat: str = ""


def judge(statements: Sequence[Statement], title: str, folders: Sequence[str]) -> RecordStatus:
    """Return a record's status. Some projects give it in the title, or by a folder's name."""
    values = list(_status_values(statements))
    sentences = [each for value in values for each in re.split(r"(?<=[.!]) ", value)]
    words = [word for at, each in enumerate(sentences) for word in _words(each, is_first=not at)]
    ended = [word for word in words if re.fullmatch(ENDED, word)]
    ended += _endings(statements)
    marked = re.search(_MARK_IN_TITLE, title) or (not words and re.search(_WORD_IN_TITLE, title))
    if marked:
        ended.append(marked[marked.lastindex or 0].lower())
    ended += [name for name in folders if re.fullmatch(f"{ENDED}|archive", name)]
    if ended:
        return RecordStatus(ended=_SPELLINGS.get(ended[0], ended[0]))
    values = values or [name for name in folders if re.fullmatch(rf"(?:{OPEN})s?", name)]
    if not values:
        return RecordStatus()
    told = (each for each in values[1:] if _word(each, bare=False) or re.search(_CHANGED, each))
    text = one_line("; ".join(dict.fromkeys(each.rstrip(".") for each in (values[0], *told))), 200)
    if any(re.fullmatch(ACCEPTED, word) for word in words):
        return RecordStatus(text)
    name = re.split(rf"{_CLAUSE_BREAK}|[.|:]", re.sub(r"^[\W\d_]+", "", values[0]))[0]
    if len(name) > _MAX_CAVEAT_LENGTH or re.match(_CHOICES, values[0]):
        name = "unclear status"
    return RecordStatus(text, caveat=name[:1].upper() + name[1:].rstrip())


def _status_values(statements: Sequence[Statement]) -> Iterator[str]:
    """Yield what the record gives as its status, and the other lines of its "Status" section."""
    fields = [each for each in statements if re.match(_STATUS_FIELD, each.text)]
    has_field = any(not each.in_column for each in fields)
    awaits_value = False
    for each in statements:
        if each.place == "links" or (each.in_column and has_field and each.place != "status"):
            continue
        field = re.match(_STATUS_FIELD, each.text)
        value = field[1].strip() if field else each.text
        is_other_field = not field and re.match(rf"(?i)(?!{ANY_STATUS})[a-z ]{{1,20}}:", value)
        is_wanted = field or each.place == "status" or (awaits_value and not is_other_field)
        # `_endings` judges the lines that name a successor, which may name none.
        names_successor = not field and re.match(r"(?i)\W*super[sc]eded[ _-]by ?:", value)
        is_unticked = value.startswith("[ ]")
        if is_wanted and value and not (names_successor or is_unticked):
            yield re.sub(r"(?i)^\[x\] ", "", value)
        awaits_value = bool(field) and not value


def _words(sentence: str, *, is_first: bool) -> Iterator[str]:
    """Yield the statuses that a sentence gives, up to where it starts on another subject."""
    if re.match(_CHOICES, sentence):
        return
    if steps := [step for step in re.split(r"→|->|=>", sentence) if _word(step, bare=True)]:
        sentence = steps[-1]  # of "Proposed → Accepted"
    is_partial = re.search(_IN_PART, sentence)
    for at, clause in enumerate(re.split(_CLAUSE_BREAK, sentence)):
        word = _word(clause, bare=is_first and not at)
        if not word and re.search(r"[^\W\d_]{2}", clause):
            return
        successor = re.search(rf"(?i){word} by\b(.*)", clause)
        is_void = is_partial or (successor and re.match(_NOBODY, successor[1]))
        if word and not (is_void and re.fullmatch(ENDED, word)):
            yield word


def _word(clause: str, *, bare: bool) -> str:
    """Return the status with which a clause starts. With `bare`, anything may follow it."""
    found = re.match(rf"(?i){_LEAD}({ANY_STATUS})\b{'' if bare else _TAIL}", clause)
    return found[1].lower() if found else ""


def _endings(statements: Sequence[Statement]) -> Iterator[str]:
    """Yield the word of each line such as "Superseded by ADR-9" that stands by itself."""
    for at, each in enumerate(statements):
        if re.search(_IN_PART, each.text):
            continue
        if found := re.match(_SUCCESSOR, each.text):
            successor = found[2].strip()
            if not successor and at + 1 < len(statements):  # it may be listed below
                below = statements[at + 1].text
                successor = below if re.match(r"(?i)\W*(?:adr|\d)", below) else ""
            if not re.match(_NOBODY, successor):
                yield found[1].lower()
        elif each.place != "links" and (found := re.match(_BANNER, each.text)):
            yield found[1].lower()
