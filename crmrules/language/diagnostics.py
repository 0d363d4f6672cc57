"""Places in a ruleset, and what is wrong there."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from crmrules.errors import RulesetError

_EXCERPT = 100


class Source(NamedTuple):
    path: str
    text: str
    on_disk: bool = False
    """Whether `path` is a real file, beside which imports and example traces may be read."""
    imported: bool = False
    """Whether only an import brought it in, so that it does not name the ruleset."""


class Span(NamedTuple):
    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def text(self) -> str:
        """The source text on one line, short enough for a message."""
        text = " ".join(self.source.text[self.start : min(self.end, self.start + 400)].split())
        return text if len(text) <= 80 else text[:77] + "..."

    @property
    def place(self) -> str:
        return f"{self.source.path}:{self.line}"


@dataclass(frozen=True)
class Diagnostic:
    """One error or warning. `line` and `column` count from 1, and `str()` draws the caret."""

    path: str
    line: int
    column: int
    severity: Literal["error", "warning"]
    message: str
    hint: str | None = None
    source_line: str = ""
    length: int = 1

    def __str__(self) -> str:
        lines = [f"{self.path}:{self.line}:{self.column}: {self.severity}: {self.message}"]
        if self.source_line.strip():
            first = max(0, self.column - 1 - _EXCERPT)
            shown = self.source_line[first : self.column + _EXCERPT].replace("\t", " ")
            carets = " " * (self.column - 1 - first) + "^" * min(self.length, _EXCERPT)
            lines += [f"  {self.line} | {shown}", f"  {' ' * len(str(self.line))} | {carets}"]
        if self.hint:
            lines.append(f"  help: {self.hint}")
        return "\n".join(lines)


class InvalidRulesetError(RulesetError):
    """A ruleset has errors. `diagnostics` holds all of them."""

    def __init__(self, diagnostics: Iterable[Diagnostic], summary: str | None = None) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(summary or "\n".join(map(str, self.diagnostics)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.diagnostics, str(self))


class Problems:
    """Collects diagnostics, each once, so that all can be reported together."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, int, str], Diagnostic] = {}
        self.unparsed: set[str] = set()
        """Names whose declarations did not parse. Using one is no second error."""

    def error(self, span: Span, message: str, hint: str | None = None) -> None:
        self._add("error", span, message, hint)

    def warn(self, span: Span, message: str, hint: str | None = None) -> None:
        self._add("warning", span, message, hint)

    def of(self, severity: str) -> tuple[Diagnostic, ...]:
        found = (self._found[key] for key in sorted(self._found))
        return tuple(each for each in found if each.severity == severity)

    def raise_errors(self) -> None:
        if errors := self.of("error"):
            raise InvalidRulesetError(errors)

    def _add(
        self, severity: Literal["error", "warning"], span: Span, message: str, hint: str | None
    ) -> None:
        text = span.source.text
        opens = text.rfind("\n", 0, span.start) + 1
        closes = text.find("\n", span.start)
        closes = len(text) if closes < 0 else closes
        self._found.setdefault(
            (span.source.path, span.start, message),
            Diagnostic(
                path=span.source.path,
                line=span.line,
                column=span.start - opens + 1,
                severity=severity,
                message=message,
                hint=hint,
                source_line=text[opens:closes],
                length=max(1, min(span.end, closes) - span.start),
            ),
        )


def nearest(word: str, known: Iterable[str]) -> str | None:
    """A hint that names the known word most like `word`, if one is close."""
    by_case = {each.lower(): each for each in known}
    close = difflib.get_close_matches(word.lower(), by_case, n=1, cutoff=0.7)
    return f"did you mean `{by_case[close[0]]}`?" if close else None


def listed(words: Iterable[str], joiner: str = "or") -> str:
    *rest, last = [f"`{word}`" for word in words]
    return f"{', '.join(rest)} {joiner} {last}" if rest else last


def one_of(word: str, known: Iterable[str]) -> str:
    known = list(known)
    return nearest(word, known) or f"write {listed(known)}"
