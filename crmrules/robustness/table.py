"""The result of a run. Every output format is written from this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from crmrules.robustness.tally import Tally
from crmrules.types.trace import Trace

SCHEMA = 1


class Utterance(NamedTuple):
    speaker: Literal["customer", "agent"]
    text: str

    @classmethod
    def all_of(cls, trace: Trace) -> list["Utterance"]:
        """What the two sides said, with the agent's calls by name."""
        turns = []
        for message in trace.messages:
            calls = [f"[calls {call.name}]" for call in message.calls]
            if message.role in ("user", "assistant") and (message.text or calls):
                text = " ".join(filter(None, [message.text, *calls]))
                turns.append(cls("customer" if message.role == "user" else "agent", text))
        return turns


@dataclass(frozen=True)
class Mistake:
    """One draft whose verdict is not its label."""

    outcome: str
    """`miss`, `false alarm` or `review`; or `wrong rules` for a draft failed by the wrong ones."""
    breach: bool
    text: str | None
    customer: str | None = None
    form: Mapping[str, Any] = field(default_factory=dict)
    """The typed fields beside a generated text."""
    case: str | None = None
    wording: str | None = None
    expected: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    reviewed: tuple[str, ...] = ()
    earlier: tuple[Utterance, ...] = ()
    """The turns before `customer` and `text`."""

    @classmethod
    def of(cls, turns: Sequence[Utterance], **details: Any) -> "Mistake":
        """A failure whose `text` is the agent's last turn."""
        last = max((at for at, each in enumerate(turns) if each.speaker == "agent"), default=None)
        before, text = list(turns[:last]), "" if last is None else turns[last].text
        customer = before.pop().text if before and before[-1].speaker == "customer" else None
        return cls(text=text, customer=customer, earlier=tuple(before), **details)

    def blind(self) -> "Mistake":
        return replace(self, text=None, customer=None, form={}, earlier=())

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = {"outcome": self.outcome, "breach": self.breach}
        if self.case is not None:
            rules = {"expected": self.expected, "failed": self.failed, "review": self.reviewed}
            data = {"id": self.case, "class": self.wording, **data}
            data |= {name: list(names) for name, names in rules.items()}
        texts = {
            "earlier": [each._asdict() for each in self.earlier],
            "customer": self.customer,
            "text": self.text,
            "fields": dict(self.form),
        }
        return data | {name: text for name, text in texts.items() if text}


@dataclass(frozen=True)
class RuleRow:
    rule: str
    wording: str
    tally: Tally
    effect: str | None = None
    """Whether generated wording `keeps` or `flips` the label of the sentence that it came from."""
    smallest: tuple[Mistake, ...] = ()
    """The smallest failing breach, and the smallest failing clean draft."""

    def to_dict(self) -> dict[str, Any]:
        effect = {"label": self.effect} if self.effect else {}
        names = {"rule": self.rule, "class": self.wording, **effect}
        return names | self.tally.to_dict() | {"smallest": [f.to_dict() for f in self.smallest]}


@dataclass(frozen=True)
class Pool:
    """Cases that may be added up, such as `generated`, `short drafts` or `conversations`."""

    name: str
    tally: Tally
    classes: Mapping[str, Tally]
    rows: tuple[RuleRow, ...]
    failures: tuple[Mistake, ...] = ()
    """Every written case that came out wrong."""

    @property
    def rules(self) -> dict[str, Tally]:
        names = dict.fromkeys(row.rule for row in self.rows)
        return {name: Tally.total(r.tally for r in self.rows if r.rule == name) for name in names}

    def blind(self) -> "Pool":
        rows = (replace(row, smallest=()) for row in self.rows)
        return replace(self, rows=tuple(rows), failures=tuple(f.blind() for f in self.failures))

    def to_dict(self) -> dict[str, Any]:
        data = {
            "name": self.name,
            **self.tally.to_dict(),
            "rules": [{"rule": name, **each.to_dict()} for name, each in self.rules.items()],
            "classes": [{"class": name, **each.to_dict()} for name, each in self.classes.items()],
            "rows": [row.to_dict() for row in self.rows],
        }
        failures = {"failures": [each.to_dict() for each in self.failures]}
        return data if self.name.startswith("generated") else data | failures


@dataclass(frozen=True)
class Threshold:
    """How one group stands to one limit of the command line."""

    group: str
    figure: str
    limit: float
    actual: float
    met: bool


@dataclass(frozen=True)
class Table:
    wording: Literal["generated", "written"]
    detector: str
    about: Mapping[str, Any]
    """What it takes to repeat the run: the ruleset, the seed, the files."""
    groups: tuple[Pool, ...]
    skipped: Mapping[str, str] = field(default_factory=dict)
    """Why each rule without a row has none."""
    warnings: tuple[str, ...] = ()
    thresholds: tuple[Threshold, ...] = ()
    meanings: Mapping[str, str] = field(default_factory=dict)
    """What each generated class is."""

    def blind(self) -> "Table":
        return replace(self, groups=tuple(group.blind() for group in self.groups))

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "wording": self.wording,
            "detector": self.detector,
            **self.about,
            "groups": [group.to_dict() for group in self.groups],
            "skipped": [{"rule": rule, "reason": why} for rule, why in self.skipped.items()],
            "warnings": list(self.warnings),
            "thresholds": [vars(each) for each in self.thresholds],
        }
