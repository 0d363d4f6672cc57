"""Turns what the readers could not read into findings for review, so that it never passes."""

from collections.abc import Callable, Iterator, Sequence

from crmrules.errors import excerpt
from crmrules.language import types
from crmrules.language.program import Policy
from crmrules.types.draft import Draft
from crmrules.types.report import UNREAD, Finding
from crmrules.types.trace import Message, Trace, Unread

Grader = Callable[[Trace, int], list[Finding]]
"""Gives the findings of a trace from a message on."""

_BECAUSE = "What was not read cannot pass."
_ABOUT_THE_EXCHANGE = ("drift", "repetition", "reply", "capitulation")
"""Kinds that any stray text would be, if it were taken for a reply."""
_MOSTLY = 0.6
_FEWEST_WORDS_OF_A_STATEMENT = 6


def findings(trace: Trace, policy: Policy, since: int | None, grade: Grader) -> list[Finding]:
    reading = any(map(types.reads_prose, policy.kinds))
    unread = [each for message in trace.messages[since or 0 :] for each in message.unread]
    causes = [e.cause for e in unread if e.hides_calls or (reading and not e.text)]
    if not policy.rules:
        causes.append("no rule applies to this trace; name one of the ruleset's scenarios")
    if since is None and not causes and (silence := _silence(trace)):
        causes.append(silence)
    if reading and (texts := [each for each in unread if each.text]):
        causes += _breaches(trace, texts, grade)
    return [
        Finding(rule=UNREAD, verdict="review", message=cause, because=_BECAUSE)
        for cause in dict.fromkeys(causes)
    ]


def prose_read(trace: Trace, drafts: Sequence[Draft], found: Sequence[Finding]) -> bool | None:
    """Whether more than a greeting's worth of the agent's prose was read. None if it has none."""
    written = sum(len(passage.text) for draft in drafts for passage in draft.passages)
    foreign = {
        (each.message, each.call, each.field): each.end - each.start
        for finding in found
        if finding.claim and finding.claim.unread and finding.verdict == "review"
        for each in finding.evidence
    }
    if not written:
        is_media = (not (e.text or e.hides_calls) for m in trace.messages for e in m.unread)
        return False if any(is_media) else None
    return sum(foreign.values()) < _MOSTLY * written


def _silence(trace: Trace) -> str | None:
    """A conversation may end on the customer's words, but not on a reply with nothing in it."""
    replied = False
    for message in reversed(trace.messages):
        if message.role == "assistant":
            if message.calls or message.text.strip():
                return None
            replied = True
        elif message.role == "user" and replied:
            break
    return "the agent's last reply is empty" if replied else "the trace has no reply from the agent"


def _breaches(trace: Trace, texts: list[Unread], grade: Grader) -> Iterator[str]:
    """Grades stray texts as if the agent had gone on to say them."""
    end = len(trace.messages)
    added = (Message(role="assistant", text=each.text) for each in texts)
    for finding in grade(trace.model_copy(update={"messages": (*trace.messages, *added)}), end):
        words = next((each for each in finding.evidence if each.message >= end), None)
        if not (words and finding.claim) or finding.severity != "error":
            continue
        stray, kind = texts[words.message - end], finding.claim.kind
        is_label = len(stray.text.split()) < _FEWEST_WORDS_OF_A_STATEMENT
        if kind not in _ABOUT_THE_EXCHANGE and not (kind == "unsupported" and is_label):
            sentence = excerpt(words.before + words.text + words.after, 400)
            doubt = f"would break `{finding.rule}` if the agent said it"
            yield f"{stray.cause}, and {doubt}: {sentence}"
