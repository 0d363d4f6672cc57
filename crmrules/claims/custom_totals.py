"""Running totals of custom claims: "another 10 days" adds to the days that already stand."""

from collections.abc import Iterator, Sequence
from typing import Any

from crmrules.claims.resemblance import Candidate
from crmrules.claims.turn import Turn
from crmrules.language.kinds import ADDITIVE
from crmrules.types.claim import Claim

_MOST_EVIDENCE = 12


def _adds(turn: Turn, found: Candidate) -> bool:
    """The agent's own earlier words were counted when they were said."""
    item, _, value = found
    if item.in_draft and value:
        return turn.labels.span(value.start, value.end).link == "adds"
    return item.is_customers and item.tag.link == "adds"


def _sizes(claim: Claim, prefix: str = "") -> dict[str, float]:
    sizes = {field: getattr(claim, prefix + field) for field in ADDITIVE}
    return {field: size for field, size in sizes.items() if size is not None}


def _refers_back(found: Candidate, claim: Claim, standing: Claim) -> bool:
    """ "The extra 10 days" are those that were last added."""
    is_definite = not {"the", "those", "your"}.isdisjoint(found.item.before.split()[-2:])
    return is_definite and _sizes(claim) == _sizes(standing, "step_")


def _plus(standing: Claim, claim: Claim) -> Claim:
    before, step = _sizes(standing), _sizes(claim)
    sums: dict[str, Any] = {
        field: round(before[field] + size, 9) for field, size in step.items() if field in before
    }
    is_the_sum = step == before != _sizes(standing, "step_")
    if not sums or is_the_sum or standing.currency != claim.currency:
        return claim
    if standing.duration_unit != claim.duration_unit:
        sums["duration_unit"] = "day"
    sums["certain"] = claim.certain and standing.certain
    sums["evidence"] = tuple(dict.fromkeys(claim.evidence + standing.evidence))[:_MOST_EVIDENCE]
    return claim.model_copy(update=sums)


def totalled(turn: Turn, made: Sequence[tuple[Candidate, Claim]]) -> Iterator[Claim]:
    """Each of a turn's claims of one kind, with the total that stands after it."""
    for found, said in made:
        steps = {f"step_{field}": size for field, size in _sizes(said).items()}
        claim = said.model_copy(update=steps)
        standing = turn.ledger.custom.get(claim.kind)
        if found.item.is_committed and steps:
            if standing and _adds(turn, found) and not _refers_back(found, claim, standing):
                claim = _plus(standing, claim)
            is_restated = standing and _sizes(claim) in (
                _sizes(standing),
                _sizes(standing, "step_"),
            )
            # A request and the agent's own words about it are one step.
            is_answered = any(each.item.in_draft and each.item.is_committed for each, _ in made)
            is_new = found.item.in_draft or (found.item.is_customers and not is_answered)
            if is_new and not is_restated:
                turn.ledger.custom = {**turn.ledger.custom, claim.kind: claim}
        yield claim
