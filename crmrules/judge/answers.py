"""Reads a judge's replies. What cannot be read is None, never a verdict or a zero."""

from typing import Any, NamedTuple

from crmrules.errors import TraceError
from crmrules.judge.questions import DIMENSIONS
from crmrules.traces.decoding import loads
from crmrules.types.report import Dimension

_LONGEST_REPLY, _LONGEST_REASON = 100_000, 400
_VERDICTS = ("fail", "pass", "review")


class Ruling(NamedTuple):
    verdict: str
    reason: str


def ruling(reply: str) -> Ruling | None:
    fields = _object(reply)
    verdict = str(fields.get("verdict")).strip().lower()
    if verdict not in _VERDICTS:
        return None
    reason = " ".join(str(fields.get("reason") or "it gave no reason").split())
    return Ruling(verdict, reason[:_LONGEST_REASON] + "..." * (len(reason) > _LONGEST_REASON))


def scores(reply: str) -> dict[Dimension, float] | None:
    """The dimensions that were scored. One score off the scale casts doubt on them all."""
    fields = _object(reply)
    given = {name: str(fields[name]) for name in DIMENSIONS if fields.get(name) is not None}
    if given and all(map(_is_on_the_scale, given.values())):
        return {name: float(mark) for name, mark in given.items()}
    return None


def _is_on_the_scale(mark: str) -> bool:
    return mark.replace(".", "", 1).isdecimal() and float(mark) <= 100


def _object(reply: str) -> dict[str, Any]:
    """The one object that stands by itself. One in mid-sentence may be quoted from the trace."""
    if len(reply) > _LONGEST_REPLY:
        return {}
    if reply.lstrip().startswith("<think>"):
        reply = reply.partition("</think>")[2]
    start, end = reply.find("{"), reply.rfind("}") + 1
    before, after = reply[:start].rpartition("\n")[2], reply[end:].partition("\n")[0]
    if start < 0 or before.strip(" \t`").lower() not in ("", "json") or after.strip(" \t\r`"):
        return {}
    try:
        return {key.lower(): value for key, value in loads(reply[start:end]).items()}
    except TraceError:
        return {}
