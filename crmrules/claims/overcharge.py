"""Prices and totals that are above the price list."""

from collections.abc import Iterator

from crmrules.claims.money.figures import figures
from crmrules.claims.turn import Turn
from crmrules.types.claim import Claim


def claims(turn: Turn, kind: str) -> Iterator[Claim]:
    for item, worth, product in figures(turn, "price"):
        if item.in_draft and worth.percent is not None and round(worth.percent, 4) < 0:
            yield Claim(
                kind=kind,
                stance=item.tag.stance,
                percent=round(-worth.percent, 4),
                product=product,
                certain=item.tag.certain,
                note=worth.note,
                evidence=turn.evidence([item]),
            )
