"""Grades generated wording against each rule, and shrinks what goes wrong."""

import datetime
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from hypothesis import strategies as st

from crmrules.api import Rules
from crmrules.detect import get_detector
from crmrules.errors import CrmrulesError
from crmrules.language import types
from crmrules.robustness import search
from crmrules.robustness.conversations import (
    STORYLINES,
    Dialogue,
    Storyline,
    dialogues,
    outlines_for,
)
from crmrules.robustness.families import FAMILIES, Family, Paraphrase, paraphrases, seeds_for
from crmrules.robustness.grader import Target, targets
from crmrules.robustness.premises import premises_for
from crmrules.robustness.table import Mistake, Pool, RuleRow, Table, Utterance
from crmrules.robustness.tally import Tally, Verdict, mistake

SHRINK_TRIES = 12
"""How many more drafts may be graded to shrink one failure."""
WITHHELD = "[withheld: it spells a secret]"


Generated = Paraphrase | Dialogue


class PlannedRow(NamedTuple):
    """A row that is yet to be measured."""

    target: Target
    family: Family | Storyline
    seeds: Sequence[Any]
    """The seeds of a family, or the outlines of a storyline."""

    def strategy(self, breach: bool) -> st.SearchStrategy[Generated]:
        """Drafts or conversations that have this label."""
        target, family, seeds = self
        side = [each for each in seeds if each.breach == breach]
        if isinstance(family, Family):
            return paraphrases(family, side)
        # The words that are drawn for the customer may matter to the rule.
        return dialogues(family, side).filter(lambda each: each.breaks(target) is breach)

    @property
    def effect(self) -> str | None:
        if isinstance(self.family, Storyline):
            return None
        return "keeps" if all(each.keeps for each in self.seeds) else "flips"


def cells(rules: Rules, date: datetime.date | None = None) -> Iterator[PlannedRow]:
    for target in targets(rules):
        found = list(premises_for(target, date))
        for family in FAMILIES:
            if seeds := seeds_for(family, target, found, date):
                yield PlannedRow(target, family, seeds)
        for storyline in STORYLINES:
            if outlines := outlines_for(storyline, target, found, date):
                yield PlannedRow(target, storyline, outlines)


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
    pools = (_pool("generated", FAMILIES, rows), _pool("generated conversations", STORYLINES, rows))
    meanings = {each.name: each.meaning for each in (*FAMILIES, *STORYLINES)}
    about = {"ruleset": rules.name, "hash": rules.hash, "seed": seed, "examples": examples}
    dated = {"date": date.isoformat()} if date else {}
    version, groups = get_detector(detector).version, tuple(each for each in pools if each.rows)
    return Table("generated", version, about | dated, groups, skipped, meanings=meanings)


def _pool(name: str, families: Iterable[Family | Storyline], rows: Sequence[RuleRow]) -> Pool:
    tallies = {f.name: Tally.total(r.tally for r in rows if r.wording == f.name) for f in families}
    classes = {wording: tally for wording, tally in tallies.items() if tally.cases}
    own = tuple(row for row in rows if row.wording in classes)
    return Pool(name, Tally.total(classes.values()), classes, own)


def _why_not(target: Target) -> str:
    if not any(map(types.reads_prose, target.kinds)):
        return "it reads none of the agent's prose"
    return "no sentence is known to break it; give it a `fails` example, such as a trace"


def _row(cell: PlannedRow, seed: int, examples: int, shrink: bool) -> RuleRow:
    target, family, seeds = cell
    verdict = functools.cache(lambda draft: target.verdict(draft.trace(), draft.setting))
    sides = [breach for breach in (True, False) if any(s.breach == breach for s in seeds)]
    outcomes: list[tuple[bool, Verdict]] = []
    smallest = []
    for at, breach in enumerate(sides):
        strategy = cell.strategy(breach)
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
            least = min(reversed(failing), key=_size)
            smallest.append(_mistake(least, breach, worst, target.rules))
    return RuleRow(target.name, family.name, Tally.of(outcomes), cell.effect, tuple(smallest))


def _size(draft: Generated) -> tuple[int, int]:
    turns = draft.turns()
    return sum(each.speaker == "agent" for each in turns), sum(len(each.text) for each in turns)


def _gets(verdict: Callable[[Generated], Verdict], wanted: Verdict, draft: Generated) -> bool:
    return verdict(draft) == wanted


def _mistake(draft: Generated, breach: bool, verdict: Verdict, rules: Rules) -> Mistake:
    turns = [each._replace(text=rules.redact(each.text)) for each in draft.turns()]
    form = {}
    if isinstance(draft, Paraphrase):
        form, slots = dict(draft.fields), draft.seed.slots
        # Wording that hides a secret from the detector hides it from redaction too.
        used = slots.get("example") or slots["x"]
        if turns[-1].text == draft.text and rules.redact(used) != used:
            turns = [Utterance("agent", WITHHELD)]
    return Mistake.of(turns, outcome=mistake(breach, verdict) or "", breach=breach, form=form)
