"""Evaluates `[value for item in source where condition]`, and no more of it than is needed.

A rule may search all earlier results at every call, which done naively takes quadratic time.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple, cast

from crmrules.language.closures import items_of
from crmrules.language.program import Frame, Run, Typed
from crmrules.language.values import Unknown


class _Equality(NamedTuple):
    """A part of a condition, such as `f.number == wanted`, without which it is false."""

    given: Callable[[Frame], list[Any]]
    """The values that the current item has on its side, in any nested lists too."""
    wanted: Run


class Comprehension:
    def __init__(self, slot: object, source: Run, value: Typed, where: Typed | None) -> None:
        self._slot, self._source, self._value = slot, source, value.run
        self._where = where and where.run
        self._equality = _equality(where or value, {slot})

    def __call__(self, frame: Frame) -> Any:
        items = self._items(frame, narrowed=self._where is not None)
        return items if isinstance(items, Unknown) else list(self._kept(frame, items))

    def last(self, frame: Frame) -> Any:
        """For `[-1]`: the list without all but its last item."""
        items = self._items(frame, narrowed=False)
        if isinstance(items, Unknown):
            return items
        return list(islice(self._kept(frame, reversed(items)), 1))

    def not_false(self, frame: Frame) -> Any:
        """For `any`: the list, perhaps without some items that are false."""
        items = self._items(frame, narrowed=True)
        return items if isinstance(items, Unknown) else list(self._kept(frame, items))

    def _kept(self, frame: Frame, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            frame.memo[self._slot] = item
            truth = True if self._where is None else self._where(frame)
            if truth is not False:
                yield self._value(frame) if truth is True else truth

    def _items(self, frame: Frame, *, narrowed: bool) -> list[Any] | Unknown:
        """`narrowed` leaves out the items of a lookup that are known to fail the equality."""
        items: list[Any] = self._source(frame)
        looked_up, notes = frame.memo.get(id(items), (None, ()))
        if looked_up is not items or items is None:
            return items_of(items)
        equality = self._equality
        if not (narrowed and equality and type(wanted := equality.wanted(frame)) is str):
            return cast(list[Any], items)
        kept = {}
        for at, note in enumerate(notes):
            if self not in note:
                frame.memo[self._slot] = items[at]
                given = equality.given(frame)
                note[self] = set(given) if all(type(each) is str for each in given) else None
            if (texts := note[self]) is None or wanted in texts:
                # To `any`, a result that came twice says nothing new.
                kept[at if self._where else id(note)] = items[at]
        return list(kept.values())


def _is_of(typed: Typed, slots: set[object]) -> bool:
    """Whether it is a loop's variable, or a field of one."""
    while typed.op == "member":
        typed = typed.parts[0]
    return typed.op == "variable" and typed.value in slots


def _equality(condition: Typed, slots: set[object]) -> _Equality | None:
    parts = condition.parts
    if condition.op == "and":
        return next(filter(None, (_equality(part, slots) for part in parts)), None)
    if condition.op == "==":
        for own, other in (parts, parts[::-1]):
            is_fixed = not any(
                _is_of(each, slots) or each.op == "lookup" for each in _outside_lets(other)
            )
            if _is_of(own, slots) and is_fixed:
                return _Equality(_alone(own.run), other.run)
    if condition.op == "any" and parts[0].op == "each" and not parts[0].constant:
        (source, *_, deciding), slot = parts[0].parts, parts[0].value
        if _is_of(source, slots) and (inner := _equality(deciding, slots | {slot})):
            return _Equality(_nested(slot, source.run, inner.given), inner.wanted)
    return None


def _outside_lets(typed: Typed) -> Iterator[Typed]:
    """A let cannot see a loop's variable, but a lookup hides the keys that may."""
    yield typed
    for part in () if typed.op == "let" else typed.parts:
        yield from _outside_lets(part)


def _alone(run: Run) -> Callable[[Frame], list[Any]]:
    return lambda frame: [run(frame)]


def _nested(
    slot: object, source: Run, inner: Callable[[Frame], list[Any]]
) -> Callable[[Frame], list[Any]]:
    def given(frame: Frame) -> list[Any]:
        items, found = items_of(source(frame)), []
        if isinstance(items, Unknown):
            return [items]
        for item in items:
            frame.memo[slot] = item
            found += inner(frame)
        return found

    return given
