"""The built-in functions: what each accepts, what it gives, and how it is worked out."""

import datetime
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from crmrules.language import types as t
from crmrules.language import values as v
from crmrules.language.arithmetic import calculate
from crmrules.language.closures import items_of
from crmrules.language.comparisons import Truth, compare
from crmrules.language.values import Unknown, show
from crmrules.types.vocabulary import Money, Terms

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


class Function(NamedTuple):
    usage: str
    gives: Callable[[Sequence[str]], str | None]
    """The result's type for these arguments' types, or None if they do not fit."""
    run: Callable[..., Any]
    """Takes the terms, then the arguments. None means that it cannot be worked out."""
    sees_unknown: bool = False


def _takes(*accepted: tuple[str, ...], gives: str | None = None) -> Any:
    def check(types: Sequence[str]) -> str | None:
        fits = len(types) == len(accepted) and all(
            kind in (*kinds, *t.OPEN) or ("list" in kinds and t.item_of(kind))
            for kind, kinds in zip(types, accepted, strict=False)
        )
        return (gives or types[0]) if fits else None

    return check


def _over(*accepted: str, gives: str | None = None) -> Any:
    """For a function of one list, or of its items written out."""

    def check(types: Sequence[str]) -> str | None:
        item = t.item_of(types[0]) if len(types) == 1 else types[0] if types else None
        for kind in types[1:]:
            item = item and t.common(item, kind)
        return (gives or item) if item in (*accepted, *t.OPEN) else None

    return check


def _known(arguments: Sequence[Any]) -> list[Any] | Unknown:
    items = items_of(arguments[0] if len(arguments) == 1 else list(arguments))
    if isinstance(items, Unknown):
        return items
    return next((item for item in items if isinstance(item, Unknown)), items)


def _count(_: Terms, value: Any) -> Any:
    items = _known([value]) if isinstance(value, list) and None not in value else items_of(value)
    return items if isinstance(items, Unknown) else len(items)


def count_true(_: Terms, value: Any) -> Any:
    items = _known([value])
    return items if isinstance(items, Unknown) else sum(item is True for item in items)


def _sum(terms: Terms, *arguments: Any) -> Any:
    items = _known(arguments)
    if isinstance(items, Unknown) or not items:
        return items or 0
    total = items[0]
    for item in items[1:]:
        total = calculate("+", total, item, terms)
    return total


def _extreme(relation: str) -> Callable[..., Any]:
    def run(terms: Terms, *arguments: Any) -> Any:
        items = _known(arguments)
        if isinstance(items, Unknown) or not items:
            return items or Unknown("the list is empty")
        best = items[0]
        for item in items[1:]:
            better = compare(relation, item, best, terms)
            if isinstance(better, Unknown):
                return better
            best = item if better else best
        return best

    return run


def _quantifier(decides: bool) -> Callable[..., Truth]:
    def run(_: Terms, value: Any) -> Truth:
        items = items_of(value)
        if isinstance(items, Unknown):
            return items
        truths = [v.as_truth(item) for item in items]
        if decides in truths:
            return decides
        return next((truth for truth in truths if isinstance(truth, Unknown)), not decides)

    return run


def _conditions(types: Sequence[str]) -> str | None:
    return t.BOOL if len(types) == 1 and t.item_of(types[0]) in (t.BOOL, *t.OPEN) else None


def _unique(_: Terms, value: Any) -> Any:
    items = _known([value])
    return items if isinstance(items, Unknown) else list({v.key_of(i): i for i in items}.values())


def _abs(terms: Terms, value: Any) -> Any:
    flipped = calculate("*", value, -1, terms)
    negative = compare("<", value, flipped, terms)
    return negative if isinstance(negative, Unknown) else flipped if negative else value


def _day(terms: Terms, value: Any) -> datetime.date | None:
    day = v.as_date(value, terms)
    return day and datetime.date.fromordinal(day.toordinal())


def _money(_: Terms, amount: Any, currency: Any) -> Money | None:
    number = v.as_number(amount)
    known = number is not None and isinstance(currency, str)
    return Money(number or 0, currency.upper()) if known else None


def _number(terms: Terms, value: Any) -> float | None:
    if isinstance(value, v.Percent):
        return value.points
    money = v.as_money(value, terms)
    return money.amount if money else None


def _of_text(run: Callable[[str], Any]) -> Callable[..., Any]:
    return lambda _, value: run(value) if isinstance(value, str) else None


_ORDERED = (*t.QUANTITIES, t.DATE)
FUNCTIONS = {
    "count": Function("count(list)", _takes(("list",), gives=t.NUMBER), _count),
    "length": Function(
        "length(text or list)",
        _takes(("list", t.TEXT), gives=t.NUMBER),
        lambda terms, value: len(value) if isinstance(value, str) else _count(terms, value),
    ),
    "sum": Function("sum(p.amount for p in args.payments)", _over(*t.QUANTITIES), _sum),
    "min": Function("min(a, b)", _over(*_ORDERED), _extreme("<")),
    "max": Function("max(a, b)", _over(*_ORDERED), _extreme(">")),
    "any": Function("any(f.price > 100 for f in args.flights)", _conditions, _quantifier(True)),
    "all": Function("all(f.price > 100 for f in args.flights)", _conditions, _quantifier(False)),
    "unique": Function("unique(list)", _takes(("list",)), _unique),
    "keys": Function(
        "keys(record)",
        _takes((), gives=t.list_of(t.JSON)),
        lambda _, value: list(value) if isinstance(value, dict) else None,
    ),
    "exists": Function(
        "exists(args.reason)",
        lambda types: t.BOOL if len(types) == 1 else None,
        lambda _, value: not isinstance(value, Unknown),
        sees_unknown=True,
    ),
    "default": Function(
        "default(args.bags, 0)",
        lambda types: (
            (t.JSON if t.JSON in types else t.common(*types)) if len(types) == 2 else None
        ),
        lambda _, value, fallback: fallback if isinstance(value, Unknown) else value,
        sees_unknown=True,
    ),
    "abs": Function("abs(number)", _takes(t.QUANTITIES), _abs),
    "lower": Function("lower(text)", _takes((t.TEXT,), gives=t.TEXT), _of_text(str.lower)),
    "words": Function(
        "words(text)", _takes((t.TEXT,), gives=t.NUMBER), _of_text(lambda text: len(text.split()))
    ),
    "day": Function("day(timestamp)", _takes((t.DATE,), gives=t.DATE), _day),
    "weekday": Function(
        "weekday(date)",
        _takes((t.DATE,), gives=t.TEXT),
        lambda terms, value: (day := _day(terms, value)) and WEEKDAYS[day.weekday()],
    ),
    "money": Function(
        "money(args.amount, args.currency)", _takes((t.NUMBER,), (t.TEXT,), gives=t.MONEY), _money
    ),
    "number": Function(
        "number(amount)", _takes((t.NUMBER, t.PERCENT, t.MONEY, t.TEXT), gives=t.NUMBER), _number
    ),
}


def apply(name: str, function: Function, terms: Terms, arguments: Sequence[Any]) -> Any:
    if not function.sees_unknown:
        for argument in arguments:
            if isinstance(argument, Unknown):
                return argument
    result = function.run(terms, *arguments)
    return Unknown(f"`{name}` cannot read {show(arguments[0])}") if result is None else result
