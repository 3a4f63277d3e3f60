"""Read the status of a decision record, in the forms that the usual templates give it."""

import re

_LABEL = r"(?i)[ \t>*_|+-]{0,12}(?:#{1,6} )?[*_]{0,2}status[*_ \t]{0,6}(?:[:|]|$)(.*)"
_ENDED = r"super[sc]eded|rejected|deprecated|withdrawn|obsolete|replaced(?= by)"
# At the start of the status or of one of its clauses. "Partly superseded" still holds in part.
_VERDICT = rf"(?im)(?:^|[,;.(|→>~]|\bnow\b|\bthen\b)[\W\d_]{{0,30}}({_ENDED})\b"
_IN_TITLE = rf"(?im)^# .{{0,200}}[(\[]({_ENDED})\b|^[>*_ \t]{{0,8}}(super[sc]eded)[*_: ]{{1,4}}by\b"
_OPENING_LINES, _STATUS_LINES = 60, 8


def ended_status(text: str) -> str:
    """Return the word, such as "superseded", by which a record no longer holds, or ""."""
    lines = text.splitlines()[:_OPENING_LINES]
    found = re.search(_VERDICT, _status(lines)) or re.search(_IN_TITLE, "\n".join(lines[:12]))
    return found[found.lastindex or 0].lower() if found else ""


def _status(lines: list[str]) -> str:
    for at, line in enumerate(lines):
        if label := re.fullmatch(_LABEL, line):
            if label[1].strip("*_ \t|"):
                return label[1]
            below = "\n".join(lines[at + 1 : at + 1 + _STATUS_LINES])
            return re.split(r"(?m)^#|^\S.*\n[-=]{3}", below)[0]
    return ""
