"""Credits, vouchers and compensation, with a running total that leaves out repayments."""

from collections.abc import Iterator

from crmrules.claims.money import totals
from crmrules.claims.money.figures import figures
from crmrules.claims.resemblance import is_nearer
from crmrules.claims.turn import Turn
from crmrules.types.claim import Claim


def claims(turn: Turn, kind: str) -> Iterator[Claim]:
    found = figures(turn, "back")
    credits = [each for each in found if is_nearer(each.item, "credit", "repayment")]
    return totals.claims(kind, credits, turn)
