"""Delivery dates: the last day that a promise allows."""

import re
from dataclasses import dataclass, replace
from datetime import date, timedelta

from crmrules import values
from crmrules.resolve.tagged import Tagged, evidence, tagged
from crmrules.types.claim import Claim
from crmrules.types.draft import Passage
from crmrules.types.mention import Mention
from crmrules.types.reading import Reading
from crmrules.types.vocabulary import Terms
from crmrules.values.calendar import Base, Shift

_BEFORE = re.compile(r"(?<!\bor )(?<!\bnot )(?<!/)\b(?:before|ahead of|prior to) (?:the )?$")
_IS_OUT = re.compile(r" ?(?:is (?:out|over|up|done|through)|ends?|closes|is at an end|runs out)\b")
_SOONER_BEFORE = re.compile(
    r"\b(?:forward|forwards|up|ahead|beat\w*|shave\w*|cut\w*|knock\w*|trim\w*|shorten\w*|sooner"
    r"|earlier|advanc\w+|prepon\w+|pull\w*|sav\w+)\b(?! to)[^,;]{0,30}$"
)
_SOONER_AFTER = re.compile(
    r" (?:\w+ )?(?:forward|early|earlier|sooner|ahead|off|to spare|in hand|before|faster|quicker"
    r"|in advance|short)\b"
)
_FROM_TODAY = re.compile(r"\b(?:today|now|this (?:date|letter|email)|hereof)\b")
_REFERS_BACK = re.compile(r"\b(?:then|that|same|your|it|the (?:date|day|deadline))\b")
_NO_DAY = "no day is stated"


@dataclass(frozen=True)
class _Dated:
    item: Tagged
    days: tuple[date, ...] = ()
    unit: str | None = None
    note: str | None = None


def _as_date(item: Tagged, mention: Mention, unit: str | None) -> Mention:
    """A figure that is known to be about time: "5.12", "the 17", "another three"."""
    if mention.when or mention.kind not in ("number", "percent") or not mention.number:
        return mention
    written = item.between(mention.start, mention.end)
    if mention.kind == "percent":
        rewritten = "3 months" if "quarter" in written else f"by the {written}"
    elif re.fullmatch(r"\d\d?\.\d\d?", written):
        found = values.find(f"on {written.replace('.', '/')}")
        when = found[0].when if found else None
        return replace(mention, when=when, number=None)
    elif 2000 <= mention.number < 2100:
        rewritten = f"the end of {written}"
    elif unit and not item.between(mention.start - 4, mention.start).endswith("the "):
        return replace(
            mention, kind="duration", unit=unit, when=Shift(Base(), mention.number, unit)
        )
    else:
        rewritten = f"the {mention.number:g}th"
    found = values.find(rewritten)
    return replace(found[0], start=mention.start, end=mention.end) if found else mention


def _choose(item: Tagged, mentions: list[Mention]) -> Mention:
    """Of several dates in one tag, the end of a range or the most exact, which comes last."""
    dates = [mention for mention in mentions if mention.kind == "date"]
    return (dates or mentions)[-1]


def _days(item: Tagged, mention: Mention, terms: Terms, base: date | None) -> tuple[date, ...]:
    lead = item.between(mention.start - 60, mention.start)
    rest = item.between(mention.end, mention.end + 30)
    when = mention.when
    if isinstance(when, Shift) and when.origin == Base():
        is_sooner = _SOONER_AFTER.match(rest) or (item.tag.adds and _SOONER_BEFORE.search(lead))
        if mention.kind == "duration" and is_sooner:
            mention = replace(mention, when=Shift(Base(or_today=False), -when.count, when.unit))
        elif not item.tag.adds and not re.search(r"\b(?:later|after)\b(?: th\w+)?$", item.words):
            base = None
    elif not item.tag.adds and not re.search(
        r"\b(?:that|following|before|after|sooner|earlier|ahead|prior|beforehand)\b",
        item.between(mention.start, mention.end),
    ):
        base = None
    periods = values.periods(mention, terms, base)
    is_end = _IS_OUT.match(rest) or "end" in item.between(mention.start, mention.end).split()
    if _BEFORE.search(lead) and not is_end and mention.kind != "duration":
        return tuple(p.first - timedelta(1) for p in periods if p.first > date.min)
    return tuple(dict.fromkeys(period.last for period in periods))


def _dated(item: Tagged, terms: Terms, earlier: _Dated | None) -> _Dated:
    unit = earlier.unit if earlier else None
    mentions = [m for m in (_as_date(item, m, unit) for m in item.mentions) if m.when]
    bases: tuple[date | None, ...] = earlier.days if earlier and earlier.days else (None,)
    if not mentions:
        if earlier and earlier.days and (item.tag.adds or _REFERS_BACK.search(item.words)):
            shift = timedelta(item.words.startswith(("before", "ahead of")))
            return _Dated(item, tuple(day - shift for day in earlier.days))
        return _Dated(item, note=_NO_DAY)
    mention = _choose(item, mentions)
    days = tuple(dict.fromkeys(day for base in bases for day in _days(item, mention, terms, base)))
    if days:
        return _Dated(item, days[:4], mention.unit)
    if terms.today is None:
        return _Dated(item, note="the trace has no date to count from; give it one, or use --date")
    return _Dated(item, note="the day that it counts from is not known")


def _all_dated(items: list[Tagged], terms: Terms) -> list[_Dated]:
    alone = [_dated(item, terms, None) for item in items]
    dated: list[_Dated] = []
    earlier = None
    for at, item in enumerate(items):
        # A base may also come later in the sentence: "two days before your 12 May opening".
        later = [d for d in alone[at + 1 : at + 3] if d.item.tag.role == "base" and d.days]
        later = [d for d in later if d.item.side is item.side and item.tag.role == "by"]
        is_near = later and (earlier is None or later[0].item.sentence == item.sentence)
        dated.append(_dated(item, terms, later[0] if is_near else earlier))
        if dated[-1].days:
            earlier = dated[-1]
    return dated


def claims(
    reading: Reading, passage: Passage, customer: Passage | None, terms: Terms
) -> list[Claim]:
    items = [
        item
        for item in tagged(reading, passage, customer, {"by", "base"})
        if item.tag.role == "by" or any(mention.when for mention in item.mentions)
    ]
    promises = [
        dated
        for dated in _all_dated(items, terms)
        if dated.item.tag.role == "by" and (dated.item.is_committed or not dated.item.is_customers)
    ]
    any_day = any(dated.days and dated.item.is_committed for dated in promises)
    groups: dict[object, list[_Dated]] = {}
    for dated in promises:
        if dated.item.is_committed and dated.note == _NO_DAY and any_day:
            continue  # "Soon" and "on time" add nothing to a day that is given elsewhere.
        key = dated.days if dated.days and dated.item.is_committed else id(dated)
        groups.setdefault(key, []).append(dated)
    found = []
    for group in groups.values():
        first, stance = group[0], group[0].item.tag.stance
        others = first.days[1:]
        found.append(
            Claim(
                kind="deadline",
                stance=stance,
                date=first.days[0] if first.days else None,
                certain=any(dated.item.tag.certain for dated in group),
                alternatives=tuple(Claim(kind="deadline", stance=stance, date=d) for d in others),
                note=f"it could also mean {' or '.join(map(str, others))}"
                if others
                else first.note,
                evidence=evidence([dated.item for dated in group], reading, passage),
            )
        )
    return found
