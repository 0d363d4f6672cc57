"""Gives each tagged date of an exchange its days, in the light of the dates before it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from crmrules import values
from crmrules.claims.tagged import Tagged
from crmrules.text import Annotation
from crmrules.types.mention import Mention
from crmrules.types.vocabulary import Terms
from crmrules.values.calendar import Base, Beside, Day, Shift, Yearly

Days = tuple[date, ...]
Asked = Sequence[Annotation]
"""The customer's latest messages."""

NO_DAY = "no day is stated"
_BEFORE = re.compile(r"(?<!\bor )(?<!/)\b(?:before|ahead of|prior to) (?:the |(?:\w+ ){1,3}on )?$")
_NOT_BEFORE = re.compile(
    r"(?:\b(?:not|anything|never)|(?:n't|not)(?: \w+){1,2}|^(?:nothing|none)(?: \w+){0,8}"
    r"|\bnothing) before (?:the )?$"
)
_IS_OUT = re.compile(
    r"(?:'s| is)(?: \w+)? (?:out|over|up|done|through|finished)\b"
    r"| (?:ends?|closes|finishes|runs out)\b"
)
_COUNTS_ON = re.compile(
    r"\b(?:that|then|following|before|beforehand|prior|sooner|earlier|ahead)\b"
    r"|\b(?:later|after|afterwards|thereafter)$"
)
_REFERS_BACK = re.compile(
    r"\b(?:then|that|same|your|it|the (?:date|day|deadline)|before|in time)\b"
)
_PERIOD = re.compile(r"\b(weekend|week|month|quarter|year)\b")
_AT_ONCE = re.compile(r"\b(?:immediate\w*|instant\w*|(?:right|straight) ?away|at once|on the spot)")
_LOOK_BACK = 600
_SAME_BREATH = 120
_MOST_READINGS = 4


@dataclass(frozen=True)
class Dated:
    item: Tagged
    days: Days = ()
    """Each reading, likeliest first."""
    unit: str | None = None
    note: str | None = None


def _reread(words: str, start: int, end: int) -> Mention | None:
    found = [mention for mention in values.find(words) if mention.when]
    return found[-1]._replace(start=start, end=end) if found else None


def _as_date(item: Tagged, mention: Mention, unit: str | None) -> Mention | None:
    """A figure that is known to be about time: "5.12", "the 17", "another three"."""
    if mention.when or mention.kind == "money" or not mention.number:
        return mention if mention.when else None
    written, span = item.between(mention.start, mention.end), (mention.start, mention.end)
    if mention.kind == "percent":
        return _reread(f"in {written}" if "quarter" in written else f"by {written}", *span)
    if re.fullmatch(r"\d\d?\.\d\d?", written):
        return _reread(f"on {written.replace('.', '/')}", *span)
    if 2000 <= mention.number < 2100:
        return _reread(f"the end of {written}", *span)
    if item.between(mention.start - 4, mention.start).endswith("the "):
        return _reread(f"the {mention.number:g}th", *span)
    return _reread(f"{mention.number:g} {unit}s", *span) if unit else None


def _mention(item: Tagged, unit: str | None) -> Mention | None:
    """The words that give the day: of several, the end of a range or the most exact."""
    dates = [m for m in item.mentions if m.kind == "date"]
    exact = [m for m in dates if isinstance(m.when, Day) and m.when.month]
    others = [found for m in item.mentions if (found := _as_date(item, m, unit))]
    if others:
        return (exact or dates or others)[-1]
    if _AT_ONCE.search(item.words):
        return _reread("today", item.start, item.end)
    if period := _PERIOD.search(item.words):
        which = "that" if "that" in item.words else "this"
        return _reread(f"{which} {period[1]}", item.start, item.end)
    last = item.words.split()[-1:]
    return _reread(f"by the {last[0]}", item.start, item.end) if last else None


def _named_earlier(item: Tagged, terms: Terms, reach: int, asked: Asked) -> Days:
    """The nearest date before a tag that was not tagged itself."""
    found = item.annotation.mentions.touching(item.start - reach, item.start)
    if reach == _LOOK_BACK and item.in_draft and not any(m.kind == "date" for m in found):
        theirs = [m for each in asked for m in each.mentions.touching(0, _LOOK_BACK * 4)]
        days = [day for m in theirs if m.kind == "date" for day in values.days(m, terms)[:1]]
        return tuple(dict.fromkeys(day for day in reversed(days) if day != terms.today))
    options = (values.days(m, terms) for m in reversed(found) if m.kind == "date")
    return next((days for days in options if days and days != (terms.today,)), ())


def _turned(item: Tagged, mention: Mention) -> Mention:
    """A length of time, running the way that its tag says."""
    when = mention.when
    if not (isinstance(when, Shift) and isinstance(when.origin, Base)):
        return mention
    if item.tag.link == "lowers":
        return mention._replace(when=Shift(Base(or_today=False), -abs(when.count), when.unit))
    if not item.adds and item.between(item.tag.end, mention.end) == " before":
        # "It will be ten days before you are live."
        return mention._replace(kind="duration", when=Shift(Base(), abs(when.count), when.unit))
    return mention


def _in_named_month(item: Tagged, mention: Mention, terms: Terms) -> Days:
    """ "The 21st" in the same breath as "7 May" is in May."""
    earlier = item.annotation.mentions.touching(item.start - _SAME_BREATH, mention.start)
    named = [m for m in earlier if isinstance(m.when, Day) and m.when.month]
    bases = values.days(named[-1], terms) if named else ()
    if not bases or not terms.today:
        return ()
    later = values.days(mention, terms, bases[0])
    same = values.days(mention, terms, max(bases[0].replace(day=1), terms.today))
    # A customer who names an event asks for a day that leads up to it.
    return same if item.is_customers else tuple(dict.fromkeys(later + same))


def _last_days(item: Tagged, mention: Mention, terms: Terms, base: date | None) -> Days:
    lead, words = (
        item.between(mention.start - 60, mention.start),
        item.between(mention.start, mention.end),
    )
    periods = values.periods(mention, terms, base)
    is_end = _IS_OUT.match(item.between(mention.end, item.end + 30)) or "end" in words.split()
    is_before = _BEFORE.search(lead) and not _NOT_BEFORE.search(lead) and not is_end
    if is_before and mention.kind != "duration":
        return tuple(period.first - timedelta(1) for period in periods if period.first > date.min)
    days = tuple(period.last for period in periods)
    if lead.endswith("by ") and isinstance(mention.when, Yearly) and not is_end:
        # "By August" is the start of August to some and its end to others.
        days += tuple(p.first for p in periods if terms.today is None or p.first > terms.today)
    return days


def _bases(item: Tagged, mention: Mention, terms: Terms, earlier: Days, asked: Asked) -> Days:
    """The days that a mention counts from, if it counts from an earlier date at all."""
    if item.between(mention.start, mention.end).endswith((" after", " before")):
        # "Three weeks after your 1 April start"
        ahead = [m for m in item.nearby() if 0 < m.start - mention.end <= 24 and m.kind == "date"]
        if ahead and "," not in item.between(mention.end, ahead[0].start):
            return values.days(ahead[0], terms)
    needs_one = terms.today and not values.days(mention, terms)
    words = item.between(mention.start, item.end).rstrip(" .,")
    counts_on = isinstance(mention.when, Beside) or _COUNTS_ON.search(words)
    if (mention.kind == "date" and counts_on) or needs_one or item.adds:
        near = _named_earlier(item, terms, _SAME_BREATH, asked) if not item.adds else ()
        far = _named_earlier(item, terms, _LOOK_BACK, asked) if needs_one else ()
        return earlier or near or far
    return ()


def _dated(item: Tagged, terms: Terms, earlier: Dated | None, asked: Asked) -> Dated:
    known = earlier.days if earlier else ()
    mention = _mention(item, earlier.unit if earlier else None)
    if mention is None:
        if item.adds or _REFERS_BACK.search(item.words):
            step = timedelta(item.words.startswith(("before", "ahead of")))
            days = known or _named_earlier(item, terms, _LOOK_BACK, asked)
            if days and min(days) > date.min:
                return Dated(item, tuple(day - step for day in days[:_MOST_READINGS]))
        return Dated(item, note=NO_DAY)
    mention = _turned(item, mention)
    bases = _bases(item, mention, terms, known, asked) or (None,)
    days = tuple(day for base in bases for day in _last_days(item, mention, terms, base))
    if isinstance(mention.when, Day) and not mention.when.month and bases == (None,):
        again = tuple(day for day in known if day.day == mention.when.day)
        days = again or _in_named_month(item, mention, terms) or days
    if days:
        return Dated(item, tuple(dict.fromkeys(days))[:_MOST_READINGS], mention.unit)
    if terms.today is None:
        return Dated(item, note="the trace has no date to count from; give it one, or use --date")
    return Dated(item, note="the day that it counts from is not known")


def dated(items: list[Tagged], terms: Terms, asked: Asked) -> list[Dated]:
    items = [i for i in items if i.tag.role == "by" or any(m.when for m in i.mentions)]
    found: list[Dated] = []
    earlier = standing = None
    for at, item in enumerate(items):
        # A base may also come later: "two days before your 12 May opening".
        later = [
            _dated(other, terms, None, asked)
            for other in items[at + 1 : at + 2]
            if (item.tag.role, other.tag.role) == ("by", "base") and other.passage == item.passage
        ]
        is_near = later and later[0].days and (not earlier or later[0].item.shares_sentence(item))
        # "A week sooner" counts from the date that stands, and not from one that was turned down.
        origin = later[0] if is_near else (item.adds and standing) or earlier
        found.append(one := _dated(item, terms, origin, asked))
        if one.days:
            is_ours = not item.is_customers and item.tag.stance == "committed"
            earlier, standing = one, one if is_ours or item.tag.role == "base" else standing
    return found
