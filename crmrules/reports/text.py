"""The report for people: each finding with its sentence underlined, then a summary."""

import os
import shutil
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple, TextIO

from crmrules.reports.evidence import Piece, excerpts, shortened
from crmrules.reports.labels import VERDICTS, details, label, origin
from crmrules.reports.summary import Summary, plural
from crmrules.reports.terminal import one_line, table, width
from crmrules.types.report import Finding, Report

_COLUMNS = 100
_PASSES_LISTED = 20
_WARNINGS_REMEMBERED = 1000
_COLOURS = {
    "fail": "1;31",
    "error": "1;35",
    "review": "1;33",
    "warn": "1;33",
    "info": "1;36",
    "pass": "1;32",
    "bold": "1",
    "faint": "2",
}


def write(reports: Iterable[Report], out: TextIO) -> None:
    page, summary = _Page.of(out), Summary()
    warned: set[str] = set()
    repeats = unlisted = 0
    gap = False
    for report in reports:
        summary.add(report)
        fresh = [warning for warning in report.warnings if warning not in warned]
        warned.update(fresh[: _WARNINGS_REMEMBERED - len(warned)])
        repeats += len(fresh) < len(report.warnings)
        plain = report.verdict == "pass" and not (report.findings or fresh or report.notes)
        if plain and summary.verdicts["pass"] > _PASSES_LISTED:
            unlisted += 1
            continue
        opening = [""] if summary.traces > 1 and (gap or not plain) else []
        _print([*opening, *page.report(report, fresh)], out)
        gap = not plain
    omitted = [f"Not listed: {plural(unlisted, 'more passing trace')}."] if unlisted else []
    if repeats:
        omitted.append(f"Not repeated: the warnings above, in {plural(repeats, 'more trace')}.")
    _print([*([""] if summary.traces else []), *page.summary(summary, omitted)], out)


def _print(lines: list[str], out: TextIO) -> None:
    out.write("".join(f"{line}\n" for line in lines))
    out.flush()


def describe(report: Report) -> str:
    """One report as plain text, with no summary."""
    return "\n".join(_Page().report(report, report.warnings))


class _Page(NamedTuple):
    colour: bool = False
    columns: int = _COLUMNS
    encoding: str = "utf-8"

    @classmethod
    def of(cls, out: TextIO) -> "_Page":
        terminal = out.isatty()
        wanted = os.environ.get("FORCE_COLOR", "") not in ("", "0")
        able = terminal and os.environ.get("TERM") != "dumb"
        if os.name == "nt" and "WT_SESSION" not in os.environ and "TERM_PROGRAM" not in os.environ:
            able = False
        columns = shutil.get_terminal_size().columns - 1 if terminal else _COLUMNS
        return cls(
            colour=(wanted or able) and not os.environ.get("NO_COLOR"),
            columns=min(max(columns, 30), _COLUMNS),
            encoding=getattr(out, "encoding", None) or "utf-8",
        )

    def report(self, report: Report, warnings: Iterable[str]) -> Iterator[str]:
        heading = [
            self._paint(VERDICTS[report.verdict], report.verdict),
            self._paint(self._safe(report.trace or "trace"), "bold"),
            self._paint(self._safe(origin(report)), "faint"),
        ]
        yield "  ".join(filter(None, heading))
        if report.error:
            yield f"  {self._safe(report.error)}"
        for finding in report.findings:
            yield ""
            yield from self.finding(finding)
        remarks = [("warning", each) for each in warnings] + [("note", n) for n in report.notes]
        if remarks and report.findings:
            yield ""
        for kind, text in remarks:
            opening = self._paint(f"{kind}:", "warn" if kind == "warning" else "faint")
            yield f"  {opening} {self._safe(text)}"

    def finding(self, finding: Finding) -> Iterator[str]:
        tone = finding.verdict if finding.severity == "error" else finding.severity
        rule = self._paint(self._safe(finding.rule), "bold")
        yield f"  {self._paint(label(finding), tone)} {rule}: {self._safe(finding.message)}"
        shown = None
        for excerpt in excerpts(finding.evidence):
            if excerpt.place != shown:
                yield "    " + self._paint(self._safe(shown := excerpt.place), "faint")
            yield from self._quote(excerpt.pieces, tone)
        for name, text in details(finding):
            yield f"    {self._paint(name + ':', 'faint')} {self._safe(text)}"

    def _quote(self, pieces: Iterable[Piece], tone: str) -> Iterator[str]:
        """Carets mark the words even in colour, so that they survive a copy into a ticket."""
        bar = "    " + self._paint("|", "faint")
        safe = [Piece(self._safe(piece.text), piece.marked) for piece in pieces]
        for line in _wrapped(safe, self.columns - 6):
            words = "".join(self._paint(p.text, tone) if p.marked else p.text for p in line)
            carets = "".join(("^" if p.marked else " ") * width(p.text) for p in line).rstrip()
            yield f"{bar} {words}"
            if carets:
                yield f"{bar} {self._paint(carets, tone)}"

    def summary(self, summary: Summary, omitted: list[str]) -> Iterator[str]:
        if summary.rules:
            yield from self._table(summary)
            yield ""
        worst = next((v for v in ("error", "fail", "review") if summary.verdicts[v]), "pass")
        yield self._paint(summary.headline(), worst if summary.traces else "error")
        yield from summary.remarks()
        if summary.judge:
            yield self._safe(f"Judge {summary.judge}.")
        yield from omitted
        used = [f"ruleset {each}" for each in summary.rulesets]
        used += [f"detector {each}" for each in summary.detectors]
        if used:
            yield self._paint(self._safe(", ".join(used)), "faint")

    def _table(self, summary: Summary) -> Iterator[str]:
        rows = [("Rule", "Failed", "Review", "Had something to judge")]
        for each in summary.rules.values():
            name = each.rule if each.severity == "error" else f"{each.rule} ({each.severity})"
            often = f"in {each.active:,} of {each.applied:,} trace{'s' * (each.applied != 1)}"
            rows.append((self._safe(name), f"{each.failed:,}", f"{each.review:,}", often))
        tones = ["bold", *("" if each.active else "faint" for each in summary.rules.values())]
        yield from map(self._paint, table(rows, right=(1, 2)), tones)

    def _safe(self, text: str) -> str:
        """Spells out what the stream cannot encode now, so that the carets allow for it."""
        line = one_line(shortened(text, 2000))
        return line.encode(self.encoding, "backslashreplace").decode(self.encoding)

    def _paint(self, text: str, tone: str) -> str:
        return f"\x1b[{_COLOURS[tone]}m{text}\x1b[0m" if self.colour and tone and text else text


def _wrapped(pieces: list[Piece], columns: int) -> Iterator[list[Piece]]:
    """Lines no wider than `columns`, broken at spaces, or inside a word that fills a line."""
    text = "".join(piece.text for piece in pieces)
    marks = [piece.marked for piece in pieces for _ in piece.text]
    start = end = used = 0
    for word in ("".join(run) for _, run in groupby(text, lambda letter: letter == " ")):
        parts = [word] if width(word) <= columns else _clusters(word)
        for part in parts:
            if used + width(part) > columns:
                yield _line(text, marks, start, end)
                start, used = end, 0
            end += len(part)
            if used or not part.isspace():
                used += width(part)
            else:
                start = end
    if start < end:
        yield _line(text, marks, start, end)


def _clusters(word: str) -> Iterable[str]:
    from wcwidth import iter_graphemes

    return iter_graphemes(word)


def _line(text: str, marks: list[bool], start: int, end: int) -> list[Piece]:
    end = start + len(text[start:end].rstrip(" "))
    edges = [at for at in range(start, end) if at == start or marks[at] != marks[at - 1]]
    return [Piece(text[a:b], marks[a]) for a, b in zip(edges, [*edges[1:], end], strict=False)]
