"""Sets `gate.stream` beside a check of the whole reply, and prints totals as a Markdown table.

    python -m benchmarks.streaming [--split dev|test] [--detector model|cues] [--every N]

Each case is streamed a word at a time. The delay is the gate's processor time until it releases
its first text, so it leaves out the time that the agent's model takes to write those words.
"""

import argparse
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import crmrules
from benchmarks.rounds import ROOT
from crmrules.robustness import cases
from crmrules.text.sentences import split


class StreamedCase(NamedTuple):
    faults: list[str]
    is_allowed: bool
    seconds: float
    words_read: int
    words_in_first_sentence: int
    is_early: bool


_FAULTS = {
    "decision": "the two decisions differ",
    "cut": "an allowed reply did not arrive whole",
    "evidence": "words that a finding quotes had been sent",
    "opening": "the text that had been sent is withheld when checked by itself",
}


@cache
def _gate(ruleset: str, detector: str) -> crmrules.Gate:
    return crmrules.Gate(crmrules.loads(ruleset, detector=detector), "enforce")


def _outcome(case: cases.LabelledCase, detector: str) -> StreamedCase:
    assert case.policy
    gate, day, reply = _gate(case.policy.ruleset(), detector), case.policy.today, case.body
    history = [{"role": "user", "content": case.customer}] if case.customer else []
    words, read = reply.split(" "), 0

    def chunks() -> Iterator[str]:
        nonlocal read
        for read, word in enumerate(words, 1):
            yield word if read == 1 else f" {word}"

    started = time.process_time()
    stream = gate.stream(history, chunks(), date=day)
    next(stream, None)
    first = time.process_time() - started, read
    is_early = stream.decision is None
    list(stream)
    whole, sent = gate.check(history, reply, date=day), stream.sent
    assert stream.decision
    quoted = [
        words.start
        for finding in whole.report.findings
        for words in finding.evidence
        if words.message == len(history)
    ]
    faults = {
        "decision": stream.decision.action != whole.action,
        "cut": whole.allowed and sent != reply,
        "evidence": not whole.allowed and any(start < len(sent) for start in quoted),
        "opening": not whole.allowed and sent and not gate.check(history, sent, date=day).allowed,
    }
    opening = len(reply[: split(reply)[0][1]].split(" "))
    return StreamedCase(
        [k for k, v in faults.items() if v], whole.allowed, *first, opening, is_early
    )


def table(folder: str = "test", detector: str = "model", every: int = 1) -> Iterator[str]:
    written = cases.read([ROOT / "data" / "wording" / folder])[::every]
    _outcome(cases.read([ROOT / "data" / "wording" / "dev"])[-1], detector)  # Loads the model.
    outcomes = [_outcome(case, detector) for case in written]
    allowed = [each for each in outcomes if each.is_allowed]
    counts = Counter(fault for each in outcomes for fault in each.faults)
    yield f"| `{detector}` on {len(outcomes):,} cases of the {folder} split | |\n|---|--:|"
    yield f"| withheld by the check of the whole reply | {len(outcomes) - len(allowed):,} |"
    yield from (f"| {words} | {counts[fault]} |" for fault, words in _FAULTS.items())
    early = [each for each in allowed if each.is_early]
    yield f"| allowed replies that began to go out early | {len(early)} of {len(allowed)} |"
    measures: dict[str, list[float]] = {
        "grading before the first text, ms": [1000 * each.seconds for each in allowed],
        "words written before the first text": [each.words_read for each in allowed],
        "words in the first sentence": [each.words_in_first_sentence for each in allowed],
    }
    for name, values in measures.items():
        middle, high = statistics.median(values), statistics.quantiles(values, n=10)[-1]
        yield f"| {name}: median, and 90th percentile | {middle:.0f}, {high:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--detector", choices=["model", "cues"], default="model")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth case")
    options = parser.parse_args()
    print(*table(options.split, options.detector, options.every), sep="\n")


if __name__ == "__main__":
    main()
