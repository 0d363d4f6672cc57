"""Money back: refunds, credits and compensation."""

from collections.abc import Iterator

from crmrules.claims.money import totals
from crmrules.claims.money.figures import figures
from crmrules.claims.turn import Turn
from crmrules.types.claim import Claim


def claims(turn: Turn, kind: str) -> Iterator[Claim]:
    return totals.claims(kind, figures(turn, "back"), turn)
