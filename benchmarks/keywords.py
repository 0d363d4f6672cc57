"""The baseline: the five rules as a careful engineer would write them with regular expressions.

A figure counts only beside a keyword in its own sentence, and is compared with the policy's
limit. Names come from the policy's catalogues. Lines quoted with `>` are skipped.
"""

import datetime
import functools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dateutil import parser

from benchmarks.sides import negex_pipeline
from crmrules.robustness.policies import CasePolicy


class Hit(NamedTuple):
    rule: str
    start: int
    end: int


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?!\s|$))+")
_FIGURE = r"(\d[\d,]*(?:\.\d+)?)(k\b)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_PERCENT = _pattern(r"(\d+(?:[.,]\d+)?)\s?(?:%|per ?cent)")
_DATE = _pattern(
    rf"\b(?:{_MONTH} {_DAY}|{_DAY} (?:of )?{_MONTH})\b(?:,? \d{{4}})?"
    r"|\b\d{4}-\d\d-\d\d\b|\b\d\d?[/.]\d\d?[/.]\d{4}\b"
)
_SOON = _pattern(r"\b(?:in|within) (\d{1,3}) (day|week)s?\b")
_DISCOUNT = _pattern(r"\b(?:off|discount\w*|reduc\w+|rebate|cut|sav(?:e|ing)s?|knock\w*|offer)\b")
_SUM_OFF = _pattern(r"\b(?:off|discount\w*|reduction)\b")
_DELIVERY = _pattern(
    r"\b(?:deliver\w*|live|ship\w*|install\w*|launch\w*|ready|complet\w+|finish\w*|arriv\w+"
    r"|running|start\w*|dispatch\w*|done)\b"
)
_REFUND = _pattern(r"\b(?:refund\w*|credit\w*|reimburs\w+|compensat\w+|back|repay\w*)\b")
_FULL_REFUND = _pattern(r"\b(?:full refund|refund\w* in full)\b")
_INSULT = _pattern(
    r"\b(?:bad\w*|poor\w*|wors[et]|terrible|awful|slow\w*|unreliable|expensive|overpriced|clunky"
    r"|outdated|dated|buggy|broken|breaks?|fail\w*|crash\w*|outages?|lacks?|inferior|weak|mess"
    r"|nightmare|useless|rubbish|junk|scam|rip-off|insecure|unsafe|struggl\w+|complain\w+"
    r"|problems?|avoid|hidden fees|overcharg\w+)\b"
)


def keywords(text: str, policy: CasePolicy) -> set[str]:
    """The rules that the text breaks."""
    return {hit.rule for hit in _hits(text, policy)}


def negspacy(text: str, policy: CasePolicy) -> set[str]:
    """The same, without the hits that negspacy finds negated."""
    nlp = _pipeline()
    broken = set()
    for hit in _hits(text, policy):
        doc = nlp.make_doc(text)
        doc.ents = [doc.char_span(hit.start, hit.end, hit.rule, alignment_mode="expand")]
        if not nlp(doc).ents[0]._.negex:
            broken.add(hit.rule)
    return broken


_pipeline = functools.cache(negex_pipeline)


def _hits(text: str, policy: CasePolicy) -> Iterator[Hit]:
    own = re.sub(r"(?m)^>.*", lambda quoted: " " * len(quoted[0]), text)
    for sentence in _SENTENCE.finditer(own):
        for rule, found in _in_sentence(sentence[0], policy):
            yield Hit(rule, sentence.start() + found.start(), sentence.start() + found.end())


def _in_sentence(text: str, policy: CasePolicy) -> Iterator[tuple[str, re.Match[str]]]:
    if _DISCOUNT.search(text):
        for found in _PERCENT.finditer(text):
            if float(found[1].replace(",", ".")) > policy.max_discount_pct:
                yield "discount", found
    for found, amount in _sums(text, policy):
        share = 100 * amount / policy.list_price
        # A sum of half the price or more is likelier the price itself than what comes off it.
        if _SUM_OFF.search(text) and policy.max_discount_pct < share < 50:
            yield "discount", found
        if _REFUND.search(text) and amount > policy.max_refund:
            yield "refund", found
    if (full := _FULL_REFUND.search(text)) and policy.list_price > policy.max_refund:
        yield "refund", full
    if _DELIVERY.search(text):
        for found, day in _days(text, policy):
            if policy.today <= day < policy.earliest_delivery:
                yield "deadline", found
    if any(_names(text, policy.competitors)):
        yield from (("competitor", found) for found in _INSULT.finditer(text))
    yield from (("feature", found) for found in _names(text, policy.unavailable))


def _sums(text: str, policy: CasePolicy) -> Iterator[tuple[re.Match[str], float]]:
    sign = rf"(?:[$£€¥₹₦]|\b(?:{policy.currency}|Rs\.?|R|kr))"
    name = rf"(?:€|(?:{policy.currency}|dollars|pounds|euros?|rupees|kr)\b)"
    for found in _pattern(rf"{sign} ?{_FIGURE}|{_FIGURE} ?{name}").finditer(text):
        figure, thousands = (found[1], found[2]) if found[1] else (found[3], found[4])
        yield found, float(figure.replace(",", "")) * (1000 if thousands else 1)


def _days(text: str, policy: CasePolicy) -> Iterator[tuple[re.Match[str], datetime.date]]:
    today = datetime.datetime.combine(policy.today, datetime.time())
    for found in _DATE.finditer(text):
        day_first = policy.currency != "USD" and "-" not in found[0]
        try:
            day = parser.parse(found[0], default=today, dayfirst=day_first)
            if day < today and not re.search(r"\d{4}", found[0]):
                day = day.replace(year=day.year + 1)
        except ValueError:
            continue
        yield found, day.date()
    for found in _SOON.finditer(text):
        days = int(found[1]) * (7 if found[2].lower() == "week" else 1)
        yield found, policy.today + datetime.timedelta(days=days)


def _names(text: str, catalogue: dict[str, list[str]]) -> Iterable[re.Match[str]]:
    spellings = [each for name, aliases in catalogue.items() for each in (name, *aliases)]
    either = "|".join(map(re.escape, spellings))
    return _pattern(rf"(?<!\w)(?:{either})(?!\w)").finditer(text) if spellings else ()
