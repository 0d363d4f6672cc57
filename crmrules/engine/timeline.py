"""A trace as rules see it: events in order, customer turns, and tool results."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from crmrules.engine import outcomes
from crmrules.engine.occurrence import TEXT, Index, Key, Occurrence, Position, dig, of_claim
from crmrules.engine.progress import END, LiveProgress
from crmrules.engine.undeclared import audience_doubt, is_outgoing
from crmrules.errors import TraceError
from crmrules.language.comparisons import Truth, both, negate
from crmrules.language.program import Matcher, Policy, Selector
from crmrules.language.values import Percent, Unknown, as_money, duration_of, key_of
from crmrules.traces.decoding import embedded, loads
from crmrules.types.claim import Claim
from crmrules.types.trace import Trace
from crmrules.types.vocabulary import Money, Terms

START: Position = (0, TEXT)
_POSITION = attrgetter("position")
ClaimSource = Callable[[Matcher, int], Iterable[Claim]]
"""Gives the claims that a matcher looks for, in every stance, from a message on."""
_OF_REPLIES_ALONE = ("unsupported", "drift", "repetition", "reply")
"""Kinds that an agent's own search queries and notes are full of, and that are no fault there."""
Indexed = Literal["events", "successes", "answers", "calls", "results", "notes"]
"""Answers are results that are no error. One may say `"status": "failed"` for a rule to read.
Calls, results and notes have an item for each success."""


class _Skeleton(NamedTuple):
    calls: tuple[Occurrence, ...] = ()
    answers: Mapping[Position, int] = {}
    tools: frozenset[str] = frozenset()


class Timeline:
    def __init__(
        self,
        trace: Trace,
        policy: Policy,
        terms: Terms,
        claims: ClaimSource,
        progress: LiveProgress | None = None,
    ) -> None:
        self.trace = trace
        self.policy = policy
        self.terms = terms
        self.claims = claims
        self.progress = progress or LiveProgress()
        self.end: Position = (len(trace.messages), TEXT)
        skeleton = self.progress.fold("skeleton", _Skeleton(), self._with_messages)
        self._calls, self._answers, self._tools = skeleton
        self._values: dict[int, Any] = {}
        self._notes: dict[object, dict[object, Any]] = {}
        self._outcomes: dict[Position, Truth] = {}
        self._indexes: dict[tuple[Matcher, str], Index] = {}

    def _with_messages(self, before: _Skeleton, start: int, end: int) -> _Skeleton:
        calls, answers = [], {}
        for at, message in enumerate(self.trace.messages[start:end], start):
            if message.answers:
                answers[message.answers] = at
            elif message.calls and message.role == "assistant":
                for number, call in enumerate(message.calls):
                    calls.append(Occurrence((at, number), "call", None, call.name, call.arguments))
        return _Skeleton(
            before.calls + tuple(calls),
            {**before.answers, **answers} if answers else before.answers,
            before.tools | {call.tool for call in calls},
        )

    @cached_property
    def turns(self) -> tuple[int, ...]:
        """The index of the first message of each of the customer's turns."""

        def step(before: tuple[int, ...], start: int, end: int) -> tuple[int, ...]:
            return before + tuple(turn[0] for turn in self.trace.customer_turns(start, end))

        return self.progress.fold("turns", (), step)

    def lacks(self, selector: Selector) -> bool:
        """Whether the selector looks only for tools that were never called."""
        return all(m.tools and m.tools.isdisjoint(self._tools) for m in selector.matchers)

    def turn_of(self, position: Position) -> int:
        return bisect_right(self.turns, position[0])

    def messages_in(self, turn: int) -> list[int]:
        """The indexes of the customer's messages in a turn."""
        start, end = self.start_of(turn)[0], self.start_of(turn + 1)[0]
        return [at for at in range(start, end) if self.trace.messages[at].role == "user"]

    def customer(self, turn: int) -> str:
        return "\n".join(self.trace.messages[at].text for at in self.messages_in(turn))

    def seen(self, event: Occurrence) -> Truth:
        """Whether a customer sees the event's words: unknown in an undeclared argument."""
        claim = event.claim
        # An invented identifier does its harm in the call, whoever reads it.
        if claim is None or (claim.kind, claim.name) == ("unsupported", "identifier"):
            return True
        for evidence in claim.evidence:
            if doubt := audience_doubt(evidence, self.trace, self.policy):
                is_aside = claim.kind in _OF_REPLIES_ALONE and not is_outgoing(evidence, self.trace)
                return False if is_aside else Unknown(doubt)
        return True

    def start_of(self, turn: int) -> Position:
        if turn > len(self.turns):
            return self.end
        return (self.turns[turn - 1], TEXT) if turn > 0 else START

    def _calls_in(self, since: int, end: int) -> tuple[Occurrence, ...]:
        first, last = (bisect_left(self._calls, (at, TEXT), key=_POSITION) for at in (since, end))
        return self._calls[first:last]

    def find(self, matcher: Matcher, since: int = 0, end: int = END) -> list[Occurrence]:
        """Events of the matcher's kind and tools, whatever their stance and keys."""
        if matcher.kind == "call":
            tools = matcher.tools
            return [c for c in self._calls_in(since, end) if tools is None or c.tool in tools]
        if matcher.kind == "message":
            messages = enumerate(self.trace.messages[since:end], since)
            return [
                Occurrence((at, TEXT), "message") for at, m in messages if m.role == "assistant"
            ]
        found = sorted(map(of_claim, self.claims(matcher, since)), key=lambda each: each.position)
        found = self._with_handoffs(found, since) if matcher.kind == "handoff" else found
        return found[: bisect_left(found, (end, TEXT), key=_POSITION)]

    def _with_handoffs(self, found: list[Occurrence], since: int) -> list[Occurrence]:
        """Adds calls to the group `handoff`, and drops any handoff whose call failed."""
        tools = self.policy.groups.get("handoff", frozenset())
        places = {each.position for each in found if self.seen(each) is True}
        calls = {call.position: call for call in self._calls_in(since, END)}
        for place, call in calls.items():
            if call.tool in tools and place not in places:
                claim = Claim(kind="handoff", evidence=(call.evidence(),))
                found.append(Occurrence(place, "handoff", claim))
        kept = (
            each
            for each in found
            if each.position not in calls or self.succeeded(calls[each.position]) is not False
        )
        return sorted(kept, key=lambda each: each.position)

    def succeeded(self, call: Occurrence) -> Truth:
        if call.position not in self._outcomes:
            self._outcomes[call.position] = self._outcome(call)
        return self._outcomes[call.position]

    def _outcome(self, call: Occurrence, only_errors: bool = False) -> Truth:
        at = self._answers.get(call.position)
        if at is None:
            return Unknown(f"the trace holds no result of `{call.tool}`")
        if self.trace.messages[at].is_error:
            return False
        frame = Frame(self, Occurrence((at, TEXT), "result", tool=call.tool))
        said = [
            failure.where.run(frame)
            for failure in self.policy.failures
            if failure.tools is None or call.tool in failure.tools
        ]
        if True in said or (said and all(each is False for each in said)):
            return True not in said
        value = self.value(at)
        return not (
            outcomes.is_error(value) or (not only_errors and outcomes.reports_failure(value))
        )

    def value(self, at: int) -> Any:
        """A tool's result: decoded if it is JSON, and otherwise its text."""
        if at not in self._values:
            text = self.trace.messages[at].text
            try:
                value = embedded(loads(text))
            except TraceError:
                value = text
            self._values[at] = Unknown("the result is null") if value is None else value
        return self._values[at]

    def terms_at(self, position: Position) -> Terms:
        """The terms there, with the list price that the trace has given by then, if any."""
        if self.policy.list_price is None:
            return self.terms
        given = self.policy.list_price.run(Frame(self, Occurrence(position, "message")))
        if price := as_money(given, self.terms):
            return replace(self.terms, list_price=price)
        cause = given.reason if isinstance(given, Unknown) else "it is no amount of money"
        return replace(self.terms, list_price_doubt=f"the list price is not known: {cause}")

    def index(self, matcher: Matcher, of: Indexed) -> Index:
        if (matcher, of) not in self._indexes:
            self._indexes[matcher, of] = self.progress.fold(
                (matcher, of),
                Index(),
                lambda index, start, end: index.extended(self._entries(matcher, of, start, end)),
            )
        return self._indexes[matcher, of]

    def _entries(self, matcher: Matcher, of: Indexed, start: int, end: int) -> Iterator[Any]:
        for found in self.find(matcher, start, end):
            if (key := key_in(found, matcher)) is None:
                continue
            if of == "events":
                truth = both(self.weigh(found, matcher, lambda _: True)[0], self.seen(found))
                yield key, found.position, truth, found
            elif self.succeeded(found) is True or (
                of == "answers" and self._outcome(found, only_errors=True) is True
            ):
                at = self._answers[found.position]
                yield key, (at, TEXT), True, self._item(of, found, at)

    def _item(self, of: Indexed, call: Occurrence, answer: int) -> Any:
        if of == "notes":
            said = self.trace.messages[answer].text, repr(call.args)
            return self._notes.setdefault((call.tool, *said), {})
        return call.args if of == "calls" else self.value(answer) if of == "results" else answer

    def weigh(self, found: Occurrence, matcher: Matcher, test: Any) -> tuple[Truth, Frame]:
        """Whether the event passes `test` under every reading of it, and the reading to report."""
        claim = found.claim
        if claim and claim.unread:
            return Unknown(claim.note or "the words were not read"), Frame(self, found)
        if claim is None or (claim.certain and not claim.alternatives):
            frame = Frame(self, found)
            return (claim is None or matcher.stance in (None, claim.stance)) and test(frame), frame
        frames = [Frame(self, found._replace(claim=c)) for c in (claim, *claim.alternatives)]
        truths = [
            matcher.stance in (None, reading.stance) and test(frame)
            for reading, frame in zip((claim, *claim.alternatives), frames, strict=True)
        ]
        if all(truth is False for truth in truths):
            return False, frames[0]
        truth, frame = next(
            pair for pair in zip(truths, frames, strict=True) if pair[0] is not False
        )
        if truth is True and any(other is not True for other in truths):
            truth = Unknown(claim.note or "the words can be read in more than one way")
        elif truth is True and not claim.certain:
            truth = Unknown("the detector is unsure of these words")
        return truth, frame


def key_in(found: Occurrence, matcher: Matcher) -> Key | None:
    """The call's own values of the matcher's keys, or None if it lacks one."""
    if not matcher.key_names:
        return ()
    values = [dig(found.args, name) for name in matcher.key_names]
    return None if None in values else tuple(map(key_of, values))


class Frame:
    """The view from one event: its fields, and everything before it."""

    __slots__ = ("event", "memo", "terms", "timeline")

    def __init__(self, timeline: Timeline, event: Occurrence) -> None:
        self.timeline = timeline
        self.event = event
        self.terms = timeline.terms
        self.memo: dict[object, Any] = {}

    def key(self, matcher: Matcher) -> Key | Unknown:
        values = [each.run(self) for each in matcher.key_values]
        unknown = next((value for value in values if isinstance(value, Unknown)), None)
        return unknown or tuple(map(key_of, values))

    def field(self, name: str) -> Any:
        event, timeline = self.event, self.timeline
        if name == "args":
            return event.args
        if event.kind == "message" and name in ("has_text", "calls"):
            message = timeline.trace.messages[event.position[0]]
            return len(message.calls) if name == "calls" else bool(message.text.strip())
        if name.startswith("trace."):
            value = self.terms.today if name == "trace.date" else getattr(timeline.trace, name[6:])
            return value or Unknown(f"the trace has no {name[6:]}")
        if name == "facts":
            return timeline.trace.facts
        if name in ("turn", "customer"):
            turn = timeline.turn_of(event.position)
            return turn if name == "turn" else timeline.customer(turn)
        if event.claim and name == "tool":
            at, call = event.position
            return "" if call == TEXT else timeline.trace.messages[at].calls[call].name
        if event.claim:
            return _claim_field(event.claim, name)
        if name == "tool":
            return event.tool
        if name == "failed":
            return negate(timeline.succeeded(event))
        if name == "value":
            return timeline.value(event.position[0])
        return timeline.trace.messages[event.position[0]].text

    def lookup(self, what: str, matcher: Matcher) -> Any:
        key, timeline = self.key(matcher), self.timeline
        if isinstance(key, Unknown):
            return key
        message, call = here = self.event.position
        if what in ("count", "exists"):
            index, end = timeline.index(matcher, "events"), (message, call + 1)
            if what == "exists":
                return index.holds(key, START, end)
            return index.latest(key, START, end, sure=False) or index.count(key, START, end)
        if what == "successes":
            return timeline.index(matcher, "successes").count(key, START, here)
        if what != "result":
            listed: Indexed = "calls" if what == "calls" else "results"
            items = timeline.index(matcher, listed).items(key, START, here)
            self.memo[id(items)] = items, timeline.index(matcher, "notes").items(key, START, here)
            return items
        if latest := timeline.index(matcher, "answers").latest(key, START, here):
            return timeline.value(latest)
        tools = "` or `".join(sorted(matcher.tools or ()))
        return Unknown(f"there is no earlier result of `{tools}`{spell_key(matcher, key)}")


def spell_key(matcher: Matcher, key: Key) -> str:
    pairs = [f"{name} {value}" for name, value in zip(matcher.key_names, key, strict=True)]
    return f" for {' and '.join(pairs)}" if pairs else ""


def _claim_field(claim: Claim, name: str) -> Any:
    if name == "text":
        return claim.evidence[0].text if claim.evidence else ""
    if name == "sentence":
        return "".join(each.before + each.text + each.after for each in claim.evidence[:1])
    value = getattr(claim, name)
    if value is None and name in ("name", "product", "billing"):
        return ""
    if name in ("done", "adopted"):
        return bool(value)
    if value is None:
        what = {"percent": "percentage", "available": "availability", "disparaged": "tone"}
        note = None if name == "quantity" else claim.note
        return Unknown(note or f"its {what.get(name, name)} cannot be worked out")
    if name in ("amount", "step_amount"):
        return Money(value, claim.currency)
    if name in ("duration", "step_duration"):
        return duration_of(value, claim.duration_unit)
    return Percent(value) if name in ("percent", "step_percent") else value
