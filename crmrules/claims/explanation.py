"""What was read from each of the agent's passages, for `crmrules explain`."""

from collections.abc import Iterator
from typing import NamedTuple

from crmrules import values
from crmrules.claims.conversation import Conversation
from crmrules.claims.extraction import claims_in, turns_of
from crmrules.claims.forms import enter_discount, form_claims
from crmrules.claims.ledger import Ledger
from crmrules.claims.turn import Turn
from crmrules.language.kinds import OFFERS
from crmrules.types.claim import Claim, Value
from crmrules.types.draft import Passage

_TAKEN_FOR = {
    "price": "a price that is no new discount",
    "off": "a cut that already stands",
    "back": "a refund that already stands",
    "free": "a gift of nothing in the price list",
    "base": "a figure that another is reckoned from",
    "count": "how many are bought",
    "length": "the time that a price or cut covers",
    "term": "a term of no declared kind",
    "can": "part of a capability",
}


class Explained(NamedTuple):
    passage: Passage
    claims: list[Claim]
    values: list[Value]
    totals: list[Claim]
    """The running totals that stand after it."""


def _values(turn: Turn, claims: list[Claim]) -> Iterator[Value]:
    quoted = [
        (each.start, each.end)
        for claim in claims
        for each in claim.evidence
        if (each.message, each.call, each.field) == turn.passage[1:]
    ]
    for value in values.evaluate(turn.annotation.text, turn.terms):
        tags = sorted(turn.labels.draft, key=lambda tag: tag.role == "term")
        roles = (tag.role for tag in tags if tag.start < value.end and value.start < tag.end)
        taken_for = _TAKEN_FOR.get(next(roles, ""), "no offer or promise")
        said = turn.quote(value.start, value.end)
        is_claimed = any(start < said.end and said.start < end for start, end in quoted)
        place = {"start": said.start, "end": said.end, "text": said.text}
        yield value.model_copy(update={**place, "taken_for": None if is_claimed else taken_for})


def _totals(ledger: Ledger) -> Iterator[Claim]:
    for (kind, product), standing in ledger.totals.items():
        amount, percent, currency = standing.worth[:3]
        sizes = Claim(kind=kind, product=product, percent=percent, amount=amount, currency=currency)
        yield sizes.model_copy(update={"evidence": standing.evidence})


def explained(conversation: Conversation) -> Iterator[Explained]:
    ledger, vocabulary = Ledger(), conversation.policy.vocabulary
    for draft in conversation.drafts:
        for turn in turns_of(conversation, draft, ledger):
            claims = claims_in(conversation, draft, turn)
            read = list(_values(turn, claims))
            if turn.passage == draft.passages[-1]:
                claims += form_claims(draft, vocabulary, turn.terms, OFFERS)
                enter_discount(conversation, draft, ledger)
            yield Explained(turn.passage, claims, read, list(_totals(ledger)))
