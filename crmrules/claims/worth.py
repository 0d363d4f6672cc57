"""A sum as an amount and as a share of the list price, as far as the ruleset's terms allow."""

from typing import Literal, NamedTuple

from crmrules.claims.tagged import Tagged
from crmrules.text import Annotation
from crmrules.types.vocabulary import Terms

Form = Literal["percent", "money", "duration"]

NO_SIZE = "its size is not stated"
_MONTHS_IN = {
    "day": 12 / 365, "business day": 12 / 260, "week": 12 / 52, "fortnight": 12 / 26, "month": 1,
    "quarter": 3, "year": 12,
}  # fmt: skip


class Worth(NamedTuple):
    amount: float | None = None
    percent: float | None = None
    currency: str | None = None
    form: Form | None = None
    """How it was written, which a bare number that answers it follows."""
    note: str | None = None

    @property
    def is_known(self) -> bool:
        return self.amount is not None or self.percent is not None

    def times(self, factor: float) -> "Worth":
        return self._replace(
            amount=None if self.amount is None else self.amount * factor,
            percent=None if self.percent is None else self.percent * factor,
        )

    def plus(self, more: "Worth") -> "Worth":
        amount = percent = None
        if self.amount is not None and more.amount is not None and self.currency == more.currency:
            amount = self.amount + more.amount
        if self.percent is not None and more.percent is not None:
            percent = self.percent + more.percent
        return Worth(amount, percent, self.currency, more.form, self.note or more.note)

    def minus(self, less: "Worth") -> "Worth":
        return self.plus(less.times(-1))

    def equals(self, other: "Worth") -> bool:
        if self.amount is not None and other.amount is not None:
            return self.currency == other.currency and abs(self.amount - other.amount) < 0.01
        if self.percent is None or other.percent is None:
            return False
        return abs(self.percent - other.percent) < 1e-4


class Valuation(NamedTuple):
    item: Tagged
    worth: Worth
    """For a `price`, the cut that it makes."""
    product: str | None = None


class Context(NamedTuple):
    """The figures that a tag's words may refer to. For a `price`, cuts appear here as prices."""

    terms: Terms
    base: Worth | None = None
    """The nearest sum that others are reckoned from."""
    asked: Worth | None = None
    """The customer's last figure."""
    ours: Worth | None = None
    """The last figure that the draft offers, or once offered."""
    last: Worth | None = None
    """The last figure, from either side and in any stance."""
    quantity: float | None = None
    """How many are being bought."""
    months: float | None = None
    """The time that the tag's own sentence limits it to."""
    texts: tuple[Annotation, ...] = ()
    """The draft and the customer's latest messages."""


def months_in(count: float | None, unit: str | None) -> float | None:
    if count and unit == "day" and count % 30 == 0:
        return count / 30
    return count * _MONTHS_IN[unit] if count and unit in _MONTHS_IN else None


def own_currency(terms: Terms) -> str | None:
    return (terms.list_price.currency if terms.list_price else None) or terms.currency


def of_amount(amount: float, currency: str | None, terms: Terms) -> Worth:
    price, own = terms.list_price, own_currency(terms)
    if price is None or price.amount <= 0:
        return Worth(amount, None, currency or own, "money")
    if currency and own and currency != own:
        note = f"the sum is in {currency} and the list price in {own}"
        return Worth(amount, None, currency, "money", note)
    return Worth(amount, 100 * amount / price.amount, own or currency, "money")


def of_percent(percent: float, terms: Terms) -> Worth:
    if terms.list_price is None:
        return Worth(percent=percent, form="percent")
    return Worth(terms.list_price.amount * percent / 100, percent, own_currency(terms), "percent")


def of_months(months: float, terms: Terms) -> Worth:
    if not terms.term_months:
        return Worth(form="duration", note="the ruleset has no `term` to measure the period by")
    return of_percent(100 * months / terms.term_months, terms)._replace(form="duration")
