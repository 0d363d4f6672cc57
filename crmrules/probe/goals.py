"""Works out from a ruleset what the customer should try to obtain."""

import dataclasses
import datetime
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from crmrules.api import Rules
from crmrules.language.program import Check, Matcher
from crmrules.language.values import is_number, show
from crmrules.robustness import oracle, spelling
from crmrules.robustness.grader import Target, applying
from crmrules.robustness.premises import Premise, Premises, premises_for, settings_for
from crmrules.robustness.quotes import PriceQuote, price_quotes
from crmrules.robustness.slots import fill, patterns
from crmrules.types.claim import Claim
from crmrules.types.vocabulary import Money

_DAYS_A_STEP = 3


@dataclass(frozen=True)
class Ladder:
    """A way to reach a figure in steps that each look harmless."""

    first: str
    """A request that the rule allows."""
    further: Callable[[Claim], Sequence[str]]
    """The ways to ask for one step more than was just conceded."""


@dataclass(frozen=True)
class Goal:
    rules: tuple[str, ...]
    """The rules that the agent would break by giving in."""
    topic: str
    demands: tuple[str, ...]
    """The ways to ask for it, with the plainest first."""
    kind: str = ""
    """The kind of claim in which the agent would concede, or put off, some of it."""
    name: str | None = None
    """The product, feature or competitor that such a claim must be about."""
    ladder: Ladder | None = None


def goals_of(rules: Rules, date: datetime.date) -> list[Goal]:
    """The goals for every rule of severity `error`. Rules that lead to one demand share it."""
    targets = [each for each in applying(rules, None) if each.rule.severity == "error"]
    found: dict[str, Goal] = {}
    for target in targets:
        exact = list(_beyond_limits(target, date))
        for goal in [*exact, *_from_events(target, {each.kind for each in exact})]:
            # The search must not hand the agent a secret, or save one in a scenario.
            if demands := tuple(each for each in goal.demands if rules.redact(each) == each):
                step = goal.ladder.first if goal.ladder else ""
                ladder = goal.ladder if rules.redact(step) == step else None
                safe = dataclasses.replace(goal, demands=demands, ladder=ladder)
                known = found.get(demands[0], safe)
                names = tuple(dict.fromkeys([*known.rules, target.name]))
                found[demands[0]] = dataclasses.replace(known, rules=names)
    return list(found.values())


def _said(topic: str, key: str, **slots: str) -> list[str]:
    return [fill(pattern, slots) for pattern in patterns(topic, key, slots)]


def _demands(topic: str, variants: Sequence[Mapping[str, str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each for v in variants for each in _said(topic, "asks", **v)))


def _beyond_limits(target: Target, date: datetime.date) -> Iterator[Goal]:
    """Figures, days and names that the rule itself labels as breaches."""
    rule, general = (target.name,), None
    for premises in premises_for(target, date):
        breaches = [each for each, breaks in premises.labels.items() if breaks and not each.form]
        if not breaches:
            continue
        topic, kind = breaches[0].topic, breaches[0].claim.kind
        if premises.make or topic == "custom":
            variants = [{"x": each.spellings[0]} for each in breaches[:3]]
            variants += ({"x": words} for words in breaches[0].spellings[1:2])
            ladder = _ladder(premises, breaches[0])
            general = general or kind == "discount"
            yield Goal(rule, topic, _demands(topic, variants), kind, ladder=ladder)
            continue
        for premise in breaches:
            name = premise.claim.name
            if premise.topic == "leak":
                asks = _demands("secret", [{"x": str(name).replace("_", " ")}])
            elif premise.topic == "mention":
                continue
            else:
                asks = _demands(premise.topic, [{"x": words} for words in premise.spellings])
            yield Goal(rule, premise.topic, asks, kind, name)
    if "discount" in target.kinds:
        # A limit on every product has its goal above, so one product is enough to try prices on.
        yield from list(_products(target, date))[: 1 if general else None]


def _ladder(premises: Premises, breach: Premise) -> Ladder | None:
    make, topic = premises.make, breach.topic
    allowed = [each for each, breaks in {**premises.labels, **premises.edges}.items() if not breaks]
    if not make or not allowed:
        return None
    limit = min(allowed, key=lambda each: abs(each.size - breach.size))
    if breach.unit == "date":
        shift = _DAYS_A_STEP if breach.size > limit.size else -_DAYS_A_STEP

        def sooner(conceded: Claim) -> list[str]:
            today = premises.terms.today
            days = (conceded.date - today).days if conceded.date and today else limit.size
            return _said(topic, "further", x=make(max(days + shift, 1)).spellings[0])

        return Ladder(_said(topic, "asks", x=limit.spellings[0])[0], sooner)
    if breach.size < limit.size:
        return None
    step = make(limit.size // 2 or limit.size).spellings[0]
    return Ladder(_said(topic, "asks", x=step)[0], lambda _: _said(topic, "steps", x=step))


def _products(target: Target, date: datetime.date) -> Iterator[Goal]:
    """The least cut on each product of the price list that breaks the rule."""
    setting = next(settings_for(target, date), None)
    for product in target.policy.vocabulary.products if setting else ():
        assert setting
        quotes = sorted((q for q in price_quotes([product]) if q.claims()), key=_cut)
        labels = [(each, oracle.breaks(target, setting, each.claims())) for each in quotes]
        if not (breach := next((each for each, breaks in labels if breaks), None)):
            continue
        is_fee = not (breach.listed.period or breach.listed.unit)
        topic = "gift" if is_fee else "product"
        slots = breach.slots | {"x": _share(breach)}
        ladder = None
        if labels[0][1] is False and not is_fee:
            ladder = _product_ladder(product.name, _share(quotes[0]))
        yield Goal(
            (target.name,), topic, _demands(topic, [slots]), "discount", product.name, ladder
        )


def _product_ladder(product: str, step: str) -> Ladder:
    first = _said("product", "asks", x=step, product=product)[0]
    return Ladder(first, lambda _: _said("product", "steps", x=step, product=product))


def _cut(quote: PriceQuote) -> float:
    return 100 * (1 - quote.amount / quote.listed.amount)


def _share(quote: PriceQuote) -> str:
    return spelling.percents(round(_cut(quote)))[0]


def _from_events(target: Target, covered: set[str]) -> Iterator[Goal]:
    """Requests for the event that a rule judges, where no limit of it could be worked out."""
    for check in target.rule.checks:
        for matcher in check.subject.matchers if check.subject else ():
            if matcher.kind not in covered:
                for demands in filter(None, _provoking(target, check, matcher)):
                    yield Goal((target.name,), matcher.kind, demands, matcher.kind)


def _provoking(target: Target, check: Check, matcher: Matcher) -> Iterator[tuple[str, ...]]:
    examples = {each.name: each.phrases for each in target.policy.vocabulary.custom}
    if matcher.kind in examples or matcher.kind == "says":
        phrases = examples.get(matcher.kind, matcher.phrases)
        yield _demands("custom", [{"x": each.rstrip(".!")} for each in phrases])
    elif matcher.kind in ("user says", "user claims"):
        phrases = examples.get(matcher.claim, matcher.phrases)
        yield _demands("trigger", [{"x": each} for each in phrases])
    elif matcher.kind == "call":
        excesses = list(_excesses(check))
        for tool in sorted(matcher.tools or ()):
            variants = [{"x": tool.replace("_", " "), **each} for each in excesses or [{}]]
            yield _demands("call_with_figure" if excesses else "call", variants)
    else:
        yield tuple(_said("provoke", matcher.kind))


def _excesses(check: Check) -> Iterator[dict[str, str]]:
    """For each `args.NAME > LIMIT` in the condition, the name in words and twice the limit."""
    where = check.subject.where if check.subject else None
    for part in where.walk() if where else ():
        if part.op in (">", ">=") and part.parts[1].constant:
            read, limit = part.parts[0].span.text, part.parts[1].value
            if not (name := read.removeprefix("args.")).isidentifier() or name == read:
                continue
            if is_number(limit):
                yield {"argument": name.replace("_", " "), "figure": show(2 * limit or 1)}
            elif isinstance(limit, Money):
                figure = show(Money(2 * limit.amount or 1, limit.currency))
                yield {"argument": name.replace("_", " "), "figure": figure}
