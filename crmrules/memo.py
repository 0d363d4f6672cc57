"""Remembering, where `functools` is too slow: once for each word, or many times for each text."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Value = TypeVar("_Value")
_LONGEST_KEY, _MOST_KEYS = 40, 50_000


class WordMemo(dict[str, _Value]):
    """A function of a word as a table, so that `map(memo.__getitem__, words)` runs no Python."""

    def __init__(self, function: Callable[[str], _Value]) -> None:
        self._function = function

    def __missing__(self, word: str) -> _Value:
        value = self._function(word)
        if len(self) >= _MOST_KEYS:
            self.clear()
        if len(word) <= _LONGEST_KEY:
            self[word] = value
        return value


class lazy(Generic[_Value]):
    """`cached_property` without Python 3.11's lock, which all instances of a class share."""

    def __init__(self, method: Callable[[Any], _Value]) -> None:
        self._method = method

    def __get__(self, instance: object, owner: type | None = None) -> _Value:
        value = instance.__dict__[self._method.__name__] = self._method(instance)
        return value
