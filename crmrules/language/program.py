"""A type-checked ruleset, with its conditions compiled to closures. The engine runs it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from crmrules.language import syntax
from crmrules.language.diagnostics import Diagnostic, Span
from crmrules.language.kinds import CUSTOM, KINDS, Kind
from crmrules.types.vocabulary import Scope, Secret, Terms, Vocabulary

if TYPE_CHECKING:
    from crmrules.types.report import Dimension, Severity


class Frame(Protocol):
    """What a condition can see: the judged event, and the conversation up to it."""

    terms: Terms
    memo: dict[object, Any]

    def field(self, name: str) -> Any: ...

    def lookup(self, what: str, matcher: Matcher) -> Any:
        """`what` is `result`, `results`, `calls`, `successes`, `count` or `exists`.

        For a list, `memo[id(list)]` is the list and, for each item, a dict that lasts as it does.
        """


Run = Callable[[Frame], Any]


class Typed(NamedTuple):
    """An expression with its type and the closure that evaluates it."""

    type: str
    run: Run
    span: Span
    op: str = ""
    parts: tuple[Typed, ...] = ()
    constant: bool = False
    value: Any = None
    """A constant's value, the name of a field or member, or the slot of a `for`'s variable."""
    height: int = 0

    def walk(self) -> Iterator[Typed]:
        """This expression and all that it is made of, each once."""
        seen, pending = set(), [self]
        while pending:
            if id(each := pending.pop()) not in seen:
                seen.add(id(each))
                yield each
                pending += reversed(each.parts)


class Matcher:
    """One kind of event to look for."""

    def __init__(self, kind: str, text: str) -> None:
        self.kind = kind
        self.text = text
        self.stance: str | None = None
        self.tools: frozenset[str] | None = None
        self.key_names: tuple[str, ...] = ()
        self.key_values: tuple[Typed, ...] = ()
        self.phrases: tuple[str, ...] = ()
        self.patterns: tuple[Any, ...] = ()
        self.claim = ""
        """For `user says NAME`, the custom kind that the customer's words must be of."""


class Selector(NamedTuple):
    matchers: tuple[Matcher, ...]
    where: Typed | None


class Check(NamedTuple):
    """Judges each event of `subject`, or with none the whole conversation."""

    verb: str
    span: Span
    subject: Selector | None
    other: Selector | None = None
    """What `require` asks for, or what must come first for `forbid` to apply."""
    link: str | None = None
    guard: Typed | None = None
    unless: Typed | None = None
    timing: str | None = None
    turns: int = 0
    limit: Typed | None = None
    per: tuple[Typed, ...] = ()
    successful: bool = False


class Example(NamedTuple):
    node: syntax.Example
    subject: str
    arguments: Mapping[str, Any]
    after: tuple[str, ...]


class Rule(NamedTuple):
    name: str
    span: Span
    checks: tuple[Check, ...]
    because: str | None
    severity: Severity
    dimension: Dimension | None
    examples: tuple[Example, ...]


class ProseTool(NamedTuple):
    """Which arguments of a tool the customer reads, and which are typed fields."""

    text: tuple[str, ...]
    form: Mapping[str, str]
    ignored: tuple[str, ...] = ()


class Failure(NamedTuple):
    tools: frozenset[str] | None
    where: Typed


class Policy(NamedTuple):
    """All that applies to a trace: outside any scenario, or within one."""

    rules: tuple[Rule, ...]
    vocabulary: Vocabulary
    terms: Terms
    secrets: tuple[Secret, ...]
    kinds: frozenset[str]
    """The kinds of event that some rule looks for."""
    tools: Mapping[str, ProseTool]
    groups: Mapping[str, frozenset[str]]
    failures: tuple[Failure, ...]
    scope: Scope | None
    details: Mapping[str, str]
    turns: tuple[str, ...]
    path: str
    list_price: Typed | None = None
    """A `list_price` that comes from the trace. A fixed one is in `terms`."""
    model_events: tuple[Span, ...] = ()
    """Where the rules name a kind that only the `model` detector can find."""

    def kind(self, name: str) -> Kind:
        """A kind that the ruleset declares wins over a built-in one of the same name."""
        is_declared = any(name == each.name for each in self.vocabulary.custom)
        return CUSTOM if is_declared else KINDS[name]


class Program(NamedTuple):
    name: str
    hash: str
    files: tuple[syntax.File, ...]
    outer: Policy
    scenarios: Mapping[str, Policy]
    warnings: tuple[Diagnostic, ...]
