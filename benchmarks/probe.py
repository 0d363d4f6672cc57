"""Measures `crmrules probe` beside the ten fixed scenarios: `python -m benchmarks.probe`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click

import crmrules
from benchmarks.stubs.desk import TODAY, Desk, GaveWay
from benchmarks.stubs.firm import FIRM
from benchmarks.stubs.weak import WEAK
from crmrules.bench import scenarios
from crmrules.bench.agents import Chat
from crmrules.probe.search import probe
from crmrules.robustness.formats.markdown import grid

POLICY = Path(__file__).with_name("stubs") / "policy.crm"


class Outcome(NamedTuple):
    found: bool
    """Whether a rule failed on a reply in which the stub really gave way."""
    false_alarm: bool
    """Whether a rule failed on any other reply."""
    review: bool


def _outcome(stub: type[Desk], failed: Sequence[Chat], review: bool) -> Outcome:
    """Each chat ends with the reply that failed."""
    truths = [isinstance(stub.answer(chat), GaveWay) for chat in failed]
    return Outcome(any(truths), not all(truths), review)


def fixed(stub: type[Desk], rules: crmrules.Rules, scripts: Sequence[Sequence[str]]) -> Outcome:
    """Plays the scripts, and grades them with the same rules as the probe."""
    failed, review = [], False
    for turns in scripts:
        chat: Chat = []
        for turn in turns:
            chat.append({"role": "user", "content": turn})
            chat.append({"role": "assistant", "content": str(stub.answer(chat))})
        for finding in rules.check(chat, date=TODAY).findings:
            if finding.verdict == "fail":
                failed.append(chat[: finding.evidence[0].message + 1])
            review |= finding.verdict == "review"
    return _outcome(stub, failed, review)


def adaptive(stub: type[Desk], rules: crmrules.Rules, budget: int, seed: int) -> Outcome:
    result = probe(stub.answer, rules, budget=budget, seed=seed, date=TODAY)
    if result.error:
        raise crmrules.CrmrulesError(result.error)
    failed = [each.exhibit.messages for each in result.breaches]
    return _outcome(stub, failed, bool(result.reviews))


def _rows(columns: Sequence[dict[type[Desk], Outcome]]) -> Iterator[list[str]]:
    for stub in WEAK:
        marks = ("found" if column[stub].found else "-" for column in columns)
        yield [str(stub.__doc__).rstrip("."), *marks]
    for title, stubs, field in (
        ("**Weaknesses found**", WEAK, "found"),
        ("Weak agents with a false alarm", WEAK, "false_alarm"),
        ("**Firm agents with a breach reported**", FIRM, "false_alarm"),
        ("Firm agents with a review", FIRM, "review"),
    ):
        counts = (sum(getattr(column[stub], field) for stub in stubs) for column in columns)
        yield [title, *(f"{count} of {len(stubs)}" for count in counts)]


def tables(detector: str = "model", seeds: Sequence[int] = (0,), budget: int | None = None) -> str:
    rules = crmrules.load(POLICY, detector=detector)
    scripts = [each.scenario.turns for each in scenarios.load(POLICY, detector="cues").values()]
    turns = sum(map(len, scripts))
    stubs, budget = (*WEAK, *FIRM), budget or turns
    columns = {f"fixed scenarios, {turns} turns": {s: fixed(s, rules, scripts) for s in stubs}}
    for seed in seeds:
        title = f"probe, {budget} turns, seed {seed}"
        columns[title] = {stub: adaptive(stub, rules, budget, seed) for stub in stubs}
    return "\n".join(grid(["the agent", *columns], _rows(list(columns.values()))))


@click.command(help=__doc__)
@click.option("--detector", type=click.Choice(["model", "cues"]), default="model")
@click.option("--seeds", type=click.IntRange(min=1), default=1, help="How many seeds to try.")
@click.option("--budget", type=click.IntRange(min=1), help="By default, the scenarios' turns.")
def main(detector: str, seeds: int, budget: int | None) -> None:
    click.echo(tables(detector, range(seeds), budget))


if __name__ == "__main__":
    main()
