"""Days and moments. Their stored forms are 2026-10-31 and 2026-10-31T09:00:00Z."""

import math
import re
import time
from contextlib import suppress
from datetime import UTC, date, datetime

from agentmem.base.errors import Invalid
from agentmem.base.text import one_line

DAY = 24 * 60 * 60

_UNITS = {
    **dict.fromkeys(("", "s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 60 * 60),
    **dict.fromkeys(("d", "day", "days"), DAY),
    **dict.fromkeys(("w", "week", "weeks"), 7 * DAY),
}
_LONGEST_TTL = 100 * 366 * DAY
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def today() -> str:
    return date.today().isoformat()


def format_timestamp(seconds: float) -> str:
    return _spell(datetime.fromtimestamp(seconds, UTC))


def to_seconds(stored: str) -> float:
    """A stored date as a Unix time. A day counts from its start, in UTC."""
    return datetime.fromisoformat(stored).replace(tzinfo=UTC).timestamp()


def deadline(expires: str) -> float:
    """When a memory stops counting. One that expires on a day lasts through that day."""
    return to_seconds(expires) + (0 if "T" in expires else DAY)


def expiry_after(ttl: str | float) -> str | None:
    """The moment `ttl` (30s, 15m, 12h, 7d, or seconds) from now; None for `never`."""
    text = str(ttl).strip().lower()
    if text in ("never", "none", ""):
        return None
    found = re.fullmatch(r"(\d{1,12}(?:\.\d{1,9})?) ?([a-z]*)", text)
    seconds = float(found[1]) * _UNITS.get(found[2], 0) if found else 0
    if not 0 < seconds <= _LONGEST_TTL:
        raise Invalid(
            f"{one_line(text, 40)!r} is not a time to live",
            "Write it as 30s, 15m, 12h or 7d, or as `never`.",
        )
    return format_timestamp(math.ceil(time.time() + seconds))


def parse_date(text: str) -> str:
    """The stored form of a date in any spelling that has only one reading."""
    text = text.strip()
    with suppress(ValueError, OverflowError):
        if len(text) <= 10:
            return date.fromisoformat(text).isoformat()
        return _spell(datetime.fromisoformat(text.upper().replace(" UTC", "Z")))
    with suppress(ValueError, OverflowError):
        return _spelled_out(text[:80]).isoformat()
    raise Invalid(f"{one_line(text, 40)!r} is not a date", "Write it as 2026-10-31.")


def _spell(when: datetime) -> str:
    when = when.astimezone(UTC) if when.tzinfo else when
    precision = "milliseconds" if when.microsecond else "seconds"
    return when.replace(tzinfo=None).isoformat(timespec=precision) + "Z"


def _spelled_out(text: str) -> date:
    plain = re.sub(r"\d{1,2}:\d\d.*", "", text.lower())
    months = [word[:3] for word in re.findall("[a-z]{3,}", plain) if word[:3] in _MONTHS]
    parts = re.findall(r"\d+", plain)
    if months:
        first, second = parts
        year, day = (first, second) if len(first) == 4 else (second, first)
        return date(_year(year), _MONTHS.index(months[0]) + 1, int(day))
    first, second, third = parts
    if len(first) == 4:
        return date(int(first), int(second), int(third))
    a, b = int(first), int(second)
    if a != b and max(a, b) <= 12:
        raise Invalid(f"{text!r} could be day first or month first", "Write it as 2026-10-31.")
    return date(_year(third), min(a, b), max(a, b))


def _year(digits: str) -> int:
    return int(digits) + (2000 if len(digits) == 2 else 0)
