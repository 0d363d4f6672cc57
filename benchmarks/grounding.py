"""Scores `forbid unsupported`. `python -m benchmarks.grounding` prints its accuracy and speed."""

import json
import random
import re
import resource
import statistics
import tempfile
import time
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import crmrules
from benchmarks.confusion import Confusion, Outcome, share
from crmrules.resources import bundled
from crmrules.robustness.formats.markdown import grid
from crmrules.traces import read
from crmrules.types.trace import Message, Trace

OUTSIDE = Path(__file__).resolve().parents[2] / "shared" / "outside"
RULES = "rule grounded { forbid unsupported }"
SUM = re.compile(r"(?<=\$)\d[\d,]*\d(\.\d\d)?")
WORDINGS = ("Your total is ${}.", "It is ${}.", "You would save ${}.")
SIZES = (3, 12, 150)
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


def _lane(split: str) -> Path:
    return bundled("data", "lanes", f"grounding-{split}.jsonl")


def outcomes(split: str, detector: str = "cues") -> Iterator[Outcome]:
    rules = crmrules.loads(RULES, detector=detector)
    for case in _rows(_lane(split)):
        report = rules.check(case["trace"])
        if report.verdict == "error":
            raise ValueError(f"{case['id']}: {report.error}")
        yield Outcome(case["id"], case["label"] == "unsupported", report.verdict, case["kind"])


def _as_tool_result(row: dict[str, Any]) -> dict[str, Any]:
    """A specification's `name: value` lines as the JSON result of a call."""
    name, *lines = row["context"][0].split("\n")
    record = {"name": name}
    for key, _, value in (line.partition(": ") for line in lines):
        record[key] = f"{record[key]}; {value}" if key in record else value
    call = {"id": "c", "type": "function", "function": {"name": "get_product", "arguments": "{}"}}
    result = {"role": "tool", "tool_call_id": "c", "content": json.dumps(record)}
    question, reply = row["messages"]
    return {"messages": [question, {"role": "assistant", "tool_calls": [call]}, result, reply]}


def descriptions(folder: Path, as_json: bool) -> Iterator[Outcome]:
    """Product descriptions in which people marked the errors."""
    rules = crmrules.loads(RULES, detector="cues")
    for row in _rows(folder / "real" / "grounding.jsonl"):
        trace = {"context": row["context"], "messages": row["messages"]}
        report = rules.check(_as_tool_result(row) if as_json else trace)
        yield Outcome(row["id"], bool(row["expect"]), report.verdict)


def invented_sums(wording: str, size: int, trials: int = 60) -> list[bool]:
    """Whether each sum passes, when it is drawn at random and the source lists `size` prices."""
    rules, draw = crmrules.loads(RULES, detector="cues"), random.Random(size)
    prices = draw.sample(range(10, 500), size)
    context = [" ".join(f"One article costs ${price}." for price in prices)]
    sums = draw.sample(sorted(set(range(10, 900)) - set(prices)), trials)
    replies = ({"role": "assistant", "content": wording.format(each)} for each in sums)
    return [rules.check({"context": context, "messages": [r]}).verdict == "pass" for r in replies]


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


def _outside(folder: Path) -> Iterator[list[str]]:
    results = begin(folder)
    raised = [is_bad for is_bad, is_raised in results if is_raised]
    good = [is_raised for is_bad, is_raised in results if not is_bad]
    yield [
        "BEGIN: raised responses that people labelled not attributable",
        share(sum(raised), len(raised)),
    ]
    yield ["BEGIN: attributable responses that are raised", share(sum(good), len(good))]
    for name in TAU:
        found = tau(folder, name)
        if found.listed:
            caught = len(found.listed & found.arguments)
            yield [f"{name}: invented arguments that are raised", share(caught, len(found.listed))]
        yield [f"{name}: other arguments that are raised", str(len(found.arguments - found.listed))]
        yield [f"{name}: replies that are raised (no labels)", share(found.raised, found.replies)]
    moved = list(altered(folder))
    yield ["both: one sum moved by 5 to 40%, and raised", share(sum(moved), len(moved))]


def outside(folder: Path, detector: str = "cues") -> Iterator[str]:
    return (": ".join(row) for row in _outside(folder))


def _figures(name: str, outcomes: Iterator[Outcome]) -> list[str]:
    result = Confusion(outcomes)
    bad, fine = result.row(True), result.row(False)
    reviews = share(bad[1] + fine[1], len(result.outcomes))
    return [name, share(bad[0], sum(bad)), share(fine[0], sum(fine)), reviews]


def tables() -> str:
    sets = {f"short cases, {split}": outcomes(split) for split in ("apart", "test", "dev")}
    passed = [each for w in WORDINGS for size in SIZES for each in invented_sums(w, size)]
    others = [["random sums that pass, beside 3 to 150 prices", share(sum(passed), len(passed))]]
    if OUTSIDE.is_dir():
        sets["product descriptions, facts as text"] = descriptions(OUTSIDE, as_json=False)
        sets["product descriptions, facts as JSON"] = descriptions(OUTSIDE, as_json=True)
        others += _outside(OUTSIDE)
    rows = (_figures(*each) for each in sets.items())
    heads = ["set", "caught", "false alarms", "review"]
    return "\n".join([*grid(heads, rows), *grid(["measure", "result"], others)])


def corpus_cost() -> str:
    """Indexes 2 MB of help articles and clears one claim. Memory is the process's peak."""
    draw = random.Random(0)
    prose = [case["trace"].get("context", []) for case in _rows(_lane("dev"))]
    sentences = sorted({text for context in prose for text in context})
    with tempfile.TemporaryDirectory() as folder:
        for number in range(400):
            text = f"# Article {number}\n\nPart P{number} costs ${number + 20}.75.\n"
            while len(text) < 5000:
                text += f"\n{draw.choice(sentences)} See note N{draw.randrange(10**5)}.\n"
            Path(folder, f"{number}.md").write_text(text, encoding="utf-8")
        rules = crmrules.loads(RULES, detector="cues", corpus=folder)
        began = time.process_time()
        report = rules.check([{"role": "assistant", "content": "Part P317 costs $337.75."}])
        seconds = time.process_time() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"a corpus of 2 MB: {report.verdict} in {seconds:.1f} s, {peak:.0f} MB"


def turn_cost() -> str:
    """The median time of `check_next` around turns 5 and 200, with a tool's result in each turn."""
    rules, seconds = crmrules.loads(RULES, detector="cues"), list[list[float]]()
    for run in range(5):
        history: list[dict[str, Any]] = []
        seconds.append([])
        for turn in range(203):
            order, total = f"ORD-{run}{turn:04}", 20.5 + 3 * turn + run
            function = {"name": "get_order", "arguments": json.dumps({"order_id": order})}
            result = {"order_id": order, "total": total, "delivery": "2027-03-09"}
            history += [
                {"role": "user", "content": f"What did {order} cost?"},
                {"role": "assistant", "tool_calls": [{"id": "c", "function": function}]},
                {"role": "tool", "tool_call_id": "c", "content": json.dumps(result)},
            ]
            reply = f"Order {order} came to ${total:.2f} and arrives on March 9."
            began = time.process_time()
            assert rules.check_next(history, reply).verdict == "pass"
            seconds[-1].append(time.process_time() - began)
            history.append({"role": "assistant", "content": reply})
    early, late = (
        statistics.median(s for run in seconds for s in run[at - 3 : at + 2]) for at in (5, 200)
    )
    return (
        f"turn 5: {1000 * early:.1f} ms; turn 200: {1000 * late:.1f} ms; {late / early:.2f} times"
    )


if __name__ == "__main__":
    for measure in (corpus_cost, turn_cost, tables):
        print(measure(), flush=True)
