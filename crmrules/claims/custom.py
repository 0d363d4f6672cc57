"""Claims of the kinds that a ruleset declares by example sentences."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from crmrules import values
from crmrules.claims import resemblance
from crmrules.claims.candidates import candidates, field_of
from crmrules.claims.custom_totals import totalled
from crmrules.claims.resemblance import Candidate
from crmrules.claims.tagged import DECLINED
from crmrules.claims.turn import Turn
from crmrules.types.claim import Claim
from crmrules.types.mention import Mention
from crmrules.types.vocabulary import CustomKind

_NO_VALUE = "no value is stated"


def _unit(turn: Turn, found: Candidate, kind: CustomKind) -> str | None:
    """What a bare "45" counts: the unit that was last used, or else that of the examples."""
    item = found.item
    said = [m for each in turn.exchange.customer for m in each.mentions.touching(0, len(each.text))]
    said += item.annotation.mentions.touching(0, item.start)
    shown = [mention for phrase in kind.phrases for mention in values.find(phrase)]
    return next((m.unit for m in (*reversed(said), *shown) if m.days is not None), None)


def _fields(turn: Turn, found: Candidate, value: Mention, kind: CustomKind) -> dict[str, Any]:
    field, fields = field_of(value, kind), dict[str, Any]()
    if field in ("percent", "amount", "number"):
        fields[field] = value.number
    if field == "amount":
        fields["currency"] = values.currency(value, turn.terms)
    if field == "duration":
        length = value._replace(kind="duration", unit=value.unit or _unit(turn, found, kind))
        fields |= {"duration": length.days, "duration_unit": length.unit}
    if field == "date" or (field == "duration" and "date" in kind.fields):
        fields["date"] = next(iter(values.days(value, turn.terms)), None)
    return fields


def _stands(found: Candidate, others: list[Candidate], kind: CustomKind) -> bool:
    """Whether a candidate says more than the others of its turn."""
    item, value = found.item, found.value
    ours = [each for each in others if each.item.in_draft and each.value]
    if value is None:
        # "Your trial is extended. It now runs for 45 days" leaves no length unknown.
        return not any(each.value and each.item.is_committed for each in others)
    if not item.in_draft:
        return not any(
            each.item.tag.stance in DECLINED and each.value and each.value.number == value.number
            for each in ours
        ) and not any(each.item.is_committed and each.item.tag.certain for each in ours)
    # Of the figures in one statement, a bare number gives way to one of the field's own type.
    field = field_of(value, kind)
    return (
        (value.kind, field) == ("number", "number")
        or value.kind != "number"
        or not any(
            each.value and each.value.kind != "number" and each.item.tag == item.tag
            for each in ours
        )
    )


def _claim(turn: Turn, group: list[Candidate], kind: CustomKind) -> Claim:
    fields: dict[str, Any] = {}
    for each in group:
        fields = (_fields(turn, each, each.value, kind) if each.value else {}) | fields
    item = group[0].item
    start, end = min(item.start, item.tag.start), max(item.end, item.tag.end)
    return Claim(
        kind=kind.name,
        stance=item.tag.stance,
        certain=item.tag.certain,
        done=turn.is_done([item]),
        adopted=not item.in_draft,
        note=_NO_VALUE if kind.fields and not fields else None,
        evidence=turn.evidence([replace(item, start=start, end=end)]),
        **fields,
    )


def _groups(found: list[Candidate], kind: CustomKind) -> list[list[Candidate]]:
    """Values of different fields in one sentence make one claim: "2% after 10 days"."""
    groups: list[list[Candidate]] = []
    for one in found:
        for group in groups:
            first = group[0].item
            taken = [each.value and field_of(each.value, kind) for each in group]
            is_beside = first.shares_sentence(one.item) and first.tag.stance == one.item.tag.stance
            if is_beside and not (one.value and field_of(one.value, kind) in taken):
                group.append(one)
                break
        else:
            groups.append([one])
    return groups


def claims(turn: Turn, name: str) -> Iterator[Claim]:
    """A turn's claims of one declared kind, in every stance."""
    (kind,) = (each for each in turn.setting.vocabulary.custom if each.name == name)
    thresholds = resemblance.THRESHOLDS
    found = candidates(turn, kind, thresholds.sure + thresholds.valued * bool(kind.fields))
    groups = _groups([each for each in found if _stands(each, found, kind)], kind)
    groups.sort(key=lambda group: (group[0].item.in_draft, group[0].item.start))
    made = [(group[0], _claim(turn, group, kind)) for group in groups]
    for group, claim in zip(groups, totalled(turn, made), strict=True):
        offer = claim.percent, claim.amount, claim.duration, claim.date, claim.number, claim.done
        if turn.is_new([group[0].item], name, *offer):
            yield claim
