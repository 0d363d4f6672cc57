"""The table as GitHub's Markdown. A user's words stand only in code spans."""

from collections.abc import Iterable, Iterator, Sequence

from crmrules.robustness.formats import words
from crmrules.robustness.table import Mistake, Pool, Table


def render(table: Table) -> str:
    about = ", ".join(f"{name} {code(value)}" for name, value in words.about(table))
    heads = words.COLUMNS if table.wording == "generated" else words.DRAFT_COLUMNS
    lines = [f"# {words.title(table)}", "", f"With {about}.", "", words.KEY, ""]
    lines += grid(["wording", *heads], ([g.name, *words.figures(g.tally)] for g in table.groups))
    notes = [f"- Warning: {each}" for each in table.warnings]
    notes += [
        f"- {'Met' if t.met else '**Failed**'}: {words.threshold(t)}" for t in table.thresholds
    ]
    lines += [*notes, ""] if notes else []
    for group in table.groups:
        lines += _group(group)
    if table.skipped:
        lines += ["## Not measured", ""]
        lines += grid(["rule", "why"], ([code(r), why] for r, why in table.skipped.items()))
    return "\n".join(lines)


def code(text: str) -> str:
    text = words.visible(text) or " "
    fence = "`"
    while fence in text:
        fence += "`"
    gap = " " if "`" in text else ""
    return f"{fence}{gap}{text}{gap}{fence}"


def grid(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """A table and the blank line after it."""
    for row in (heads, ["---"] * len(heads), *rows):
        cells = (cell.replace("\\|", "\\ |").replace("|", "\\|") for cell in row)
        yield f"| {' | '.join(cells)} |"
    yield ""


def _group(group: Pool) -> Iterator[str]:
    yield from (f"## {group.name.capitalize()}", "", f"{words.size(group)}.", "")
    for head, tallies in (("rule", group.rules), ("class", group.classes)):
        rows = ([code(name), *words.figures(tally)] for name, tally in tallies.items())
        yield from grid([head, *words.COLUMNS], rows)
    yield from ("### By rule and class", "")
    generated, shrunk = (
        any(row.effect for row in group.rows),
        any(row.smallest for row in group.rows),
    )
    yield from grid(
        ["rule", "class", *["label"] * generated, *words.COLUMNS, *["smallest failure"] * shrunk],
        (
            [
                *(code(row.rule), code(row.wording), *[row.effect or ""] * generated),
                *words.figures(row.tally),
                *["<br>".join(f"{f.outcome}: {_quoted(f)}" for f in row.smallest)] * shrunk,
            ]
            for row in group.rows
        ),
    )
    for heading, failures in words.by_outcome(group):
        yield from (f"### {heading}", "")
        texts = any(each.text is not None for each in failures)
        yield from grid(
            ["case", "class", "rules", *["draft"] * texts],
            (
                [*map(code, (f.case or "", f.wording or "", words.rules_of(f)))]
                + [_quoted(f)] * texts
                for f in failures
            ),
        )


def _quoted(failure: Mistake) -> str:
    if failure.earlier:
        return "<br>".join(f"{speaker}: {code(text)}" for speaker, text in words.turns(failure))
    around = (f" {word} {code(text)}" for word, text in words.context(failure))
    return code(failure.text or "") + "".join(around)
