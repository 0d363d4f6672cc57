"""What the lexer and the grammar's passes hand to each other."""

from dataclasses import dataclass
from typing import Any, NamedTuple


@dataclass(slots=True)
class Symbol:
    type: str
    """A terminal of values.lark."""
    value: Any
    start: int = 0
    end: int = 0
    text: str = ""
    """The words as written."""


class Numeral(NamedTuple):
    """The value of a NUM token."""

    number: float
    grouped: float | None = None
    """1200 for "1.200", which is a thousand and more only as money or a count."""
    is_cash: bool = False
    """Whether the words make it money without a currency: "nine grand"."""
    is_rough: bool = False
    in_digits: bool = False

    @property
    def amount(self) -> float:
        return self.number if self.grouped is None else self.grouped


class NoMatch(Exception):
    """The words fit a rule of the grammar and mean nothing by it."""


def require(condition: object) -> None:
    if not condition:
        raise NoMatch
