"""Parsing dates as people write them."""

from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentmem.base.dates import parse_date, to_seconds
from agentmem.base.errors import Invalid


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("2026/3/5", "2026-03-05"),
        ("2026年3月5日", "2026-03-05"),
        ("March 5th, 2026", "2026-03-05"),
        ("until 5 March 26", "2026-03-05"),
        ("5. Januar 2027", "2027-01-05"),
        ("31 de octubre de 2026", "2026-10-31"),
        ("2026/10/31 24:00", "2026-10-31"),
        ("31.10.2026", "2026-10-31"),
        ("10/31/26", "2026-10-31"),
        ("5/5/2026", "2026-05-05"),
        ("31/12/99", "2099-12-31"),
        ("Sat Oct 31 09:00:00 CET 2026", "2026-10-31"),
        ("2026-10-31T11:00:00+02:00", "2026-10-31T09:00:00Z"),
    ],
)
def test_a_date_with_one_reading_is_accepted(text, stored):
    assert parse_date(text) == stored


@pytest.mark.parametrize("text", ["01/02/2026", "5.3.26"])
def test_a_date_with_two_readings_is_refused(text):
    with pytest.raises(Invalid, match="day first or month first"):
        parse_date(text)


@pytest.mark.parametrize(
    "text",
    ["marketing 5 26", "March 2026", "5 March", "Friday", "9:00", "2026-02-30", "2026-13-05", ""],
)
def test_missing_or_impossible_parts_are_not_guessed(text):
    with pytest.raises(Invalid, match="is not a date"):
        parse_date(text)


@given(
    st.dates(date(1970, 1, 1), date(2999, 1, 1)),
    st.sampled_from(["%d %B %Y", "%a, %b %d, %Y", "%Y/%m/%d", "%Y %b %d"]),
)
def test_any_day_reads_back(day, form):
    assert parse_date(day.strftime(form)) == day.isoformat()


PIECES = ["2026", "5", "31", "0", "9" * 30, "1e9", "nan", "²", "Mar", "pm", "h", "Z", *" /-.:+,T"]


@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join))
def test_any_text_gives_a_stored_date_or_a_clear_error(text):
    with suppress(Invalid):
        assert isinstance(to_seconds(parse_date(text)), float)
