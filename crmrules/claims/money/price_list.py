"""What a product costs at list, for each quantity and period that a quoted sum may be for."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from crmrules.claims.worth import months_in
from crmrules.types.vocabulary import Price, Product

EXACT = 0.003
"""A sum within this share of a list price is that price, rounded."""
_FAR_FETCHED = 0.4
"""From this penalty up, a reading may fit a sum exactly by mere chance."""
_SINGLES = 0.15
"""The penalty on taking one of each product, where the conversation has counted some."""
_ABOVE_LIST = 2.5
"""How much less likely a reading is for being above list than for being as far below it."""


class Basis(NamedTuple):
    """What a sum is paid for. `quantity` is of the product's units, and `months` of its service."""

    quantity: float = 1
    months: float | None = None
    penalty: float = 0
    """How unlikely this reading is before the sum is looked at."""


class Pricing(NamedTuple):
    products: tuple[str, ...]
    list_price: float
    basis: Basis
    stray: float = 0
    """The penalty where only the sum, which is exactly its list price, points to the product."""

    def cut(self, paid: float) -> float:
        """In percent, and negative above list."""
        share = 1 - paid / self.list_price
        return 0 if abs(share) <= EXACT else 100 * share

    def less_likely(self, by: float) -> "Pricing":
        return self._replace(basis=self.basis._replace(penalty=self.basis.penalty + by))

    def explains(self, paid: float) -> bool:
        """Whether a sum is this list price, and hardly by chance."""
        return not (self.cut(paid) or self.stray) and self.basis.penalty < _FAR_FETCHED

    def distance(self, paid: float) -> float:
        apart = math.log(max(paid, 0.01) / self.list_price)
        if abs(apart) <= EXACT:
            penalty = self.basis.penalty
            return self.stray or penalty * (0.01 if penalty < _FAR_FETCHED else 0.6)
        return self.basis.penalty + (apart * _ABOVE_LIST if apart > 0 else -apart)


def cost(price: Price, basis: Basis) -> float:
    period = months_in(1, price.period)
    return price.amount * basis.quantity * ((basis.months or period) / period if period else 1)


def yearly_cost(price: Price) -> float:
    return cost(price, Basis(months=12))


def price_of(product: Product, period: str | None) -> Price:
    """The list price for a period, or the lowest if the product has none for it."""
    pointed = [price for price in product.prices if price.period == period]
    return min(pointed or product.prices, key=yearly_cost)


def nearest(readings: Iterable[Pricing], paid: float) -> Pricing | None:
    return min(readings, key=lambda reading: reading.distance(paid), default=None)


def together(lines: Sequence[Sequence[Pricing]]) -> Iterator[Pricing]:
    """The readings of several products as one order, each bought for the same length of time."""
    for months in dict.fromkeys(each.basis.months for line in lines for each in line):
        fitting = [[r for r in line if r.basis.months in (months, None)] for line in lines]
        singles = [[each for each in line if each.basis.quantity == 1] for line in fitting]
        for rank, choices in enumerate(filter(all, (fitting, singles))):
            chosen = [min(line, key=lambda each: each.basis.penalty) for line in choices]
            products = tuple(name for each in chosen for name in each.products)
            basis = Basis(1, months, max(each.basis.penalty for each in chosen) + rank * _SINGLES)
            yield Pricing(products, sum(each.list_price for each in chosen), basis)
