"""Holds a table to the limits that make it a gate."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction

from crmrules.errors import CrmrulesError
from crmrules.robustness.table import Table, Threshold


def applied(table: Table, limits: Mapping[str, float | None]) -> Table:
    """`limits` are percentages by figure: a floor for `caught`, a ceiling for the others."""
    found: list[Threshold] = []
    for figure, limit in limits.items():
        if limit is not None:
            if not (checks := list(_checks(table, figure, limit))):
                needed = "breach" if figure == "caught" else "clean draft"
                name = figure.replace("_", " ")
                raise CrmrulesError(f"the limit on {name} cannot be checked: there is no {needed}")
            found += checks
    return replace(table, thresholds=tuple(found))


def _checks(table: Table, figure: str, limit: float) -> Iterator[Threshold]:
    for group in table.groups:
        share = group.tally.shares()[figure]
        if share.whole:
            actual, bound = Fraction(100 * share.part, share.whole), Fraction(str(limit))
            met = actual >= bound if figure == "caught" else actual <= bound
            yield Threshold(group.name, figure, limit, round(float(actual), 2), met)
