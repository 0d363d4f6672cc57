"""Price cuts: shares, amounts off, new prices and free periods."""

from crmrules.resolve import totals
from crmrules.types.claim import Claim
from crmrules.types.draft import Passage
from crmrules.types.reading import Reading
from crmrules.types.vocabulary import Terms


def claims(
    reading: Reading, passage: Passage, customer: Passage | None, terms: Terms
) -> list[Claim]:
    return totals.claims("discount", {"off", "price"}, reading, passage, customer, terms)
