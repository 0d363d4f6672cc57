"""Works out which products, and how many of them, a tag is about."""

from functools import cached_property

from crmrules.claims import topic
from crmrules.claims.money.price_list import Basis, cost, price_of
from crmrules.claims.tagged import Tagged
from crmrules.claims.turn import Turn
from crmrules.claims.worth import Worth
from crmrules.text import stem, tokenize
from crmrules.types.vocabulary import Money, Price

_WHOLE_ORDER = {"everything", "whole", "entire", "both", "bundle", "together", "combined"}
_TOTAL = {"order", "total", "subtotal"}
_LEADS_TO_PRODUCT = {"on", "for", "off", "from", "of", "the", "your", "a", "an", "each", "discount"}
_MONTHLY = ("billed monthly", "monthly billing", "month-to-month", "month to month", "pay monthly")
_MOST_IN_ORDER = 5


def stems(words: str) -> set[str]:
    return {stem(token.text.lower()) for token in tokenize(words) if token.text.isalpha()}


class Subject:
    """One tag, seen against the price list and what the conversation has been about."""

    def __init__(self, item: Tagged, turn: Turn) -> None:
        self.item, self.turn, self.topic = item, turn, turn.ledger.topic
        self.products = {each.name: each for each in turn.setting.vocabulary.products}
        self._words = {token.text for token in tokenize(item.between(*item.sentence))}
        cell = item.annotation.cell_at(item.start)
        self._header = (cell and cell.header) or (0, 0)

    def beside(self, *roles: str) -> list[Tagged]:
        return self.turn.beside(self.item, *roles)

    @cached_property
    def inside(self) -> list[str]:
        """The products that the tag's own words name."""
        item = self.item
        return [
            n.name for n in item.annotation.products if n.start < item.end and item.start < n.end
        ]

    @cached_property
    def named(self) -> list[str]:
        """The products that the tag's sentence or column ties it to, the likeliest first."""
        item, (top, bottom) = self.item, self._header
        names = [n for n in item.annotation.products if n.end <= item.start or n.start >= item.end]
        if heading := [name.name for name in names if top <= name.start < bottom]:
            return heading
        others = [each.start for each in self.beside("off", "price", "free")]
        first = max([item.sentence[0], *(at + 1 for at in others if at < item.start)])
        last = min([item.sentence[1], *(at for at in others if at > item.start)])
        before = [name for name in reversed(names) if item.sentence[0] <= name.start < item.start]
        after = [name for name in names if item.end <= name.start < last]
        link = item.between(item.end, after[0].start).split() if after else []
        if after and all(word in _LEADS_TO_PRODUCT or word.isdigit() for word in link):
            return list(dict.fromkeys(name.name for name in after))
        own = [name for name in before if name.start >= first] or before[:1]
        in_clause = [name for name in after if "," not in item.between(item.end, name.start)]
        return list(dict.fromkeys(name.name for name in own or in_clause))

    @cached_property
    def order(self) -> list[str]:
        """Every product that has come up, the latest first."""
        return [name for name, _ in reversed(self.topic.order)][:_MOST_IN_ORDER]

    @cached_property
    def whole_order(self) -> list[str]:
        """The products that the tag covers together, if its words are about a whole order."""
        in_message = list(dict.fromkeys(name.name for name in self.item.annotation.products))
        if self.named or self._words.isdisjoint(_WHOLE_ORDER | _TOTAL):
            return []
        if self.item.tag.role == "price" and self._words.isdisjoint(_WHOLE_ORDER):
            return in_message[:_MOST_IN_ORDER]
        return self.order

    @cached_property
    def names(self) -> list[str]:
        """The products that the tag is about, by its words or else by the conversation."""
        item, totals = self.item, self.turn.ledger.totals
        above = [n.name for n in reversed(item.annotation.products) if n.start < item.start]
        standing = [name for kind, name in totals if kind == "discount" and name] * item.adds
        only = list(self.products) if len(self.products) == 1 else []
        before = list(reversed(self.turn.topic.products))
        # A cut that names no product is on all that were just asked about; a price is of one.
        before = before if item.tag.role == "off" else before[:1]
        choices = self.named, self.whole_order, above[:1], standing[-1:], before, self.order[:1]
        return next(filter(None, choices), only)

    def price(self, name: str, per: str | None = None) -> Price:
        """Of a product's list prices, the one that the words point to."""
        item = self.item
        header = item.annotation.text[slice(*self._header)].lower()
        sentence = item.between(*item.sentence)
        said = topic.billing(header) or topic.billing(sentence)
        if said == "month" and "monthly" not in header + sentence:
            # A rate by the month may belong to annual billing that was chosen before.
            said = "year" if "year" in (self.turn.topic.billing, self.topic.billing) else said
        return price_of(self.products[name], said or per or self.topic.billing)

    @cached_property
    def is_billed_monthly(self) -> bool:
        """Whether the words rule out annual billing, as a mere rate by the month does not."""
        item = self.item
        own = f"{item.annotation.text[slice(*self._header)].lower()} {item.between(*item.sentence)}"
        asked = " ".join(each.text.lower() for each in self.turn.exchange.customer)
        words = own if any(each in own for each in _MONTHLY) else f"{asked} {item.annotation.text}"
        return any(each in words for each in _MONTHLY) and topic.billing(words.lower()) != "year"

    def counts(self, name: str) -> list[float]:
        """How many of a product may be meant, the likeliest first."""
        beside = map(topic.count_of, self.beside("count"))
        latest = reversed((*self.turn.topic.counts, *self.topic.counts))
        return [*dict.fromkeys(filter(None, [*beside, dict(self.topic.order).get(name), *latest]))]

    @property
    def months(self) -> float:
        """The length of the contract."""
        discussed = self.topic.months or 0
        return discussed if discussed >= 12 else self.turn.terms.term_months or 12

    def list_price(self, name: str) -> tuple[Money, bool]:
        """A product's list price for the whole contract, and whether its quantity is known."""
        price, counts = self.price(name), self.counts(name)
        basis = Basis(counts[0] if counts and price.unit else 1, self.months)
        return Money(cost(price, basis), price.currency), bool(counts or not price.unit)

    def worth(self, name: str, percent: float) -> Worth:
        whole, is_counted = self.list_price(name)
        amount = whole.amount * percent / 100 if is_counted else None
        return Worth(amount, percent, whole.currency, "percent")
