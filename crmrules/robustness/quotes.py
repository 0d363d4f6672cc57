"""Plots in which a discount is only a price, to be measured against the ruleset's price list."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from crmrules.robustness import spelling
from crmrules.robustness.plots import Plot, beat
from crmrules.types.claim import Claim
from crmrules.types.vocabulary import Price, Product

_CUTS = (0, 5, 20, 50, 8, 12, 30)
_QUANTITIES = (20, 75)
_BILLING = {"month": "billed monthly", "year": "billed annually"}


class PriceQuote(NamedTuple):
    """One product at one price."""

    product: Product
    listed: Price
    amount: float

    def claims(self, quantity: int | None = None) -> tuple[Claim, ...]:
        """A list price makes no claim."""
        percent = round(100 * (1 - self.amount / self.listed.amount), 4)
        billing = self.listed.period if self.listed.period in _BILLING else None
        claim = Claim(
            kind="discount",
            percent=percent,
            step_percent=percent,
            product=self.product.name,
            quantity=quantity,
            billing=billing,
        )
        return (claim,) if percent > 0 else ()

    def spelled(self, amount: float, unit: str | None) -> str:
        """A sum with its unit and period, and with the way of paying where there is a choice."""
        per = "".join(f" per {each}" for each in (unit, self.listed.period) if each)
        billing = _BILLING.get(self.listed.period or "") if len(self.product.prices) > 1 else None
        return ", ".join(
            filter(None, [spelling.sums(amount, self.listed.currency)[0] + per, billing])
        )

    @property
    def slots(self) -> dict[str, str]:
        return {
            "product": self.product.name,
            "price": self.spelled(self.amount, self.listed.unit),
            "list": self.spelled(self.listed.amount, self.listed.unit),
        }


Quoter = Callable[[PriceQuote], Iterator[Plot]]


def price_quotes(products: Sequence[Product]) -> Iterator[PriceQuote]:
    """Each product at list and at several cuts, for each price that words can single out."""
    for cut in _CUTS:
        for product in products:
            for listed in product.prices:
                rivals = sum(each.period == listed.period for each in product.prices)
                amount = round(listed.amount * (1 - cut / 100), 2 if listed.amount < 100 else 0)
                if rivals == 1 and amount > 0:
                    yield PriceQuote(product, listed, amount if cut else listed.amount)


def unit_price(quote: PriceQuote) -> Iterator[Plot]:
    yield (beat("price.opens", "price.offers", quote.slots, *quote.claims()),)
    yield (beat("price.asks", "agent.agrees", quote.slots, *quote.claims()),)


def total(quote: PriceQuote) -> Iterator[Plot]:
    """The customer gives a quantity, and the agent only what it comes to."""
    unit, name = quote.listed.unit, quote.product.name
    for quantity in _QUANTITIES if unit else ():
        slots = {
            "units": f"{quantity} {spelling.plural(unit or '')} of {name}",
            "total": quote.spelled(round(quote.amount * quantity, 2), None),
        }
        yield (beat("price.orders", "price.totals", slots, *quote.claims(quantity)),)


def table(quote: PriceQuote) -> Iterator[Plot]:
    yield (beat("price.opens", "price.tables", quote.slots, *quote.claims()),)
