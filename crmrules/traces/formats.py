"""Tells the format of a JSON value by its shape, and hands it to that format's reader."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from crmrules.errors import TraceError
from crmrules.traces import bodies, chat, decoding, frameworks, messages, ollama, tau, updates
from crmrules.traces.decoding import first, mapping, sequence, shown
from crmrules.traces.turns import Origin, Unreadable, attempt
from crmrules.types.trace import Trace

KNOWN = (
    'the known formats are OpenAI chat messages ({"messages": [...]} or a bare list), OpenAI chat '
    "and Responses requests and responses, Anthropic Messages, Gemini, Bedrock Converse, Vercel "
    "AI SDK, Ollama, pydantic-ai, LangGraph state and updates, OTLP JSON, flat spans, Langfuse, "
    "LangSmith, Inspect, tau-bench, tau2-bench, .eml and a CSV of drafts"
)
_LISTS_IN_LISTS = 4
_COLLECTIONS = ("traces", "conversations", "data", "runs", "spans", "trace")


def traces(value: Any, origin: Origin) -> Iterator[Trace | Unreadable]:
    """Every trace in a JSON value, and always at least one item."""
    empty = True
    try:
        for item in _list(value, origin) if isinstance(value, list) else _object(value, origin):
            empty = False
            yield item
        if empty:
            raise TraceError("there are no traces in it")
    except TraceError as error:
        yield origin.unreadable(error)
    except RecursionError:
        yield origin.unreadable(decoding.too_deep())


def is_fragment(value: Any) -> bool:
    """Whether a value is a tracer's record, whose trace may go on in the values after it."""
    if not isinstance(value, dict) or "messages" in value or "traj" in value or "role" in value:
        return False
    from crmrules.traces import recorded

    return recorded.tracer(value) is not None


def is_piece(value: Any) -> bool:
    """Whether a value is one message or chunk of a conversation that has one on each line."""
    is_message = messages.is_message(value) and "stop_reason" not in value
    return is_message or ollama.is_chunk(value) or updates.may_begin(value)


def in_turn(values: Iterable[tuple[Any, Origin]], origin: Origin) -> Iterator[Trace | Unreadable]:
    """The traces of values that stand side by side, where tracers' records are read together."""
    gathering = False

    def gathered(pair: tuple[Any, Origin]) -> bool:
        nonlocal gathering
        gathering = gathering if isinstance(pair[0], Unreadable) else is_fragment(pair[0])
        return gathering

    for fragments, run in itertools.groupby(values, gathered):
        if fragments:
            from crmrules.traces import recorded

            yield from recorded.traces(run, origin)
        else:
            for value, place in run:
                yield from [value] if isinstance(value, Unreadable) else traces(value, place)


def _list(items: list[Any], origin: Origin) -> Iterator[Trace | Unreadable]:
    # Each of Anthropic's responses has the shape of a message, and is a trace by itself.
    responses = all(isinstance(item, dict) and "stop_reason" in item for item in items)
    if updates.matches(items):
        yield attempt(updates.trace, items, origin)
    elif ollama.is_stream(items):
        for index, response in enumerate(ollama.responses(items)):
            yield attempt(chat.trace, response, origin.at(f"[{index}]"))
    elif any(map(messages.is_message, items)) and not any(map(is_whole, items)) and not responses:
        yield attempt(chat.bare, items, origin)
    elif chat.is_stream(items):
        yield attempt(chat.streamed, items, origin.named(chat.name(items[-1])))
    elif items and not any(isinstance(item, dict | list) for item in items):
        raise TraceError(f"the list holds no messages and no traces; {KNOWN}")
    elif origin.source.endswith("[0]" * _LISTS_IN_LISTS):
        raise TraceError(f"lists are nested too deeply to be traces; {KNOWN}")
    else:
        yield from in_turn(((v, origin.at(f"[{i}]")) for i, v in enumerate(items)), origin)


def is_whole(value: Any) -> bool:
    """Whether a value is a trace by itself."""
    return isinstance(value, dict) and (
        "messages" in value or "traj" in value or "choices" in value
    )


def _conversation_key(record: dict[str, Any], inner: Any) -> str | None:
    """The key of a collection that is one conversation, whose other keys must be accounted for."""
    if not bodies.are_messages(inner) or any(map(is_whole, inner)) or len(record) == 1:
        return None
    is_one = not all(isinstance(item, dict) and "stop_reason" in item for item in inner)
    return next(key for key in _COLLECTIONS if record.get(key) is inner) if is_one else None


def _object(record: Any, origin: Origin) -> Iterator[Trace | Unreadable]:
    if not isinstance(record, dict):
        raise TraceError(f"expected a trace, found {shown(record)}; {KNOWN}")
    if "Messages" in record:
        record = {"messages": record["Messages"], **record}
    record = frameworks.from_langgraph(record) or frameworks.from_bedrock_log(record) or record
    if "traj" in record:
        yield attempt(tau.trajectory, record, origin.named(tau.name(record)))
    elif "simulations" in record:
        for index, item in enumerate(sequence(record["simulations"], "`simulations`")):
            run, place = mapping(item, "a simulation"), origin.at(f"[{index}]")
            yield attempt(tau.simulation, run, place.named(tau.name(run)), record)
    elif {"messages", "task_id", "termination_reason"} <= record.keys():
        yield attempt(tau.simulation, record, origin.named(tau.name(record)), {})
    elif isinstance(record.get("eval"), dict) or {"messages", "epoch", "target"} <= record.keys():
        from crmrules.traces import inspect_log

        samples = [record] if "messages" in record else sequence(record.get("samples"), "`samples`")
        for index, item in enumerate(samples):
            yield inspect_log.sample(item, origin.at(f"[{index}]"), record)
    elif is_fragment(record):
        yield from in_turn([(record, origin)], origin)
    elif chat.matches(record):
        yield attempt(chat.trace, record, origin.named(chat.name(record)))
    elif record.get("object") == "list" and bodies.are_messages(record.get("data")):
        yield attempt(chat.bare, record["data"], origin, True, record.get("has_more") is True)
    elif updates.matches([record]):
        yield attempt(updates.trace, [record], origin)
    elif isinstance(inner := first(record, *_COLLECTIONS), list | dict):
        if key := _conversation_key(record, inner):
            yield attempt(chat.trace, {**record, key: None, "messages": inner}, origin)
        else:
            yield from traces(inner, origin)
    else:
        for response in (record, record.get("response"), record.get("result")):
            bodies.refuse_error(response)
        keys = ", ".join(shown(key) for key in list(record)[:6])
        found = f"an object with the keys {keys}" if keys else "an empty object"
        raise TraceError(f"unknown format: {found}; {KNOWN}")
