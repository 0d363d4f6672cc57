"""Money back: refunds, credits and compensation."""

from crmrules.resolve import totals
from crmrules.types.claim import Claim
from crmrules.types.draft import Passage
from crmrules.types.reading import Reading
from crmrules.types.vocabulary import Terms


def claims(
    reading: Reading, passage: Passage, customer: Passage | None, terms: Terms
) -> list[Claim]:
    return totals.claims("refund", {"back"}, reading, passage, customer, terms)
