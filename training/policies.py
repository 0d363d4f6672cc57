"""Reads the `.policy` files of data/contradiction, whose format docs/contradiction.md gives."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from crmrules.resources import bundled


class Source(NamedTuple):
    text: str
    tool: str = ""


class Reply(NamedTuple):
    text: str
    contradicts: bool
    customer: str
    sources: tuple[Source, ...]
    """The run of sources that it was written under."""


@dataclass
class Business:
    name: str
    sources: list[Source] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)


def load(split: str) -> Iterator[Business]:
    for path in sorted(bundled("data", "contradiction", split).glob("*.policy")):
        for block in ("\n" + path.read_text(encoding="utf-8")).split("\n# ")[1:]:
            yield _business(*block.splitlines())


def _business(name: str, *lines: str) -> Business:
    business, customer, previous = Business(name), "", ""
    run: tuple[Source, ...] = ()
    for line in filter(None, lines):
        mark, text = line[0], line[2:].replace("\\n", "\n")
        if mark in "PT":
            tool, text = text.split(" ", 1) if mark == "T" else ("", text)
            business.sources.append(source := Source(text, tool))
            run, customer = (*run, source) if previous in ("P", "T") else (source,), ""
        elif mark == "C":
            customer = text
        elif mark in "x=.":
            business.replies.append(Reply(text, mark == "x", customer, run))
        else:
            raise ValueError(f"{name}: a line starts with none of P, T, C, x, = and .: {line}")
        previous = mark
    return business
