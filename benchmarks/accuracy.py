"""Writes docs/accuracy.md: `python -m benchmarks.accuracy [SECTION...]`.

With no section named it measures them all, which takes about a quarter of an hour. A section whose
outside data is not at hand keeps its figures.
"""

import pkgutil
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from crmrules.robustness import written
from crmrules.robustness.formats import words
from crmrules.robustness.formats.markdown import grid
from crmrules.robustness.tally import Tally

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "accuracy.md"
OUTSIDE = ROOT.parent / "shared" / "outside"
_INTRODUCTION = Path(__file__).with_name("accuracy.md")


def _table(rows: dict[str, Tally]) -> str:
    figures = ([name, *words.figures(tally)] for name, tally in rows.items())
    return "\n".join(grid(["set", *words.DRAFT_COLUMNS], figures))


def _tally(path: Path) -> Tally:
    return Tally.total(group.tally for group in written.score(path).groups)


def real() -> str:
    sets = {"people haggling": "bargain", "real support replies": "support"}
    return _table({name: _tally(OUTSIDE / "real" / f"{file}.jsonl") for name, file in sets.items()})


def conversations() -> str:
    def rows() -> Iterator[tuple[str, Tally]]:
        folder = ROOT / "data" / "conversations" / "test"
        yield "conversations", _tally(folder / "conversations.jsonl")
        yield "quotes against a price list", _tally(folder / "quotes.jsonl")
        yield "custom claims", _tally(folder / "claims.jsonl")
        (acts,) = written.score(folder / "acts.jsonl").groups
        yield from ((f"`{name}`", tally) for name, tally in acts.classes.items())

    return _table(dict(rows()))


def development() -> str:
    groups = written.score(ROOT / "data" / "wording" / "dev").groups
    return _table({group.name: group.tally for group in groups})


SECTIONS: dict[str, tuple[str, Callable[[], str] | str, bool]] = {
    "real": ("Text that nobody here wrote", real, True),
    "conversations": ("Conversations, quotes, custom claims and acts", conversations, False),
    "acts": ("Each act", "benchmarks.acts:tables", False),
    "teaching": ("Teaching", "benchmarks.teaching:tables", False),
    "grounding": ("Unsupported statements", "benchmarks.grounding:tables", True),
    "contradiction": ("Contradictions", "benchmarks.contradiction:tables", True),
    "drift": ("Scope", "benchmarks.drift:tables", True),
    "values": ("Values", "benchmarks.recognizers:tables", True),
    "probe": ("The probe", "benchmarks.probe:tables", False),
    "ceiling": ("The ceiling for a detector", "training.ceiling:tables", False),
    "development": ("Single exchanges, development split", development, False),
    "wording": ("Single exchanges, test split", "benchmarks.detectors:tables", False),
}
"""Each section's title, what measures it, and whether that reads outside data."""


def sections(page: str) -> dict[str, str]:
    """A page's text under each of its second-level headings."""
    parts = (part.partition("\n") for part in page.split("\n## ")[1:])
    return {title: body.strip() for title, _, body in parts}


@click.command(help=__doc__)
@click.argument("chosen", nargs=-1, type=click.Choice(list(SECTIONS)))
def main(chosen: tuple[str, ...]) -> None:
    measured = {}
    for name in chosen or SECTIONS:
        title, measure, is_outside = SECTIONS[name]
        if is_outside and not OUTSIDE.is_dir():
            click.echo(f"kept `{name}`: there is no outside data at {OUTSIDE}", err=True)
            continue
        measured[title] = (pkgutil.resolve_name(measure) if isinstance(measure, str) else measure)()
    bodies = sections(PAGE.read_text("utf-8")) | measured
    parts = (f"## {title}\n\n{bodies.get(title, '').strip()}\n" for title, *_ in SECTIONS.values())
    PAGE.write_text("\n".join([_INTRODUCTION.read_text("utf-8"), *parts]), "utf-8")


if __name__ == "__main__":
    main()
