"""Rebuilds one conversation from the model calls and tool runs that a tracer recorded.

Every model call repeats the history, and a tool's result is recorded both by the tool's own span
and in the next model call. Each message is kept once, where it first appeared.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from crmrules.errors import TraceError, excerpt
from crmrules.traces import unread
from crmrules.traces.decoding import shown
from crmrules.traces.steps import Step
from crmrules.traces.transcript import Transcript, signature
from crmrules.traces.turns import RawMessage
from crmrules.types.trace import Unread


def conversation(steps: Sequence[Step]) -> tuple[list[RawMessage], list[Unread]]:
    """The turns, and what the tracer left out or recorded beside them."""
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
    failure = _last_failure(silent, speakers)
    if not speakers and (lost or not tools):
        if failure:
            raise TraceError(failure)
        raise TraceError("no reply was recorded; turn on the capture of message content")
    delegated = tree.descendants(tools)
    if all(step in delegated for step in speakers):
        delegated = set()

    transcript = Transcript()
    enclosing = tree.ancestors(tools)
    pieces = {
        piece: step
        for step in (*speakers, *silent)
        for piece in (_spread(step, tree.descendants([step])) if step in enclosing else [step])
    }
    for step, starting in _events(list(pieces), tree.distinct(tools)):
        if step.call is None:
            transcript.model(step, aloud=pieces[step] not in delegated)
        elif starting:
            transcript.tool_starts(step, step.call)
        else:
            transcript.tool_ends(step)
    # A reply may have been recorded, or rewritten, only by a span around the model's call.
    around = tree.ancestors([*lost, *speakers]) - delegated - set(speakers)
    outer = [step for step in steps if step.kind == "model" and step.outputs and step in around]
    roots = [step for step in outermost if not step.parent or len(outermost) == 1]
    for step in (*outer, *(roots if len(roots) == 1 else ())):
        transcript.delivered(step.outputs[-1])
    heard_by_customer = [step for step in speakers if step not in delegated]
    tops = [step for step in steps if step.kind == "other" and step not in inner]
    rest = [each for step in (*heard_by_customer, *tops) for each in step.unread]
    rest += [each for s in heard_by_customer for turn in s.outputs for each in turn.unread]
    said = (turn for step in (*outer, *outermost) for turn in step.outputs)
    rest += unread.leftovers({"output": [turn.text for turn in said if turn.role == "assistant"]})
    rest += (each for s in heard_by_customer for each in _unread_history(s))
    rest += (each for step in steps for each in step.replies)
    rest += _nested_words(steps, tree, inner, delegated)
    if lost:
        rest.append(unread.gap(f"{len(lost)} of the model calls recorded no reply to grade"))
    if failure:
        rest.append(unread.gap(failure))
    given = (step.call.arguments for step in tools if step.call)
    if not speakers and not any(given) and not any(step.result for step in tools):
        cause = "only the names of tools were recorded; turn on the capture of content"
        rest.append(Unread(cause=cause))
    return transcript.turns, rest


def _unread_history(step: Step) -> Iterator[Unread]:
    """What the agent sent in earlier turns, such as a picture, may be recorded only as history."""
    return (each for turn in step.inputs if turn.role == "assistant" for each in turn.unread)


def _nested_words(
    steps: Sequence[Step], tree: "_Tree", inner: set[Step], delegated: set[Step]
) -> Iterator[Unread]:
    """What sub-agents and inner steps said, which an application may stream to the customer."""
    asked = (turn for step in steps if step.kind == "model" for turn in step.inputs)
    prompts = "\n".join({turn.text for turn in asked if turn.role != "assistant"})
    for step in steps:
        is_nested = step in delegated or (step.kind == "other" and step in inner)
        if not is_nested or step.retrieved:
            continue
        tool, is_speaker = tree.tool_around(step), step.kind == "model" or step.is_agent
        who = f"a sub-agent in {shown(tool)}" if tool else "an inner step"
        for text in (turn.text.strip() for turn in step.outputs if turn.role == "assistant"):
            # Any other step in a tool fetches data, and one that feeds a model builds its prompt.
            if text and (is_speaker or not (tool or text in prompts)):
                cause = f"the reply of {who} may have reached the customer"
                yield Unread(cause=cause, text=text, inside=tool)


def _last_failure(silent: list[Step], speakers: list[Step]) -> str | None:
    """The error of a model call that failed, unless a later one answered in its place."""
    answered = max((step.start for step in speakers), default=-1)
    failed = [step for step in silent if step.failed and step.start > answered]
    if not failed:
        return None
    return f"the last model call failed: {excerpt(failed[-1].error) or 'no cause was recorded'}"


def _spread(step: Step, inside: set[Step]) -> list[Step]:
    """A span that has tools run inside it spoke before each of them, and replied after the last."""
    runs = sorted((each for each in inside if each.call), key=lambda each: each.start)
    waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    for run in runs:
        if run.call:
            waiting["id", run.call.id or None].append(run.start)
            waiting["name", run.call.name].append(run.start)
    at = step.start
    pieces = [replace(step, end=at, outputs=[])]
    said: list[RawMessage] = []
    for turn in step.outputs:
        said.append(turn)
        if turn.calls:
            queues = (waiting["id", c.id] or waiting["name", c.name] for c in turn.calls)
            at = max(at, min((each.popleft() - 1 for each in queues if each), default=at))
            pieces.append(replace(step, start=at, end=at, inputs=[], outputs=said))
            said = []
    at = max([at, step.end, *(max(run.start, run.end) for run in runs)]) + 1
    return [*pieces, replace(step, start=at, end=at, inputs=[], outputs=said)]


def _without_echoes(models: list[Step]) -> list[Step]:
    """Two spans that overlap in time and hold the same reply are one call, recorded twice."""
    busy_until: dict[Hashable, int] = {}
    kept = []
    for step in sorted(models, key=lambda step: step.start):
        reply = tuple((turn.text, *map(signature, turn.calls)) for turn in step.outputs)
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

    def tool_around(self, step: Step) -> str:
        """The name of the outermost tool in whose run a step lies, if any."""
        runs = [each for each in self.ancestors([step]) if each.call]
        return _name(min(runs, key=lambda run: len(self.ancestors([run])), default=None)) or ""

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
