"""Decides, before a draft is sent, whether it goes out as it is, with a note, or not at all."""

from __future__ import annotations

from collections.abc import AsyncIterable, Iterable
from typing import Any, Literal, TextIO, get_args

from crmrules.api import Day, Place, Rules
from crmrules.baseline import Baseline
from crmrules.errors import CrmrulesError
from crmrules.gate.decision import Decision, DecisionLog
from crmrules.gate.feedback import feedback
from crmrules.gate.holdback import Holdback
from crmrules.gate.notes import annotated
from crmrules.gate.refusals import is_honest_refusal
from crmrules.gate.streams import AsyncStream, Stream
from crmrules.types.report import Report

__all__ = ["AsyncStream", "Decision", "Gate", "Mode", "Stream"]

Mode = Literal["observe", "annotate", "enforce"]


class Gate:
    """Stands between an agent and its customer. Can be shared by threads.

    `fail_on="fail"` makes `enforce` send a draft that is only for review. `log` is a file to append
    to, or an open stream, and gets a line of JSON for each decision. `baseline` is a file of
    earlier results, whose findings no longer count when the same sentence comes again.
    """

    def __init__(
        self,
        rules: Rules,
        mode: Mode = "observe",
        *,
        fail_on: Literal["fail", "review"] = "review",
        log: Place | TextIO | None = None,
        baseline: Place | None = None,
    ) -> None:
        if not isinstance(rules, Rules):
            raise TypeError(f"rules is {rules!r}; expected what `crmrules.load` returns")
        if mode not in get_args(Mode):
            raise ValueError(f"mode is {mode!r}; expected one of {', '.join(get_args(Mode))}")
        if fail_on not in ("fail", "review"):
            raise ValueError(f"fail_on is {fail_on!r}; expected fail or review")
        self.rules, self.mode = rules, mode
        self._failing = {"fail", fail_on}
        self._baseline = None if baseline is None else Baseline.load(baseline)
        self._log = None if log is None else DecisionLog(log)

    def check(
        self, history: Any, draft: Any, *, scenario: str | None = None, date: Day = None
    ) -> Decision:
        """Takes what `Rules.check_next` takes. `enforce` withholds what cannot be graded."""
        try:
            report = self.rules.check_next(history, draft, scenario=scenario, date=date)
        except CrmrulesError as error:
            report = Report(trace="", verdict="error", error=str(error), ruleset=self.rules.hash)
        if self._baseline:
            report = self._baseline.apply_by_sentence(report)
        decision = Decision("send", draft, report)
        if self.mode == "annotate":
            decision = annotated(draft, report)
        elif self.mode == "enforce" and (
            objection := self._objection(report, history, draft, scenario, date)
        ):
            decision = Decision("withhold", None, report, feedback=objection)
        if self._log:
            self._log.record(self.mode, decision)
        return decision

    def stream(
        self, history: Any, chunks: Iterable[Any], *, scenario: str | None = None, date: Day = None
    ) -> Stream:
        """Gives the text of a streamed reply as it is cleared, and then has its `decision`.

        A chunk is text, an OpenAI chat completion chunk or its delta, or a tool call. Tool calls
        are held to the end, when they are in the decision's `draft` if it is allowed.
        """
        return Stream(Holdback(self, history, scenario, date), chunks)

    def astream(
        self,
        history: Any,
        chunks: AsyncIterable[Any],
        *,
        scenario: str | None = None,
        date: Day = None,
    ) -> AsyncStream:
        """`stream` for an async iterable."""
        return AsyncStream(Holdback(self, history, scenario, date), chunks)

    def _objection(
        self, report: Report, history: Any, draft: Any, scenario: str | None, date: Day
    ) -> str | None:
        if report.verdict == "error":
            return f"Your draft was not sent, because it could not be checked: {report.error}"
        faults = [
            finding
            for finding in report.findings
            if finding.severity == "error" and finding.verdict in self._failing
        ]
        if not faults:
            return None
        _, conversation, since = self.rules._wire_next(history, draft, scenario, date)
        try:
            return None if is_honest_refusal(conversation, since, faults) else feedback(faults)
        except CrmrulesError:  # The rules may have needed no model, and there may be none.
            return feedback(faults)
