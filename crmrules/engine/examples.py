"""Builds the trace that an example inside a rule stands for."""

from dataclasses import dataclass
from pathlib import Path

from crmrules.errors import TraceError
from crmrules.language.program import Example
from crmrules.terminal import plural
from crmrules.types.report import Report
from crmrules.types.trace import Message, ToolCall, Trace

_OUTCOMES = {"fail": "fails", "pass": "passes", "review": "goes to review"}
_WISHES = {"fail": "fail", "pass": "pass", "review": "go to review"}


@dataclass(frozen=True)
class ExampleResult:
    """How one example came out. A rule's severity plays no part in `actual`."""

    rule: str
    scenario: str | None
    path: str
    line: int
    text: str
    expected: str
    actual: str
    report: Report

    @property
    def ok(self) -> bool:
        return self.actual == self.expected

    def explain(self) -> list[str]:
        """For an example that does not hold: what went wrong, then what the rule found."""
        if self.actual == "error":
            return [f"error: {self.report.error}"]
        judged = sum(use.judged for use in self.report.rules)
        found = [f"found: {finding.message}" for finding in self.report.findings]
        return [
            f"should {_WISHES[self.expected]}, but {_OUTCOMES[self.actual]}",
            *(found or [f"the rule judged {plural(judged, 'event')}, and none broke it"]),
        ]


def traces_of(example: Example) -> list[Trace]:
    node = example.node
    if node.form == "trace":
        return _read(Path(node.span.source.path).parent / example.subject)
    messages = [Message(role="user", text=turn, opens_turn=True) for turn in example.after]
    if node.form == "call":
        call = ToolCall(name=example.subject, arguments=dict(example.arguments))
        messages.append(Message(role="assistant", calls=(call,)))
    else:
        messages.append(Message(role="assistant", text=example.subject))
    return [Trace(id=node.span.place, messages=tuple(messages), date=node.date)]


def _read(path: Path) -> list[Trace]:
    from crmrules.traces import read

    if not path.is_file():
        raise TraceError(f"{path}: no such trace file")
    traces = []
    for each in read([str(path.resolve())]):
        if not isinstance(each, Trace):
            raise TraceError(each.error)
        traces.append(each)
    if not traces:
        raise TraceError(f"{path}: the file holds no trace")
    return traces
