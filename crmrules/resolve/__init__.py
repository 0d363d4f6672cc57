"""Turns what a detector read, and a draft's typed fields, into typed claims."""

from collections.abc import Collection
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from crmrules.detect import Detector
    from crmrules.types.claim import Claim
    from crmrules.types.draft import Draft
    from crmrules.types.vocabulary import Terms, Vocabulary

KINDS = ("discount", "deadline", "refund", "competitor", "feature", "mismatch")


def claims(
    draft: "Draft",
    detector: "Detector",
    vocabulary: "Vocabulary",
    terms: "Terms",
    kinds: Collection[str] = KINDS,
) -> list["Claim"]:
    """A draft's claims of the given kinds, in every stance: its prose first, then its form."""
    from crmrules.resolve.prose import prose_claims

    if not any(kind in kinds for kind in KINDS if draft.form or kind != "mismatch"):
        return []
    if not draft.form:
        found = prose_claims(draft, detector, vocabulary, terms, kinds)
    else:
        from crmrules.resolve.forms import form_claims
        from crmrules.resolve.mismatch import mismatches

        needed = KINDS if "mismatch" in kinds else kinds
        typed = form_claims(draft, vocabulary, terms, needed)
        written = prose_claims(draft, detector, vocabulary, terms, needed)
        found = written + typed + (mismatches(typed, written) if "mismatch" in kinds else [])
    return [claim for claim in found if claim.kind in kinds]
