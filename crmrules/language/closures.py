"""Builds the closures that evaluate expressions, once their types have been checked."""

from collections.abc import Sequence
from typing import Any

from crmrules.language.arithmetic import calculate
from crmrules.language.comparisons import Truth, compare, contains, negate
from crmrules.language.program import Frame, Run
from crmrules.language.values import Unknown, as_number, as_truth, key_of, show


def member(owner: Run, name: str, spelled: str) -> Run:
    missing = Unknown(f"`{spelled}` is missing")
    misused = Unknown(f"`{spelled}` asks a list for a field; use `count(...)` or `[0]`")

    def run(frame: Frame) -> Any:
        record = owner(frame)
        if isinstance(record, dict):
            value = record.get(name)
            return missing if value is None else value
        if isinstance(record, Unknown):
            return record
        return misused if isinstance(record, list) else missing

    return run


def index(owner: Run, key: Run, spelled: str) -> Run:
    missing = Unknown(f"`{spelled}` is missing")

    def run(frame: Frame) -> Any:
        whole, at = owner(frame), key(frame)
        if isinstance(whole, Unknown) or isinstance(at, Unknown):
            return whole if isinstance(whole, Unknown) else at
        value = None
        if isinstance(whole, dict):
            value = whole.get(key_of(at))
        elif isinstance(whole, list) and (number := as_number(at)) is not None:
            fits = number == int(number) and -len(whole) <= number < len(whole)
            value = whole[int(number)] if fits else None
        return missing if value is None else value

    return run


def logic(decides: bool, operands: Sequence[Run]) -> Run:
    """`or` where `decides` is true, and `and` where it is false."""

    def run(frame: Frame) -> Truth:
        answer: Truth = not decides
        for operand in operands:
            truth: Truth = operand(frame)
            if truth is decides:
                return truth
            if isinstance(answer, bool):
                answer = truth
        return answer

    return run


def relation(word: str, left: Run, right: Run) -> Run:
    if word == "in":
        return lambda frame: contains(right(frame), left(frame), frame.terms)
    if word == "not in":
        return lambda frame: negate(contains(right(frame), left(frame), frame.terms))
    if word == "contains":
        return lambda frame: contains(left(frame), right(frame), frame.terms)
    if word in ("starts with", "ends with"):
        test = str.startswith if word == "starts with" else str.endswith

        def run(frame: Frame) -> Truth:
            whole, part = _text(left(frame)), _text(right(frame))
            if isinstance(whole, Unknown):
                return whole
            return part if isinstance(part, Unknown) else test(whole.casefold(), part.casefold())

        return run
    return lambda frame: compare(word, left(frame), right(frame), frame.terms)


def matches(left: Run, pattern: Any) -> Run:
    from crmrules.language.patterns import search

    def run(frame: Frame) -> Truth:
        text = _text(left(frame))
        return text if isinstance(text, Unknown) else search(pattern, text) is not None

    return run


def _text(value: Any) -> str | Unknown:
    if isinstance(value, list | dict):
        return Unknown(f"{show(value)} is not a text")
    return value if isinstance(value, Unknown) else key_of(value)


def chain(first: Run, steps: Sequence[tuple[str, Run]]) -> Run:
    def run(frame: Frame) -> Any:
        value = first(frame)
        for symbol, operand in steps:
            if symbol == "times":
                value = calculate("of", operand(frame), value, frame.terms)
            else:
                value = calculate(symbol, value, operand(frame), frame.terms)
        return value

    return run


def choice(condition: Run, then: Run, otherwise: Run) -> Run:
    def run(frame: Frame) -> Any:
        truth = condition(frame)
        return truth if isinstance(truth, Unknown) else (then if truth else otherwise)(frame)

    return run


def items_of(value: Any) -> list[Any] | Unknown:
    """A list's items, or a record's values."""
    if isinstance(value, dict):
        value = value.values()
    elif not isinstance(value, list):
        return value if isinstance(value, Unknown) else Unknown(f"{show(value)} is not a list")
    return [Unknown("an item is null") if item is None else item for item in value]


def remembered(inner: Run) -> Run:
    """Evaluates once for each judged event, however often a let is used."""

    def run(frame: Frame) -> Any:
        if inner not in frame.memo:
            frame.memo[inner] = inner(frame)
        return frame.memo[inner]

    return run


def truth(inner: Run) -> Run:
    return lambda frame: as_truth(inner(frame))
