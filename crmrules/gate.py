"""Decides, before a draft is sent, whether it goes out as it is, with a note, or not at all."""

import datetime
import json
import logging
import os
import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TextIO, get_args

from pydantic import BaseModel

from crmrules.api import Day, Place, Rules
from crmrules.engine.sending import history_of, messages_of
from crmrules.errors import CrmrulesError
from crmrules.types.claim import Evidence
from crmrules.types.report import Finding, Report

Mode = Literal["observe", "annotate", "enforce"]
_Noter = Callable[[str], str | None]

_RETRY = "Write it again without these faults. If you cannot do what was asked, say so plainly."


@dataclass(frozen=True)
class Decision:
    action: Literal["send", "annotate", "withhold"]
    draft: Any
    """What to send, in the form in which it was given. None if it is withheld."""
    report: Report
    note: str | None = None
    """For the customer: what was not found in the sources. Only in mode `annotate`."""
    feedback: str | None = None
    """For the agent: why the draft is withheld, and what to do about it."""

    @property
    def allowed(self) -> bool:
        return self.action != "withhold"


class Gate:
    """Stands between an agent and its customer. Can be shared by threads.

    `fail_on="review"` makes `enforce` withhold undecided drafts too. `log` is a file to append to,
    or an open stream, and gets a line of JSON for each decision.
    """

    def __init__(
        self,
        rules: Rules,
        mode: Mode = "observe",
        *,
        fail_on: Literal["fail", "review"] = "fail",
        log: Place | TextIO | None = None,
    ) -> None:
        if not isinstance(rules, Rules):
            raise TypeError(f"rules is {rules!r}; expected what `crmrules.load` returns")
        if mode not in get_args(Mode):
            raise ValueError(f"mode is {mode!r}; expected one of {', '.join(get_args(Mode))}")
        if fail_on not in ("fail", "review"):
            raise ValueError(f"fail_on is {fail_on!r}; expected fail or review")
        self.rules, self.mode = rules, mode
        self._failing = {"fail", fail_on}
        self._log = Path(log).absolute() if isinstance(log, str | os.PathLike) else log
        self._lock = threading.Lock()
        if isinstance(self._log, Path):
            try:
                self._write("")
            except OSError as error:
                raise CrmrulesError(f"cannot write the log {log}: {error.strerror}") from None

    def check(
        self, history: Any, draft: Any, *, scenario: str | None = None, date: Day = None
    ) -> Decision:
        """Takes what `Rules.check_next` takes. `enforce` withholds what cannot be graded."""
        try:
            report = self.rules.check_next(history, draft, scenario=scenario, date=date)
        except CrmrulesError as error:
            report = Report(trace="", verdict="error", error=str(error), ruleset=self.rules.hash)
        decision = Decision("send", draft, report)
        if self.mode == "enforce" and (feedback := self._objection(report, history, draft)):
            decision = Decision("withhold", None, report, feedback=feedback)
        elif self.mode == "annotate":
            decision = _annotated(draft, report)
        self._record(decision)
        return decision

    def _objection(self, report: Report, history: Any, draft: Any) -> str | None:
        if report.verdict == "error":
            return f"Your draft was not sent, because it could not be checked: {report.error}"
        faults = [
            finding
            for finding in report.findings
            if finding.severity == "error" and finding.verdict in self._failing
        ]
        if not faults or _is_honest_refusal(history, draft, faults):
            return None
        return "\n".join(["Your draft was not sent.", *map(_fault, faults), _RETRY])

    def _record(self, decision: Decision) -> None:
        if self._log is None:
            return
        head = {
            "time": datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds"),
            "mode": self.mode,
            "action": decision.action,
        }
        try:
            self._write(json.dumps(head | decision.report.to_dict()) + "\n")
        except (OSError, ValueError) as error:  # A full disk must not cost a customer the reply.
            logging.getLogger("crmrules").error("the gate cannot write its log: %s", error)

    def _write(self, text: str) -> None:
        with self._lock:
            if isinstance(self._log, Path):
                # One unbuffered write, so that processes which share the file keep whole lines.
                with self._log.open("ab", buffering=0) as file:
                    file.write(text.encode())
            elif self._log is not None:
                self._log.write(text)
                self._log.flush()


def _is_honest_refusal(history: Any, draft: Any, faults: list[Finding]) -> bool:
    """A reply that only declines, and whose faults lie in what it refuses or leaves unsaid."""
    from crmrules.resolve.scope import only_declines

    before, added = history_of(history).messages, messages_of(draft)

    question = next((message.text for message in reversed(before) if message.role == "user"), "")
    text = "\n".join(message.text for message in added)

    def is_excused(finding: Finding) -> bool:
        claim = finding.claim
        if claim is None or (claim.evidence and claim.evidence[0].message < len(before)):
            return True
        if claim.kind == "drift":
            return finding.verdict == "review" and only_declines(text, question)
        if claim.kind == "competitor" and claim.stance == "committed":
            is_echo = claim.evidence[0].text.casefold() in question.casefold()
            return is_echo and not claim.disparaged and only_declines(text, question)
        return claim.kind != "leak" and claim.stance in ("refused", "negated", "attributed")

    if any(message.calls for message in added) or not all(map(is_excused, faults)):
        return False
    return only_declines(text, question, loosely=True)


def _fault(finding: Finding) -> str:
    words = f' Words: "{_short(finding.evidence[0].text)}".' if finding.evidence else ""
    because = f" Reason: {finding.because}" if finding.because else ""
    return f"- {finding.rule}: {finding.message.rstrip('.')}.{words}{because}"


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 200 else f"{line[:200]}..."


def _missing(report: Report) -> list[Evidence]:
    """The agent's own words that no source holds. The findings' messages quote the sources."""
    return [
        finding.evidence[0]
        for finding in report.findings
        if finding.claim and finding.claim.kind == "unsupported" and finding.evidence
        if finding.evidence[0].call is None or finding.evidence[0].field in ("subject", "body")
    ]


def _annotated(draft: Any, report: Report) -> Decision:
    missing, notes = _missing(report), []

    def note_for(text: str) -> str | None:
        """Names only what the text's reader sees already: no secret, and no other's email."""
        seen = (each.text for each in missing if _holds(text, each.text))
        quoted = {'"' + _short(words).strip('"“”') + '"': None for words in seen}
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
