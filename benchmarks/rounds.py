"""Runs the two sides of a row of `speed.py` in turns, each in a process of its own."""

import argparse
import io
import json
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from subprocess import PIPE
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
RELEASED = "b7f2daa"
INSTALL = {"invariant": "invariant-ai", "negspacy": "negspacy", "pytorch": "torch transformers"}
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}
QUIET = {
    "TRANSFORMERS_VERBOSITY": "error",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}
TURNS = 20

Job = dict[str, Any]
Row = tuple[str, str, str, str, str]


@cache
def _released() -> tempfile.TemporaryDirectory[str]:
    """The released commit, in a folder that lasts as long as this process."""
    folder = tempfile.TemporaryDirectory()
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASED])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder.name, filter="data")
    return folder


class Contender:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def ask(self, question: Any) -> Job:
        assert self._process.stdin and self._process.stdout
        print(json.dumps(question), file=self._process.stdin, flush=True)
        answer: Job = json.loads(self._process.stdout.readline() or sys.exit("a side has failed"))
        return answer


def _start(
    name: str, job: Job, python: str, running: ExitStack, **variables: str
) -> Contender | None:
    command = [python, str(Path(__file__).with_name("sides.py")), name]
    environment = os.environ | ONE_THREAD | QUIET | variables
    process = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True, env=environment)
    side = Contender(running.enter_context(process))
    return None if "missing" in side.ask(job) else side


def version(name: str, job: Job, running: ExitStack, *, released: bool = False) -> Contender:
    """A side that runs this tree, or the released commit."""
    tree = _released().name if released else str(ROOT)
    return _start(name, job, sys.executable, running, PYTHONPATH=tree) or sys.exit("run `uv sync`")


def _peer(name: str, job: Job, running: ExitStack, options: argparse.Namespace) -> Contender | None:
    if name == RELEASED:
        return version("ours", job, running, released=True)
    started = (_start(name, job, python, running) for python in (sys.executable, *options.peers))
    return next(filter(None, started), None)


def timed(job: Job, peer: str | None, options: argparse.Namespace) -> tuple[float, float]:
    """The seconds that we and the peer take. A peer that is not installed takes none."""
    items, size = job["items"], -(-len(job["items"]) // TURNS)
    batches = [job["warm_up"], *(items[at : at + size] for at in range(0, len(items), size))]
    seconds = []
    with ExitStack() as running:
        ours = version("ours_with_tokens" if peer == "pytorch" else "ours", job, running)
        theirs = _peer(peer, job, running, options) if peer else None
        for batch in batches:
            mine = ours.ask(batch)
            other = theirs.ask(mine["found"] if peer == "pytorch" else batch) if theirs else None
            if other and peer == "invariant" and other["found"] != mine["found"]:
                sys.exit("the two rulesets are not equivalent: they flag different traces")
            seconds.append((mine[options.clock], other[options.clock] if other else 0))
    return sum(mine for mine, _ in seconds[1:]), sum(other for _, other in seconds[1:])


def goal(words: str, is_met: bool) -> str:
    return f"{words}: {'met' if is_met else 'missed'}"


def compared(
    work: str, job: Job, peer: str, label: str, target: float | None, options: argparse.Namespace
) -> Row:
    job = {**job, "items": job["items"][: options.limit]}
    rounds = [timed(job, peer, options) for _ in range(options.rounds)]
    count, wanted = len(job["items"]), f"{target:g}× or more" if target else ""
    work, ours = work.format(count), f"{statistics.median(count / a for a, _ in rounds):,.1f}/s"
    if not all(other for _, other in rounds):
        return work, ours, f"not measured: `pip install {INSTALL[peer]}`", "", wanted
    theirs = f"{label}: {statistics.median(count / other for _, other in rounds):,.1f}/s"
    ratios = [other / mine for mine, other in rounds]
    ratio = statistics.median(ratios)
    spread = f"{ratio:.2f}× ({min(ratios):.2f} to {max(ratios):.2f})"
    return work, ours, theirs, spread, goal(wanted, ratio >= target) if target else "none"
