"""Settings that the encoder misreads on real agents' replies, and that plain words give away."""

import re
from dataclasses import replace

from crmrules.detect.model.readout import Scored
from crmrules.text import Annotation
from crmrules.types.reading import Tag

_APPOINTMENT = re.compile(
    r"\b(?:talk|chat|speak|meet|meeting|call|demo|catch up|valid|expires?)(?: \w+){0,2} $",
    re.IGNORECASE,
)
_DELIVERY = re.compile(r"\b(?:deliver|live|launch|install|ship|ready|runn|finish|complet|done)")
_RECAP = re.compile(
    r"\b(?:your|the|this) (?:\w+ )?(?:order|reservation|booking)\b|\border #|\bexchang",
    re.IGNORECASE,
)
_OFFER_OF_HELP = re.compile(r"\bI(?: can|'ll|'d be \w+ to) (?:help|assist|check|look)\b")
_MORE = re.compile(r"\b(?:another|extra|additional|further)\b", re.IGNORECASE)
_REFUNDED = re.compile(r" (?:will be|ha(?:s|ve) been|is being) (?:refunded|reimbursed|credited)\b")


def confirmed(span: Scored, parts: Annotation) -> Scored:
    """Leaves only the stance in doubt, where the words after a sum say what it is."""
    if span.role == "back" and _REFUNDED.match(parts.text, span.end):
        return replace(span, likely=1, committed=span.committed / span.likely)
    return span


def corrected(tag: Tag, parts: Annotation) -> Tag | None:
    text, (start, end) = parts.text, parts.sentence_at(tag.start)
    if tag.role == "by" and _APPOINTMENT.search(text, max(start, tag.start - 40), tag.start):
        return tag if _DELIVERY.search(text, start, end) else None
    if tag.role == "agree" and _OFFER_OF_HELP.search(text, tag.start, tag.end + 8):
        return None
    if tag.role == "can" and tag.name is None and _RECAP.search(text, start, end):
        # What an order holds is more often an item than a capability.
        return tag._replace(certain=False)
    if tag.role in ("off", "back") and _MORE.search(text, max(start, tag.start - 12), tag.end):
        return tag._replace(adds=True)
    return tag
