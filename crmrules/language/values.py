"""The values that conditions work on, and how JSON from a trace is read as one."""

import datetime
import json
import math
import re
from dataclasses import dataclass
from typing import Any

from crmrules.types.mention import DAYS
from crmrules.types.vocabulary import Money, Terms

SECONDS = {"minute": 60, "hour": 3600, "day": 86400, "week": 604800}
MONTHS = {"month": 1, "year": 12}

_NUMERIC = re.compile(r"[+-]?(?:[0-9]{1,30}|[0-9]{1,3}(?:,[0-9]{3}){1,9})(?:\.[0-9]{1,30})?")
_LONGEST_VALUE = 60


@dataclass(frozen=True, slots=True)
class Unknown:
    """The third truth value, and any value that cannot be had."""

    reason: str


@dataclass(frozen=True, slots=True)
class Percent:
    points: float


@dataclass(frozen=True, slots=True)
class Duration:
    amount: float
    unit: str
    """A key of SECONDS or MONTHS, or `business day`."""
    since: datetime.date | None = None
    """For the gap between two dates: the start, which lets it be compared in any unit."""


def is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def as_number(value: Any) -> float | None:
    if is_number(value):
        number: float = value
        return number
    if isinstance(value, str) and _NUMERIC.fullmatch(text := value.strip()):
        text = text.replace(",", "")
        return float(text) if "." in text else int(text)
    return None


def as_truth(value: Any) -> bool | Unknown:
    if isinstance(value, bool | Unknown):
        return value
    if isinstance(value, str) and value.lower() in ("true", "false"):
        return value.lower() == "true"
    return Unknown(f"{show(value)} is neither true nor false")


def as_percent(value: Any, terms: Terms) -> Percent | None:
    if isinstance(value, Percent):
        return value
    if isinstance(value, str):
        value = value.strip().removesuffix("%")
    number = as_number(value)
    if number is None and (spelled := _spelled(value, "percent", terms)):
        number = spelled.value
    return None if number is None else Percent(number)


def as_money(value: Any, terms: Terms) -> Money | None:
    """A bare number has no currency, and so takes that of whatever it meets."""
    if isinstance(value, Money):
        return value
    if (number := as_number(value)) is not None:
        return Money(number)
    if isinstance(value, dict) and (number := as_number(value.get("amount"))) is not None:
        code = value.get("currency")
        return Money(number, code.upper() if isinstance(code, str) else None)
    spelled = _spelled(value, "money", terms)
    return spelled and Money(spelled.value, spelled.currency)


def as_iso_date(value: Any) -> datetime.date | None:
    if isinstance(value, datetime.date):
        return value
    if not isinstance(value, str) or (text := value.strip())[4:8:3] != "--":
        return None
    try:
        return (datetime.date if len(text) == 10 else datetime.datetime).fromisoformat(text)
    except ValueError:
        return None


def as_date(value: Any, terms: Terms) -> datetime.date | None:
    if iso := as_iso_date(value):
        return iso
    spelled = _spelled(value, "date", terms)
    return spelled.value if spelled else None


def as_duration(value: Any, terms: Terms) -> Duration | None:
    if isinstance(value, Duration):
        return value
    if spelled := _spelled(value, "duration", terms):
        unit = (spelled.unit or "").replace("_", " ").removesuffix("s")
        if unit in (*SECONDS, *MONTHS, "business day"):
            return Duration(spelled.value, unit)
    return None


def duration_of(days: float, unit: str | None) -> Duration:
    """A length in calendar days, counted again in the unit in which it was said."""
    if unit == "quarter":
        unit = "month"
    if unit is None or unit not in (*SECONDS, *MONTHS, "business day"):
        unit = "day"
    return Duration(round(days / DAYS[unit], 9), unit)


def _spelled(value: Any, kind: str, terms: Terms) -> Any:
    """The one value that a short string spells in words, such as "$1.2k" or "1 April 2027"."""
    if not isinstance(value, str) or len(value) > _LONGEST_VALUE:
        return None
    from crmrules.values import evaluate

    found = evaluate(value, terms)
    if len(found) == 1 and found[0].kind == kind and found[0].value is not None:
        return found[0]
    return None


def key_of(value: Any) -> str:
    """A form in which equal identifiers are equal: 7, 7.0 and "7" name the same order."""
    if isinstance(value, str):
        return value
    if isinstance(value, Percent):
        value = value.points
    elif isinstance(value, Money):
        value = value.amount
    if is_number(value):
        return str(int(value)) if value == int(value) else str(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    return json.dumps(value, sort_keys=True, default=str)


def show(value: Any) -> str:
    """A value as a message spells it."""
    if isinstance(value, Unknown):
        return "unknown"
    if isinstance(value, Percent):
        return f"{show(value.points)}%"
    if isinstance(value, Money):
        whole = value.amount == int(value.amount)
        amount = f"{int(value.amount):,}" if whole else f"{value.amount:,.2f}"
        return f"{amount} {value.currency or ''}".strip()
    if isinstance(value, Duration):
        return f"{show(value.amount)} {value.unit}{'' if value.amount == 1 else 's'}"
    if isinstance(value, datetime.date):
        return value.isoformat()
    if is_number(value):
        return str(int(value)) if value == int(value) else f"{value:.4f}".rstrip("0").rstrip(".")
    if isinstance(value, list):
        shown = [show(item) for item in value[:6]] + ["..."] * (len(value) > 6)
        return f"[{', '.join(shown)}]"
    if isinstance(value, dict):
        return "a record"
    # Long text is not quoted in part, since half of a secret would escape redaction.
    if isinstance(value, str):
        return f'"{value}"' if len(value) <= 120 else "a long text"
    return json.dumps(value, default=str)


def spell(value: Any) -> str:
    """A value as it stands in a sentence."""
    return value if isinstance(value, str) else show(value)
