"""The words and figures that every format shares."""

import math
import re
from collections.abc import Iterator

from crmrules.robustness.table import Mistake, Pool, Table, Threshold, Utterance
from crmrules.robustness.tally import Share, Tally
from crmrules.terminal import plural, printable

COLUMNS = ("caught", "silent misses", "false alarms", "review")
DRAFT_COLUMNS = ("breaches failed", "silent misses", "clean drafts failed", "sent to review")
KEY = "Each figure is a count, its share and the 95% interval. Review does not count as caught."
OUTCOMES = {
    "miss": "Silent misses",
    "false alarm": "False alarms",
    "review": "Sent to review",
    "wrong rules": "Failed, but not by exactly the labelled rules",
}

# Characters that a reader cannot see, and Cyrillic letters within a Latin word.
_UNSEEN = re.compile("[\t\n\u00a0\u00ad\u2000-\u200f\u202f\u2060\ufeff]|(?<=[A-Za-z])[аеорс]+")


def percent(share: Share) -> str:
    """A decimal is shown where the count can bear one, so 99.6% never reads as 100%."""
    return "-" if share.rate is None else f"{share.rate:.{int(share.whole > 100)}%}"


def interval(share: Share) -> str:
    """In whole points, rounded outwards."""
    low, high = (round(100 * end, 6) for end in share.interval or (0, 1))
    return f"{math.floor(low)}-{math.ceil(high)}"


def figure(share: Share) -> str:
    return (
        f"{share.part}/{share.whole} {percent(share)} ({interval(share)})" if share.whole else "-"
    )


def figures(tally: Tally) -> list[str]:
    return [figure(share) for share in tally.shares().values()]


def visible(text: str) -> str:
    """The text on one line, with what would not show spelled as an escape."""
    return printable(_UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text))


def title(table: Table) -> str:
    return f"Robustness on {table.wording} wording"


def about(table: Table) -> list[tuple[str, str]]:
    facts = {**table.about, "detector": table.detector}
    if "files" in facts:
        facts["files"] = ", ".join(facts["files"])
    names = {"examples": "drafts a row"}
    return [(names.get(name, name), str(value)) for name, value in facts.items()]


def size(group: Pool) -> str:
    tally = group.tally
    unit = "conversation" if "conversations" in group.name else "draft"
    return f"{plural(tally.cases, unit)}, {tally.breaches:,} of them breaking a rule"


def rules_of(failure: Mistake) -> str:
    parts = {"labelled": failure.expected, "failed": failure.failed, "review": failure.reviewed}
    return "; ".join(f"{name} {', '.join(rules)}" for name, rules in parts.items() if rules)


def context(failure: Mistake) -> Iterator[tuple[str, str]]:
    """What stands around a failing text."""
    if failure.customer:
        yield "after", failure.customer
    for name, value in failure.form.items():
        yield "with", f"{name}: {value}"


def turns(failure: Mistake) -> list[Utterance]:
    """The whole of a failing conversation."""
    asked = [Utterance("customer", failure.customer)] if failure.customer else []
    return [*failure.earlier, *asked, Utterance("agent", failure.text or "")]


def by_outcome(group: Pool) -> Iterator[tuple[str, list[Mistake]]]:
    for outcome, heading in OUTCOMES.items():
        if found := [each for each in group.failures if each.outcome == outcome]:
            yield heading, found


def threshold(check: Threshold) -> str:
    bound = "at least" if check.figure == "caught" else "at most"
    return (
        f"{check.group}: {check.figure.replace('_', ' ')} {check.actual:g}%, "
        f"needs {bound} {check.limit:g}%"
    )
