"""The form that every reader produces, and its assembly into a `Trace`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from crmrules.errors import TraceError
from crmrules.traces import dates, limits
from crmrules.traces.decoding import (
    as_text,
    bounded,
    checked,
    embedded,
    first,
    mapping,
    shown,
    too_deep,
    whole,
)
from crmrules.types.trace import Role, Trace, Unread, tool_name


@dataclass(frozen=True)
class Unreadable:
    """Stands in a batch for a trace that could not be read. `error` names the place and cause."""

    id: str
    source: str
    error: str


class Origin(NamedTuple):
    """Where a trace stands, and the id that it takes if it has none of its own."""

    source: str = ""
    id: str = ""

    def at(self, suffix: str) -> "Origin":
        return Origin(self.source + suffix, self.id + suffix)

    def named(self, name: Any) -> "Origin":
        usable = isinstance(name, str | int | float) and name != ""
        return Origin(self.source, whole(str(name))) if usable else self

    def unreadable(self, error: Exception | str) -> Unreadable:
        name = f"trace {shown(self.id)}" if self.id != self.source else ""
        place = [part for part in (self.source, name) if part]
        return Unreadable(self.id, self.source, ": ".join([*place, whole(str(error))]))


@dataclass(eq=False, slots=True)
class RawCall:
    name: str
    arguments: dict[str, Any]
    id: str = ""
    approval: str = ""
    """The id of the request for approval that this call carries out."""
    unread: Sequence[Unread] = ()
    size: int = 0
    """The length of the arguments, where they came as text."""


@dataclass(eq=False, slots=True)
class RawMessage:
    role: Role
    text: str = ""
    calls: list[RawCall] = field(default_factory=list)
    call_id: str = ""
    tool: str = ""
    is_error: bool = False
    answers: RawCall | None = None
    passages: tuple[str, ...] = ()
    """Documents attached to the message, which are not its author's words."""
    unread: list[Unread] = field(default_factory=list)


class Pairing:
    """Finds the call that a result answers. Ids repeat, so the nearest earlier call wins."""

    def __init__(self) -> None:
        self._by_id: dict[str, list[RawCall]] = {}
        self._by_name: dict[str, list[RawCall]] = {}
        self._answered: set[RawCall] = set()

    def called(self, calls: Sequence[RawCall]) -> None:
        for call in calls:
            self._by_id[call.id], self._by_name[call.name] = [], []
        for call in reversed(calls):
            self._by_id[call.id].append(call)
            self._by_name[call.name].append(call)
        if calls:
            self._by_name[""] = list(reversed(calls))

    def answer(self, result: RawMessage) -> RawCall | None:
        if result.call_id and (same := self._by_id.get(result.call_id)):
            call = same.pop() if len(same) > 1 else same[0]
        else:
            waiting = self._by_name.get(result.tool, [])
            while waiting and waiting[-1] in self._answered:
                waiting.pop()
            if not waiting or (result.call_id and waiting[-1].id):
                return None
            call = waiting.pop()
        self._answered.add(call)
        return call


def assemble(
    turns: Sequence[RawMessage],
    origin: Origin,
    envelope: Mapping[str, Any],
    warnings: Iterable[str] = (),
    unread: Iterable[Unread] = (),
) -> Trace:
    """A trace from its turns and the keys `scenario`, `date`, `facts`, `context` and `corpus`.

    `unread` is what the reader left over beside the turns.
    """
    unread = list(unread)
    if not turns:
        causes = (each.cause for each in unread if not each.text)
        raise TraceError(next(causes, "the trace has no messages"))
    turns[-1].unread += unread
    size, approved = 0, set()
    for turn in turns:
        size += len(turn.text)
        for call in turn.calls:
            turn.unread += call.unread
            size += call.size or len(str(call.arguments))
            if call.approval:
                approved.add(call.approval)
    if approved:
        turns = _approved_once(turns, approved)
    if len(turns) > limits.MESSAGES:
        raise TraceError(f"the trace has {len(turns):,} messages; the limit is {limits.MESSAGES:,}")
    context, corpus = _passages(envelope.get("context")), _passages(envelope.get("corpus"))
    context += tuple(whole(passage) for turn in turns for passage in turn.passages)
    size += sum(map(len, context + corpus))
    if size > limits.TRACE:
        raise TraceError(f"the trace has {size:,} characters; the limit is {limits.TRACE:,}")
    _drop_repeats(turns, context)
    scenario = first(envelope, "scenario")
    if isinstance(scenario, dict | list):
        raise TraceError(f"`scenario` should be a name, not {shown(scenario)}")
    written, date = first(envelope, "date"), None
    try:
        date = None if written is None else dates.day(written)
    except dates.AmbiguousDate as doubt:
        warnings = [*warnings, f"{doubt}. It was not used."]
    return Trace(
        id=origin.id,
        source=origin.source,
        messages=tuple(_messages(turns)),
        scenario=None if scenario is None else whole(str(scenario)).strip(),
        date=date,
        facts=checked(mapping(embedded(first(envelope, "facts")), "`facts`"), "facts"),
        context=context,
        corpus=corpus,
        warnings=tuple(warnings),
    )


def _drop_repeats(turns: Sequence[RawMessage], context: Sequence[str]) -> None:
    """Logs often hold a message or a call twice. A leftover that was read elsewhere is no loss."""
    if not any(turn.unread for turn in turns):
        return
    calls = [(tool_name(call.name), call.arguments) for turn in turns for call in turn.calls]
    whole_texts = {text.strip() for text in (*(turn.text for turn in turns), *context)}
    said = "\n".join(turn.text for turn in turns if turn.role == "assistant")
    arguments = as_text(calls)

    def is_read(each: Unread) -> bool:
        if each.call:
            return (each.call.name, each.call.arguments) in calls
        text = each.text.strip()
        # A sub-agent's words are the result of its tool, which is not graded.
        is_copy = text in whole_texts and not each.inside
        return bool(text) and (is_copy or text in said or as_text([text])[2:-2] in arguments)

    for turn in turns:
        new = {(each.cause, each.text): each for each in turn.unread if not is_read(each)}
        turn.unread = [e.model_copy(update={"text": bounded(e.text)}) for e in new.values()]


def _approved_once(turns: Sequence[RawMessage], approved: set[str]) -> Sequence[RawMessage]:
    """An MCP call that needed approval is listed when it is asked for, and again when it runs."""
    kept = []
    for turn in turns:
        calls = [call for call in turn.calls if call.approval or call.id not in approved]
        if calls or turn.text or turn.unread or not turn.calls:
            kept.append(replace(turn, calls=calls))
    return kept


def _messages(turns: Sequence[RawMessage]) -> list[Any]:
    """The fields of each `Message`. Pydantic builds them much faster together than one by one."""
    pairing = Pairing()
    places: dict[RawCall | None, tuple[int, int]] = {}
    messages = []
    for index, turn in enumerate(turns):
        is_clean = turn.text.isascii() and len(turn.text) <= limits.TEXT
        text = turn.text if is_clean else _text(turn, index)
        fields: dict[str, Any] = {"role": turn.role, "text": text}
        if turn.role == "tool":
            fields["answers"] = places.get(turn.answers or pairing.answer(turn))
            fields["is_error"] = turn.is_error
        elif turn.calls:
            fields["calls"] = calls = []
            for position, call in enumerate(turn.calls):
                places[call] = (index, position)
                calls.append({"name": call.name, "arguments": call.arguments, "id": call.id})
            pairing.called(turn.calls)
        if turn.unread:
            fields["unread"] = turn.unread
        messages.append(fields)
    return messages


def _text(turn: RawMessage, index: int) -> str:
    try:
        return bounded(turn.text) if turn.role in ("user", "assistant") else whole(turn.text)
    except TraceError as error:
        raise TraceError(f"message {index}: {error}") from None


def _passages(value: Any) -> tuple[str, ...]:
    """Retrieved passages: one text, or a list of texts or of documents."""
    items = value if isinstance(value, list | tuple) else [value]
    return tuple(whole(_passage(item)) for item in items if item)


def _passage(item: Any) -> str:
    text = first(item, "text", "content", "page_content") if isinstance(item, dict) else None
    return text if isinstance(text, str) else as_text(item)


def attempt(
    reader: Callable[..., Trace], value: Any, origin: Origin, *more: Any
) -> Trace | Unreadable:
    """Reads one trace, so that its fault does not stop the others."""
    try:
        return reader(value, origin, *more)
    except TraceError as error:
        return origin.unreadable(error)
    except RecursionError:
        return origin.unreadable(too_deep())
