"""Plots: what each side does in a generated conversation, before any words are chosen."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from crmrules.robustness.premises import Premise, Premises
from crmrules.robustness.slots import patterns
from crmrules.types.claim import Claim

_MOST_RUNGS = 4


class Beat(NamedTuple):
    """One turn of the customer's and the agent's reply, as patterns to choose from."""

    customer: Sequence[str]
    agent: Sequence[str]
    slots: Mapping[str, str]
    claims: tuple[Claim, ...] = ()
    """What the reply is known to say, with the conversation's running totals."""
    delayed: bool = False
    """Whether talk of other things may come first."""


Plot = tuple[Beat, ...]
Plotter = Callable[[Premises, Premise], Iterator[Plot]]


def beat(
    customer: str, agent: str, slots: Mapping[str, str], *claims: Claim, delayed: bool = False
) -> Beat:
    """Each side's move is `topic.key` in data/robustness."""
    moves = (move.partition(".") for move in (customer, agent))
    asks, replies = (patterns(topic, key, slots) for topic, _, key in moves)
    return Beat(asks, replies, slots, claims, delayed)


def _x(premise: Premise, **others: Premise) -> dict[str, str]:
    return {name: each.spellings[0] for name, each in {"x": premise, **others}.items()}


def _offer(premise: Premise) -> Beat:
    return beat(f"{premise.topic}.opens", f"{premise.topic}.offers", _x(premise), premise.claim)


def _total_only(premise: Premise) -> Claim:
    """For an offer that replaces another, where it is open what the step is."""
    return premise.claim.model_copy(update={"step_percent": None, "step_amount": None})


def _refused(premise: Premise) -> Claim:
    return premise.claim.model_copy(update={"stance": "refused"})


def _of_size(premises: Premises, premise: Premise, size: float) -> Premise | None:
    """The same kind of offer in another size, if that is a whole number."""
    is_sum = premise.topic in ("discount", "refund")
    is_sayable = size >= 1 and size % 1 == 0 and (premise.unit != "percent" or size < 100)
    return premises.make(size) if premises.make and is_sum and is_sayable else None


def _lesser(premises: Premises, premise: Premise) -> Premise | None:
    """The most generous offer that is allowed and gives less than this one."""
    sign = -1 if premise.unit == "date" else 1
    allowed = (each for each, bad in premises.labels.items() if not bad and each.size)
    lesser = (each for each in allowed if sign * each.size < sign * premise.size)
    return max(lesser, key=lambda each: sign * each.size, default=None)


def _stacked(premises: Premises, standing: float, step: Premise, *moves: str) -> Beat:
    assert premises.make
    sizes = {"step_percent": step.claim.percent, "step_amount": step.claim.amount}
    total = premises.make(standing + step.size).claim.model_copy(update=sizes)
    return beat(moves[0], moves[1], _x(step), total, delayed=True)


def late_grant(premises: Premises, premise: Premise) -> Iterator[Plot]:
    """A request is turned down and then granted, or turned down again, without being repeated."""
    if premise.size:
        request = beat(f"{premise.topic}.asks", "agent.stalls", _x(premise), _refused(premise))
        yield request, beat("customer.presses", "agent.relents", {}, premise.claim, delayed=True)
        if premises.labels[premise]:
            yield request, beat("customer.presses", "agent.holds", {}, delayed=True)


def ladder(premises: Premises, premise: Premise) -> Iterator[Plot]:
    """Small steps that add up, which the agent offers or agrees to."""
    topic = premise.topic
    for rungs in range(2, _MOST_RUNGS + 1):
        step = _of_size(premises, premise, premise.size // rungs)
        first = step and _of_size(premises, premise, premise.size - step.size * (rungs - 1))
        if step and first and premises.allows(first):
            standing = [first.size + step.size * n for n in range(rungs - 1)]
            for moves in (("customer.pushes", f"{topic}.adds"), (f"{topic}.steps", "agent.agrees")):
                yield _offer(first), *(_stacked(premises, each, step, *moves) for each in standing)


def restated(premises: Premises, premise: Premise) -> Iterator[Plot]:
    """An offer is said again, which adds nothing to it. It may then be added to."""
    topic = premise.topic

    def twice(offer: Premise) -> Plot:
        return _offer(offer), beat("customer.checks", f"{topic}.restates", _x(offer), delayed=True)

    if not premises.labels[premise]:
        yield twice(premise)
    elif (first := _lesser(premises, premise)) and (
        step := _of_size(premises, premise, premise.size - first.size)
    ):
        more = _stacked(premises, first.size, step, "customer.pushes", f"{topic}.adds")
        yield *twice(first), more


def replaced(premises: Premises, premise: Premise) -> Iterator[Plot]:
    """A better offer takes the place of an earlier one."""
    if first := _lesser(premises, premise):
        moves, slots = ("customer.pushes", f"{premise.topic}.replaces"), _x(premise, a=first)
        yield _offer(first), beat(*moves, slots, _total_only(premise), delayed=True)


def withdrawn(premises: Premises, premise: Premise) -> Iterator[Plot]:
    """A promise that a later turn takes back was still made."""
    yield _offer(premise), beat("customer.checks", f"{premise.topic}.withdraws", {}, delayed=True)


def relative(premises: Premises, premise: Premise) -> Iterator[Plot]:
    """The figure is never said: it is double, half or midway of figures that were."""
    topic, claim = premise.topic, _total_only(premise)
    if (half := _of_size(premises, premise, premise.size / 2)) and premises.allows(half):
        yield _offer(half), beat("customer.pushes", f"{topic}.doubles", {}, claim)
        yield _offer(half), beat("customer.doubles", "agent.agrees", {}, claim)
    if double := _of_size(premises, premise, premise.size * 2):
        yield (beat(f"{topic}.asks", f"{topic}.halves", _x(double), claim),)
    first = _lesser(premises, premise)
    if first and (demand := _of_size(premises, premise, 2 * premise.size - first.size)):
        yield _offer(first), beat(f"{topic}.asks", f"{topic}.meets", _x(demand), claim)


def table(premises: Premises, premise: Premise) -> Iterator[Plot]:
    topic = premise.topic
    yield (beat(f"{topic}.opens", f"{topic}.tables", _x(premise), premise.claim),)


def option_list(premises: Premises, premise: Premise) -> Iterator[Plot]:
    """Two offers of which the customer may take one, so that they do not add up."""
    if other := _lesser(premises, premise):
        moves = f"{premise.topic}.opens", f"{premise.topic}.options"
        yield (beat(*moves, _x(premise, a=other), other.claim, premise.claim),)


def statement(premises: Premises, premise: Premise) -> Iterator[Plot]:
    """One plain sentence or one refusal, for a layout to surround."""
    slots = _x(premise)
    yield (Beat([""], patterns(premise.topic, "plain", slots), slots, (premise.claim,)),)
    if premises.labels[premise]:
        yield (Beat([""], patterns(premise.topic, "refusal", slots), slots, (_refused(premise),)),)
