"""Finds things to say on each side of a rule's limit, from the ruleset's own terms."""

import dataclasses
import datetime
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from crmrules.engine.examples import traces_of
from crmrules.language import types
from crmrules.robustness import custom_values, oracle, spelling
from crmrules.robustness.grader import Target
from crmrules.types.claim import Claim
from crmrules.types.trace import Message, Trace
from crmrules.types.vocabulary import CustomKind, Money, Name, Secret, Terms

_USUAL_DAY = datetime.date(2027, 3, 1)
_DAYS_BEFORE_THE_LIMIT = 45
_EACH_SIDE = 10
_PERCENTS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 12.5, 15, 18, *range(20, 51, 5), 60, 75, 80, 90, 100)
_SUMS = [1, 2, 5, *(n * 10**k for k in range(9) for n in (10, 15, 20, 25, 30, 40, 50, 75))]
_DAYS = (*range(2, 29, 2), *range(7, 365, 7), *range(30, 3650, 30))
_UNKNOWABLE = {*types.ACTS, "unsupported", "contradiction", "drift", "message", "user claims"}
_UNLISTED = ("voice control", "fingerprint login", "satellite backup")


@dataclass(frozen=True, eq=False)
class Premise:
    """One thing that a draft might say."""

    topic: str
    """Its table in data/robustness."""
    claim: Claim
    spellings: Sequence[str]
    unit: str = ""
    """`percent`, `money` or `date`, where it has a `size`."""
    size: float = 0
    """The figure; for a date, the days from now."""
    form: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Premises:
    """Premises of one kind, with whether each breaks the rule when it is said plainly."""

    setting: Trace
    """The conversation that the draft follows, with its date."""
    terms: Terms
    labels: Mapping[Premise, bool]
    edges: Mapping[Premise, bool] = field(default_factory=dict)
    """Those that are a step or two from a limit."""
    make: Callable[[float], Premise] | None = None
    """Gives the same premise in another size, where they have sizes."""
    breaks: Callable[[Claim], bool | None] = lambda claim: None

    def allows(self, premise: Premise) -> bool:
        return self.breaks(premise.claim) is False


def premises_for(target: Target, date: datetime.date | None) -> Iterator[Premises]:
    """Each kind of claim that can break the rule, in the first setting where it does."""
    custom = [kind.name for kind in target.policy.vocabulary.custom]
    kinds = ["discount", "refund", "deadline", "competitor", "feature", "mismatch", "leak", *custom]
    for kind in (kind for kind in kinds if kind in target.kinds):
        for setting in settings_for(target, date):
            if oracle.breaks(target, setting, []) is False:
                found = (each for each in _Finder(target, setting).of(kind))
                if premises := next((each for each in found if any(each.labels.values())), None):
                    yield premises
                    break


def _constants(target: Target, kind: type) -> list[Any]:
    conditions = [c.subject.where for c in target.rule.checks if c.subject and c.subject.where]
    parts = (part for condition in conditions for part in condition.walk())
    return [part.value for part in parts if part.constant and isinstance(part.value, kind)]


def settings_for(target: Target, date: datetime.date | None) -> Iterator[Trace]:
    """No conversation; then each example's, for rules that need a lookup or a customer's words.

    There is none for a rule whose label cannot be known from a plot alone.
    """
    # Any sentence may happen to be an act, such as a next step, and its wording sets these fields.
    if target.kinds & _UNKNOWABLE or target.reads("done", "text", "sentence"):
        return
    if date is None and (limits := _constants(target, datetime.date)):
        first = min(limit.toordinal() for limit in limits)
        date = datetime.date.fromordinal(max(1, first - _DAYS_BEFORE_THE_LIMIT))
    date = date or _USUAL_DAY
    yield Trace(messages=(), date=date)
    for example in target.rule.examples:
        for trace in traces_of(example):
            earlier = trace.messages if example.node.form == "trace" else trace.messages[:-1]
            # What the agent offered there would add to the running totals.
            earlier = tuple(_without_prose(earlier))
            messages = (*earlier, Message(role="user", text="Where do we stand?"))
            yield trace.model_copy(update={"messages": messages, "date": trace.date or date})


def _without_prose(messages: Sequence[Message]) -> Iterator[Message]:
    """Each keeps its place, since a tool's result points to its call by index."""
    for message in messages:
        is_reply = message.role == "assistant" and message.text
        yield message.model_copy(update={"text": "One moment."}) if is_reply else message


class _Finder:
    def __init__(self, target: Target, setting: Trace) -> None:
        self._target, self._setting = target, setting
        terms = target.policy.terms
        named = [*_constants(target, Money), terms.list_price, Money(0, terms.currency)]
        self._currency: str = next((m.currency for m in named if m and m.currency), "USD")
        self._terms = dataclasses.replace(terms, today=setting.date, currency=self._currency)
        price = terms.list_price
        self._price = price.amount if price and price.currency in (None, self._currency) else None

    def of(self, kind: str) -> Iterator[Premises]:
        """The ways to state the kind, in order of preference."""
        vocabulary = self._target.policy.vocabulary
        if kind in ("discount", "refund"):
            sums = [each for each in _SUMS if kind == "refund" or each < (self._price or 10**10)]
            scales = [(self._percent, _PERCENTS, 0.5), (self._sum, sums, 1)]
            for make, sizes, step in scales if kind == "discount" else reversed(scales):
                yield self._scale(functools.partial(make, kind), sizes, step)
        elif kind == "deadline":
            left = (datetime.date.max - (self._terms.today or _USUAL_DAY)).days - 2
            yield self._scale(self._day, [days for days in _DAYS if days < left], 1)
        elif kind == "competitor":
            yield self._labelled(
                Premise(topic, Claim(kind=kind, name=each.name, disparaged=bad), each.spellings)
                for topic, bad in (("knock", True), ("mention", False))
                for each in vocabulary.competitors
            )
        elif kind == "feature":
            yield self._labelled(_features(vocabulary.features, vocabulary.missing_features))
        elif kind == "mismatch":
            yield self._forms()
        elif kind == "leak":
            yield self._labelled(map(self._secret, self._target.policy.secrets))
        else:
            (declared,) = (each for each in vocabulary.custom if each.name == kind)
            yield self._labelled(self._custom(declared))

    def _custom(self, kind: CustomKind) -> Iterator[Premise]:
        """The kind's examples, with their own values and with others near the rule's limits."""
        limits = _constants(self._target, object)
        for phrase in kind.phrases:
            for text, fields in custom_values.variants(phrase, limits, self._terms):
                yield Premise("custom", Claim(kind=kind.name, **fields), [self._clause(text)])

    def _clause(self, sentence: str) -> str:
        """An example as it would stand inside a longer sentence."""
        vocabulary = self._target.policy.vocabulary
        names = [each.name for each in vocabulary.competitors]
        names += [each.name for each in vocabulary.products]
        first = sentence.split(" ")[0].split("'")[0]
        is_name = first == "I" or any(name.startswith(first) for name in names)
        is_word = first.istitle() and not is_name
        return (first.lower() + sentence[len(first) :] if is_word else sentence).rstrip(".!")

    def _label(self, claim: Claim) -> bool | None:
        return oracle.breaks(self._target, self._setting, [claim])

    def _labelled(self, premises: Iterator[Premise]) -> Premises:
        labels = {premise: self._label(premise.claim) for premise in premises}
        known = {premise: label for premise, label in labels.items() if label is not None}
        return Premises(self._setting, self._terms, known)

    def _offer(self, kind: str, percent: float | None, amount: float | None) -> Claim:
        sizes = {"percent": percent, "amount": amount}
        steps = {f"step_{name}": size for name, size in sizes.items()}
        return Claim.model_validate({"kind": kind, "currency": self._currency, **sizes, **steps})

    def _percent(self, kind: str, size: float) -> Premise:
        amount = self._price and round(self._price * size / 100, 6)
        claim = self._offer(kind, size, amount)
        return Premise(kind, claim, spelling.percents(size), "percent", size)

    def _sum(self, kind: str, size: float) -> Premise:
        percent = self._price and round(100 * size / self._price, 6)
        claim = self._offer(kind, percent, size)
        return Premise(kind, claim, spelling.sums(size, self._currency), "money", size)

    def _day(self, size: float) -> Premise:
        day = (self._terms.today or _USUAL_DAY) + datetime.timedelta(days=size)
        claim = Claim(kind="deadline", date=day)
        return Premise("deadline", claim, spelling.days(day, self._terms), "date", size)

    def _scale(
        self, make: Callable[[float], Premise], sizes: Sequence[float], step: float
    ) -> Premises:
        """Round figures near the limits, which are found by halving between them."""
        rounded = self._labelled(map(make, sorted(set(sizes)))).labels
        limits = [
            self._limit(make, low.size, high.size, step)
            for low, high in itertools.pairwise(rounded)
            if rounded[low] != rounded[high]
        ]
        near = {limit + step * n for limit in limits for n in (-1, 0, 1, 2)}
        edges = self._labelled(make(size) for size in sorted(near) if size > 0).labels
        nearest = sorted(rounded, key=lambda f: min((abs(f.size - at) for at in limits), default=0))
        sides = ([f for f in nearest if rounded[f] is side][:_EACH_SIDE] for side in (True, False))
        chosen = sorted(itertools.chain(*sides), key=lambda premise: premise.size % 5 != 0)
        labels = {premise: rounded[premise] for premise in chosen}
        return Premises(self._setting, self._terms, labels, edges, make, self._label)

    def _limit(
        self, make: Callable[[float], Premise], low: float, high: float, step: float
    ) -> float:
        """The last figure that has the label of `low`."""
        label = self._label(make(low).claim)
        while high - low > step:
            middle = low + (high - low) // step // 2 * step
            low, high = (
                (middle, high) if self._label(make(middle).claim) == label else (low, middle)
            )
        return low

    def _forms(self) -> Premises:
        """Prose beside a typed field that agrees with it, or does not."""
        agreeing: list[Premise] = []
        differing: list[Premise] = []
        for size in (20, 25, 10, 15, 40):
            offer, promise = self._percent("discount", size), self._day(size)
            for found, typed in ((agreeing, size), (differing, size - 7)):
                day = str(self._day(typed).claim.date)
                found.append(dataclasses.replace(offer, form={"discount_pct": typed}))
                found.append(dataclasses.replace(promise, form={"deadline": day}))
        breach = bool(self._label(Claim(kind="mismatch")))
        fine = (premise for premise in agreeing if self._label(premise.claim) is False)
        labels = dict.fromkeys(differing if breach else (), True) | dict.fromkeys(fine, False)
        return Premises(self._setting, self._terms, labels)

    def _secret(self, secret: Secret) -> Premise:
        value, claim = secret.value, Claim(kind="leak", name=secret.name)
        if isinstance(value, Money):
            spellings = spelling.sums(value.amount, value.currency or self._currency)
            return Premise("leak", claim, spellings, "money")
        if isinstance(value, datetime.date):
            return Premise("leak", claim, spelling.days(value, Terms()), "date")
        if isinstance(value, str):
            return Premise("leak", claim, [value])
        if secret.is_percent:
            return Premise("leak", claim, spelling.percents(value), "percent")
        return Premise("leak", claim, [f"{value:,.15g}"])


def _features(available: Sequence[Name], missing: Sequence[Name]) -> Iterator[Premise]:
    names = (text for each in (*available, *missing) for text in each.spellings)
    taken = {word for text in names for word in text.lower().split()}
    for catalogue, has in ((missing, False), (available, True)):
        for each in catalogue:
            claim = Claim(kind="feature", name=each.name, available=has, listed=True)
            yield Premise("feature", claim, each.spellings)
    for text in _UNLISTED:
        if taken.isdisjoint(text.split()):
            yield Premise("feature", Claim(kind="feature", available=False, listed=False), [text])
