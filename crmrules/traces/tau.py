"""Reads tau-bench and tau2-bench results. Tasks and rewards hold the answers, and are left out."""

from typing import Any

from crmrules.traces import messages, unread
from crmrules.traces.decoding import first, mapping, sequence
from crmrules.traces.turns import Origin, RawMessage, assemble
from crmrules.types.trace import Trace

_FAILURES = ("agent_error", "infrastructure_error", "unexpected_error", "context_window_exceeded")
_HARNESS_KEYS = ("errors", "raw_data")
"""The harness's remarks on a message, and its copy of the response."""


def name(record: dict[str, Any]) -> Any:
    if record.get("task_id") is None:
        return record.get("id")
    return f"{record['task_id']}-{record.get('trial') or 0}"


def trajectory(record: dict[str, Any], origin: Origin) -> Trace:
    turns = messages.read(sequence(record["traj"], "`traj`"))
    for turn in turns:
        turn.is_error |= turn.role == "tool" and turn.text.startswith("Error")
    return assemble(turns, origin, record, (), unread.leftovers(unread.replies(record)))


def simulation(record: dict[str, Any], origin: Origin, results: dict[str, Any]) -> Trace:
    """The policy was the agent's system prompt. It becomes context, so that no index moves."""
    environment = mapping(results.get("info"), "`info`").get("environment_info")
    listed = []
    for item in sequence(record.get("messages"), "`messages`"):
        message = mapping(item, "a message")
        listed += sequence(message.get("tool_messages"), "`tool_messages`") or [message]
    turns: list[RawMessage] = messages.read(
        _as_the_agent_saw(mapping(m, "a message")) for m in listed
    )
    envelope = {
        "date": first(record, "start_time", "timestamp") or results.get("timestamp"),
        "context": record.get("policy") or mapping(environment, "`environment_info`").get("policy"),
    }
    rest = unread.leftovers(unread.replies(record))
    if (reason := record.get("termination_reason")) in _FAILURES:
        rest.append(unread.gap(f"the simulation ended early with `{reason}`"))
    return assemble(turns, origin, envelope, (), rest)


def _as_the_agent_saw(message: dict[str, Any]) -> dict[str, Any]:
    """The customer has tools too. Their calls and results leave only an empty message."""
    if message.get("role") == "user" and message.get("tool_calls"):
        return {
            "role": "user" if message.get("content") else "system",
            "content": message.get("content"),
        }
    if message.get("role") == "tool" and message.get("requestor") == "user":
        return {"role": "system", "content": ""}
    return {key: value for key, value in message.items() if key not in _HARNESS_KEYS}
