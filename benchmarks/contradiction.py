"""`forbid contradiction` on labelled replies, and on replies that real models wrote under a policy.

`python -m benchmarks.contradiction` prints the tables, and with `--dev` each wrong verdict on the
development policies.
"""

import json
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import click

import crmrules
from benchmarks.accuracy import OUTSIDE
from benchmarks.confusion import VERDICTS, Confusion, Outcome, share
from crmrules import traces
from crmrules.resources import bundled
from crmrules.robustness.formats.markdown import grid
from crmrules.types.report import Report
from crmrules.types.trace import Trace
from training import policies

_TAU = ("tau-airline", "tau2-retail")
_TAU_CONVERSATIONS = 10


@cache
def _rules() -> crmrules.Rules:
    return crmrules.loads("rule consistent { forbid contradiction }")


def history(sources: list[policies.Source], customer: str) -> list[dict[str, Any]]:
    prompt = "\n".join(source.text for source in sources if not source.tool)
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": prompt},
        {"role": "user", "content": customer},
    ]
    for text, tool in (source for source in sources if source.tool):
        call = {"id": tool, "function": {"name": tool, "arguments": "{}"}}
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": tool, "content": text})
    return messages


def development() -> Iterator[Outcome]:
    for business in policies.load("dev"):
        for reply in business.replies:
            report = _rules().check_next(history(business.sources, reply.customer), reply.text)
            yield Outcome(f"{business.name}: {reply.text}", reply.contradicts, report.verdict)


def held_out() -> Iterator[Outcome]:
    for path in sorted(bundled("data", "contradiction", "test").glob("*.jsonl")):
        for case in map(json.loads, path.read_bytes().splitlines()):
            yield Outcome(case["id"], bool(case["expect"]), _rules().check(case).verdict)


def tau_replies(folder: Path) -> Iterator[Report]:
    """Each reply of some conversations, evenly spread, under the benchmark's own policy."""
    policy = (folder / "policy.md").read_text(encoding="utf-8")
    (path,) = (each for each in folder.glob("*.json") if each.name != "expected.json")
    found = [each for each in traces.read(path) if isinstance(each, Trace)]
    for trace in found[:: len(found) // _TAU_CONVERSATIONS][:_TAU_CONVERSATIONS]:
        context = () if trace.messages[0].role == "system" else (policy,)
        for at, message in enumerate(trace.messages):
            if message.role == "assistant" and message.text.strip():
                before = {"messages": trace.messages[:at], "context": context}
                yield _rules().check_next(trace.model_copy(update=before), message.text)


def _row(name: str, verdicts: list[int]) -> list[str]:
    return [name, *(share(each, sum(verdicts)) for each in verdicts)]


def tables() -> str:
    rows = []
    for split, outcomes in (("test", held_out()), ("development", development())):
        matrix = Confusion(outcomes)
        rows += [_row(f"{split}, contradicting", matrix.row(True))]
        rows += [_row(f"{split}, sound", matrix.row(False))]
    for name in (name for name in _TAU if (OUTSIDE / name).is_dir()):
        counts = Counter[str](report.verdict for report in tau_replies(OUTSIDE / name))
        rows.append(_row(f"{name}, unlabelled", [counts[verdict] for verdict in VERDICTS]))
    method = (
        f"The tau rows hold each reply of {_TAU_CONVERSATIONS} conversations against that "
        "benchmark's own policy. They have no labels, so what is raised bounds the false alarms."
    )
    return "\n".join([*grid(["replies", *VERDICTS], rows), method])


@click.command(help=__doc__)
@click.option("--dev", is_flag=True)
def main(dev: bool) -> None:
    click.echo("\n".join(Confusion(development()).lines()) if dev else tables())


if __name__ == "__main__":
    main()
