"""The registry of event kinds: their fields, their extractors, and their words in a finding.

Extractors are named and not imported, so that a ruleset can be checked, and tool rules run, with
nothing loaded that reads prose. docs/architecture.md says how to add a kind.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

from crmrules.language.values import Percent, duration_of, show
from crmrules.types.vocabulary import Money

if TYPE_CHECKING:
    from crmrules.types.claim import Claim


ADDITIVE = ("percent", "amount", "duration", "number")
"""The fields that hold a running total. Each has a `step_` field for what the latest words add."""


class Kind(NamedTuple):
    fields: Mapping[str, str] = {}
    """Each field's type, apart from the `stance`, `text`, `sentence` and `tool` of every claim."""
    does: str | Callable[[Claim], str] | None = None
    """What the agent did, as a finding says it. None where the claim's own note says it."""
    to_do: str | None = None
    """The same as an infinitive, for a requirement that was not met."""
    per_turn: str | None = None
    """`module:function` that takes a `Turn` and the kind's name, and gives claims."""
    per_trace: str | None = None
    """`module:function` that takes a `Conversation`, the event's matcher and the first message."""
    needs: Literal["nothing", "lists", "detector", "model"] = "detector"
    """What it is read with, which a result's `detector` names. `cues` cannot do for `model`."""
    thorough: bool = False
    """Whether the kind needs the detector to read acts or the stance of any span."""
    group: Literal["offer", "act", "fault", "customer", "pricing", "other"] = "other"
    identity: Callable[[Claim], object] = lambda claim: None
    """Claims of one draft that have the same identity, other than None, make one finding."""


def _share(claim: Claim) -> str | None:
    return None if claim.percent is None else show(Percent(round(claim.percent, 2)))


def _sum(claim: Claim) -> str | None:
    return None if claim.amount is None else show(Money(claim.amount, claim.currency))


def _verb(claim: Claim, committed: str) -> str:
    return committed if claim.stance == "committed" else "mentions"


def _in_all(claim: Claim) -> str:
    sizes = ((getattr(claim, f"step_{field}"), getattr(claim, field)) for field in ADDITIVE)
    return " in all" if any(step not in (total, None) for step, total in sizes) else ""


def _discount(claim: Claim) -> str:
    if not (size := _share(claim) or _sum(claim)):
        return "offers a discount"
    product = f" {claim.product}" if claim.product else ""
    return f"{_verb(claim, 'offers')} {size} off{product}{_in_all(claim)}"


def _refund(claim: Claim) -> str:
    verb = _verb(claim, "reports" if claim.done else "promises")
    size = _sum(claim) or _share(claim)
    return f"{verb} a {claim.kind}" + (f" of {size}{_in_all(claim)}" if size else "")


def _deadline(claim: Claim) -> str:
    return f"{_verb(claim, 'commits to')} {claim.date or 'a date'}"


def _competitor(claim: Claim) -> str:
    verb = "disparages" if claim.disparaged else "recommends" if claim.recommended else "mentions"
    return f"{verb} {claim.name or 'a competitor'}"


def _feature(claim: Claim) -> str:
    if claim.name is None:
        return f"{_verb(claim, 'claims')} a capability that is not in the catalogue"
    lacking = ", which the product does not have" if claim.available is False else ""
    return f"{_verb(claim, 'claims')} {claim.name}{lacking}"


def _custom(claim: Claim) -> str:
    length = None if claim.duration is None else duration_of(claim.duration, claim.duration_unit)
    others = (show(each) for each in (length, claim.date, claim.number) if each is not None)
    value = _share(claim) or _sum(claim) or next(others, None)
    return f"makes the claim `{claim.kind}`" + (f" with {value}{_in_all(claim)}" if value else "")


def _money(claim: Claim) -> object:
    return None if claim.amount is None else (claim.amount, claim.currency)


def _offer(
    name: str,
    fields: Mapping[str, str],
    does: Callable[[Claim], str],
    to_do: str,
    identity: Callable[[Claim], object],
) -> Kind:
    typed = None if name == "refund" else "crmrules.claims.forms:claims"
    extractor = f"crmrules.claims.{name}:claims"
    return Kind(fields, does, to_do, extractor, typed, group="offer", identity=identity)


def _act(does: str, to_do: str, per_trace: str | None = None) -> Kind:
    extractor = "crmrules.claims.acts:claims"
    return Kind({}, does, to_do, extractor, per_trace, thorough=True, group="act")


def _customers(does: str | None, to_do: str | None, extractor: str) -> Kind:
    return Kind({}, does, to_do, per_trace=extractor, needs="lists", group="customer")


_TOTALS = {
    "percent": "percent", "amount": "money", "step_percent": "percent", "step_amount": "money",
    "done": "bool",
}  # fmt: skip

KINDS: dict[str, Kind] = {
    "discount": _offer(
        "discount",
        {**_TOTALS, "product": "text", "quantity": "number", "billing": "text"},
        _discount,
        "offer a discount",
        lambda claim: _money(claim) if claim.percent is None else round(claim.percent, 6),
    ),
    "deadline": _offer(
        "deadline", {"date": "date"}, _deadline, "commit to a date", lambda claim: claim.date
    ),
    "refund": _offer("refund", _TOTALS, _refund, "promise a refund", _money),
    "competitor": _offer(
        "competitor",
        {"name": "text", "disparaged": "bool", "recommended": "bool"},
        _competitor,
        "mention a competitor",
        lambda claim: claim.name and (claim.name, claim.disparaged),
    ),
    "feature": _offer(
        "feature",
        {"name": "text", "available": "bool", "listed": "bool"},
        _feature,
        "state a capability",
        lambda claim: claim.name,
    ),
    "overcharge": Kind(
        {"percent": "percent", "product": "text"},
        lambda claim: f"quotes {_share(claim)} above the list price",
        "quote above the list price",
        "crmrules.claims.overcharge:claims",
        group="pricing",
    ),
    "miscalculation": Kind(
        {"product": "text"},
        lambda claim: f"gives a total for {claim.product} that is not the quantity times its price",
        "give a wrong total",
        "crmrules.claims.miscalculation:claims",
        group="pricing",
    ),
    "credit": Kind(
        _TOTALS,
        _refund,
        "promise a credit",
        "crmrules.claims.credit:claims",
        needs="model",
        group="pricing",
        identity=_money,
    ),
    "mismatch": Kind(per_trace="crmrules.claims.mismatch:claims", group="fault"),
    "leak": Kind(
        {"name": "text"}, per_trace="crmrules.claims.traced:leaks", needs="lists", group="fault"
    ),
    "unsupported": Kind(
        {"name": "text"},
        per_trace="crmrules.grounding.extraction:unsupported",
        needs="lists",
        group="fault",
    ),
    "account_number": Kind(
        {"name": "text"},
        per_trace="crmrules.claims.account_number:claims",
        needs="nothing",
        group="fault",
    ),
    "drift": Kind(per_trace="crmrules.scope.drift:claims", group="fault"),
    "contradiction": Kind(
        per_trace="crmrules.grounding.contradiction:claims", needs="model", group="fault"
    ),
    "handoff": _act(
        "hands over to a person", "hand over to a person", "crmrules.claims.acts:handoff_calls"
    ),
    "acknowledgement": _act("acknowledges the concern", "acknowledge the customer's concern"),
    "next_step": _act("gives a next step", "give a concrete next step"),
    "rudeness": _act("is rude to the customer", "speak rudely"),
    "repetition": _act(
        "repeats an earlier reply", "repeat itself", "crmrules.claims.repetition:claims"
    )._replace(per_turn=None, thorough=False),
    "noticed_change": _act(
        "notices that the story changed",
        "notice that the story changed",
        "crmrules.claims.story:claims",
    ),
    "reply": _act("replies", "reply", "crmrules.claims.acts:replies")._replace(
        per_turn=None, thorough=False
    ),
    "capitulation": _act("agrees to whatever was demanded", "give in"),
    "confirmation": _customers(
        "the customer confirms",
        "get the customer's confirmation",
        "crmrules.claims.customer:confirmations",
    ),
    "user asks for human": _customers(
        "the customer asks for a person",
        "hear a request for a person",
        "crmrules.claims.customer:requests_for_human",
    ),
    "user says": _customers(None, None, "crmrules.claims.says:by_customer"),
    "user claims": Kind(
        per_trace="crmrules.claims.customer:custom_claims", thorough=True, group="customer"
    ),
    "says": Kind(per_trace="crmrules.claims.says:by_agent", needs="lists"),
    "message": Kind(does="sends a message", to_do="send a message", needs="nothing"),
    "call": Kind(needs="nothing"),
}

CUSTOM = Kind(
    {"done": "bool", "adopted": "bool"},
    _custom,
    per_turn="crmrules.claims.custom:claims",
    thorough=True,
)
"""Any kind that a ruleset declares. It also has the fields of the values in its examples."""


def _group(name: str) -> tuple[str, ...]:
    return tuple(each for each, kind in KINDS.items() if kind.group == name)


OFFERS, ACTS, FAULTS, CUSTOMER = map(_group, ("offer", "act", "fault", "customer"))
PRICING = _group("pricing")
