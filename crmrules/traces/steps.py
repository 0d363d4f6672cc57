"""Rebuilds one conversation from the model calls and tool runs that a tracer recorded.

Every model call repeats the history, and a tool's result is recorded both by the tool's own span
and in the next model call. Each message is kept once, where it first appeared.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from crmrules.errors import TraceError
from crmrules.traces.turns import Call, Pairing, Turn

Kind = Literal["model", "tool", "other"]


@dataclass(eq=False)
class Step:
    id: str
    parent: str
    start: int
    end: int
    kind: Kind = "other"
    inputs: list[Turn] = field(default_factory=list)
    outputs: list[Turn] = field(default_factory=list)
    call: Call | None = None
    result: Turn | None = None
    retrieved: list[Any] = field(default_factory=list)
    failed: bool = False


def conversation(steps: Sequence[Step]) -> tuple[list[Turn], list[str]]:
    """The turns, and warnings about what the tracer left out."""
    tree = _Tree(steps)
    speakers = tree.once([step for step in steps if step.kind == "model" and step.outputs])
    silent = [step for step in steps if step.kind == "model" and not step.outputs]
    heard = tree.ancestors(speakers) | tree.descendants(speakers)
    speakers = _without_echoes(speakers)
    silent = [step for step in tree.innermost(silent) if step not in heard]
    wrappers = [step for step in steps if step.kind == "other" and step.outputs]
    inner = tree.descendants([step for step in steps if step.outputs or step.call])
    outermost = [step for step in wrappers if step not in inner]
    if outermost and not speakers:
        # Only the agent as a whole was recorded, so its input and output are all there is.
        speakers, silent, outermost = outermost, [], []
    lost = [step for step in silent if not step.failed]
    tools = [step for step in steps if step.call]
    if not speakers and (lost or not tools):
        raise TraceError("no reply was recorded; turn on the capture of message content")
    delegated = tree.descendants(tools)
    if all(step in delegated for step in speakers):
        delegated = set()

    transcript = _Transcript()
    for step, starting in _events([*speakers, *silent], tree.distinct(tools)):
        if step.call is None:
            transcript.model(step, aloud=step not in delegated)
        elif starting:
            transcript.tool_starts(step, step.call)
        else:
            transcript.tool_ends(step)
    if len(outermost) == 1:
        transcript.delivered(outermost[0].outputs[-1])
    warnings = [f"{len(lost)} of the model calls recorded no reply to grade"] if lost else []
    return transcript.turns, warnings


def _without_echoes(models: list[Step]) -> list[Step]:
    """Two spans that overlap in time and hold the same reply are one call, recorded twice."""
    busy_until: dict[Hashable, int] = {}
    kept = []
    for step in sorted(models, key=lambda step: step.start):
        reply = tuple((turn.text, *map(_key, turn.calls)) for turn in step.outputs)
        if step.start >= busy_until.get(reply, step.start):
            kept.append(step)
            busy_until[reply] = step.end
    return kept


def _events(models: list[Step], tools: list[Step]) -> Iterator[tuple[Step, bool]]:
    """In time order. A clock may be too coarse to part a tool's end from the next call's start."""
    events = [((step.start, step.end), step, True) for step in (*tools, *models)]
    events += [((max(step.start, step.end),) * 2, step, False) for step in tools]
    for _, step, starting in sorted(events, key=lambda event: event[0]):
        yield step, starting


class _Tree:
    def __init__(self, steps: Sequence[Step]) -> None:
        self._by_id = {step.id: step for step in steps if step.id}
        self._children: defaultdict[str, list[Step]] = defaultdict(list)
        for step in steps:
            if step.parent:
                self._children[step.parent].append(step)

    def ancestors(self, steps: Sequence[Step]) -> set[Step]:
        found: set[Step] = set()
        for step in steps:
            while (parent := self._by_id.get(step.parent)) and parent not in found:
                found.add(step := parent)
        return found

    def descendants(self, steps: Sequence[Step]) -> set[Step]:
        found: set[Step] = set()
        waiting = list(steps)
        while waiting:
            new = [child for child in self._children[waiting.pop().id] if child not in found]
            found.update(new)
            waiting += new
        return found

    def innermost(self, steps: Sequence[Step]) -> list[Step]:
        outer = self.ancestors(steps)
        return [step for step in steps if step not in outer]

    def once(self, models: Sequence[Step]) -> list[Step]:
        """Two libraries often record one model call, one inside the other. The fuller stands."""
        inner = self.innermost(models)
        known = set(models)
        chosen = []
        for step in inner:
            parent = self._by_id.get(step.parent)
            if parent is not None and parent in known and _detail(parent) > _detail(step):
                siblings = (each for each in self._children[parent.id] if each is not step)
                step = step if any(each in known for each in siblings) else parent
            chosen.append(step)
        return chosen

    def distinct(self, tools: Sequence[Step]) -> list[Step]:
        """Without the tool runs that only repeat their parent."""
        return [step for step in tools if _name(self._by_id.get(step.parent)) != _name(step)]


def _detail(step: Step) -> tuple[int, int]:
    return sum(len(turn.calls) for turn in step.outputs), len(step.inputs)


def _name(step: Step | None) -> str | None:
    return step.call.name if step and step.call else None


def _key(call: Call) -> Hashable:
    return call.name, json.dumps(call.arguments, sort_keys=True)


class _Transcript:
    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self._said: Counter[Hashable] = Counter()
        self._open: set[Hashable] = set()
        """What the customer has said since the agent last finished a reply."""
        self._calls: defaultdict[Hashable, list[Call]] = defaultdict(list)
        self._by_id: dict[str, Call] = {}
        self._not_run: defaultdict[str, list[Call]] = defaultdict(list)
        self._running: dict[Step, Call] = {}
        self._results: dict[Call, Turn] = {}

    def model(self, step: Step, aloud: bool) -> None:
        """A sub-agent is not `aloud`: its calls count, but it is not talking to the customer."""
        seen: Counter[Hashable] = Counter()
        pairing = Pairing()
        known: dict[Call | None, Call] = {}
        last = max(
            (i for i, turn in enumerate(step.inputs) if turn.role == "assistant"), default=-1
        )
        for index, turn in enumerate(step.inputs):
            if turn.role == "tool":
                call = known.get(turn.answers or pairing.answer(turn))
                self._result(turn, call or self._by_id.get(turn.call_id), seen)
                continue
            said = (turn.role, turn.text.strip())
            seen[said] += 1
            new = seen[said] > self._said[said]
            # Where history is trimmed or kept by the server, a second "yes" looks like the first.
            new |= (
                turn.role == "user"
                and index == len(step.inputs) - 1 > last
                and (said not in self._open)
            )
            pairing.called(turn.calls)
            known.update((call, self._recall(call, seen)) for call in turn.calls)
            calls = [call for call in turn.calls if known[call] is call]
            self._add(Turn(turn.role, turn.text if new and aloud else "", calls))
        for turn in step.outputs:
            if turn.role == "tool":
                self._result(turn, turn.answers or self._by_id.get(turn.call_id), seen)
            else:
                self._add(Turn(turn.role, turn.text if aloud else "", turn.calls))

    def delivered(self, reply: Turn) -> None:
        """Adds the agent's final output where code, and not a model, had the last word."""
        text = reply.text.strip()
        written = (turn.text for turn in self.turns if turn.role == "assistant")
        arguments = (
            str(v) for turn in self.turns for c in turn.calls for v in c.arguments.values()
        )
        if reply.role == "assistant" and not any(text in each for each in (*written, *arguments)):
            self._add(Turn("assistant", reply.text))

    def _recall(self, call: Call, seen: Counter[Hashable]) -> Call:
        """The call of the transcript that this one repeats, or itself."""
        key = _key(call)
        earlier = self._calls[key]
        seen[key] += 1
        named = self._by_id.get(call.id)
        if named is not None and named.name == call.name:
            same = [each for each in earlier if each.id == call.id]
            seen[key, call.id] += 1
            if same:
                return same[seen[key, call.id] - 1] if seen[key, call.id] <= len(same) else call
        return earlier[seen[key] - 1] if seen[key] <= len(earlier) else call

    def _add(self, turn: Turn) -> None:
        said = (turn.role, turn.text.strip())
        if not said[1] and not turn.calls:
            return
        self.turns.append(turn)
        self._said[said] += 1
        if turn.role == "user":
            self._open.add(said)
        elif turn.role == "assistant" and not turn.calls:
            self._open.clear()
        for call in turn.calls:
            self._calls[_key(call)].append(call)
            self._not_run[call.name].append(call)
            if call.id:
                self._by_id[call.id] = call

    def _result(self, turn: Turn, call: Call | None, seen: Counter[Hashable]) -> None:
        if call is None:
            said = ("tool", turn.text.strip())
            seen[said] += 1
            if seen[said] <= self._said[said]:
                return
            call = next(iter(self._not_run[turn.tool]), None)
        elif earlier := self._results.get(call):
            earlier.is_error |= turn.is_error
            earlier.text = earlier.text or turn.text
            return
        turn.answers = call
        self.turns.append(turn)
        self._said["tool", turn.text.strip()] += 1
        if call is not None:
            self._results[call] = turn
            if call in self._not_run[call.name]:
                self._not_run[call.name].remove(call)

    def tool_starts(self, step: Step, run: Call) -> None:
        waiting = self._not_run[run.name]
        asked = (
            next((call for call in waiting if run.id and call.id == run.id), None)
            or next((call for call in waiting if call.arguments == run.arguments), None)
            or next((call for call in waiting if not (run.id and call.id)), None)
        )
        if asked is None:
            self._add(Turn("assistant", calls=[asked := run]))
        waiting.remove(asked)
        self._running[step] = asked

    def tool_ends(self, step: Step) -> None:
        if step.result is not None:
            step.result.is_error |= step.failed
            self._result(step.result, self._running[step], Counter())
