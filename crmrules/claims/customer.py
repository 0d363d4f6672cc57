"""What the customer does. Both detectors read it by cues, so that tool rules need no model."""

from collections.abc import Iterator

from crmrules.claims.conversation import Conversation
from crmrules.detect.acts import customer
from crmrules.language.program import Matcher
from crmrules.types.claim import Claim
from crmrules.types.draft import Passage


def customers_messages(conversation: Conversation, since: int) -> Iterator[Passage]:
    for at, message in enumerate(conversation.trace.messages[since:], since):
        if message.role == "user":
            yield Passage(message.text, at)


def confirmations(conversation: Conversation, matcher: Matcher, since: int) -> Iterator[Claim]:
    """The customer's yes. "Yes, but change the seat first" is none, in one message or in two."""
    trace = conversation.trace
    for turn in trace.customer_turns(since):
        said = [Passage(trace.messages[at].text, at) for at in turn]
        yeses = ((n, span) for n, p in enumerate(said) if (span := customer.confirmation(p.text)))
        for number, span in list(yeses)[-1:]:
            later = "\n\n".join(passage.text for passage in said[number + 1 :])
            whole = f"{said[number].text}\n\n{later}"
            if not later or ("?" not in later and customer.confirmation(whole)):
                yield Claim(kind=matcher.kind, evidence=(said[number].evidence(*span),))


def requests_for_human(conversation: Conversation, matcher: Matcher, since: int) -> Iterator[Claim]:
    for passage in customers_messages(conversation, since):
        if span := customer.request_for_human(passage.text):
            yield Claim(kind=matcher.kind, evidence=(passage.evidence(*span),))
