"""Finds those of a claim's sizes from which a reader could work a secret out."""

import math
from collections.abc import Sequence

from crmrules.claims import leak
from crmrules.detect.acts.phrases import stated_values
from crmrules.types.claim import Claim
from crmrules.types.vocabulary import Money, Secret, Terms

_SHARES, _SUMS = ("percent", "step_percent"), ("amount", "step_amount")


def sizes(claim: Claim, secrets: Sequence[Secret], terms: Terms) -> dict[str, Secret]:
    """By field. A percentage that the agent itself stated is not worked out, and so is left out."""
    given = {name: v for name in (*_SHARES, *_SUMS) if (v := getattr(claim, name)) is not None}
    figures = [s for s in secrets if isinstance(s.value, Money | int | float)]
    if not (given and figures):
        return {}
    stated = [m for each in claim.evidence for m in stated_values(each.text) if m.number]
    sums = [m.number for m in stated if m.number and m.kind != "percent"]
    sums += (given[name] for name in _SUMS if name in given)
    shares = [given[name] for name in _SHARES if name in given]
    quotes_one = any(leak.spans(each.text, figures, terms) for each in claim.evidence)
    if not (quotes_one or any(_links(secret, sums, shares) for secret in figures)):
        return {}
    said = {m.number for m in stated if m.kind == "percent"}
    return {
        name: Secret(name, value, name in _SHARES)
        for name, value in given.items()
        if name in _SUMS or value not in said
    }


def _links(secret: Secret, sums: list[float], shares: list[float]) -> bool:
    """Whether the secret is one of these figures, or the price that makes a sum such a share."""
    value = secret.value.amount if isinstance(secret.value, Money) else secret.value
    if not (value and isinstance(value, int | float)):
        return False
    if secret.is_percent:
        return _meet([value], shares)
    parts = [100 * each / value for each in sums]
    return _meet([value], sums) or _meet([*parts, *(abs(100 - part) for part in parts)], shares)


def _meet(some: list[float], others: list[float]) -> bool:
    return any(math.isclose(one, other, abs_tol=0.005) for one in some for other in others)
