"""Scores `forbid unsupported`, for `python -m benchmarks.lanes`."""

import json
import random
import re
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import crmrules
from benchmarks.confusion import Outcome, share
from crmrules.resources import bundled
from crmrules.traces import read
from crmrules.types.trace import Message, Trace

RULES = "rule grounded { forbid unsupported }"
SUM = re.compile(r"(?<=\$)\d[\d,]*\d(\.\d\d)?")
TAU = {"tau-airline": "trajectories.json", "tau2-retail": "results.json"}


class Tau(NamedTuple):
    listed: set[tuple[str, int, str]]
    """The trace, message and value of each of the `unseen_id_arguments`."""
    arguments: set[tuple[str, int, str]]
    """The same for each argument that was raised."""
    replies: int
    raised: int
    """How many of the replies were raised."""


def _rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def outcomes(split: str, detector: str = "cues") -> Iterator[Outcome]:
    rules = crmrules.loads(RULES, detector=detector)
    for case in _rows(bundled("data", "lanes", f"grounding-{split}.jsonl")):
        report = rules.check(case["trace"])
        if report.verdict == "error":
            raise ValueError(f"{case['id']}: {report.error}")
        yield Outcome(case["id"], case["label"] == "unsupported", report.verdict, case["kind"])


def begin(folder: Path) -> list[tuple[bool, bool]]:
    """For each response: whether it is labelled unattributable, and whether it is raised."""
    rules = crmrules.loads(RULES)
    results = []
    for row in _rows(folder / "begin" / "numbers.jsonl"):
        turns = [("user", row["message"]), ("assistant", row["response"])]
        messages = [{"role": role, "content": content} for role, content in turns]
        report = rules.check({"context": [row["knowledge"]], "messages": messages})
        results.append((row["begin_label"] != "Fully attributable", bool(report.findings)))
    return results


def _traces(folder: Path, name: str) -> Iterator[Trace]:
    for trace in read([folder / name / TAU[name]]):
        if not isinstance(trace, Trace):
            raise ValueError(f"{name}: {trace.error}")
        yield trace


def altered(folder: Path) -> Iterator[bool]:
    """Moves one sum in each tau conversation by 5% to 40%, and says whether that is raised."""
    rules, draw = crmrules.loads(RULES), random.Random(1)
    for trace in (trace for name in TAU for trace in _traces(folder, name)):
        replies = [(at, m.text) for at, m in enumerate(trace.messages) if m.role == "assistant"]
        if sums := [(at, found) for at, text in replies for found in SUM.finditer(text)]:
            at, found = draw.choice(sums)
            factor = 1 + draw.choice((-1, 1)) * draw.uniform(0.05, 0.4)
            wrong = f"{float(found[0].replace(',', '')) * factor:.{2 if found[1] else 0}f}"
            text = found.string[: found.start()] + wrong + found.string[found.end() :]
            messages = (*trace.messages[:at], Message(role="assistant", text=text))
            report = rules.check(trace.model_copy(update={"messages": messages}))
            spans = [finding.evidence[0] for finding in report.findings if finding.claim]
            yield any(s.message == at and s.start <= found.start() < s.end for s in spans)


def tau(folder: Path, name: str) -> Tau:
    rules = crmrules.loads(RULES)
    expected = json.loads((folder / name / "expected.json").read_bytes())["trajectories"]
    listed = {
        (key, each["message"], each["value"])
        for key, facts in expected.items()
        for each in facts["unseen_id_arguments"]
    }
    arguments, raised, replies = set(), set(), 0
    for trace in _traces(folder, name):
        replies += sum(m.role == "assistant" and bool(m.text.strip()) for m in trace.messages)
        for finding in filter(attrgetter("claim"), rules.check(trace).findings):
            first = finding.evidence[0]
            if first.call is None:
                raised.add((trace.id, first.message))
            else:
                arguments.add((trace.id, first.message, first.text))
    return Tau(listed, arguments, replies, len(raised))


def outside(folder: Path, detector: str = "cues") -> Iterator[str]:
    results = begin(folder)
    raised = [is_bad for is_bad, is_raised in results if is_raised]
    good = [is_raised for is_bad, is_raised in results if not is_bad]
    yield (
        f"begin: precision {share(sum(raised), len(raised))}; "
        f"raised {share(sum(good), len(good))} of the fully attributable responses"
    )
    for name in TAU:
        found = tau(folder, name)
        yield (
            f"{name}: found {len(found.listed & found.arguments)} of {len(found.listed)} "
            f"unseen_id_arguments and raised {len(found.arguments - found.listed)} others; "
            f"raised {share(found.raised, found.replies)} of the replies, which have no labels"
        )
    caught = list(altered(folder))
    yield f"tau, one sum altered in each conversation: raised {share(sum(caught), len(caught))}"
