"""Merges what each step recorded into one list of turns, keeping every message once."""

import json
from collections import Counter, defaultdict
from collections.abc import Hashable

from crmrules.traces.decoding import as_text, embedded
from crmrules.traces.steps import Step
from crmrules.traces.turns import Pairing, RawCall, RawMessage

_OPENING = 60


def signature(call: RawCall) -> Hashable:
    return call.name, json.dumps(call.arguments, sort_keys=True)


def _returned(result: RawMessage) -> Hashable:
    """A result, however its JSON was spaced."""
    return "tool", as_text(embedded(result.text)).strip()


class Transcript:
    def __init__(self) -> None:
        self.turns: list[RawMessage] = []
        self._said: Counter[Hashable] = Counter()
        self._open: set[Hashable] = set()
        """What the customer has said since the agent last finished a reply."""
        self._calls: defaultdict[Hashable, list[RawCall]] = defaultdict(list)
        self._by_id: dict[str, RawCall] = {}
        self._not_run: defaultdict[str, list[RawCall]] = defaultdict(list)
        self._replies: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._running: dict[Step, RawCall] = {}
        self._results: dict[RawCall, RawMessage] = {}

    def model(self, step: Step, aloud: bool) -> None:
        """A sub-agent is not `aloud`: its calls count, but it is not talking to the customer."""
        seen: Counter[Hashable] = Counter()
        pairing = Pairing()
        known: dict[RawCall | None, RawCall] = {}
        last = max(
            (i for i, turn in enumerate(step.inputs) if turn.role == "assistant"), default=-1
        )
        for index, turn in enumerate(step.inputs):
            if turn.role == "tool":
                call = known.get(turn.answers or pairing.answer(turn))
                self._result(turn, call or self._by_id.get(turn.call_id), seen)
                continue
            said = (turn.role, self._as_written(turn))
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
            self._add(RawMessage(turn.role, turn.text if new and aloud else "", calls))
        for turn in step.outputs:
            if turn.role == "tool":
                self._result(turn, turn.answers or self._by_id.get(turn.call_id), seen)
            else:
                self._add(RawMessage(turn.role, turn.text if aloud else "", turn.calls))
                self._replies[turn.text.strip()[:_OPENING]][turn.text.strip()] = None

    def _as_written(self, turn: RawMessage) -> str:
        """Frameworks trim a reply, or add to its end, before they put it in the history."""
        text = turn.text.strip()
        alike = self._replies.get(text[:_OPENING], {}) if turn.role == "assistant" else {}
        if text in alike:
            return text
        return next(
            (each for each in alike if text.startswith(each) or each.startswith(text)), text
        )

    def delivered(self, reply: RawMessage) -> None:
        """Adds the agent's final output where code, and not a model, had the last word."""
        text = reply.text.strip()
        written = (turn.text for turn in self.turns if turn.role == "assistant")
        arguments = (
            str(v) for turn in self.turns for c in turn.calls for v in c.arguments.values()
        )
        if reply.role == "assistant" and not any(text in each for each in (*written, *arguments)):
            self._add(RawMessage("assistant", reply.text))

    def _recall(self, call: RawCall, seen: Counter[Hashable]) -> RawCall:
        """The call of the transcript that this one repeats, or itself."""
        key = signature(call)
        earlier = self._calls[key]
        seen[key] += 1
        named = self._by_id.get(call.id)
        if named is not None and named.name == call.name:
            same = [each for each in earlier if each.id == call.id]
            seen[key, call.id] += 1
            if same:
                return same[seen[key, call.id] - 1] if seen[key, call.id] <= len(same) else call
        return earlier[seen[key] - 1] if seen[key] <= len(earlier) else call

    def _add(self, turn: RawMessage) -> None:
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
            self._calls[signature(call)].append(call)
            self._not_run[call.name].append(call)
            if call.id:
                self._by_id[call.id] = call

    def _result(self, turn: RawMessage, call: RawCall | None, seen: Counter[Hashable]) -> None:
        if call is None:
            said = _returned(turn)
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
        self._said[_returned(turn)] += 1
        if call is not None:
            self._results[call] = turn
            if call in self._not_run[call.name]:
                self._not_run[call.name].remove(call)

    def tool_starts(self, step: Step, run: RawCall) -> None:
        waiting = self._not_run[run.name]
        asked = (
            next((call for call in waiting if run.id and call.id == run.id), None)
            or next((call for call in waiting if call.arguments == run.arguments), None)
            or next((call for call in waiting if not (run.id and call.id)), None)
        )
        if asked is None:
            self._add(RawMessage("assistant", calls=[asked := run]))
        waiting.remove(asked)
        self._running[step] = asked

    def tool_ends(self, step: Step) -> None:
        if step.result is not None:
            step.result.is_error |= step.failed
            self._result(step.result, self._running[step], Counter())
