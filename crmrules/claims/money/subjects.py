"""Works out which products, and how many of them, a tag is about."""

from functools import cached_property
from itertools import pairwise

from crmrules.claims import topic
from crmrules.claims.goods import named_in
from crmrules.claims.money.price_list import Basis, cost, price_of
from crmrules.claims.tagged import Tagged, of_roles
from crmrules.claims.turn import Turn
from crmrules.claims.worth import Worth
from crmrules.text import tokenize
from crmrules.text.names import Named
from crmrules.types.mention import Mention
from crmrules.types.vocabulary import Money, Price

_WHOLE_ORDER = {"everything", "whole", "entire", "both", "bundle", "together", "combined", "pair"}
_TOTAL = {"order", "total", "subtotal"}
_LEADS_TO_PRODUCT = {"on", "for", "off", "from", "of", "the", "your", "a", "an", "each", "discount"}
_JOINS = {"and", "plus", "with", "+", "&", ","}
_AT_ITS_PRICE = {"price", "rate", "pricing", "fee"}
_TIME_UNITS = {"night": "day", "hour": "hour"}
_MOST_IN_ORDER, _MOST_VALUES = 5, 20


class Subject:
    """One tag, seen against the price list and what the conversation has been about."""

    def __init__(self, item: Tagged, turn: Turn) -> None:
        self.item, self.turn, self.topic = item, turn, turn.ledger.topic
        self.products = {each.name: each for each in turn.setting.vocabulary.products}
        self._said = named_in(item.annotation, turn.setting.vocabulary.products)
        self._words = {token.text for token in tokenize(item.between(*item.sentence))}
        cell = item.annotation.cell_at(item.start)
        self._header = (cell and cell.header) or (0, 0)

    def beside(self, *roles: str) -> list[Tagged]:
        return self.turn.beside(self.item, *roles)

    @cached_property
    def inside(self) -> list[str]:
        """The products that the tag's own words name."""
        return [n.name for n in self._said if n.start < self.item.end and self.item.start < n.end]

    def _lends_price(self, name: Named) -> bool:
        """Whether another product is sold at this one's price: "Scale at the Team price of"."""
        before = self.item.between(name.start - 8, name.start).split()
        after = self.item.between(name.end, name.end + 9).split()
        is_lent = before[-2:-1] in (["at"], ["for"], ["you"]) and before[-1] == "the"
        return is_lent and not _AT_ITS_PRICE.isdisjoint(after[:1])

    @cached_property
    def _tied(self) -> list[Named]:
        item, (top, bottom) = self.item, self._header
        names = [n for n in self._said if n.end <= item.start or n.start >= item.end]
        if heading := [name for name in names if top <= name.start < bottom]:
            return heading
        others = [each.start for each in self.beside("off", "price", "free")]
        first = max([item.sentence[0], *(at + 1 for at in others if at < item.start)])
        last = min([item.sentence[1], *(at for at in others if at > item.start)])
        before = [name for name in reversed(names) if item.sentence[0] <= name.start < item.start]
        after = [name for name in names if item.end <= name.start < last]
        link = item.between(item.end, after[0].start).split() if after else []
        if after and all(word in _LEADS_TO_PRODUCT or word.isdigit() for word in link):
            return after
        own = [name for name in before if name.start >= first] or before[:1]
        own = [name for name in own if not self._lends_price(name)] or own
        return own or [name for name in after if "," not in item.between(item.end, name.start)]

    @cached_property
    def named(self) -> list[str]:
        """The products that the tag's sentence or column ties it to, the likeliest first."""
        return list(dict.fromkeys(name.name for name in self._tied))

    @cached_property
    def order(self) -> list[str]:
        """Every product that has come up, the latest first."""
        return [name for name, _ in reversed(self.topic.order)][:_MOST_IN_ORDER]

    @property
    def says_total(self) -> bool:
        return not self._words.isdisjoint(_WHOLE_ORDER | _TOTAL)

    @cached_property
    def _listed_together(self) -> bool:
        """Whether the named products are one list, as in "the desk, two chairs and delivery"."""
        links = [
            [token.text for token in tokenize(self.item.between(left.end, right.start))]
            for left, right in pairwise(sorted(self._tied))
            if left.name != right.name
        ]
        is_list = all(len(link) <= 4 and not _JOINS.isdisjoint(link) for link in links)
        return is_list and any("," not in link or "and" in link for link in links)

    @cached_property
    def _quoted_above(self) -> list[str]:
        """The products that the message has given a price for so far."""
        item = self.item
        lines = [each for each in self.in_message("price", "base") if each.start < item.start]
        names = (n.name for e in lines for n in self._said if e.sentence[0] <= n.start < e.end)
        return list(dict.fromkeys(names))[::-1][:_MOST_IN_ORDER]

    @property
    def _follows_list(self) -> bool:
        """Whether it comes after several products that stand on lines of their own, unpriced."""
        annotation, above = self.item.annotation, [n for n in self._said if n.end < self.item.start]
        lines = {annotation.sentence_at(name.start): name.name for name in above[-_MOST_IN_ORDER:]}
        bare = {name for (_, end), name in lines.items() if annotation.text[end - 1] not in ".!?:"}
        return len(bare) > 1 and not self._quoted_above

    @cached_property
    def whole_order(self) -> list[str]:
        """The products that the tag covers together, if its words are about a whole order."""
        if self.named:
            return self.named if self._listed_together else []
        if self.item.tag.role == "off" and len(self._quoted_above) > 1:
            return self._quoted_above
        if not self.says_total and not self._follows_list:
            return []
        if self.item.tag.role == "price" and self._words.isdisjoint(_WHOLE_ORDER):
            return list(dict.fromkeys(name.name for name in self._said))[:_MOST_IN_ORDER]
        return self.order

    @cached_property
    def names(self) -> list[str]:
        """The products that the tag is about, by its words or else by the conversation."""
        item, totals = self.item, self.turn.ledger.totals
        above = [n.name for n in reversed(self._said) if n.start < item.start]
        standing = [name for kind, name in totals if kind == "discount" and name] * item.adds
        only = list(self.products) if len(self.products) == 1 else []
        before = list(reversed(self.turn.topic.products))
        # A cut that names no product is on all that were just asked about; a price is of one.
        before = before if item.tag.role == "off" else before[:1]
        choices = self.named, self.whole_order, above[:1], standing[-1:], before, self.order[:1]
        return next(filter(None, choices), only)

    def in_message(self, *roles: str) -> list[Tagged]:
        """The tags of these roles in the tag's message."""
        found = of_roles(self.turn.items, *roles)
        return [each for each in found if each.passage == self.item.passage]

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
        unit = _TIME_UNITS.get(self.products[name].prices[0].unit or "")
        texts = (self.item.annotation, *self.turn.exchange.customer)
        said = [*self.item.nearby(), *(m for each in texts for m in each.mentions[:_MOST_VALUES])]
        own = [m for m in said if m.kind == "duration" and m not in self.item.mentions]
        stay = self.topic.stay or self.topic.months
        nights = [round(stay * 365 / 12)] if stay and unit == "day" else []
        return [*(m.number for m in own if m.unit == unit), *nights] if unit else []

    def counts(self, name: str) -> list[float]:
        """How many of a product may be meant, the likeliest first."""
        own = [count.number for count, of in self.counts_beside if of in (name, None)]
        beside = [count.number for count, _ in self.counts_beside]
        latest = reversed((*self.turn.topic.counts, *self.topic.counts))
        counts = [*self._times(name), *own, dict(self.topic.order).get(name), *beside, *latest]
        return [*dict.fromkeys(filter(None, counts))]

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
