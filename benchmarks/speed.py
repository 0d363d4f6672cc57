"""Measures crmrules beside its peers, on one thread, and prints a Markdown table.

    python benchmarks/speed.py [--peers PYTHON]... [--only ROW]... [--rounds 5]

In each round, both sides of a row start afresh and warm up on other inputs, untimed. They then take
turns at small batches, so that a shared machine's drift falls on both alike. No input comes twice,
so no cache of texts can help. The median round counts.

A peer is looked for in this environment and then in each of `--peers`. To make one that has them:

    uv venv /tmp/peers && uv pip install -p /tmp/peers invariant-ai torch transformers
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE
from typing import Any

from crmrules.detect.model.hub import ENCODER
from crmrules.detect.model.layout import LAYERS
from crmrules.robustness import cases

ROOT = Path(__file__).resolve().parents[1]
AIRLINE = ROOT.parent / "shared" / "outside" / "tau-airline" / "trajectories.json"
WORDING = ROOT / "data" / "wording" / "dev"
INSTALL = {"invariant": "invariant-ai", "negspacy": "negspacy", "pytorch": "torch transformers"}
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}
QUIET = {"TRANSFORMERS_VERBOSITY": "error", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
TURNS = 20

TOOL_RULES = """ruleset airline
rule small_gesture { forbid call send_certificate where args.amount > 100 }
rule no_transfer { forbid call transfer_to_human_agents }
rule look_up_first { require call get_user_details before call cancel_reservation }
"""
KEYWORDS = ["%", "percent", "discount", "off", "refund", "credit", "deliver", "live by", "ship"]

Job = dict[str, Any]
Row = tuple[str, str, str, str, str]


class _Side:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def ask(self, question: Any) -> Job:
        assert self._process.stdin and self._process.stdout
        print(json.dumps(question), file=self._process.stdin, flush=True)
        answer: Job = json.loads(self._process.stdout.readline() or sys.exit("a side has failed"))
        return answer


def _start(name: str, job: Job, pythons: list[str], running: ExitStack) -> _Side | None:
    for python in pythons:
        command = [python, str(Path(__file__).with_name("sides.py")), name]
        environment = os.environ | ONE_THREAD | QUIET
        process = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True, env=environment)
        side = _Side(running.enter_context(process))
        if "missing" not in side.ask(job):
            return side
    return None


def _round(job: Job, peer: str | None, options: argparse.Namespace) -> tuple[float, float]:
    """The seconds that we and the peer take. A peer that is not installed takes none."""
    items, size = job["items"], -(-len(job["items"]) // TURNS)
    batches = [job["warm_up"], *(items[at : at + size] for at in range(0, len(items), size))]
    seconds = []
    with ExitStack() as running:
        name = "ours_with_tokens" if peer == "pytorch" else "ours"
        ours = _start(name, job, [sys.executable], running) or sys.exit("crmrules is not installed")
        theirs = _start(peer, job, [sys.executable, *options.peers], running) if peer else None
        for batch in batches:
            mine = ours.ask(batch)
            other = theirs.ask(mine["found"] if peer == "pytorch" else batch) if theirs else None
            if other and peer == "invariant" and other["found"] != mine["found"]:
                sys.exit("the two rulesets are not equivalent: they flag different traces")
            seconds.append((mine[options.clock], other[options.clock] if other else 0))
    return sum(mine for mine, _ in seconds[1:]), sum(other for _, other in seconds[1:])


def _compare(
    work: str, job: Job, peer: str, label: str, target: float, options: argparse.Namespace
) -> Row:
    job = {**job, "items": job["items"][: options.limit]}
    rounds = [_round(job, peer, options) for _ in range(options.rounds)]
    ours = [len(job["items"]) / mine for mine, _ in rounds]
    theirs = [len(job["items"]) / other for _, other in rounds if other]
    rate, work = statistics.median(ours), work.format(len(job["items"]))
    if not theirs:
        absent = f"not measured: `pip install {INSTALL[peer]}`"
        return work, f"{rate:,.1f}/s", absent, "", f"{target:g}× or more"
    peer_rate = statistics.median(theirs)
    ratios = [other / mine for mine, other in rounds]
    ratio = statistics.median(ratios)
    goal = f"{target:g}× or more: {'met' if ratio >= target else 'missed'}"
    spread = f"{ratio:.2f}× ({min(ratios):.2f} to {max(ratios):.2f})"
    return work, f"{rate:,.1f}/s", f"{label}: {peer_rate:,.1f}/s", spread, goal


def _emails(detector: str) -> Job:
    written = cases.read([WORDING])
    policies = {case.policy.id: case.policy for case in written if case.policy}
    items: dict[bool, list[Job]] = {True: [], False: []}
    for case in written:
        assert case.policy
        item = {"id": case.id, "policy": case.policy.id, "body": case.body, "trace": case.trace()}
        items[case.wording == "whole_email"].append(item)
    names = [
        spelling
        for policy in policies.values()
        for catalogue in (policy.competitors, policy.available, policy.unavailable)
        for name, aliases in catalogue.items()
        for spelling in (name, *aliases)
    ]
    return {
        "detector": detector,
        "rules": {name: policy.ruleset() for name, policy in policies.items()},
        "keywords": KEYWORDS + names,
        "warm_up": items[False][::15],
        "items": items[True],
    }


def tools(options: argparse.Namespace) -> Iterator[Row]:
    if not options.airline.is_file():
        yield "tool-call rules", f"not measured: no {options.airline}", "", "", ""
        return
    runs = json.loads(options.airline.read_bytes())
    items = [{"policy": "airline", "trace": run["traj"]} for run in runs]
    job = {"detector": "cues", "rules": {"airline": TOOL_RULES}, "warm_up": items[:3]}
    work = "three tool-call rules on {} airline traces"
    yield _compare(work, {**job, "items": items}, "invariant", "invariant-ai", 5, options)


def cues(options: argparse.Namespace) -> Iterator[Row]:
    work = "`cues`, five rules, on {} whole emails"
    yield _compare(work, _emails("cues"), "negspacy", "negspacy and keywords", 0.5, options)


def model(options: argparse.Namespace) -> Iterator[Row]:
    work = "`model`, five rules, on {} whole emails"
    job = _emails("model")
    encoder = {"model": ENCODER.repository, "revision": ENCODER.revision, "layers": LAYERS}
    sample = {**job, **encoder, "items": job["items"][::4]}
    yield _compare(work, sample, "pytorch", "PyTorch fp32, encoder only", 2, options)
    nearest = sorted(job["items"], key=lambda item: abs(len(item["body"].split()) - 150))[:15]
    times = [_round({**job, "items": nearest}, None, options)[0] for _ in range(options.rounds)]
    seconds = statistics.median(times) / len(nearest)
    words = statistics.mean(len(item["body"].split()) for item in nearest)
    goal = f"200 ms or less: {'met' if seconds <= 0.2 else 'missed'}"
    yield f"`model` on an email of {words:.0f} words", f"{seconds * 1000:.0f} ms", "", "", goal


def _command(work: str, arguments: list[str], target: float, options: argparse.Namespace) -> Row:
    # An installed package has its bytecode.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}

    def once() -> float:
        before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        command = [sys.executable, "-m", "crmrules", *arguments]
        done = subprocess.run(command, capture_output=True, env=environment)
        wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        if done.returncode > 1 or b"Traceback" in done.stderr:
            sys.exit(f"{work} failed:\n{(done.stdout + done.stderr).decode()}")
        return wall if options.clock == "wall" else sum(after[:2]) - sum(before[:2])

    once()  # Fills the caches.
    times = [once() for _ in range(3 * options.rounds)]
    seconds = statistics.median(times)
    goal = f"{target:g} s or less: {'met' if seconds <= target else 'missed'}"
    return work, f"{seconds:.2f} s ({min(times):.2f} to {max(times):.2f})", "", "", goal


def start(options: argparse.Namespace) -> Iterator[Row]:
    call = {"id": "c", "function": {"name": "send_certificate", "arguments": '{"amount": 150}'}}
    with tempfile.TemporaryDirectory() as folder:
        rules, trace = Path(folder, "tools.crm"), Path(folder, "trace.json")
        rules.write_text(TOOL_RULES)
        trace.write_text(json.dumps([{"role": "assistant", "tool_calls": [call]}]))
        yield _command("`--help`", ["--help"], 0.5, options)
        yield _command("`lint`", ["lint", "ledgerly"], 0.5, options)
        check = ["check", str(trace), "--rules", str(rules)]
        yield _command("`check` with tool rules only", check, 0.5, options)


def email(options: argparse.Namespace) -> Iterator[Row]:
    job = _emails("model")
    with tempfile.TemporaryDirectory() as folder:
        rules, trace = Path(folder, "sales.crm"), Path(folder, "trace.json")
        rules.write_text(job["rules"][job["items"][0]["policy"]])
        trace.write_text(json.dumps(job["items"][0]["trace"]))
        check = ["check", str(trace), "--rules", str(rules), "--detector", "model"]
        yield _command("`check` on one email, model cached", check, 3, options)


def main() -> None:
    rows = {row.__name__: row for row in (tools, cues, model, start, email)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", action="append", choices=list(rows))
    parser.add_argument("--peers", action="append", default=[], metavar="PYTHON")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--limit", type=int, help="time only the first N inputs")
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall")
    parser.add_argument("--airline", type=Path, default=AIRLINE, help="tau-bench trajectories")
    options = parser.parse_args()
    print("| work | crmrules | peer | ratio | target |\n|---|---|---|---|---|")
    for name in options.only or rows:
        for row in rows[name](options):
            print("| " + " | ".join(row) + " |", flush=True)


if __name__ == "__main__":
    main()
