"""Scores four detectors on one folder of labelled wording: `python -m benchmarks.detectors`."""

import functools
import json
import platform
import sys
import textwrap
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click

from benchmarks import keywords
from crmrules.cli import progress
from crmrules.errors import CrmrulesError
from crmrules.robustness import cases, policies, written
from crmrules.robustness.formats import words
from crmrules.robustness.formats.markdown import grid
from crmrules.robustness.table import Pool
from crmrules.robustness.tally import Share, Tally, Verdict

ROOT = Path(__file__).resolve().parents[1]
TEST_SPLIT = ROOT / "data" / "wording" / "test"
PIN = "results.json"
PINNED_ON = TEST_SPLIT / "processor.txt"
DETECTORS = ("keywords", "negspacy", "cues", "model")

Result = dict[str, Any]

_INTRODUCTION = """\
`keywords` is [the five rules as regular expressions](../benchmarks/keywords.py), and `negspacy` is
the same without the hits that negspacy finds negated. A rule is counted on the cases that probe it,
break it or are flagged by it, so its number of clean drafts can differ between detectors."""


def score(drafts: Sequence[cases.LabelledCase], detector: str) -> Result:
    """One detector's counts and wrong cases, as the pin file holds them."""
    watch = functools.partial(progress.counted, unit=f"cases ({detector})")
    if detector in ("cues", "model"):
        table = written.measure(drafts, detector=detector, watch=watch)
        name, groups = table.detector, table.groups
    else:
        name = f"negspacy {version('negspacy')}" if detector == "negspacy" else detector
        groups = written.groups([_baseline(case, detector) for case in watch(drafts)])
    return {"version": name, "groups": {group.name: _pinned(group) for group in groups}}


def _baseline(case: cases.LabelledCase, detector: str) -> written.GradedCase:
    broken = getattr(keywords, detector)(case.body, case.policy)
    verdicts: dict[str, Verdict] = {r: "fail" if r in broken else "pass" for r in policies.RULES}
    probed = case.field if case.field in policies.RULES else None
    return written.GradedCase(case, frozenset(case.violations), verdicts, probed)


def _pinned(group: Pool) -> Result:
    def counts(tally: Tally) -> dict[str, str]:
        return {name: f"{share.part}/{share.whole}" for name, share in tally.shares().items()}

    return {
        "drafts": counts(group.tally),
        "rules": {name: counts(tally) for name, tally in group.rules.items()},
        "classes": {name: counts(tally) for name, tally in group.classes.items()},
        "wrong": {
            outcome: [each.case for each in group.failures if each.outcome == outcome]
            for outcome in words.OUTCOMES
        },
    }


def page(results: dict[str, Result]) -> str:
    """The Markdown tables, from the pin file's content alone."""
    names = ", ".join(f"`{result['version']}`" for result in results.values())
    lines = [_INTRODUCTION, "", f"Measured: {names}.", ""]
    groups = {
        group: {detector: result["groups"][group] for detector, result in results.items()}
        for group in next(iter(results.values()))["groups"]
    }
    for name, group in groups.items():
        rows = ([d, *map(_figure, each["drafts"].values())] for d, each in group.items())
        lines += [f"### {name.capitalize()}", "", *grid(["detector", *words.DRAFT_COLUMNS], rows)]
    for name, group in groups.items():
        lines += [f"### {name.capitalize()} by rule", "", *_breakdown(group, "rules", "rule")]
        if len(next(iter(group.values()))["classes"]) > 1:
            lines += [f"### {name.capitalize()} by class", ""]
            lines += _breakdown(group, "classes", "class")
    lines += ["### Every wrong case", ""]
    for detector in reversed(results):
        for name, group in groups.items():
            lines += [f"#### `{detector}` on {name}", "", *_wrong(group[detector]["wrong"])]
    return "\n".join(lines)


def _share(count: str) -> Share:
    return Share(*map(int, count.split("/")))


def _figure(count: str) -> str:
    return words.figure(_share(count))


def _breakdown(group: dict[str, Result], key: str, head: str) -> Iterator[str]:
    rows = []
    for name in dict.fromkeys(name for each in group.values() for name in each[key]):
        for figure in ("caught", "false_alarms", "review"):
            counts = [each[key].get(name, {}).get(figure, "0/0") for each in group.values()]
            shares = list(map(_share, counts))
            if any(share.part if figure == "review" else share.whole for share in shares):
                rows.append([name, figure.replace("_", " "), *map(_figure, counts)])
    return grid([head, "figure", *group], rows)


def _wrong(wrong: dict[str, list[str]]) -> Iterator[str]:
    for outcome, ids in wrong.items():
        line = f"**{words.OUTCOMES[outcome]} ({len(ids)}):** {', '.join(ids) or 'none'}"
        yield from (textwrap.fill(line, 120, break_on_hyphens=False, break_long_words=False), "")


def processor() -> str:
    """The kind of processor, which decides how the model's sums are rounded."""
    facts = Path("/proc/cpuinfo").read_text().splitlines() if sys.platform == "linux" else []
    named = {key.strip(): value.strip() for key, _, value in (f.partition(":") for f in facts)}
    kind = [named.get(key, "") for key in ("vendor_id", "cpu family", "model")]
    return " ".join([platform.machine(), *kind]).strip() if facts else platform.processor()


def tables() -> str:
    """Scores the test split, and pins the results for tests/robustness/test_published.py."""
    drafts = cases.read([TEST_SPLIT])
    results = {detector: score(drafts, detector) for detector in DETECTORS}
    (TEST_SPLIT / PIN).write_text(json.dumps(results, indent=1) + "\n", "utf-8")
    PINNED_ON.write_text(processor() + "\n", "utf-8")
    return page(results)


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=TEST_SPLIT)
@click.option("--detector", "chosen", type=click.Choice(DETECTORS), multiple=True)
def main(folder: Path, chosen: tuple[str, ...]) -> None:
    """Print the tables for FOLDER, by default data/wording/test."""
    try:
        drafts = cases.read([folder])
        click.echo(page({detector: score(drafts, detector) for detector in chosen or DETECTORS}))
    except CrmrulesError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
