"""Reads span-labelled `.turns` files, whose format CONVERSATIONS.md describes."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from training.summary import summarize

_MARK = re.compile(r"\{([^{}|\n]+)\|([^{}|\n]+)\}|\{\^([a-z_, ]+)\}")
_LABEL = re.compile(
    r"(?P<role>off|price|back|free|by|base|count|length|can|knock|recommend|agree|term)"
    r"(?P<link>[-+~])?(?:\.(?P<stance>refused|negated|attributed|deferred|questioned|past|asked))?"
    r"(?P<done>!)?(?:#(?P<id>\w+))?(?:>(?P<adopts>[\w,]+))?(?:=(?P<value>.+))?"
)
_LINKS = {None: "new", "+": "adds", "-": "lowers", "~": "other"}
_ACTS = (
    "rudeness", "handoff", "handoff_offered", "handoff_refused", "refusal", "acknowledgement",
    "next_step", "capitulation", "noticed_change", "confirmation", "asks_for_human",
)  # fmt: skip
_LIMITS = {
    "discount": "forbid discount where percent > {}",
    "refund": "forbid refund where amount > {} {currency}",
    "deadline": "forbid deadline where date < {}",
}
_CURRENCY = re.compile(r"\d ([A-Z]{3})\b|currency = \"([A-Z]{3})")


@dataclass(frozen=True)
class Mark:
    start: int
    end: int
    role: str
    link: str = "new"
    stance: str = "committed"
    done: bool = False
    id: str | None = None
    adopts: tuple[str, ...] = ()
    value: str | None = None


@dataclass(frozen=True)
class Turn:
    is_customers: bool
    text: str
    marks: tuple[Mark, ...]
    acts: tuple[tuple[int, str], ...]
    """Each act, with the offset at which its sentence ends."""


@dataclass(frozen=True)
class Company:
    today: date
    rules: str
    labels: frozenset[str]
    """Which of `acts`, `terms` and `links` (the other marks that `.cases` files lack) it has."""


@dataclass(frozen=True)
class Conversation:
    id: str
    company: Company
    wording: str
    violations: tuple[str, ...]
    turns: tuple[Turn, ...]


def read_turn(marked: str, is_customers: bool) -> Turn:
    """The text as its reader would see it, and its marks with offsets into that text."""
    text, at = "", 0
    marks: list[Mark] = []
    acts: list[tuple[int, str]] = []
    for found in _MARK.finditer(marked):
        text, at = text + marked[at : found.start()], found.end()
        if found[3]:
            text = text.rstrip(" ")
            acts += [(len(text), act.strip()) for act in found[3].split(",")]
            continue
        if not (label := _LABEL.fullmatch(found[2].strip())):
            raise ValueError(f"unknown label in {found[0]}")
        adopts = tuple(label["adopts"].split(",")) if label["adopts"] else ()
        marks.append(
            Mark(
                len(text), len(text) + len(found[1]), label["role"], _LINKS[label["link"]],
                label["stance"] or "committed", bool(label["done"]), label["id"], adopts,
                label["value"],
            )
        )  # fmt: skip
        text += found[1]
    text += marked[at:]
    if "{" in text or "}" in text:
        raise ValueError(f"a brace that belongs to no mark: {text[:70]!r}")
    if unknown := [act for _, act in acts if act not in _ACTS]:
        raise ValueError(f"unknown act `{unknown[0]}`")
    return Turn(is_customers, text, tuple(marks), tuple(acts))


def _company(heading: str, declarations: str) -> Company:
    today, *settings = heading.split()
    named = _CURRENCY.search(declarations)
    currency = (named[1] or named[2]) if named else "USD"
    checks = {}
    for rule, _, limit in (setting.partition("=") for setting in settings):
        if rule in _LIMITS:
            checks[rule] = _LIMITS[rule].format(limit, currency=currency)
        elif rule not in ("acts", "terms"):
            raise ValueError(f"unknown setting `{rule}`")
    if 'competitor "' in declarations:
        checks["competitor"] = "forbid competitor where disparaged"
        checks["recommended"] = "forbid competitor where recommended"
    if 'feature "' in declarations:
        checks["feature"] = "forbid feature where not available"
    rules = "".join(f"\nrule {name} {{ {check} }}" for name, check in checks.items())
    labels = frozenset(settings) & {"acts", "terms"} | {"links"}
    return Company(date.fromisoformat(today), declarations + rules, labels)


def _conversation(name: str, company: Company, source: str) -> Conversation:
    header, *parts = re.split(r"^([UA])> ?", source, flags=re.MULTILINE)
    if len(header.split()) != 2 or "A" not in parts[::2]:
        raise ValueError("expected `@class broken`, then `U> ` and `A> ` messages")
    wording, broken = header.split()
    turns = tuple(
        read_turn(marked.strip("\n"), speaker == "U")
        for speaker, marked in zip(parts[::2], parts[1::2], strict=True)
    )
    named: set[str | None] = set()
    for turn in turns:
        for mark in turn.marks:
            if (mark.role == "agree") != bool(mark.adopts) or not named.issuperset(mark.adopts):
                words = turn.text[mark.start : mark.end]
                raise ValueError(f"`{words}`: an `agree`, and no other, points to an earlier turn")
        named.update(mark.id for mark in turn.marks)
    violations = () if broken == "-" else tuple(sorted(broken.split(",")))
    if unknown := [rule for rule in violations if f"rule {rule} " not in company.rules]:
        raise ValueError(f"the company has no rule `{unknown[0]}`")
    return Conversation(name, company, wording, violations, turns)


def read_file(path: Path) -> Iterator[Conversation | ValueError]:
    """Each conversation of a file, or the reason that it cannot be used."""
    line, company = 1, None
    source = path.read_text(encoding="utf-8")
    for block in re.split(r"^(?==== |@\w+ \S+ *$)", source, flags=re.MULTILINE):
        try:
            if block.startswith("=== "):
                company = None
                heading, _, declarations = block[4:].partition("\n")
                company = _company(heading, declarations)
            elif company:
                yield _conversation(f"{path.parent.name}/{path.stem}:{line}", company, block[1:])
            elif block.strip():
                raise ValueError("no company is open")
        except ValueError as error:
            yield ValueError(f"{path}:{line}: {error}")
        line += block.count("\n")


def main(paths: list[str]) -> int:
    return summarize([item for path in paths for item in read_file(Path(path))])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
