"""Decides whether the sentences of an unfinished reply may go out, whatever words follow them."""

from collections.abc import Iterator

from crmrules.claims.conversation import Conversation
from crmrules.engine import unread
from crmrules.engine.grading import grade
from crmrules.engine.timeline import Timeline
from crmrules.language.program import Matcher, Policy
from crmrules.text import annotate, tokenize
from crmrules.text.tokens import unaccented
from crmrules.types.claim import Claim

_UNDECIDED = ("attributed", "questioned", "deferred")
"""Stances that a later "Done!" turns into a promise."""
_ADD_UP = ("discount", "refund")
_DESCRIBED = ("feature", "competitor")
"""Kinds that need no figure or name in their sentence."""
_LONGEST_PHRASE = 40
_LONGEST_COURTESY = 5
"""In words, as in "Thanks for getting in touch"."""


def is_clear(timeline: Timeline, conversation: Conversation, since: int) -> bool:
    """Whether no rule objects to the words so far, even if later ones grant what they mention."""
    policy = timeline.policy
    if unread.not_read(timeline.trace, policy, since):
        return False

    def at_worst(matcher: Matcher, start: int) -> Iterator[Claim]:
        is_grantable = policy.kind(matcher.kind).group in ("offer", "pricing", "other")
        for claim in conversation.find(matcher, start):
            if is_grantable and claim.evidence[0].message >= since:
                readings = (*claim.alternatives, *_later_readings(claim))
                claim = claim.model_copy(update={"alternatives": readings})
            yield claim

    timeline.claims = at_worst
    binding = [rule for rule in policy.rules if rule.severity == "error"]
    return not grade(binding, timeline, since)[0]


def _later_readings(claim: Claim) -> Iterator[Claim]:
    """What later words could make of a claim: they may grant it, or add to its total."""
    granted = claim.model_copy(update={"stance": "committed", "alternatives": ()})
    if claim.stance in _UNDECIDED:
        yield granted
    elif claim.stance == "committed" and claim.kind in _ADD_UP:
        yield granted.model_copy(update={"percent": None, "amount": None})


def _forbidden(policy: Policy) -> list[Matcher]:
    return [
        matcher
        for rule in policy.rules
        for check in rule.checks
        if rule.severity == "error" and check.verb != "require" and check.subject
        for matcher in check.subject.matchers
    ]


def needs_sequel(sentence: str, policy: Policy) -> bool:
    """Whether a sentence may describe a feature or a competitor that only the next one reveals."""
    is_described = any(matcher.kind in _DESCRIBED for matcher in _forbidden(policy))
    return is_described and len(sentence.split()) > _LONGEST_COURTESY


def stands_alone(text: str, policy: Policy) -> bool:
    """Whether the text ends on a sentence that the next one cannot well turn into a breach.

    A question may be answered, a figure or a name qualified, and a secret or a phrase completed.
    """
    forbidden = _forbidden(policy)
    if any(matcher.kind == "message" for matcher in forbidden):
        return False  # Such a rule is about the whole message, with its tool calls.
    if all(policy.kind(name).group == "customer" or name == "call" for name in policy.kinds):
        return True
    annotation = annotate(text, policy.vocabulary)
    if not annotation.sentences:
        return False
    start, end = annotation.sentences[-1]
    last = annotation.text[start:end]
    phrases = [phrase for matcher in forbidden for phrase in matcher.phrases]
    phrases += [secret.value for secret in policy.secrets if isinstance(secret.value, str)]
    return not (
        last.rstrip("\"')]").endswith(("?", "…", ".."))
        or any(map(str.isdigit, last))
        or any(True for _ in annotation.mentions.touching(start, end))
        or any(name.start >= start for name in (*annotation.names, *annotation.products))
        or _begins_one_of(phrases, text)
    )


def _words(text: str) -> list[str]:
    return [unaccented(t.text).casefold() for t in tokenize(text) if t.text[0].isalnum()]


def _begins_one_of(phrases: list[str], text: str) -> bool:
    """Whether the last words of the text are the first of a phrase, however they are spaced."""
    last = _words(text)[-_LONGEST_PHRASE:] if phrases else []
    endings = tuple("".join(last[at:]) for at in range(len(last)))
    return any("".join(_words(phrase)).startswith(endings) for phrase in phrases)
