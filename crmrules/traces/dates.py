"""Reads the day of a trace from a timestamp or from a date as people spell it."""

import contextlib
import datetime
import re
from typing import Any

from crmrules.errors import TraceError
from crmrules.traces.decoding import shown

_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d{1,2})[-/.月] ?(\d{1,2})(?!\d)")


class AmbiguousDate(TraceError):
    """A date such as 03/04/2027, which names two days."""


def day(value: Any) -> datetime.date:
    """The calendar day, in the value's own time zone. The clock never fills in a missing part."""
    if isinstance(value, datetime.date):
        return value.date() if isinstance(value, datetime.datetime) else value
    text = str(value).strip() if isinstance(value, str | int | float) else ""
    try:
        if parts := _YEAR_FIRST.match(text):
            return datetime.date(*map(int, parts.groups()))
        if 9 <= len(_whole_part(text)) <= 20:
            return (_EPOCH + datetime.timedelta(microseconds=instant(text) // 1000)).date()
        if is_spreadsheet_day(text):
            return datetime.date(1899, 12, 30) + datetime.timedelta(days=int(float(text)))
        if text.endswith(")") and (stamp := text.rpartition(" (")[0])[-4:].isdecimal():
            text = stamp  # JavaScript ends a date with its zone's name.
        readings = _readings(text) if 0 < len(text) < 100 else []
    except (ValueError, ArithmeticError):
        readings = []
    if not readings:
        raise TraceError(f"cannot read {shown(value)} as a date; write it like 2027-03-01")
    if len(readings) > 1:
        either = " or ".join(map(str, readings))
        raise AmbiguousDate(
            f"the date {shown(value)} could be {either}; write it one of those ways"
        )
    return readings[0]


def _whole_part(text: str) -> str:
    """The digits before the point, or "" if the text is no plain number."""
    return text.partition(".")[0] if text.replace(".", "", 1).isdecimal() else ""


def is_spreadsheet_day(text: str) -> bool:
    return len(_whole_part(text)) == 5 and text[0] in "3456"


def _readings(text: str) -> list[datetime.date]:
    from dateutil import parser

    def parse(default: datetime.datetime, day_first: bool) -> datetime.date:
        return parser.parse(text, default=default, dayfirst=day_first, ignoretz=True).date()

    one, other = datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3)
    if parse(one, False) != parse(other, False):
        return []
    if text[:4].isdecimal():
        return [parse(one, False)]
    readings = {parse(one, False), parse(one, True)}
    if text[2:6:3] == "--" and not text[8:9].isdecimal():  # Perhaps ISO 8601 with a short year.
        with contextlib.suppress(ValueError):
            readings.add(datetime.date.fromisoformat(f"20{text[:8]}"))
    return sorted(readings)


def instant(value: Any) -> int:
    """Nanoseconds since 1970, from ISO 8601 or a count of seconds, ms, µs or ns; 0 if absent."""
    if isinstance(value, list) and len(value) == 2 and all(type(n) is int for n in value):
        return int(value[0] * 10**9 + value[1])
    if not value:
        return 0
    text = str(value).strip()
    try:
        if _whole_part(text.partition("e")[0]):
            number = int(text) if text.isdigit() else float(text)
            scale = next((s for s in (10**9, 10**6, 10**3) if number * s < 10**20), 1)
            return int(number * scale)
        moment = datetime.datetime.fromisoformat(text)
        moment = moment if moment.tzinfo else moment.replace(tzinfo=datetime.UTC)
        return (moment - _EPOCH) // datetime.timedelta(microseconds=1) * 1000
    except (ValueError, OverflowError):
        raise TraceError(f"cannot read {shown(value)} as a time") from None
