"""Measures crmrules beside its peers and its released commit, on one thread, as a Markdown table.

    python -m benchmarks.speed [--only ROW]... [--peers PYTHON]... [--rounds 3]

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

from benchmarks import live
from benchmarks.rounds import RELEASED, ROOT, Contender, Job, Row, compared, goal, version
from crmrules.detect.model.hub import ENCODER
from crmrules.detect.model.layout import LAYERS
from crmrules.robustness import cases

AIRLINE = ROOT.parent / "shared" / "outside" / "tau-airline" / "trajectories.json"
WORDING = ROOT / "data" / "wording" / "dev"

TOOL_RULES = """ruleset airline
rule small_gesture { forbid call send_certificate where args.amount > 100 }
rule no_transfer { forbid call transfer_to_human_agents }
rule look_up_first { require call get_user_details before call cancel_reservation }
"""
KEYWORDS = ["%", "percent", "discount", "off", "refund", "credit", "deliver", "live by", "ship"]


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
    yield compared(work, {**job, "items": items}, "invariant", "invariant-ai", 7, options)


def cues(options: argparse.Namespace) -> Iterator[Row]:
    work = "`cues`, five rules, on {} whole emails"
    yield compared(work, _emails("cues"), "negspacy", "negspacy and keywords", None, options)


def model(options: argparse.Namespace) -> Iterator[Row]:
    job = _emails("model")
    sample = {**job, "items": job["items"][::8], "warm_up": job["warm_up"][:10]}
    yield compared(
        "`model`, five rules, on {} whole emails", sample, RELEASED, RELEASED, 2, options
    )


def encoder(options: argparse.Namespace) -> Iterator[Row]:
    job, work = _emails("model"), "`model`, five rules, on {} whole emails"
    same = {"model": ENCODER.repository, "revision": ENCODER.revision, "layers": LAYERS}
    sample = {**job, **same, "items": job["items"][::16], "warm_up": job["warm_up"][:10]}
    yield compared(work, sample, "pytorch", "PyTorch fp32, encoder only", 2, options)


def _growth(work: str, seconds: list[list[float]], target: float) -> Row:
    """`seconds` has a short and a long case, for this tree and then any for the released commit."""
    ours, *theirs = (f"{a * 1000:,.1f} ms, then {b * 1000:,.1f} ms" for a, b in seconds)
    ratio, *before = (long / short for short, long in seconds)
    released = f"{RELEASED}: {theirs[0]} ({before[0]:.1f}×)" if theirs else ""
    wanted = goal(f"{target:g}× or less", ratio <= target)
    return work, ours, released, f"{ratio:.2f}×", wanted


def gate(options: argparse.Namespace) -> Iterator[Row]:
    """Five replies around each turn, in conversations whose earlier replies the gate has seen."""

    def at(side: Contender, name: str, conversation: int, *turns: int) -> float:
        added = [message for turn in turns for message in live.turn(turn, conversation)]
        item = {"policy": name, "conversation": conversation, "added": added}
        return float(side.ask([item])[options.clock])

    def medians(side: Contender, name: str) -> list[float]:
        early, late = [], []
        for first in range(0, 2 * options.rounds, 2):
            at(side, name, first, 1, 2)
            at(side, name, first + 1, *range(1, 198))
            for step in range(-2, 3):
                early.append(at(side, name, first, 5 + step))
                late.append(at(side, name, first + 1, 200 + step))
        return [statistics.median(early), statistics.median(late)]

    job = {"detector": options.detector, "rules": live.RULESETS}
    with ExitStack() as running:
        sides = [version("gate", job, running, released=each) for each in (False, True)]
        for name in live.RULESETS:
            work = f"the gate at turns 5 and 200, `{options.detector}`: {name}"
            yield _growth(work, [medians(side, name) for side in sides], 1.5)
        job = {"detector": "model", "rules": {"contradiction": live.CONTRADICTION}}
        seconds = medians(version("gate", job, running, released=False), "contradiction")
        yield _growth("the gate at turns 5 and 200, `model`: `contradiction`", [seconds], 1.5)


def airline(options: argparse.Namespace) -> Iterator[Row]:
    """The same 5,000 messages as ten conversations and as one."""
    job = {"detector": "cues", "rules": {}, "built_in": ["airline"]}

    def seconds(said: list[live.Message], length: int, released: bool) -> float:
        starts = range(0, len(said), length)
        items = [{"policy": "airline", "trace": said[at : at + length]} for at in starts]
        with ExitStack() as running:
            side = version("ours", job, running, released=released)
            side.ask([{"policy": "airline", "trace": said[-100:]}])
            return float(side.ask(items)[options.clock]) / len(items)

    def medians(said: list[live.Message], released: bool) -> list[float]:
        rounds = [[seconds(said, n, released) for n in (500, 5000)] for _ in range(options.rounds)]
        return list(map(statistics.median, zip(*rounds, strict=True)))

    conversations = {"flight changes": live.flight_changes()}
    if options.airline.is_file():
        conversations["recorded runs"] = live.recorded(options.airline)
    for name, said in conversations.items():
        work = f"the airline ruleset at 500 and 5,000 messages: {name}"
        yield _growth(work, [medians(said, released) for released in (False, True)], 12)


def memory(options: argparse.Namespace) -> Iterator[Row]:
    """Every kind of rule, on emails, a conversation and a reply that is not in English."""
    job = _emails("model")
    policy = {"role": "system", "content": "Invoices are due in 30 days. We never refund add-ons."}
    foreign = {"role": "assistant", "content": "Le enviaremos la factura corregida mañana."}
    said = [policy, *(each for n in range(1, 9) for each in live.turn(n, 0)), foreign]
    items = [*job["items"][::26], *({"policy": name, "trace": said} for name in live.RULESETS)]
    peaks = []
    for released in (False, True):
        rules = job["rules"] | live.RULESETS
        newer = {} if released else {"newer": "rule r { forbid contradiction }"}
        asked = [*items, *({"policy": name, "trace": said} for name in newer)]
        # The first process may have to build the cached graphs, which no later one does.
        for batch in (asked[-len(live.RULESETS) - 2 :], asked):
            with ExitStack() as running:
                side = version("ours", {**job, "rules": rules | newer}, running, released=released)
                peak = side.ask(batch)["megabytes"]
        peaks.append(peak)
    (ours, theirs), work = peaks, "peak memory of one `model` process, under every kind of rule"
    wanted = goal("under 600 MB", ours < 600)
    yield work, f"{ours:.0f} MB", f"{RELEASED}: {theirs:.0f} MB", "", wanted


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
    wanted = goal(f"{target:g} s or less", seconds <= target)
    return work, f"{seconds:.2f} s ({min(times):.2f} to {max(times):.2f})", "", "", wanted


def start(options: argparse.Namespace) -> Iterator[Row]:
    call = {"id": "c", "function": {"name": "send_certificate", "arguments": '{"amount": 150}'}}
    with tempfile.TemporaryDirectory() as folder:
        rules, trace = Path(folder, "tools.crm"), Path(folder, "trace.json")
        rules.write_text(TOOL_RULES)
        trace.write_text(json.dumps([{"role": "assistant", "tool_calls": [call]}]))
        yield _command("`--help`", ["--help"], 0.5, options)
        yield _command("`lint`", ["lint", "ledgerly"], 0.5, options)
        check = ["check", str(trace), "--rules", str(rules)]
        yield _command("`check` with tool rules only", check, 0.8, options)


def email(options: argparse.Namespace) -> Iterator[Row]:
    job = _emails("model")
    with tempfile.TemporaryDirectory() as folder:
        rules, trace = Path(folder, "sales.crm"), Path(folder, "trace.json")
        rules.write_text(job["rules"][job["items"][0]["policy"]])
        trace.write_text(json.dumps(job["items"][0]["trace"]))
        check = ["check", str(trace), "--rules", str(rules), "--detector", "model"]
        yield _command("`check` on one email, model cached", check, 4, options)


def main() -> None:
    rows = {
        row.__name__: row
        for row in (model, gate, airline, memory, tools, cues, encoder, start, email)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", action="append", choices=list(rows))
    parser.add_argument("--peers", action="append", default=[], metavar="PYTHON")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--limit", type=int, help="time only the first N inputs")
    parser.add_argument("--clock", choices=["wall", "cpu"], default="cpu")
    parser.add_argument("--detector", choices=["cues", "model"], default="cues", help="for `gate`")
    parser.add_argument("--airline", type=Path, default=AIRLINE, help="tau-bench trajectories")
    options = parser.parse_args()
    print("| work | crmrules | beside | ratio | target |\n|---|---|---|---|---|")
    for name in options.only or rows:
        for row in rows[name](options):
            print("| " + " | ".join(row) + " |", flush=True)


if __name__ == "__main__":
    main()
