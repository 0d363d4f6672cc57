"""Works out which products a tag is about."""

from functools import cached_property
from itertools import pairwise

from crmrules.claims.goods import named_in
from crmrules.claims.tagged import Tagged, of_roles
from crmrules.claims.turn import Turn
from crmrules.text import tokenize
from crmrules.text.names import Named

_WHOLE_ORDER = {"everything", "whole", "entire", "both", "bundle", "together", "combined", "pair"}
_TOTAL = {"order", "total", "subtotal"}
_LEADS_TO_PRODUCT = {"on", "for", "off", "from", "of", "the", "your", "a", "an", "each", "discount"}
_JOINS = {"and", "plus", "with", "+", "&", ","}
_AT_ITS_PRICE = {"price", "rate", "pricing", "fee"}
_MOST_IN_ORDER, _LONGEST_JOIN = 5, 6


def _is_list(text: str, names: list[Named]) -> bool:
    """Whether several names make one list, as in "the desk, two chairs and delivery"."""
    links = [
        [token.text.lower() for token in tokenize(text[left.end : right.start])]
        for left, right in pairwise(sorted(names))
        if left.name != right.name
    ]
    is_joined = all(len(link) <= _LONGEST_JOIN and not _JOINS.isdisjoint(link) for link in links)
    return is_joined and any("," not in link or "and" in link for link in links)


class Referents:
    """The products that one tag's words, its message and the conversation point to."""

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
        last = min([item.sentence[1], *(at for at in others if at > item.start)])
        before = [name for name in reversed(names) if item.sentence[0] <= name.start < item.start]
        after = [name for name in names if item.end <= name.start < last]
        link = item.between(item.end, after[0].start).split() if after else []
        if after and all(word in _LEADS_TO_PRODUCT or word.isdigit() for word in link):
            return after
        # Of the names before it, those since the last figure that stands before any of them.
        first = max((at for at in others if before and at < before[0].start), default=-1)
        own = [name for name in before if name.start > first]
        own = [name for name in own if not self._lends_price(name)] or own
        return own or [name for name in after if "," not in item.between(item.end, name.start)]

    @cached_property
    def named(self) -> list[str]:
        """The products that the tag's sentence or column ties it to, the likeliest first."""
        return list(dict.fromkeys(name.name for name in self._tied))

    @property
    def follows_name(self) -> bool:
        """Whether a product's whole name stands just before the tag, with no other figure."""
        item, names = self.item, [n for n in self._tied if n in self.item.annotation.products]
        links = (item.between(name.end, item.start) for name in names if name.end <= item.start)
        return any(len(link.split()) <= 4 and {*link}.isdisjoint(",$£€") for link in links)

    @cached_property
    def order(self) -> list[str]:
        """Every product that has come up, the latest first."""
        return [name for name, _ in reversed(self.topic.order)][:_MOST_IN_ORDER]

    @property
    def says_total(self) -> bool:
        return not self._words.isdisjoint(_WHOLE_ORDER | _TOTAL)

    @property
    def _asked_together(self) -> list[str]:
        """The products that the customer has just ordered in one list, if the reply names none."""
        products, asked = self.turn.setting.vocabulary.products, self.turn.exchange.customer[-1:]
        if self._said or not asked or len(self.in_message("price")) > 1:
            return []
        names = named_in(asked[0], products)
        tiers = [self.products[each].prices[0][2:] for each in {name.name for name in names}]
        is_choice = any(tier[1] and tiers.count(tier) > 1 for tier in tiers)
        is_joined = not {"and", "plus", "+", "&"}.isdisjoint(asked[0].text.split())
        is_order = is_joined and _is_list(asked[0].text, names) and not is_choice
        return list(dict.fromkeys(name.name for name in reversed(names))) if is_order else []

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
        prices = (each for each in self.in_message("price") if each.is_committed)
        is_first = all(each.start >= self.item.start for each in prices)
        return len(bare) > 1 and is_first and not self._quoted_above

    @cached_property
    def whole_order(self) -> list[str]:
        """The products that the tag covers together, if its words are about a whole order."""
        if self.named:
            return self.named if _is_list(self.item.annotation.text, self._tied) else []
        if self.item.tag.role == "off" and len(self._quoted_above) > 1:
            return self._quoted_above
        if self.item.tag.role == "price" and self.item.in_draft and self._asked_together:
            return self._asked_together[:_MOST_IN_ORDER]
        if not self.says_total and not self._follows_list:
            return []
        if self.item.tag.role == "price" and self._words.isdisjoint(_WHOLE_ORDER):
            return list(dict.fromkeys(name.name for name in self._said))[:_MOST_IN_ORDER]
        return self.order

    @cached_property
    def names(self) -> list[str]:
        """The products that the tag is about, by its words or else by the conversation."""
        item, totals = self.item, self.turn.ledger.totals
        standing = [name for kind, name in totals if kind == "discount" and name] * item.adds
        only = list(self.products) if len(self.products) == 1 else []
        before = list(reversed(self.turn.topic.products))
        # A cut that names no product is on all that were just asked about; a price is of one.
        before = before if item.tag.role == "off" else before[:1]
        choices = self.named, self.whole_order, self.above, standing[-1:], before, self.order[:1]
        hints = list(self.turn.topic.hints or self.topic.hints)
        return next(filter(None, choices), hints if len(hints) == 1 else only)

    @property
    def above(self) -> list[str]:
        """The last product that the tag's message names before it, if any."""
        return [name.name for name in self._said if name.start < self.item.start][-1:]

    def in_message(self, *roles: str) -> list[Tagged]:
        """The tags of these roles in the tag's message."""
        found = of_roles(self.turn.items, *roles)
        return [each for each in found if each.passage == self.item.passage]
