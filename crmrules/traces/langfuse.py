"""Reads Langfuse traces, as the UI downloads them or the API returns them, and observations."""

from collections.abc import Iterator
from typing import Any

from crmrules.errors import TraceError
from crmrules.traces import attributes, dates, payloads
from crmrules.traces.decoding import embedded, first, mapping, sequence, shown
from crmrules.traces.steps import Step, StepKind

_KINDS: dict[str, StepKind] = {"GENERATION": "model", "TOOL": "tool"}


def matches(record: dict[str, Any]) -> bool:
    if "messages" in record:
        return False
    observation = first(record, "traceId", "trace_id") and str(record.get("type")).isupper()
    return bool(observation) or "observations" in record or _is_trace(record)


def _is_trace(record: dict[str, Any]) -> bool:
    return {"id", "timestamp", "input", "output"} <= record.keys() and (
        not record.keys().isdisjoint(("projectId", "project_id", "sessionId", "htmlPath"))
    )


def fragments(record: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each observation, with the id of its trace. The trace itself counts as the outermost."""
    if "observations" not in record and not _is_trace(record):
        yield str(first(record, "traceId", "trace_id")), record
        return
    trace = mapping(record.get("trace") or record, "`trace`")
    listed = sequence(record.get("observations") or trace.get("observations"), "`observations`")
    # The API's list of traces names its observations without including them.
    observations = [mapping(item, "an observation") for item in listed if not isinstance(item, str)]
    name = str(trace.get("id") or next((each.get("traceId") for each in observations), None) or "")
    root = {key: trace.get(key) for key in ("name", "input", "output")}
    yield name, {**root, "id": "trace", "startTime": trace.get("timestamp"), "type": "TRACE"}
    for observation in observations:
        yield name, observation


def steps(observations: list[dict[str, Any]]) -> list[Step]:
    unique = {str(each.get("id") or index): each for index, each in enumerate(observations)}
    read = {key: _step(key, each) for key, each in unique.items()}
    # Older integrations record a tool's run as a plain span that bears the tool's name.
    models = [step for step in read.values() if step.kind == "model"]
    asked = {call.name for step in models for turn in step.outputs for call in turn.calls}
    for key, each in unique.items():
        if (
            read[key].kind == "other"
            and each.get("type") == "SPAN"
            and str(each.get("name")) in asked
        ):
            read[key] = _step(key, {**each, "type": "TOOL"})
    return list(read.values())


def _step(key: str, observation: dict[str, Any]) -> Step:
    name, kind = str(observation.get("name") or ""), str(observation.get("type"))
    given, returned = observation.get("input"), observation.get("output")
    parent = first(observation, "parentObservationId", "parent_observation_id")
    metadata = embedded(observation.get("metadata"))
    recorded = embedded(metadata.get("attributes")) if isinstance(metadata, dict) else None
    recorded = recorded if isinstance(recorded, dict) else {}
    try:
        step = Step(
            id=key,
            parent=str(parent or ("" if kind == "TRACE" else "trace")),
            start=dates.instant(first(observation, "startTime", "start_time")),
            end=dates.instant(first(observation, "endTime", "end_time")),
            kind="tool" if attributes.kind(recorded) == "tool" else _KINDS.get(kind, "other"),
            is_agent=kind == "AGENT",
            failed=observation.get("level") == "ERROR",
            error=str(observation.get("statusMessage") or ""),
        )
        if kind == "RETRIEVER":
            found = embedded(returned)
            step.retrieved = found if isinstance(found, list) else [found]
            return step
        if step.kind == "tool" and returned is None and step.failed:
            returned = observation.get("statusMessage")
        # Langfuse keeps a span's attributes, which may hold more than it made of them.
        if step.kind == "tool" or (step.kind == "model" and attributes.has_messages(recorded)):
            mirrored = {
                "langfuse.observation.input": given,
                "langfuse.observation.output": returned,
                "langfuse.observation.type": "tool" if step.kind == "tool" else "generation",
            }
            return attributes.fill(step, name, {**recorded, **mirrored}, [])
        return payloads.fill(step, name, given, returned)
    except TraceError as error:
        raise TraceError(f"observation {shown(name)} ({key}): {error}") from None
