"""Parse and format dates, which are stored as 2026-10-31 or 2026-10-31T09:00:00Z."""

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
# Month names in other languages that start as the English one does. Files from 0.1.0 may have them.
_OTHER_MONTH_NAMES = """
    januar januari janvier janeiro februar februari febrero febbraio mars marts marzo março aprile
    mayo juni junio junho juli julio julho augusti augustus septembre septiembre octobre octubre
    novembre noviembre novembro decembre
""".split()


def today() -> str:
    return date.today().isoformat()


def format_timestamp(seconds: float) -> str:
    return _format_utc(datetime.fromtimestamp(seconds, UTC))


def to_seconds(stored: str) -> float:
    """Convert a stored date to a Unix time. A day counts from its start, in UTC."""
    return datetime.fromisoformat(stored).replace(tzinfo=UTC).timestamp()


def deadline(expires: str) -> float:
    """Return the Unix time of expiry. A date without a time lasts to the end of its day."""
    return to_seconds(expires) + (0 if "T" in expires else DAY)


def expiry_after(ttl: str | float) -> str | None:
    """Return the timestamp `ttl` (30s, 15m, 12h, 7d, or seconds) from now; None for `never`."""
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


def start_of(since: str) -> float:
    """Return the Unix time that a `--since` names: a time back (2h, 7d), or a local date."""
    found = re.fullmatch(r"(\d{1,12}(?:\.\d{1,9})?) ?([a-z]+)", since.strip().lower())
    if found and found[2] in _UNITS:
        return time.time() - float(found[1]) * _UNITS[found[2]]
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(since.strip()).timestamp()
    raise Invalid(
        f"{one_line(since, 40)!r} is neither a time back nor a date",
        "Write it as 30m, 2h or 7d, or as 2026-10-31.",
    )


def parse_date(text: str) -> str:
    """Return the stored form of a date in any format. An ambiguous date is refused."""
    text = text.strip()
    with suppress(ValueError, OverflowError):
        if len(text) <= 10:
            return date.fromisoformat(text).isoformat()
        return _format_utc(datetime.fromisoformat(text.upper().replace(" UTC", "Z")))
    with suppress(ValueError, ArithmeticError):
        return _parse_prose(text[:80]).isoformat()
    raise Invalid(f"{one_line(text, 40)!r} is not a date", "Write it as 2026-10-31.")


def _format_utc(when: datetime) -> str:
    when = when.astimezone(UTC) if when.tzinfo else when
    precision = "milliseconds" if when.microsecond else "seconds"
    return when.replace(tzinfo=None).isoformat(timespec=precision) + "Z"


def _parse_prose(text: str) -> date:
    """Parse a date that is not in ISO form, reading it both day first and month first."""
    from dateutil import parser  # hooks import this module, and rarely get here  # noqa: PLC0415

    class Rules(parser.parserinfo):
        JUMP = [*parser.parserinfo.JUMP, *"_年月日년월일"]  # noqa: RUF012

        def month(self, name: str) -> int | None:
            return super().month(name[:3] if name.lower() in _OTHER_MONTH_NAMES else name)

        def convertyear(self, year: int, century_specified: bool = False) -> int:
            # dateutil would read `expires: 31/12/99` as 1999, and so lift a guard.
            return year + 2000 if year < 100 else year

    clock_fixed = text.replace("24:00", "00:00")  # dateutil refuses it, and only the day is used

    def read(day_first: bool) -> date:
        # dateutil takes missing parts from the default, so two defaults show whether any are.
        one, other = (
            parser.parse(clock_fixed, Rules(day_first), default=default, fuzzy=True, ignoretz=True)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 20))
        )
        if one.date() != other.date():
            raise ValueError("the day, month or year is missing")
        return one.date()

    starts_with_year = re.match(r"\D*\d{4}", text)  # nobody writes year, day, month
    readings = {read(False)} if starts_with_year else {read(False), read(True)}
    if len(readings) > 1:
        raise Invalid(f"{text!r} could be day first or month first", "Write it as 2026-10-31.")
    return readings.pop()
