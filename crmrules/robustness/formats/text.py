"""The table for a terminal. The totals come last, where the eye lands."""

from collections.abc import Iterator, Sequence

from crmrules import terminal
from crmrules.robustness.formats import words
from crmrules.robustness.table import Mistake, Pool, Table
from crmrules.robustness.tally import Tally
from crmrules.terminal import one_line

_Line = Sequence[str] | str
"""The cells of a row, or a line that stands between rows."""


def render(table: Table) -> str:
    lines = [words.title(table), ", ".join(f"{k} {v}" for k, v in words.about(table)), words.KEY]
    for group in table.groups:
        lines += ["", f"{group.name.capitalize()}: {words.size(group)}", ""]
        lines += _aligned(list(_rows(group)))
        lines += _failures(group)
    if table.skipped:
        lines += ["", "Not measured", *(f"  {r}: {why}" for r, why in table.skipped.items())]
    totals = [[group.name, *words.figures(group.tally)] for group in table.groups]
    heads = words.COLUMNS if table.wording == "generated" else words.DRAFT_COLUMNS
    lines += ["", *_aligned([["in all", *heads], *totals])]
    notes = [f"warning: {each}" for each in table.warnings]
    notes += [f"{'met ' if t.met else 'FAIL'}  {words.threshold(t)}" for t in table.thresholds]
    lines += ["", *notes] if notes else []
    return "".join(f"{one_line(line).rstrip()}\n" for line in lines)


def _rows(group: Pool) -> Iterator[_Line]:
    def cells(name: str, tally: Tally, effect: str | None = None) -> list[str]:
        return [f"  {name}", effect or "", *words.figures(tally)]

    if len(group.classes) == 1 and not group.name.startswith("generated"):
        yield ["rule", "", *words.COLUMNS]
        yield from (cells(rule, total) for rule, total in group.rules.items())
        return
    label = "label" if any(row.effect for row in group.rows) else ""
    for rule, total in group.rules.items():
        yield [rule, label, *words.COLUMNS]
        for row in (row for row in group.rows if row.rule == rule):
            yield cells(row.wording, row.tally, row.effect)
            for each in row.smallest:
                first, *more = _said(each)
                yield f"      {each.outcome}: {first}"
                yield from (f"{' ' * (8 + len(each.outcome))}{line}" for line in more)
        yield cells("all", total)
        yield ""
    yield ["all rules", "", *words.COLUMNS]
    yield from (cells(name, tally) for name, tally in group.classes.items())


def _said(failure: Mistake) -> list[str]:
    """One line for a reply, or a line for each turn of a conversation."""
    if failure.earlier:
        return [f'{speaker}: "{words.visible(text)}"' for speaker, text in words.turns(failure)]
    around = (f' {word} "{words.visible(text)}"' for word, text in words.context(failure))
    return [f'"{words.visible(failure.text or "")}"' + "".join(around)]


def _failures(group: Pool) -> Iterator[str]:
    for heading, failures in words.by_outcome(group):
        yield from ("", f"{heading} ({len(failures)})")
        for each in failures:
            yield f"  {each.case} ({each.wording}): {words.rules_of(each)}"
            if each.text is not None:
                yield from (f"      {line}" for line in _said(each))


def _aligned(lines: Sequence[_Line]) -> Iterator[str]:
    rows = [[one_line(cell) for cell in line] for line in lines if not isinstance(line, str)]
    used = [at for at, column in enumerate(zip(*rows, strict=True)) if any(column)]
    drawn = iter(terminal.table([[row[at] for at in used] for row in rows]) if rows else ())
    return (line if isinstance(line, str) else next(drawn) for line in lines)
