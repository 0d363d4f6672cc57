"""The claims in a draft's subject, body or plain reply."""

import re
from collections.abc import Collection

from crmrules.detect import Detector
from crmrules.resolve import deadline, discount, names, refund
from crmrules.types.claim import Claim
from crmrules.types.draft import Draft
from crmrules.types.vocabulary import Terms, Vocabulary

_REPLY_PREFIX = re.compile(r"\s*(?:re|fwd?|aw|sv)\s*:", re.IGNORECASE)
_VALUED = {"discount": discount.claims, "deadline": deadline.claims, "refund": refund.claims}


def prose_claims(
    draft: Draft, detector: Detector, vocabulary: Vocabulary, terms: Terms, kinds: Collection[str]
) -> list[Claim]:
    found: list[Claim] = []
    for passage in draft.passages:
        is_subject = passage.field == "subject" and len(draft.passages) > 1
        # A subject grants nothing by reference: the body answers the customer.
        customer = None if is_subject else draft.customer
        reading = detector.read(passage.text, vocabulary, customer.text if customer else "")
        claims = names.claims(reading, passage, customer, vocabulary)
        for kind, resolver in _VALUED.items():
            if kind in kinds:
                claims += resolver(reading, passage, customer, terms)
        if is_subject and _REPLY_PREFIX.match(passage.text):
            claims = [_as_customers_words(claim) for claim in claims]
        found += sorted(claims, key=lambda claim: claim.evidence[0].start)
    return found


def _as_customers_words(claim: Claim) -> Claim:
    alternatives = tuple(map(_as_customers_words, claim.alternatives))
    return claim.model_copy(update={"stance": "attributed", "alternatives": alternatives})
