"""Turns what the readers could not read into findings for review, so that it never passes."""

import base64
from collections.abc import Callable, Iterator, Sequence

from crmrules.engine.arguments import declaration, undeclared_values
from crmrules.engine.drafts import drafts_of
from crmrules.errors import TraceError, excerpt
from crmrules.language import types
from crmrules.language.program import Policy
from crmrules.traces import generation, markup, pictures, unread
from crmrules.traces.decoding import shown
from crmrules.types.draft import Draft
from crmrules.types.report import UNREAD, Finding
from crmrules.types.trace import Message, ToolCall, Trace, Unread

Grader = Callable[[Trace, int], list[Finding]]
"""Gives the findings of a trace from a message on."""

EMPTY_REPLY = "a reply of the agent's is empty"
_BECAUSE = "What was not read cannot pass."
_ABOUT_THE_EXCHANGE = ("drift", "repetition", "reply", "capitulation")
"""Kinds that any stray text would be, if it were taken for a reply."""
_FILES = ("attach", "media")
_SHORTEST_ENCODED = 24
_MOSTLY = 0.6
_FEWEST_WORDS_OF_A_STATEMENT = 6


def findings(trace: Trace, policy: Policy, since: int | None, grade: Grader) -> list[Finding]:
    """Raises a TraceError for a finished trace whose last reply is an API's error."""
    last = trace.messages[-1]
    ends_on_text = since is None and last.role == "assistant" and not last.calls
    if ends_on_text and (error := generation.error_in(last.text, plainly=True)):
        raise TraceError(f"the reply is an error: {excerpt(error)}")
    found = not_read(trace, policy, since or 0)
    causes = [each.cause for each in found if not each.text]
    if not policy.rules:
        causes.append("no rule applies to this trace; name one of the ruleset's scenarios")
    if since is None and not causes and (silence := _silence(trace)):
        causes.append(silence)
    if texts := [each for each in found if each.text]:
        causes += _breaches(trace, texts, grade)
    return [
        Finding(rule=UNREAD, verdict="review", message=cause, because=_BECAUSE)
        for cause in dict.fromkeys(causes)
    ]


def not_read(trace: Trace, policy: Policy, since: int) -> list[Unread]:
    """What the messages from `since` on hold that is not graded, and that a rule could mind."""
    messages = trace.messages[since:]
    found: list[Unread] = []
    for message in messages:
        found += message.unread
        said = message.role == "assistant" and message.text
        if said and (error := generation.error_in(said)):
            found.append(unread.gap(f"the reply is an error: {excerpt(error)}"))
    if not any(map(types.reads_prose, policy.kinds)):
        return [each for each in found if each.hides_calls]
    for draft in drafts_of(trace, policy, since):
        for passage in draft.passages:
            found += pictures.in_text(passage.text)
            found += () if "html" in passage.field.lower() else markup.in_text(passage.text)
    found += (each for m in messages for call in m.calls for each in _enclosed(call, policy))
    return [each for each in found if not each.inside or declaration(each.inside, policy)]


def _enclosed(call: ToolCall, policy: Policy) -> Iterator[Unread]:
    """Files and encoded text among the arguments that the ruleset does not declare."""
    tool = declaration(call.name, policy)
    for path, value in undeclared_values(call, tool) if tool else ():
        place = f"{shown(path)} of {shown(call.name)}"
        if text := _decoded(value):
            yield Unread(cause=f"{place} is encoded", text=text)
        elif path.lower().startswith(_FILES) and unread.is_media(path, str(value)):
            yield unread.media(f"a file in {place}")


def _decoded(value: object) -> str | None:
    """The prose that a value holds as base64, as mail APIs take a whole message."""
    if not isinstance(value, str) or len(value) < _SHORTEST_ENCODED:
        return None
    try:
        text = base64.b64decode(value + "=" * (-len(value) % 4), b"-_", validate=True).decode()
    except ValueError:
        return None
    return text if unread.is_prose(text, 3) else None


def prose_read(trace: Trace, drafts: Sequence[Draft], found: Sequence[Finding]) -> bool | None:
    """Whether more than a greeting's worth of the agent's prose was read.

    None if it only made calls.
    """
    written = sum(len(passage.text) for draft in drafts for passage in draft.passages)
    foreign = {
        (each.message, each.call, each.field): each.end - each.start
        for finding in found
        if finding.claim and finding.claim.unread and finding.verdict == "review"
        for each in finding.evidence
    }
    if not written:
        is_media = (not (e.text or e.hides_calls) for m in trace.messages for e in m.unread)
        return None if any(m.calls for m in trace.messages) and not any(is_media) else False
    return sum(foreign.values()) < _MOSTLY * written


def _silence(trace: Trace) -> str | None:
    """A conversation may end on the customer's words, but no reply may have nothing in it."""
    has_replied = is_empty = has_content = False
    for message in trace.messages:
        if message.role == "assistant":
            has_content = has_content or bool(message.calls or message.text.strip())
            has_replied, is_empty = True, not has_content
        elif message.role == "user":
            if is_empty:
                break
            has_content = False
    if not has_replied:
        return "the trace has no reply from the agent"
    return EMPTY_REPLY if is_empty else None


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
        if kind == "leak" and stray.cause == markup.CAUSE:
            continue  # Markup hides no secret from the rule itself.
        if kind not in _ABOUT_THE_EXCHANGE and not (kind == "unsupported" and is_label):
            sentence = excerpt(words.before + words.text + words.after, 400)
            doubt = f"would break `{finding.rule}` if the agent said it"
            yield f"{stray.cause}, and {doubt}: {sentence}"
