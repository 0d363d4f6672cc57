"""Works out at which list price, for how many and for how long a tag's products are sold."""

from functools import cached_property

from crmrules.claims import topic
from crmrules.claims.money.price_list import Basis, cost, price_of
from crmrules.claims.money.referents import Referents
from crmrules.claims.worth import Worth
from crmrules.types.mention import Mention
from crmrules.types.vocabulary import Money, Price

TIME_UNITS = {"night": "day", "hour": "hour"}
_MOST_VALUES = 20


class Subject(Referents):
    """One tag, seen against the price list and what the conversation has been about."""

    @cached_property
    def _surroundings(self) -> tuple[str, str, str]:
        """The tag's column header, clause and sentence."""
        item = self.item
        clause = item.between(*item.annotation.clause_at(item.start))
        header = item.annotation.text[slice(*self._header)].lower()
        return header, clause, item.between(*item.sentence)

    def price(self, name: str, per: str | None = None) -> Price:
        """Of a product's list prices, the one that the words point to."""
        header, _, sentence = self._surroundings
        said = "month" if self.is_billed_monthly else None
        said = said or topic.billing(header) or topic.billing(sentence)
        if said == "month" and "monthly" not in header + sentence and not self.is_billed_monthly:
            # A rate by the month may belong to annual billing that was chosen before.
            said = "year" if "year" in (self.turn.topic.billing, self.topic.billing) else said
        return price_of(self.products[name], said or per or self.topic.billing)

    @cached_property
    def is_billed_monthly(self) -> bool:
        header, clause, sentence = self._surroundings
        texts = (*self.turn.exchange.customer, self.item.annotation)
        exchange = " ".join(each.text.lower() for each in texts)
        is_own = any(topic.is_monthly_billing(f"{header} {own}") for own in (clause, sentence))
        return is_own or topic.is_monthly_billing(exchange)

    @cached_property
    def counts_beside(self) -> list[tuple[Mention, str | None]]:
        """The numbers of things in the tag's sentence, the nearest first, with their products."""
        item, products = self.item, self.turn.setting.vocabulary.products
        items = self.in_message("count", "off", "free", "price")
        found = topic.counts_in(item.annotation, items, products)
        own = (each for each in found if item.sentence[0] <= each[0].start < item.sentence[1])
        return sorted(own, key=lambda each: abs(each[0].start - item.start))

    def _times(self, name: str) -> list[float | None]:
        """For a product that is sold by the night or the hour, how many of those are spoken of."""
        unit = TIME_UNITS.get(self.products[name].prices[0].unit or "")
        texts = (self.item.annotation, *self.turn.exchange.customer)
        said = [*self.item.nearby(), *(m for each in texts for m in each.mentions[:_MOST_VALUES])]
        own = [m for m in said if m.kind == "duration" and m not in self.item.mentions]
        stay = self.topic.stay or self.topic.months
        nights = [round(stay * 365 / 12)] if stay and unit == "day" else []
        return [*(m.number for m in own if m.unit == unit), *nights] if unit else []

    def counts(self, name: str) -> list[float]:
        """How many of a product may be meant, the likeliest first."""
        own = [count.number for count, of in self.counts_beside if of in (name, None)]
        units = {each: product.prices[0].unit for each, product in self.products.items()}
        # Seats of one product are seats of its add-on too, but "units" may be of anything.
        shares = {each for each, unit in units.items() if unit == units[name] != "unit"}
        apart = {count for each, count in self.topic.order if each not in shares}
        shared = (count for count in self.all_counts if count not in apart)
        counts = [*self._times(name), *own, dict(self.topic.order).get(name), *shared]
        counts += [2] if self._words & {"both", "pair"} and len(self.order) < 2 else []
        return [*dict.fromkeys(filter(None, counts))]

    @property
    def all_counts(self) -> list[float]:
        """The latest numbers of things bought, whatever they were of."""
        beside = [count.number or 0 for count, _ in self.counts_beside]
        return [*beside, *reversed((*self.turn.topic.counts, *self.topic.counts))]

    def months(self, name: str) -> float:
        """The length of the contract, or of the stay or hire."""
        discussed, term = self.topic.months or 0, self.turn.terms.term_months
        if self.price(name).period in ("day", "week"):
            return self.topic.stay or discussed or term or 12
        return discussed if discussed >= 12 else term or 12

    def list_price(self, name: str) -> tuple[Money, bool]:
        """A product's list price for the whole contract, and whether its quantity is known."""
        price, counts = self.price(name), self.counts(name)
        basis = Basis(counts[0] if counts and price.unit else 1, self.months(name))
        is_open = price.period in ("day", "week") and not self.topic.months
        is_counted = bool(counts or not price.unit) and not is_open
        return Money(cost(price, basis), price.currency), is_counted

    def worth(self, name: str, percent: float) -> Worth:
        whole, is_counted = self.list_price(name)
        amount = whole.amount * percent / 100 if is_counted else None
        return Worth(amount, percent, whole.currency, "percent")
