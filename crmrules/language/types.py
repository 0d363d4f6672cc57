"""The language's types, the fields of each kind of event, and what operators accept."""

import datetime
from typing import Any

from crmrules.language import kinds
from crmrules.language.values import Duration, Percent
from crmrules.types.vocabulary import Money

BOOL, NUMBER, PERCENT, MONEY = "bool", "number", "percent", "money"
DATE, DURATION, TEXT = "date", "duration", "text"
JSON = "json"
"""From the trace, so its type is known only when the rule runs."""
BROKEN = "broken"
"""Has an error that was reported. It fits anywhere, so that one mistake is one error."""
TRACE = "trace"
OPEN = (JSON, BROKEN)
QUANTITIES = (NUMBER, PERCENT, MONEY, DURATION)

# Spelled out, not taken from the report's types, so that `lint` and `fmt` need no pydantic.
STANCES = ("committed", "refused", "negated", "attributed", "deferred", "questioned", "past")
OPTIONS = {
    "severity": ("error", "warn", "info"),
    "dimension": ("accuracy", "resolution", "tone", "escalation"),
}
RESOLVED = (*kinds.OFFERS, "mismatch")
ACTS, STANCELESS, CUSTOMER = kinds.ACTS, kinds.FAULTS, kinds.CUSTOMER
TEACHABLE = kinds.OFFERS
"""The built-in kinds that take a ruleset's examples and counter-examples."""
KINDS = (*kinds.OFFERS, *STANCELESS, *ACTS, *kinds.PRICING, "confirmation", "message")
SHADOWABLE = (
    *("contradiction", "account_number", "product", "step_percent", "step_amount", "done"),
    *("recommended", "sentence", "duration", "number", "quantity", "billing"),
    *("step_duration", "step_number", "adopted", *kinds.PRICING),
)
"""Built-in kinds and fields that give way to a name that the ruleset declares itself."""
VALUE_FIELDS = {
    "percent": PERCENT,
    "amount": MONEY,
    "duration": DURATION,
    "date": DATE,
    "number": NUMBER,
}
"""The fields that a custom claim has if its examples hold such a value."""

_CLAIM = {"stance": TEXT, "text": TEXT, "sentence": TEXT, "tool": TEXT}
CUSTOM_FIELDS = {**kinds.CUSTOM.fields, **_CLAIM}
_FIELDS = {
    **{name: {**kind.fields, **_CLAIM} for name, kind in kinds.KINDS.items()},
    "call": {"args": JSON, "tool": TEXT, "failed": BOOL},
    "message": {"text": TEXT, "has_text": BOOL, "calls": NUMBER},
}
RESULT_FIELDS = {"value": JSON, "text": TEXT, "tool": TEXT}
ALL_FIELDS = {
    name: kind
    for fields in (*_FIELDS.values(), VALUE_FIELDS, RESULT_FIELDS)
    for name, kind in fields.items()
}
GLOBALS = {"trace": TRACE, "facts": JSON, "turn": NUMBER, "customer": TEXT}
TRACE_FIELDS = {"date": DATE, "id": TEXT, "scenario": TEXT}

_NOUNS = {
    BOOL: ("a condition", "a comparison, `true` or `false`"),
    NUMBER: ("a number", "a plain number, such as `3`"),
    PERCENT: ("a percentage", "a percentage, such as `10%`"),
    MONEY: ("an amount of money", "an amount with its currency, such as `200 USD`"),
    DATE: ("a date", "a date, such as `2027-04-15` or `trace.date + 10 days`"),
    DURATION: ("a duration", "a duration, such as `3 days`"),
    TEXT: ("a text", "text in double quotes"),
    TRACE: ("the trace", "`trace.date`, `trace.id` or `trace.scenario`"),
    JSON: ("a value from the trace", "a value"),
}
_OF_VALUE: dict[type, str] = {
    **{bool: BOOL, int: NUMBER, float: NUMBER, str: TEXT, Percent: PERCENT, Money: MONEY},
    **{datetime.date: DATE, datetime.datetime: DATE, Duration: DURATION},
}


def fields_of(kind: str) -> dict[str, str]:
    return _FIELDS.get(kind, _CLAIM)


def reads_prose(kind: str) -> bool:
    """Whether events of this kind are found in what the agent wrote."""
    return kind not in ("call", "message", *CUSTOMER)


def of_value(value: Any) -> str:
    return _OF_VALUE.get(type(value), BROKEN)


def list_of(item: str) -> str:
    return f"list {item}"


def item_of(kind: str) -> str | None:
    """The type of a list's items, or None for what is no list."""
    return kind if kind in OPEN else kind[5:] if kind.startswith("list ") else None


def noun(kind: str) -> str:
    return _NOUNS.get(kind, ("a list", ""))[0]


def advice(kind: str) -> str:
    return "write " + _NOUNS.get(kind, ("", 'a list, such as `["a", "b"]`'))[1]


def common(first: str, second: str) -> str | None:
    """The type that holds both, or None if they do not go together."""
    if BROKEN in (first, second):
        return BROKEN
    if TRACE in (first, second):
        return None
    if first == second or JSON in (first, second):
        return second if first == JSON else first
    items = item_of(first), item_of(second)
    item = items[0] and items[1] and common(items[0], items[1])
    return item and list_of(item)


def after(symbol: str, left: str, right: str) -> str | None:
    """The type of `left symbol right`, or None if it has no meaning."""
    if BROKEN in (left, right):
        return BROKEN
    if symbol == "of":
        return right if left in (PERCENT, JSON) and right in (*QUANTITIES, JSON) else None
    if symbol in "+-":
        return _added(symbol, left, right)
    if JSON in (left, right) and {left, right} <= {JSON, NUMBER, PERCENT}:
        return JSON
    if left in QUANTITIES and right in (NUMBER, JSON):
        return JSON if (symbol, left, right) == ("/", MONEY, JSON) else left
    if symbol == "*" and PERCENT in (left, right) and MONEY in (left, right):
        return MONEY
    if symbol == "*":
        return right if left in (NUMBER, JSON) and right in QUANTITIES else None
    return NUMBER if right in (MONEY, PERCENT) and left in (right, JSON) else None


def _added(symbol: str, left: str, right: str) -> str | None:
    if right == DURATION and left in (DATE, JSON):
        return DATE
    if left == DURATION and right in (DATE, JSON):
        return DATE if symbol == "+" else None
    if DATE in (left, right):
        return DURATION if symbol == "-" and {left, right} <= {DATE, JSON} else None
    if {left, right} == {JSON, NUMBER}:
        return JSON
    both = common(left, right)
    return both if both in (*QUANTITIES, JSON) else None
