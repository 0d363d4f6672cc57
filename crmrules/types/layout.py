"""Lays findings out as lines of text, with the deciding words underlined."""

import os
import shutil
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple, TextIO

from crmrules.terminal import one_line, width
from crmrules.types.finding import Finding, details, label
from crmrules.types.quotations import MarkedText, excerpts, shortened

_COLUMNS = 100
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


class Layout(NamedTuple):
    colour: bool = False
    columns: int = _COLUMNS
    encoding: str = "utf-8"

    @classmethod
    def of(cls, out: TextIO) -> "Layout":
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

    def finding(self, finding: Finding) -> Iterator[str]:
        tone = finding.verdict if finding.severity == "error" else finding.severity
        rule = self.paint(self.safe(finding.rule), "bold")
        yield f"  {self.paint(label(finding), tone)} {rule}: {self.safe(finding.message)}"
        shown = None
        for excerpt in excerpts(finding.evidence):
            if excerpt.place != shown:
                yield "    " + self.paint(self.safe(shown := excerpt.place), "faint")
            yield from self._quote(excerpt.pieces, tone)
        for name, text in details(finding):
            yield f"    {self.paint(name + ':', 'faint')} {self.safe(text)}"

    def _quote(self, pieces: Iterable[MarkedText], tone: str) -> Iterator[str]:
        """Carets mark the words even in colour, so that they survive a copy into a ticket."""
        bar = "    " + self.paint("|", "faint")
        safe = [MarkedText(self.safe(piece.text), piece.marked) for piece in pieces]
        for line in _wrapped(safe, self.columns - 6):
            words = "".join(self.paint(p.text, tone) if p.marked else p.text for p in line)
            carets = "".join(("^" if p.marked else " ") * width(p.text) for p in line).rstrip()
            yield f"{bar} {words}"
            if carets:
                yield f"{bar} {self.paint(carets, tone)}"

    def safe(self, text: str) -> str:
        """Spells out what the stream cannot encode now, so that the carets allow for it."""
        line = one_line(shortened(text, 2000))
        return line.encode(self.encoding, "backslashreplace").decode(self.encoding)

    def paint(self, text: str, tone: str) -> str:
        return f"\x1b[{_COLOURS[tone]}m{text}\x1b[0m" if self.colour and tone and text else text


def _wrapped(pieces: list[MarkedText], columns: int) -> Iterator[list[MarkedText]]:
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


def _line(text: str, marks: list[bool], start: int, end: int) -> list[MarkedText]:
    end = start + len(text[start:end].rstrip(" "))
    edges = [at for at in range(start, end) if at == start or marks[at] != marks[at - 1]]
    return [MarkedText(text[a:b], marks[a]) for a, b in zip(edges, [*edges[1:], end], strict=False)]
