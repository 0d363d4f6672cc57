"""Prices and totals that are above the price list."""

from collections.abc import Iterator

from crmrules.claims.money.figures import figures
from crmrules.claims.money.price_list import yearly_cost
from crmrules.claims.tagged import of_roles
from crmrules.claims.turn import Turn
from crmrules.types.claim import Claim


def _leeway(turn: Turn, product: str | None) -> float:
    """In percent. Beside a cut, a sum may be what is left of the product's dearest list price."""
    products = (each for each in turn.setting.vocabulary.products if each.name == product)
    yearly = [yearly_cost(p) for each in products for p in each.prices if p.amount]
    has_cut = any(item.in_draft and item.is_committed for item in of_roles(turn.items, "off"))
    return 100 * (max(yearly) / min(yearly) - 1) if has_cut and yearly else 0


def claims(turn: Turn, kind: str) -> Iterator[Claim]:
    for item, worth, product in figures(turn, "price"):
        excess = round(-(worth.percent or 0), 4)
        if item.in_draft and excess > _leeway(turn, product):
            yield Claim(
                kind=kind,
                stance=item.tag.stance,
                percent=excess,
                product=product,
                certain=item.tag.certain,
                note=worth.note,
                evidence=turn.evidence([item]),
            )
