"""Grades generated wording against each rule, and shrinks what goes wrong."""

import datetime
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from crmrules.api import Rules
from crmrules.detect import get_detector
from crmrules.errors import CrmrulesError
from crmrules.language import types
from crmrules.robustness import search
from crmrules.robustness.families import FAMILIES, Family, Paraphrase, Seed, paraphrases, seeds_for
from crmrules.robustness.grader import Target, targets
from crmrules.robustness.premises import premises_for
from crmrules.robustness.table import Mistake, Pool, RuleRow, Table
from crmrules.robustness.tally import Tally, Verdict, mistake

SHRINK_TRIES = 12
"""How many more drafts may be graded to shrink one failure."""
WITHHELD = "[withheld: it spells a secret]"


class PlannedRow(NamedTuple):
    """A row that is yet to be measured."""

    target: Target
    family: Family
    seeds: Sequence[Seed]


def cells(rules: Rules, date: datetime.date | None = None) -> Iterator[PlannedRow]:
    for target in targets(rules):
        found = list(premises_for(target, date))
        for family in FAMILIES:
            if seeds := seeds_for(family, target, found, date):
                yield PlannedRow(target, family, seeds)


def measure(
    rules: Rules,
    *,
    detector: str,
    seed: int,
    examples: int,
    date: datetime.date | None = None,
    shrink: bool = True,
    watch: Callable[[Sequence[PlannedRow]], Iterable[PlannedRow]] = iter,
) -> Table:
    """Grades up to `examples` different drafts a row. `watch` may show progress."""
    with search.leaving_no_files():
        planned = list(cells(rules, date))
        measured = {cell.target.name for cell in planned}
        skipped = {t.name: _why_not(t) for t in targets(rules) if t.name not in measured}
        if not planned:
            reasons = "".join(f"\n  {rule}: {why}" for rule, why in skipped.items())
            raise CrmrulesError(f"`{rules.name}` has no rule to write paraphrases for{reasons}")
        rows = tuple(_row(cell, seed, examples, shrink) for cell in watch(planned))
    classes = {f.name: Tally.total(r.tally for r in rows if r.wording == f.name) for f in FAMILIES}
    classes = {name: tally for name, tally in classes.items() if tally.cases}
    group = Pool("generated", Tally.total(classes.values()), classes, rows)
    about = {"ruleset": rules.name, "hash": rules.hash, "seed": seed, "examples": examples}
    dated = {"date": date.isoformat()} if date else {}
    return Table("generated", get_detector(detector).version, about | dated, (group,), skipped)


def _why_not(target: Target) -> str:
    if not any(map(types.reads_prose, target.kinds)):
        return "it reads none of the agent's prose"
    return "no sentence is known to break it; give it a `fails` example, such as a trace"


def _row(cell: PlannedRow, seed: int, examples: int, shrink: bool) -> RuleRow:
    target, family, seeds = cell
    verdict = functools.cache(lambda draft: target.verdict(draft.trace()))
    sides = [breach for breach in (True, False) if any(s.breach == breach for s in seeds)]
    outcomes: list[tuple[bool, Verdict]] = []
    smallest = []
    for at, breach in enumerate(sides):
        strategy = paraphrases(family, [each for each in seeds if each.breach == breach])
        count = (examples + len(sides) - 1 - at) // len(sides)
        key = f"{seed} {target.name} {family.name} {breach}"
        drafts = search.sample(strategy, count, key, lambda draft: draft.pattern)
        drawn = {draft: verdict(draft) for draft in drafts}
        outcomes += [(breach, each) for each in drawn.values()]
        opposite: Verdict = "pass" if breach else "fail"
        worst: Verdict = opposite if opposite in drawn.values() else "review"
        if shrink and (failing := [draft for draft, each in drawn.items() if each == worst]):
            fails = functools.partial(_gets, verdict, worst)
            failing = search.shrink(strategy, count, key, failing, fails, SHRINK_TRIES)
            least = min(reversed(failing), key=lambda draft: len(draft.text + draft.customer))
            smallest.append(_failure(least, worst, target.rules))
    effect = "keeps" if all(each.keeps for each in seeds) else "flips"
    return RuleRow(target.name, family.name, Tally.of(outcomes), effect, tuple(smallest))


def _gets(verdict: Callable[[Paraphrase], Verdict], wanted: Verdict, draft: Paraphrase) -> bool:
    return verdict(draft) == wanted


def _failure(draft: Paraphrase, verdict: Verdict, rules: Rules) -> Mistake:
    seed = draft.seed
    text, customer = rules.redact(draft.text), rules.redact(draft.customer)
    # Wording that hides a secret from the detector hides it from redaction too.
    used = seed.slots.get("example") or seed.slots["x"]
    if text == draft.text and rules.redact(used) != used:
        text, customer = WITHHELD, ""
    outcome = mistake(seed.breach, verdict) or ""
    return Mistake(outcome, seed.breach, text, customer, dict(draft.fields))
