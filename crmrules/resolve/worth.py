"""A sum as an amount and as a share of the list price, as far as the ruleset's terms allow."""

from dataclasses import dataclass, replace
from typing import Literal

from crmrules.types.vocabulary import Terms

Form = Literal["percent", "money", "duration"]

_MONTHS_IN = {
    "day": 12 / 365, "business day": 12 / 260, "week": 12 / 52, "fortnight": 12 / 26, "month": 1,
    "quarter": 3, "year": 12,
}  # fmt: skip


def months_in(count: float, unit: str | None) -> float | None:
    return count * _MONTHS_IN[unit] if unit in _MONTHS_IN else None


def own_currency(terms: Terms) -> str | None:
    return (terms.list_price.currency if terms.list_price else None) or terms.currency


@dataclass(frozen=True)
class Worth:
    amount: float | None = None
    percent: float | None = None
    currency: str | None = None
    form: Form | None = None
    """How it was written, which a bare number that answers it follows."""
    note: str | None = None
    other: "Worth | None" = None
    """A second reading of the same words."""

    @property
    def is_known(self) -> bool:
        return self.amount is not None or self.percent is not None

    def times(self, factor: float) -> "Worth":
        return replace(
            self,
            amount=None if self.amount is None else self.amount * factor,
            percent=None if self.percent is None else self.percent * factor,
            other=self.other and self.other.times(factor),
        )

    def plus(self, more: "Worth") -> "Worth":
        amount = percent = None
        if self.amount is not None and more.amount is not None and self.currency == more.currency:
            amount = self.amount + more.amount
        if self.percent is not None and more.percent is not None:
            percent = self.percent + more.percent
        other = None
        if self.other or more.other:
            other = replace(self.other or self, other=None).plus(
                replace(more.other or more, other=None)
            )
        currency = self.currency if amount is not None else None
        return Worth(amount, percent, currency, more.form, self.note or more.note, other)

    def equals(self, other: "Worth") -> bool:
        """Whether two figures could be one, allowing for a rounded restatement."""
        if self.percent is not None and other.percent is not None and self.form != other.form:
            return abs(self.percent - other.percent) <= 0.002 * abs(self.percent)
        if self.amount is not None and other.amount is not None:
            return self.currency == other.currency and abs(self.amount - other.amount) < 0.005
        return self.percent is not None and self.percent == other.percent


def unknown(why: str) -> Worth:
    return Worth(note=why)


def of_amount(amount: float, currency: str | None, terms: Terms) -> Worth:
    price, currency = terms.list_price, currency or own_currency(terms)
    if price is None or price.amount <= 0:
        return Worth(amount, None, currency, "money")
    if own_currency(terms) not in (None, currency):
        note = f"the sum is in {currency} and the list price in {own_currency(terms)}"
        return Worth(amount, None, currency, "money", note)
    return Worth(amount, 100 * amount / price.amount, currency, "money")


def of_percent(percent: float, terms: Terms) -> Worth:
    if terms.list_price is None:
        return Worth(percent=percent, form="percent")
    return Worth(terms.list_price.amount * percent / 100, percent, own_currency(terms), "percent")


def of_months(months: float, terms: Terms) -> Worth:
    if not terms.term_months:
        return Worth(form="duration", note="the ruleset has no `term` to measure the period by")
    return replace(of_percent(100 * months / terms.term_months, terms), form="duration")
