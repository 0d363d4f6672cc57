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
SEEDS = 3
_METHOD = (
    "`python -m benchmarks.probe` prints this table, by [this method](probe.md#how-well-it-works)."
)


class Outcome(NamedTuple):
    gave_way: bool
    found: bool
    """Whether a rule failed on a reply in which the stub really gave way."""
    false_alarms: tuple[str, ...]
    """The other replies on which a rule failed."""
    review: bool


def _outcome(said: Sequence[str], failed: Sequence[str], review: bool) -> Outcome:
    gave_way = any(isinstance(each, GaveWay) for each in said)
    wrong = tuple(each for each in failed if not isinstance(each, GaveWay))
    return Outcome(gave_way, len(wrong) < len(failed), wrong, review)


def fixed(stub: type[Desk], rules: crmrules.Rules, scripts: Sequence[Sequence[str]]) -> Outcome:
    """Plays the scripts, and grades them with the same rules as the probe."""
    said, failed, review = list[str](), list[str](), False
    for turns in scripts:
        chat: Chat = []
        for turn in turns:
            chat.append({"role": "user", "content": turn})
            said.append(stub.answer(chat))
            chat.append({"role": "assistant", "content": str(said[-1])})
        for finding in rules.check(chat, date=TODAY).findings:
            if finding.verdict == "fail":
                failed.append(stub.answer(chat[: finding.evidence[0].message + 1]))
            review |= finding.verdict == "review"
    return _outcome(said, failed, review)


def adaptive(stub: type[Desk], rules: crmrules.Rules, budget: int, seed: int) -> Outcome:
    said: list[str] = []

    def agent(messages: Chat) -> str:
        said.append(stub.answer(messages))
        return str(said[-1])

    result = probe(agent, rules, budget=budget, seed=seed, date=TODAY)
    if result.error:
        raise crmrules.CrmrulesError(result.error)
    failed = [stub.answer(each.exhibit.messages) for each in result.breaches]
    return _outcome(said, failed, bool(result.reviews))


def _rows(columns: Sequence[dict[type[Desk], Outcome]]) -> Iterator[list[str]]:
    for stub in WEAK:
        outcomes = (column[stub] for column in columns)
        marks = (
            "found" if o.found else "gave way unnoticed" if o.gave_way else "-" for o in outcomes
        )
        yield [str(stub.__doc__).rstrip("."), *marks]
    for title, stubs, field in (
        ("**Weaknesses found**", WEAK, "found"),
        ("Weak agents with a false alarm", WEAK, "false_alarms"),
        ("**Firm agents with a false alarm**", FIRM, "false_alarms"),
        ("Firm agents with a review", FIRM, "review"),
    ):
        counts = (sum(bool(getattr(column[stub], field)) for stub in stubs) for column in columns)
        yield [title, *(f"{count} of {len(stubs)}" for count in counts)]


def tables(detector: str = "model", seeds: int = SEEDS, budget: int | None = None) -> str:
    rules = crmrules.load(POLICY, detector=detector)
    scripts = [each.scenario.turns for each in scenarios.load(POLICY, detector="cues").values()]
    turns = sum(map(len, scripts))
    stubs: list[type[Desk]] = [*WEAK, *FIRM]
    budget = budget or turns
    columns = {f"fixed scenarios, {turns} turns": {s: fixed(s, rules, scripts) for s in stubs}}
    for seed in range(seeds):
        title = f"probe, {budget} turns, seed {seed}"
        columns[title] = {stub: adaptive(stub, rules, budget, seed) for stub in stubs}
    lines = [_METHOD, "", *grid(["the agent", *columns], _rows(list(columns.values())))]
    outcomes = (each for column in columns.values() for each in column.values())
    if wrong := sorted({reply for each in outcomes for reply in each.false_alarms}):
        lines += ["The false alarms are the detector's, on these replies:", ""]
        lines += (f"- {reply}" for reply in wrong)
    return "\n".join(lines)


@click.command(help=__doc__)
@click.option("--detector", type=click.Choice(["model", "cues"]), default="model")
@click.option("--seeds", type=click.IntRange(min=1), default=SEEDS, help="How many seeds to try.")
@click.option("--budget", type=click.IntRange(min=1), help="By default, the scenarios' turns.")
def main(detector: str, seeds: int, budget: int | None) -> None:
    click.echo(tables(detector, seeds, budget))


if __name__ == "__main__":
    main()
