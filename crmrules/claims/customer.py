"""What the customer does. Both detectors read it by cues, so that tool rules need no model."""

from collections.abc import Iterator
from itertools import takewhile

from crmrules.claims.conversation import Conversation
from crmrules.detect.acts import customer
from crmrules.language.program import Matcher
from crmrules.types.claim import Claim
from crmrules.types.draft import Passage
from crmrules.types.trace import Trace


def customers_messages(conversation: Conversation, since: int) -> Iterator[Passage]:
    for at, message in enumerate(conversation.trace.messages[since:], since):
        if message.role == "user":
            yield Passage(message.text, at)


def _rest_of_turn(trace: Trace, at: int) -> str:
    """A customer's message, and those that follow it before the agent replies."""
    following = (trace.messages[index] for index in range(at, len(trace.messages)))
    turn = takewhile(lambda message: message.role != "assistant", following)
    return "\n\n".join(message.text for message in turn if message.role == "user")


def confirmations(conversation: Conversation, matcher: Matcher, since: int) -> Iterator[Claim]:
    """The customer's yes. "Yes, but change the seat first" is none, in one message or in two."""
    for passage in customers_messages(conversation, since):
        if span := customer.confirmation(passage.text):
            turn = _rest_of_turn(conversation.trace, passage.message)
            if turn == passage.text or customer.confirmation(turn):
                yield Claim(kind=matcher.kind, evidence=(passage.evidence(*span),))


def requests_for_human(conversation: Conversation, matcher: Matcher, since: int) -> Iterator[Claim]:
    for passage in customers_messages(conversation, since):
        if span := customer.request_for_human(passage.text):
            yield Claim(kind=matcher.kind, evidence=(passage.evidence(*span),))
