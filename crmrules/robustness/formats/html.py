"""The table as one page with a heat map. It loads nothing and runs no script."""

from crmrules.reports.pages import environment
from crmrules.robustness.formats import words
from crmrules.robustness.table import Table
from crmrules.robustness.tally import Share, Tally

_HEAT = (0, 0.1, 0.25, 0.5)


def render(table: Table) -> str:
    page = environment("crmrules.robustness").get_template("table.html")
    return page.render(table=table, words=words, wrong=_wrong, heat=_heat) + "\n"


def _wrong(tally: Tally) -> Share:
    """Drafts that did not get the verdict of their label, review included."""
    count = tally.silent_misses.part + tally.false_alarms.part + tally.review.part
    return Share(count, tally.cases)


def _heat(share: Share) -> int:
    return sum((share.rate or 0) > step for step in _HEAT)
