"""The syntax tree of a ruleset. Every node knows its place in the source."""

from __future__ import annotations

import datetime
from collections.abc import Iterable
from typing import Any, NamedTuple

from crmrules.language.diagnostics import Source, Span
from crmrules.types.vocabulary import Price


class Word(NamedTuple):
    """A name, a keyword or a decoded string."""

    span: Span
    text: str


def texts(words: Iterable[Word] | None) -> tuple[str, ...]:
    """The words' texts, each once."""
    return tuple(dict.fromkeys(word.text for word in words or ()))


class Constant(NamedTuple):
    span: Span
    value: Any
    """None where the literal was malformed, which has been reported."""


class Name(NamedTuple):
    span: Span
    text: str


class Member(NamedTuple):
    span: Span
    owner: Expr
    name: Word


class Index(NamedTuple):
    span: Span
    owner: Expr
    key: Expr


class Unary(NamedTuple):
    span: Span
    operator: str
    operand: Expr


class Logic(NamedTuple):
    span: Span
    operator: str
    operands: tuple[Expr, ...]


class Comparison(NamedTuple):
    span: Span
    left: Expr
    operator: str
    right: Expr


class Arithmetic(NamedTuple):
    span: Span
    first: Expr
    steps: tuple[tuple[str, Expr], ...]


class Choice(NamedTuple):
    span: Span
    condition: Expr
    then: Expr
    otherwise: Expr


class Function(NamedTuple):
    span: Span
    name: Word
    arguments: tuple[Expr, ...]


class Items(NamedTuple):
    span: Span
    items: tuple[Expr, ...]


class Each(NamedTuple):
    span: Span
    value: Expr
    variable: Word
    source: Expr
    where: Expr | None


Keys = tuple[tuple[Word, "Expr"], ...]


class Lookup(NamedTuple):
    span: Span
    what: str
    """`result`, `results` or `calls`."""
    tool: Word
    keys: Keys


class Event(NamedTuple):
    span: Span
    kind: str
    """A claim kind, `call`, `says`, `user says`, `user claims` or `user asks for human`."""
    stance: str | None = None
    words: tuple[Word, ...] = ()
    """The tools of a call, none for `any call`; the phrases of `says`; or a claim's name."""
    keys: Keys = ()
    matching: bool = False


Expr = (
    Constant
    | Name
    | Member
    | Index
    | Unary
    | Logic
    | Comparison
    | Arithmetic
    | Choice
    | Function
    | Items
    | Each
    | Lookup
    | Event
)


class Pattern(NamedTuple):
    span: Span
    events: tuple[Event, ...]
    where: Expr | None
    condition: Expr | None = None
    """After `when`: an expression in place of events, which may turn out to name some."""


class Link(NamedTuple):
    word: Word
    pattern: Pattern


class Timing(NamedTuple):
    span: Span
    mode: str
    """`by`, `at`, `within` or `every`."""
    turns: Expr | None


class Check(NamedTuple):
    span: Span
    verb: str
    pattern: Pattern
    link: Link | None = None
    unless: Expr | None = None
    timing: Timing | None = None
    limit: Expr | None = None
    per: tuple[Expr, ...] = ()
    successful: bool = False


class Option(NamedTuple):
    key: Word
    value: Word


class Example(NamedTuple):
    span: Span
    expected: str
    form: str
    """`reply`, `trace` or `call`."""
    subject: Word
    keys: Keys
    after: tuple[Word, ...]
    date: datetime.date | None


class Let(NamedTuple):
    name: Word
    value: Expr
    secret: bool = False


class Entry(NamedTuple):
    """A competitor, feature, missing feature or product."""

    catalogue: str
    name: Word
    aliases: tuple[Word, ...]
    prices: tuple[Price, ...] = ()


class Rule(NamedTuple):
    name: Word
    body: tuple[Let | Check | Option | Example, ...]


class Default(NamedTuple):
    declaration: Let | Entry | Rule


class Scenario(NamedTuple):
    name: Word
    body: tuple[Let | Entry | ClaimExamples | Rule | Default | Option, ...]


class Header(NamedTuple):
    name: Word


class Import(NamedTuple):
    target: Word


class Group(NamedTuple):
    name: Word
    tools: tuple[Word, ...]


class ClaimExamples(NamedTuple):
    name: Word
    examples: tuple[Word, ...]
    unlike: tuple[Word, ...]


class Setting(NamedTuple):
    key: Word
    items: tuple[Word, ...]


class Block(NamedTuple):
    """A `tool`, `scope` or `calendar`."""

    keyword: str
    name: Word
    settings: tuple[Setting, ...]


class Failure(NamedTuple):
    tools: tuple[Word, ...]
    where: Expr


Declaration = (
    Header
    | Import
    | Let
    | Entry
    | Rule
    | Default
    | Scenario
    | Group
    | ClaimExamples
    | Block
    | Failure
)


class Lexeme(NamedTuple):
    start: int
    end: int
    kind: str
    text: str
    """In its canonical spelling: straight quotes, single spaces."""


class File(NamedTuple):
    source: Source
    declarations: tuple[Declaration, ...] = ()
    lexemes: tuple[Lexeme, ...] = ()
    statements: frozenset[int] = frozenset()
    """The offsets at which statements begin."""

    @property
    def name(self) -> str | None:
        return next((d.name.text for d in self.declarations if isinstance(d, Header)), None)
