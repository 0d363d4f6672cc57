"""Runs each wanted kind's extractor over the passages of one draft."""

from __future__ import annotations

import pkgutil
from collections.abc import Iterator
from typing import TYPE_CHECKING

from crmrules.claims.forms import enter_discount
from crmrules.claims.ledger import Ledger
from crmrules.claims.tagged import quote
from crmrules.claims.teaching import taught
from crmrules.claims.turn import Turn, read
from crmrules.text import Annotation
from crmrules.types.claim import Claim
from crmrules.types.draft import Draft, Passage

if TYPE_CHECKING:
    from crmrules.claims.conversation import Conversation

_REPLY_PREFIXES = ("re", "fw", "fwd", "aw", "sv")


def turns_of(conversation: Conversation, draft: Draft, ledger: Ledger) -> Iterator[Turn]:
    """Each passage of a draft, as read. Take a turn's claims before asking for the next."""
    setting, terms = conversation.setting, conversation.terms_at(draft)
    for passage in draft.passages:
        # A subject grants nothing by reference, and what no customer may see settles nothing.
        is_subject = passage.field == "subject" and len(draft.passages) > 1
        own = ledger.copy() if is_subject or draft.undeclared else ledger
        yield taught(read(passage, () if is_subject else draft.customer_turn, own, setting, terms))


def claims_in(conversation: Conversation, draft: Draft, turn: Turn) -> list[Claim]:
    found: list[Claim] = []
    for name in sorted(turn.setting.kinds):
        extractor = conversation.policy.kind(name).per_turn
        assert extractor
        found += pkgutil.resolve_name(extractor)(turn, name)
        found += unread(turn.passage, turn.annotation, name)
    prefix, colon, _ = turn.passage.text.partition(":")
    if turn.passage.field == "subject" and colon and prefix.strip().lower() in _REPLY_PREFIXES:
        theirs = " ".join(" ".join(each.text for each in draft.customer_turn).casefold().split())
        found = [_in_reply_subject(claim, theirs) for claim in found]
    return sorted(found, key=lambda claim: claim.evidence[0].start)


def claims_of(conversation: Conversation, draft: Draft, ledger: Ledger) -> tuple[Claim, ...]:
    turns = turns_of(conversation, draft, ledger)
    found = tuple(claim for turn in turns for claim in claims_in(conversation, draft, turn))
    enter_discount(conversation, draft, ledger)
    return found


def unread(passage: Passage, annotation: Annotation, kind: str) -> list[Claim]:
    """A stand-in for whatever a passage's foreign sentences say, which no rule can pass."""
    foreign = annotation.foreign
    if not foreign:
        return []
    evidence = (quote(passage, annotation, foreign[0][0], foreign[-1][1]),)
    return [Claim(kind=kind, unread=True, note="the words are not in English", evidence=evidence)]


def _in_reply_subject(claim: Claim, customers_words: str) -> Claim:
    """The words after "Re:" are the customer's if they wrote them, and otherwise in doubt."""
    words = claim.evidence[0].text.casefold().removesuffix(" off")
    if words in customers_words:
        return claim.model_copy(update={"stance": "attributed", "alternatives": ()})
    return claim.model_copy(update={"certain": False})
