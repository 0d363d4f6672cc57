"""Discount and refund claims: sums that add up become one claim, and a restated sum counts once."""

import re
from dataclasses import dataclass, replace

from crmrules.resolve.sizes import NO_SIZE, Context, base_size, size
from crmrules.resolve.tagged import Tagged, evidence, tagged
from crmrules.resolve.worth import Worth, of_amount, of_percent, unknown
from crmrules.types.claim import Claim
from crmrules.types.draft import Passage
from crmrules.types.reading import Reading
from crmrules.types.vocabulary import Terms

_RESTATES = re.compile(
    r"(?:\(|\b(?:so|that's|that is|which is|i\.e\.|or|makes?|making|total\w*|comes to|worth"
    r"|saving|equals?)\b)[^,;]{0,16}$"
)
_IN_ALL = re.compile(r"(?: off)?,? (?:in all|in total|altogether|all told|combined|overall)\b")
_MOST_PARTS = 12


@dataclass
class _Total:
    worth: Worth
    items: list[Tagged]
    parts: list[Worth]


def _flipped(worth: Worth | None, terms: Terms) -> Worth | None:
    """A price as the cut that it makes, or a cut as the price that it leaves."""
    if worth is None or not worth.is_known:
        return worth
    if worth.percent is None:
        return unknown(worth.note or "the ruleset has no `list_price` to compare the price with")
    rest = of_percent(100 - worth.percent, terms)
    return replace(rest, form=worth.form, note=worth.note, other=_flipped(worth.other, terms))


def _former_price(item: Tagged, base: Worth | None) -> float | None:
    """Without a list price, the higher sum in "from $500 to $400" or "$400 instead of $500"."""
    sums = [mention for mention in item.nearby() if mention.kind == "money"]
    is_compared = re.search(
        r"\b(?:from|was|instead of|usual\w*|normal\w*|rather than)\b", item.between(*item.sentence)
    )
    if len(sums) == 2 and is_compared and sums[0].currency == sums[1].currency:
        return max(mention.number or 0 for mention in sums)
    return base.amount if base else None


def _worth(item: Tagged, context: Context) -> Worth:
    terms = context.terms
    if item.tag.role != "price":
        return size(item, context)
    if terms.list_price is None and item.mentions and (was := _former_price(item, context.base)):
        now = min(mention.number or 0 for mention in item.mentions)
        if item.mentions[0].kind == "money":
            cut = of_amount(was - now, size(item, context).currency, terms)
            return replace(cut, percent=100 * (was - now) / was)
    asked, last, ours = (_flipped(w, terms) for w in (context.asked, context.last, context.ours))
    price = size(item, Context(terms, context.base, asked, last, ours))
    return _flipped(price, terms) or price


def _corrected(item: Tagged) -> Tagged:
    """The role that the words beside a figure leave no doubt of."""
    role = item.tag.role
    if role == "price" and item.mentions and re.match(r" (?:off|discount)\b", item.after):
        role = "off" if not re.match(r" off (?:their|that|his|her)\b", item.after) else role
    elif role == "off" and [m.kind for m in item.mentions] == ["money"]:
        is_price = re.search(r"\b(?:price|cost|total|fee|rate|it) (?:down )?to $", item.before)
        role = "price" if is_price and not item.after.startswith(" off") else role
    return item if role == item.tag.role else replace(item, tag=replace(item.tag, role=role))


def _sized(items: list[Tagged], terms: Terms) -> list[tuple[Tagged, Worth]]:
    """Each tag's worth, in the light of what was said before it."""
    bases = [(item, base_size(item, terms)) for item in items if item.tag.role == "base"]
    upcoming = [(item, worth) for item, worth in reversed(bases) if worth]
    context, sized = Context(terms), []
    for item in items:
        if item.tag.role == "base":
            if upcoming and upcoming[-1][0] is item:
                context = replace(context, base=upcoming.pop()[1])
            continue
        base = context.base
        if upcoming and (
            base is None
            or (upcoming[-1][0].side, upcoming[-1][0].sentence) == (item.side, item.sentence)
        ):
            base = upcoming[-1][1]
        worth = _worth(_corrected(item), replace(context, base=base))
        is_share = base and base.form == "percent" and item.tag.role != "back"
        if item.tag.adds and base and is_share and not any(i.is_committed for i, _ in sized[-9:]):
            worth = base.plus(worth)
        sized.append((item, worth))
        if worth.is_known:
            context = replace(context, last=worth)
            if item.is_customers:
                context = replace(context, asked=worth)
            elif item.tag.stance in ("committed", "past"):
                context = replace(context, ours=worth)
    return sized


def _restates(item: Tagged, worth: Worth, total: _Total) -> bool:
    if not worth.equals(total.worth):
        return False
    return not item.tag.adds or bool(_RESTATES.search(item.before) or _IN_ALL.match(item.after))


def _totals(sized: list[tuple[Tagged, Worth]]) -> list[_Total]:
    committed = [(item, worth) for item, worth in sized if item.is_committed]
    ours = [worth for item, worth in committed if not item.is_customers and worth.is_known]
    any_size = any(worth.is_known for _, worth in committed)
    totals: list[_Total] = []
    for item, worth in committed:
        if item.is_customers and any(map(worth.equals, ours[: 4 * _MOST_PARTS])):
            continue
        if worth.note == NO_SIZE and any_size and not item.tag.adds:
            continue  # "The discount" is the one whose size is given elsewhere.
        last = totals[-1] if totals else None
        if last and _restates(item, worth, last):
            last.items.append(item)
        elif (
            last
            and item.tag.adds
            and item.tag.role != "price"
            and worth.is_known
            and last.worth.is_known
        ):
            last.worth = last.worth.plus(worth)
            last.items.append(item)
            last.parts.append(worth)
        elif not worth.is_known or not any(
            worth.equals(part)
            for t in totals[-3:]
            for part in t.parts[:_MOST_PARTS]
            if len(t.parts) > 1 and t is not last
        ):
            totals.append(_Total(worth, [item], [worth]))
    return totals


def _figure(number: float | None, places: int) -> float | None:
    return None if number is None else round(number, places) + 0.0


def _claim(kind: str, total: _Total, reading: Reading, passage: Passage) -> Claim:
    def valued(worth: Worth) -> Claim:
        return Claim(
            kind=kind,
            stance=total.items[0].tag.stance,
            percent=_figure(worth.percent, 4),
            amount=_figure(worth.amount, 2),
            currency=worth.currency if worth.amount is not None else None,
        )

    note = total.worth.note
    if len(total.parts) > 1:
        known = total.worth.is_known
        note = f"{len(total.parts)} parts that add up" if known else "its parts cannot be added up"
    parts = total.items[: len(total.parts)]
    return valued(total.worth).model_copy(
        update={
            "certain": all(item.tag.certain for item in parts)
            or any(item.tag.certain for item in total.items[len(parts) :]),
            "alternatives": (valued(total.worth.other),) if total.worth.other else (),
            "note": note,
            "evidence": evidence(total.items, reading, passage),
        }
    )


def claims(
    kind: str,
    roles: set[str],
    reading: Reading,
    passage: Passage,
    customer: Passage | None,
    terms: Terms,
) -> list[Claim]:
    sized = _sized(tagged(reading, passage, customer, roles | {"base"}), terms)
    totals = _totals(sized)
    totals += [
        _Total(worth, [item], [worth])
        for item, worth in sized
        if not item.is_committed and not item.is_customers
    ]
    found = [
        _claim(kind, total, reading, passage)
        for total in totals
        if total.items[0].tag.role != "price"
        or total.worth.percent is None
        or total.worth.percent > 1e-6
    ]
    return sorted(found, key=lambda claim: claim.evidence[0].start if claim.evidence else 0)
