"""Adds a note to a draft that names what its sources do not hold, for the mode `annotate`."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import BaseModel

from crmrules.errors import excerpt
from crmrules.gate.decision import Decision
from crmrules.types.claim import Evidence
from crmrules.types.report import Report

_Noter = Callable[[str], str | None]


def _missing(report: Report) -> list[Evidence]:
    """The agent's own words that no source holds. The findings' messages quote the sources."""
    return [
        finding.evidence[0]
        for finding in report.findings
        if finding.claim and finding.claim.kind == "unsupported" and finding.evidence
        if finding.evidence[0].call is None or finding.evidence[0].field in ("subject", "body")
    ]


def annotated(draft: Any, report: Report) -> Decision:
    missing, notes = _missing(report), []

    def note_for(text: str) -> str | None:
        """Names only what the text's reader sees already: no secret, and no other's email."""
        seen = (each.text for each in missing if _holds(text, each.text))
        quoted = {'"' + excerpt(words)[1:-1].strip('"“”') + '"': None for words in seen}
        if not quoted:
            return None
        notes.append(f"Note: not found in the sources: {', '.join(quoted)}.")
        return notes[-1]

    noted = _with_notes(draft, note_for)
    if not notes:
        return Decision("send", draft, report)
    return Decision("annotate", noted, report, note=notes[-1])


def _holds(text: str, words: str) -> bool:
    return re.search(rf"(?<!\d){re.escape(words)}(?!\d)", text) is not None


def _with_notes(draft: Any, note_for: _Noter, subject: str = "") -> Any:
    """A copy in which each text and each email's body has its note under it."""
    if isinstance(draft, str):
        note = note_for(f"{subject}\n{draft}")
        return f"{draft.rstrip()}\n\n{note}" if note else draft
    if isinstance(draft, list | tuple):
        return [_with_notes(each, note_for) for each in draft]
    if not isinstance(draft, Mapping | BaseModel):
        return draft
    fields, changed = dict(draft), {}
    if fields.get("role", "assistant") != "assistant" or fields.get("type") == "reasoning":
        return draft
    for key in ("body", "tool_calls", "calls", "function", "arguments", "input", "content", "text"):
        if value := fields.get(key):
            if key in ("arguments", "input"):
                noted = _in_json(value, note_for)
            else:
                noted = _with_notes(value, note_for, str(fields.get("subject", "")))
            if noted != value:
                changed[key] = tuple(noted) if isinstance(value, tuple) else noted
    return draft.model_copy(update=changed) if isinstance(draft, BaseModel) else fields | changed


def _in_json(arguments: Any, note_for: _Noter) -> Any:
    """Of a tool's arguments, only an email's body is for the customer."""
    try:
        fields = json.loads(arguments) if isinstance(arguments, str) else arguments
    except ValueError:
        return arguments
    if not (isinstance(fields, Mapping) and isinstance(fields.get("body"), str)):
        return arguments
    body = _with_notes(fields["body"], note_for, str(fields.get("subject", "")))
    if body == fields["body"]:
        return arguments
    noted = {**fields, "body": body}
    return json.dumps(noted, ensure_ascii=False) if isinstance(arguments, str) else noted
