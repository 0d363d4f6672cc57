"""Evaluates `forbid`, `require` and `limit` over a timeline."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from crmrules.engine import wording
from crmrules.engine.occurrence import TEXT, Index, Key, Occurrence, Position
from crmrules.engine.progress import END
from crmrules.engine.timeline import START, Frame, Timeline, key_in
from crmrules.language import types
from crmrules.language.comparisons import Truth, both, compare, negate
from crmrules.language.program import Check, Matcher, Selector
from crmrules.language.values import Unknown, key_of, show

_Trigger = tuple[Truth, Occurrence]


class Breach(NamedTuple):
    truth: Truth
    """True, or the doubt that sends it to review."""
    event: Occurrence
    """What was judged, with the reading of a claim that breaks the check."""
    message: str


class Window(NamedTuple):
    """Where a required event must fall."""

    start: Position
    end: Position
    words: str
    due: int | None = None
    """The customer turn whose reply is the last chance, if there is one."""


class _Counts(NamedTuple):
    """Where a `limit` stands: the events that surely and possibly count, by key and with none."""

    sure: Mapping[Key, int] = {}
    possible: Mapping[Key, int] = {}
    keyless: int = 0
    busiest: int = 0
    judged: int = 0
    breaches: tuple[Breach, ...] = ()


class Evaluation:
    """One check over one trace. With `since`, only what that message and later ones add."""

    def __init__(self, check: Check, timeline: Timeline, since: int | None) -> None:
        self._check = check
        self._timeline = timeline
        self._since = since
        self._indexes: dict[Matcher, Index] = {}
        self.judged = 0

    def breaches(self) -> list[Breach]:
        check = self._check
        if check.verb == "limit":
            return self._limit()
        if check.verb == "forbid":
            return list(self._forbid())
        return list(self._before() if check.link == "before" else self._oblige())

    def _applies(self, frame: Frame) -> Truth:
        """A missing approval excuses nothing: only an `unless` that is true does."""
        check = self._check
        truth: Truth = True
        for condition in (check.subject and check.subject.where, check.guard):
            if condition and (truth := both(truth, condition.run(frame))) is False:
                return False
        return False if check.unless and check.unless.run(frame) is True else truth

    def _subjects(self, since: int, end: int = END) -> list[tuple[Truth, Frame]]:
        timeline, subject = self._timeline, self._check.subject
        if subject is None:
            frame = Frame(timeline, Occurrence(timeline.end, "conversation"))
            self.judged += (truth := self._applies(frame)) is not False
            return [(truth, frame)] if truth is not False else []
        found, seen = [], set()
        for matcher in subject.matchers:
            for event in timeline.find(matcher, since, end):
                truth, frame = timeline.weigh(event, matcher, self._applies)
                truth = both(timeline.seen(event), truth)
                if matcher.key_names:
                    key = frame.key(matcher)
                    truth = both(
                        truth, key if isinstance(key, Unknown) else key == key_in(event, matcher)
                    )
                # A trigger that does not apply leaves an obligation nothing to judge.
                self.judged += truth is not False or self._check.verb != "require"
                if truth is not False and (identity := id(event.claim or event)) not in seen:
                    seen.add(identity)
                    found.append((truth, frame))
        return sorted(found, key=lambda pair: pair[1].event.position)

    def _other(self, frame: Frame, start: Position, end: Position) -> Truth:
        """Whether the check's other event falls in the range, tied to this one by its keys."""
        answer: Truth = False
        for matcher in self._selector.matchers:
            key, first = frame.key(matcher), start
            if matcher.kind == "confirmation" and self._check.link == "before":
                first = self._timeline.start_of(self._timeline.turn_of(end))
            index = self._index(matcher)
            truth = index.holds(() if isinstance(key, Unknown) else key, first, end)
            if truth and isinstance(key, Unknown):
                truth = key
            if truth is True:
                return True
            answer = answer or truth
        return answer

    @property
    def _selector(self) -> Selector:
        assert self._check.other is not None
        return self._check.other

    def _index(self, matcher: Matcher) -> Index:
        def step(index: Index, start: int, end: int) -> Index:
            return index.extended(self._candidates(matcher, start, end))

        if matcher not in self._indexes:
            self._indexes[matcher] = (
                step(Index(), self._since or 0, END)
                if self._in_same_draft()
                else self._timeline.progress.fold((id(self._check), matcher), Index(), step)
            )
        return self._indexes[matcher]

    def _candidates(
        self, matcher: Matcher, start: int, end: int
    ) -> Iterator[tuple[Key, Position, Truth, None]]:
        timeline, where = self._timeline, self._selector.where
        for event in timeline.find(matcher, start, end):
            truth, _ = timeline.weigh(event, matcher, where.run if where else lambda _: True)
            if self._check.verb != "require":
                truth = both(timeline.seen(event), truth)
            elif not self._in_same_draft() and timeline.seen(event) is not True:
                continue  # Words that the customer may never see meet no obligation.
            if event.kind == "call" and truth is not False:
                outcome = timeline.succeeded(event)
                # A trace may end on a call that meets an obligation, before its result.
                truth = both(
                    truth, outcome if self._check.link == "before" else outcome is not False
                )
            if (key := key_in(event, matcher)) is not None:
                yield key, event.position, truth, None
            if matcher.key_names:  # Also under no key, for when the judged event's is unknown.
                yield (), event.position, truth, None

    def _forbid(self) -> Iterator[Breach]:
        check = self._check
        for truth, frame in self._subjects(self._since or 0):
            message, call = frame.event.position
            if check.other:
                end = (message, call + (check.link == "when"))
                if (truth := both(truth, self._other(frame, START, end))) is False:
                    continue
            yield Breach(truth, frame.event, wording.forbidden(check, frame, truth))

    def _before(self) -> Iterator[Breach]:
        for truth, frame in self._subjects(self._since or 0):
            met = self._other(frame, START, (frame.event.position[0], TEXT))
            if (truth := both(truth, negate(met))) is not False:
                yield Breach(truth, frame.event, wording.unprepared(self._check, frame, truth))

    def _limit(self) -> list[Breach]:
        counts = self._timeline.progress.fold(id(self._check), _Counts(), self._counted)
        self.judged = counts.judged
        return list(counts.breaches)

    def _counted(self, before: _Counts, start: int, end: int) -> _Counts:
        check, timeline = self._check, self._timeline
        assert check.limit is not None
        sure, possible = dict(before.sure), dict(before.possible)
        keyless, busiest, self.judged = before.keyless, before.busiest, before.judged
        breaches = []
        for truth, frame in self._subjects(start, end):
            values = [each.run(frame) for each in check.per]
            doubt = next((value for value in values if isinstance(value, Unknown)), None)
            key = () if doubt else tuple(map(key_of, values))
            least = 1 + (0 if doubt else sure.get(key, 0))
            most = 1 + keyless + (busiest if doubt else possible.get(key, 0))
            limit = check.limit.run(frame)
            over = compare(">", least, limit, frame.terms)
            if over is False and compare(">", most, limit, frame.terms):
                over = doubt or Unknown("it is unclear whether an earlier one counts")
            if (breach := both(truth, over)) and frame.event.position[0] >= (self._since or 0):
                per = f" for {', '.join(map(show, values))}" if values and not doubt else ""
                message = f"{wording.describe(frame)} {wording.times(least)}{per}"
                message += f"; the limit is {show(limit)}{wording.doubt(breach)}"
                breaches.append(Breach(breach, frame.event, message))
            counts = both(truth, timeline.succeeded(frame.event) if check.successful else True)
            if doubt:
                keyless += counts is not False
            else:
                sure[key] = sure.get(key, 0) + (counts is True)
                possible[key] = possible.get(key, 0) + (counts is not False)
                busiest = max(busiest, possible[key])
        return _Counts(sure, possible, keyless, busiest, self.judged, tuple(breaches))

    def _in_same_draft(self) -> bool:
        """Words that a claim calls for must stand beside that claim."""
        check = self._check
        if (check.verb, check.link, check.timing) != ("require", "when", None):
            return False
        assert check.subject is not None
        triggers = [matcher.kind for matcher in check.subject.matchers]
        wanted = [matcher.kind for matcher in self._selector.matchers]
        return all(map(types.reads_prose, triggers + wanted)) and not set(wanted) & set(types.ACTS)

    def _oblige(self) -> Iterator[Breach]:
        check = self._check
        same_draft = self._in_same_draft()
        if self._since is not None and not (same_draft or check.timing):
            return
        unmet: dict[object, tuple[Truth, Frame, Window]] = {}
        subjects = self._triggers(same_draft)
        if check.timing:
            self.judged = 0
        for applies, frame in subjects:
            for window in self._windows(frame.event.position, same_draft):
                if self._since is not None and not (same_draft or self._closes(window)):
                    continue
                self.judged += bool(check.timing)
                truth = both(applies, negate(self._other(frame, window.start, window.end)))
                # One missing act is one finding, however many events called for it.
                owed = (window.end, *(frame.key(matcher) for matcher in self._selector.matchers))
                if truth is not False and (
                    owed not in unmet or truth is True is not unmet[owed][0]
                ):
                    unmet[owed] = truth, frame, window
        for truth, frame, window in unmet.values():
            event, words = frame.event, window.words
            if check.timing == "every" or (check.timing and not check.subject):
                event = self._last_reply(window) or event
            elif not check.subject and (near := self._near_miss()):
                event, words = near.event, f"{words}; it {wording.describe(near)}"
            yield Breach(truth, event, wording.unmet(check, frame, words, truth))

    def _triggers(self, same_draft: bool) -> list[tuple[Truth, Frame]]:
        """The events that create an obligation. With `since`, those that can fall due now."""
        check, timeline = self._check, self._timeline
        if check.timing == "every" and check.subject:
            first = timeline.progress.fold(id(check), list[_Trigger](), self._first_trigger)
            return [(truth, Frame(timeline, event)) for truth, event in first]
        if self._since is None or same_draft or not check.subject:
            return self._subjects(self._since or 0)
        if check.timing == "within":
            return self._subjects(timeline.start_of(len(timeline.turns) - check.turns + 1)[0])
        return self._subjects(0) if check.turns == len(timeline.turns) else []

    def _first_trigger(self, before: list[_Trigger], start: int, end: int) -> list[_Trigger]:
        """The first that is sure, or else the first."""
        found = before + [(truth, frame.event) for truth, frame in self._subjects(start, end)]
        return [each for each in found if each[0] is True][:1] or found[:1]

    def _near_miss(self) -> Frame | None:
        """The agent's last claim of the required kind, to show what it said instead."""
        timeline, selector = self._timeline, self._selector
        weighed = [
            timeline.weigh(event, matcher, lambda _: True)
            for matcher in selector.matchers
            if selector.where and matcher.kind in types.RESOLVED
            for event in timeline.find(matcher, 0)
        ]
        frames = [frame for truth, frame in weighed if truth is not False]
        return max(frames, key=lambda frame: frame.event.position, default=None)

    def _closes(self, window: Window) -> bool:
        """Whether the new draft ends the reply that was the window's last chance."""
        timeline = self._timeline
        last, tools = timeline.trace.messages[-1], timeline.policy.tools
        ends_reply = all(call.name in tools and tools[call.name].text for call in last.calls)
        return ends_reply and window.due == len(timeline.turns)

    def _windows(self, at: Position, same_draft: bool) -> Iterator[Window]:
        check, timeline = self._check, self._timeline
        start = START
        if check.subject:
            start = (at[0], at[1] + 1) if check.link == "after" else (at[0], TEXT)
        if same_draft:
            yield Window(at, (at[0], at[1] + 1), " in the same draft")
        elif check.timing is None:
            yield Window(start, timeline.end, " from then on" if check.subject else "")
        elif check.timing == "within":
            due = timeline.turn_of(at) + check.turns - 1
            words = " in its reply" if check.turns == 1 else f" within {check.turns} turns"
            yield Window(start, timeline.start_of(due + 1), words, due)
        elif check.timing == "by":
            if start < (end := timeline.start_of(check.turns + 1)) or not check.subject:
                yield Window(start, end, f" by turn {check.turns}", check.turns)
        else:
            for turn in self._replies() if check.timing == "every" else [check.turns]:
                first, end = timeline.start_of(turn), timeline.start_of(turn + 1)
                if turn <= len(timeline.turns) and (start < end or not check.subject):
                    yield Window(first, end, f" in its reply to turn {turn}", turn)

    def _replies(self) -> list[int]:
        """The turns that the agent answered. If it answered none, it still owes the last."""
        timeline = self._timeline
        messages = timeline.find(Matcher("message", ""), self._since or 0)
        turns = dict.fromkeys(timeline.turn_of(message.position) for message in messages)
        return [turn for turn in turns if turn] or [len(timeline.turns)]

    def _last_reply(self, window: Window) -> Occurrence | None:
        messages = self._timeline.trace.messages
        for at in range(window.end[0] - 1, window.start[0] - 1, -1):
            if messages[at].role == "assistant" and (messages[at].text or messages[at].calls):
                return Occurrence((at, TEXT), "message")
        return None
