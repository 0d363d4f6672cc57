"""Reads LangSmith runs: ingest batches, run trees, and lists of runs from the API or an export."""

from collections.abc import Iterator
from typing import Any

from crmrules.errors import TraceError
from crmrules.traces import dates, payloads
from crmrules.traces.decoding import embedded, mapping, sequence, shown
from crmrules.traces.steps import Step, StepKind

_KINDS: dict[str, StepKind] = {"llm": "model", "chat_model": "model", "tool": "tool"}


def matches(record: dict[str, Any]) -> bool:
    return "messages" not in record and (
        "run_type" in record
        or "dotted_order" in record
        or any(isinstance(record.get(key), list) for key in ("post", "patch"))
        or all(isinstance(record.get(key), dict) for key in ("inputs", "outputs"))
    )


def fragments(record: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each run, with the id of its trace."""
    runs = [record]
    if "post" in record or "patch" in record:
        runs = sequence(record.get("post"), "`post`") + sequence(record.get("patch"), "`patch`")
    for item in runs:
        run = mapping(item, "a run")
        root = str(run.get("dotted_order") or "").split(".")[0].partition("Z")[2]
        trace = run.get("trace_id") or root or run.get("parent_run_id") or run.get("id") or ""
        for each in _with_children(run):
            yield str(trace), each


def _with_children(run: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield {**run, "child_runs": None}
    for child in sequence(run.get("child_runs"), "`child_runs`"):
        yield from _with_children({"parent_run_id": run.get("id"), **mapping(child, "a run")})


def steps(fragments: list[dict[str, Any]]) -> list[Step]:
    """A run is posted when it starts and patched when it ends."""
    runs: dict[str, dict[str, Any]] = {}
    for index, fragment in enumerate(fragments):
        # The JavaScript SDK sends a patch's id in the URL, which leaves only `dotted_order`.
        own = str(fragment.get("dotted_order") or "").rpartition("Z")[2]
        run = runs.setdefault(str(fragment.get("id") or own or index), {})
        run.update((key, value) for key, value in fragment.items() if value)
    return [_step(key, run) for key, run in runs.items()]


def _step(key: str, run: dict[str, Any]) -> Step:
    try:
        step = Step(
            id=key,
            parent=str(run.get("parent_run_id", "")),
            start=dates.instant(run.get("start_time")),
            end=dates.instant(run.get("end_time")),
            kind=_KINDS.get(str(run.get("run_type")).lower(), "other"),
            failed="error" in run,
            error=str(run.get("error", "")),
        )
        returned = embedded(run.get("outputs"))
        if run.get("run_type") == "retriever":
            found = mapping(returned, "`outputs`")
            step.retrieved = sequence(found.get("documents") or found.get("output"), "`documents`")
            return step
        if step.kind == "tool" and returned is None:
            returned = run.get("error")
        return payloads.fill(step, run.get("name"), run.get("inputs"), returned)
    except TraceError as error:
        raise TraceError(f"run {shown(run.get('name'))} ({key}): {error}") from None
