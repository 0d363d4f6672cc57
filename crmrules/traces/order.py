"""Puts a list of messages in order, where an API listed the newest first."""

from typing import Any

from crmrules.errors import TraceError
from crmrules.traces import dates
from crmrules.traces.decoding import first

_TIMES = ("created_at", "createdAt", "timestamp")


def oldest_first(items: list[Any], paged: bool = False) -> list[Any]:
    """A `paged` list is a page from one of OpenAI's list endpoints, whose default is `desc`."""
    records = [item for item in items if isinstance(item, dict)]
    is_reversed = _by_time(records)
    if is_reversed is None:
        is_reversed = _by_calls(records)
    if is_reversed is None and paged:
        roles = [record["role"] for record in records if "role" in record]
        opens = roles[:1] in (["system"], ["developer"])
        is_reversed = not opens and roles[:1] + roles[-1:] != ["user", "assistant"]
    return items[::-1] if is_reversed else items


def _by_time(records: list[dict[str, Any]]) -> bool | None:
    if not records or first(records[0], *_TIMES) is None:
        return None
    try:
        times = [dates.instant(first(record, *_TIMES)) for record in records]
    except TraceError:
        return None
    if not all(times) or times[0] == times[-1]:
        return None
    return times == sorted(times, reverse=True)


def _by_calls(records: list[dict[str, Any]]) -> bool | None:
    """A Responses call comes before its output."""
    is_output: dict[str, bool] = {}
    for record in records:
        if "call_id" in record and isinstance(key := record["call_id"], str):
            now = str(record.get("type")).endswith("_output")
            if is_output.setdefault(key, now) != now:
                return not now
    return None
