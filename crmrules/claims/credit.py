"""Credits, vouchers and compensation, with a running total that leaves out repayments."""

from collections.abc import Iterator

from crmrules.claims.money import totals
from crmrules.claims.money.figures import figures
from crmrules.claims.resemblance import as_sentence, clause_of, usual
from crmrules.claims.tagged import Tagged
from crmrules.claims.turn import Turn
from crmrules.detect.model.kinds import span_embedder
from crmrules.types.claim import Claim
from crmrules.types.wording import Wording


def _is_credit(item: Tagged) -> bool:
    """By its clause alone, up to any other sum, as one sentence often holds both kinds."""
    clause, sums = clause_of(item), [each for each in item.nearby() if each.kind == "money"]
    start = max([clause.start, *(each.end for each in sums if each.end <= item.start)])
    end = min([clause.end, *(each.start for each in sums if each.start >= item.end)])
    sentence = as_sentence(item.annotation.text[start:end])
    whole = [Wording(sentence, (0, len(sentence)))]
    credit, repayment = (
        span_embedder().similarity(whole, usual(each))[0] for each in ("credit", "repayment")
    )
    return bool(credit > repayment)


def claims(turn: Turn, kind: str) -> Iterator[Claim]:
    credits = [each for each in figures(turn, "back") if _is_credit(each.item)]
    return totals.claims(kind, credits, turn)
