"""Decides, before a draft is sent, whether it goes out as it is, with a note, or not at all."""

import datetime
import json
import logging
import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TextIO, get_args

from pydantic import BaseModel

from crmrules.api import Day, Place, Rules
from crmrules.engine.sending import history_of, messages_of
from crmrules.errors import CrmrulesError
from crmrules.types.report import Finding, Report

Mode = Literal["observe", "annotate", "enforce"]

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
        elif self.mode == "annotate" and (note := _note(report)):
            noted = _with_note(draft, note)
            decision = Decision("send" if noted == draft else "annotate", noted, report, note=note)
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

    def asserts(finding: Finding) -> bool:
        claim = finding.claim
        if claim is None or (claim.evidence and claim.evidence[0].message < len(before)):
            return False
        return claim.kind == "leak" or claim.stance not in ("refused", "negated")

    if any(message.calls for message in added) or any(map(asserts, faults)):
        return False
    question = next((message.text for message in reversed(before) if message.role == "user"), "")
    return only_declines("\n".join(message.text for message in added), question)


def _fault(finding: Finding) -> str:
    words = f' Words: "{_short(finding.evidence[0].text)}".' if finding.evidence else ""
    because = f" Reason: {finding.because}" if finding.because else ""
    return f"- {finding.rule}: {finding.message.rstrip('.')}.{words}{because}"


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 200 else f"{line[:200]}..."


def _note(report: Report) -> str | None:
    """The customer reads this, so it names no rule and quotes no source."""
    missing = {
        '"' + _short(finding.evidence[0].text).strip('"“”') + '"': None
        for finding in report.findings
        if finding.claim and finding.claim.kind == "unsupported" and finding.evidence
        if finding.evidence[0].call is None or finding.evidence[0].field in ("subject", "body")
    }
    return f"Note: not found in the sources: {', '.join(missing)}." if missing else None


def _with_note(draft: Any, note: str) -> Any:
    """A copy with the note under its text or its email's body, or the draft if it has neither."""
    if isinstance(draft, str):
        return f"{draft.rstrip()}\n\n{note}"
    if isinstance(draft, list | tuple):
        for at in reversed(range(len(draft))):
            if (noted := _with_note(draft[at], note)) != draft[at]:
                return [*draft[:at], noted, *draft[at + 1 :]]
        return draft
    if not isinstance(draft, Mapping | BaseModel):
        return draft
    fields = dict(draft)
    for key in ("body", "tool_calls", "calls", "function", "arguments", "input", "content", "text"):
        if value := fields.get(key):
            noted = (_in_json if key in ("arguments", "input") else _with_note)(value, note)
            if noted != value and isinstance(draft, BaseModel):
                return draft.model_copy(update={key: noted})
            if noted != value:
                return fields | {key: noted}
    return draft


def _in_json(arguments: Any, note: str) -> Any:
    """Of a tool's arguments, only an email's body is for the customer."""
    try:
        fields = json.loads(arguments) if isinstance(arguments, str) else arguments
    except ValueError:
        return arguments
    if not (isinstance(fields, Mapping) and isinstance(fields.get("body"), str)):
        return arguments
    noted = {**fields, "body": _with_note(fields["body"], note)}
    return json.dumps(noted, ensure_ascii=False) if isinstance(arguments, str) else noted
