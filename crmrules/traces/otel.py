"""Reads OpenTelemetry spans: OTLP JSON, Tempo's and Jaeger's exports, and flat spans."""

import base64
import binascii
import string
from collections.abc import Iterator
from typing import Any

from crmrules.errors import TraceError
from crmrules.traces import attributes, chat, dates
from crmrules.traces.decoding import embedded, first, mapping, sequence, shown
from crmrules.traces.steps import Step

_RESOURCES = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_SPAN_ID = ("spanId", "span_id", "spanID")
_START = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")
_END = ("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")
_PHOENIX_KINDS = ("LLM", "TOOL", "CHAIN", "AGENT", "RETRIEVER")


def matches(record: dict[str, Any]) -> bool:
    if not record.keys().isdisjoint(_RESOURCES):
        return True
    context = record.get("context")
    named = first(record, *_SPAN_ID) or (isinstance(context, dict) and first(context, *_SPAN_ID))
    # A log of requests may name the span that each was made in.
    logged = "attributes" not in record and chat.matches(record)
    spoken = logged or "messages" in record or "role" in record
    return bool(named or record.get("context.span_id")) and not spoken


def fragments(record: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each span, with the id of its trace."""
    spans = [record]
    if not record.keys().isdisjoint(_RESOURCES):
        scopes = [each for group in _under(record, _RESOURCES) for each in _under(group, _SCOPES)]
        spans = [span for scope in scopes for span in _under(scope, ("spans",))]
    elif "operationName" in record:
        spans = [_from_jaeger(record)]
    elif "context.span_id" in record or "span_kind" in record:
        spans = [_from_phoenix(record)]
    for span in spans:
        yield _id(first(_with_context(span), "traceId", "trace_id", "traceID")), span


def _from_jaeger(span: dict[str, Any]) -> dict[str, Any]:
    tags = _attributes(span.get("tags"))
    logs = [_attributes(log.get("fields")) for log in _under(span, ("logs",))]
    start, duration = span.get("startTime"), span.get("duration")
    return {
        **span,
        "name": span["operationName"],
        "parentId": next((each.get("spanID") for each in _under(span, ("references",))), None),
        "endTime": start + duration if type(start) is int and type(duration) is int else None,
        "attributes": tags,
        "status": "ERROR" if tags.get("error") is True else tags.get("otel.status_code"),
        "events": [{"name": fields.get("event"), "attributes": fields} for fields in logs],
    }


def _from_phoenix(span: dict[str, Any]) -> dict[str, Any]:
    """Phoenix lifts the kind out of the attributes, and its tables have a column for each."""

    def columns(prefix: str) -> dict[str, Any]:
        return {k.removeprefix(prefix): v for k, v in span.items() if k.startswith(prefix)}

    kind = str(span.get("span_kind")).upper()
    lifted = {"openinference.span.kind": kind} if kind in _PHOENIX_KINDS else {}
    found = {**lifted, **columns("attributes."), **_attributes(span.get("attributes"))}
    return {**columns("context."), **span, "attributes": found}


def _under(record: dict[str, Any], keys: tuple[str, ...]) -> list[dict[str, Any]]:
    what = f"`{keys[0]}`"
    return [mapping(item, f"an item of {what}") for item in sequence(first(record, *keys), what)]


def _with_context(span: dict[str, Any]) -> dict[str, Any]:
    context = span.get("context")
    return {**context, **span} if isinstance(context, dict) else span


def _id(value: Any) -> str:
    """An id in hex, as the specification asks, though protobuf's own JSON writes base64."""
    text = str(value or "")
    digits = text.removeprefix("0x")
    if len(digits) in (16, 32) and not digits.strip(string.hexdigits):
        return digits.lower()
    if len(text) in (12, 24) and text.endswith("="):
        try:
            return base64.b64decode(text, validate=True).hex()
        except (binascii.Error, ValueError):
            pass
    return text


def steps(spans: list[dict[str, Any]]) -> list[Step]:
    """No steps for a trace that has nothing to do with a model, such as a health check."""
    unique = {
        _id(first(_with_context(span), *_SPAN_ID)) or str(index): span
        for index, span in enumerate(spans)
    }
    read = {
        key: (attributes.flat(_attributes(span.get("attributes"))), _events(span))
        for key, span in unique.items()
    }
    names = (name for found, events in read.values() for name in (*found, *dict(events)))
    if not any(name.startswith(attributes.PREFIXES) for name in names):
        return []
    return [_step(key, span, *read[key]) for key, span in unique.items()]


def _step(key: str, span: dict[str, Any], found: dict[str, Any], events: attributes.Events) -> Step:
    status = span.get("status") or span.get("status_code")
    code = first(status, "code", "status_code") if isinstance(status, dict) else status
    parent = first(span, "parentSpanId", "parent_span_id", "parent_id", "parentId")
    name = str(span.get("name") or "")
    try:
        step = Step(
            id=key,
            parent=_id(parent),
            start=dates.instant(first(span, *_START)),
            end=dates.instant(first(span, *_END)),
            failed=code == 2 or str(code).upper().endswith("ERROR") or "error.type" in found,
            error=_error(span, found, events),
        )
        return attributes.fill(step, name, found, events)
    except TraceError as error:
        raise TraceError(f"span {shown(name)} ({key}): {error}") from None


def _error(span: dict[str, Any], found: dict[str, Any], events: attributes.Events) -> str:
    status = span.get("status")
    said = first(status, "message", "description") if isinstance(status, dict) else None
    raised = dict(events).get("exception", {}).get("exception.message")
    return str(said or span.get("status_message") or raised or found.get("error.type") or "")


def _events(span: dict[str, Any]) -> attributes.Events:
    return [
        (str(first(event, "name", "event_name")), _attributes(event.get("attributes")))
        for event in _under(span, ("events", "span_events"))
    ]


def _attributes(given: Any) -> dict[str, Any]:
    given = embedded(given)
    if not isinstance(given, list):
        return {str(key): value for key, value in mapping(given, "`attributes`").items()}
    pairs = (mapping(pair, "an attribute") for pair in given)
    return {str(pair.get("key")): _value(pair.get("value")) for pair in pairs}


def _value(wrapped: Any) -> Any:
    """The plain value of an OTLP `AnyValue`."""
    if not isinstance(wrapped, dict):
        return wrapped
    for key, value in wrapped.items():
        kind = key.replace("_v", "V")
        if kind == "arrayValue":
            return [_value(v) for v in sequence(mapping(value, key).get("values"), "`values`")]
        if kind == "kvlistValue":
            return _attributes(mapping(value, key).get("values"))
        if kind == "intValue" and str(value)[:21].removeprefix("-").isdecimal():
            return int(value) if len(str(value)) <= 21 else value
        if value is not None:
            return value
    return None
