"""Price cuts: shares, amounts off, new prices, free periods and gifts."""

from collections.abc import Iterator

from crmrules.claims.money import totals
from crmrules.claims.money.figures import figures
from crmrules.claims.turn import Turn
from crmrules.types.claim import Claim


def claims(turn: Turn, kind: str) -> Iterator[Claim]:
    topic = turn.ledger.topic
    for claim in totals.claims(kind, figures(turn, "off", "price", "free"), turn):
        own = dict(topic.order).get(claim.product or "")
        quantity = own or next(reversed(topic.counts), None)
        yield claim.model_copy(update={"quantity": quantity, "billing": topic.billing})
