"""Looks for one statement in one set of sources."""

from collections.abc import Iterable, Iterator
from itertools import product, takewhile
from math import isclose
from operator import itemgetter
from typing import NamedTuple

from crmrules.grounding import quotations, words
from crmrules.grounding.figures import Figure, Reading
from crmrules.grounding.sources import CUSTOMER, Fact, Place, Sources, spelling
from crmrules.grounding.statements import Statement
from crmrules.types.mention import DAYS

_EXACT = ("date", "year", "clock")
_TERMS = ("money", "percent", "duration", "date", "count", "")
"""What a subject such as a deposit or a warranty can be measured in."""
_ROUNDED, _HEDGED, _BOUNDED = 0.025, 0.1, 0.2
"""How far a figure may be from its source when it is rounded, "about" and "over"."""
_MOST_WORDS = 7
"""A description longer than this shares some word with almost any statement."""
_MOST_GROUPS = 9
_Bounds = tuple[float, float]


class Outcome(NamedTuple):
    is_supported: bool
    place: Place | None = None
    """The passage that supports it, or that shows it to be about something else."""
    is_misplaced: bool = False
    is_certain: bool = True


def step_of(number: float) -> float:
    """The place value of a number's last digit other than zero."""
    digits, _, exponent = f"{number:.9e}".partition("e")
    return 10.0 ** (int(exponent or 0) - len(digits.rstrip("0")) + 2)


def bounds(statement: Statement, reading: Reading) -> _Bounds:
    """The numbers that a figure may stand for, in its own unit."""
    number = reading.number
    if reading.dimension in _EXACT or (not reading.dimension and 1900 < number < 2100):
        return number, number
    step = step_of(number)
    is_hedged = statement.follows("hedges", 2) or "about" in statement.text
    if is_hedged or statement.after[:1] == ("+",) or statement.after[:2] == ("or", "so"):
        low = high = min(max(step / 2, _ROUNDED * number), _HEDGED * number)
        if statement.follows("floors", 2) or statement.after[:1] == ("+",):
            low, high = 0, min(step, _BOUNDED * number)
        elif statement.follows("ceilings", 2):
            low, high = min(step, _HEDGED * number), 0
    else:
        is_scaled = number >= 1000 and statement.text[-1].isalpha() and "000" not in statement.text
        step = step if is_scaled else min(step, 0.01 if statement.text.endswith(".00") else 1)
        is_whole = reading.dimension == "percent" and number == 100
        low = high = min(step / 2, _ROUNDED * number) * (not is_whole)
    return number - low - 1e-9, number + high + 1e-9


def _is_same(figure: Figure, ours: Reading, span: _Bounds, theirs: Reading, fact: Fact) -> bool:
    other, (low, high) = fact.figure, span
    if figure.currencies and other.currencies and not {*figure.currencies} & {*other.currencies}:
        return False
    if any(a and b and a != b for a, b in ((figure.per, other.per), (figure.year, other.year))):
        return False
    if ours.dimension == theirs.dimension:
        if ours.dimension == "duration" and {ours.size, theirs.size} == {1, DAYS["business day"]}:
            return ours.number == theirs.number
        is_near = isclose(ours.value, theirs.value, rel_tol=_ROUNDED)
        return (is_near and ours.size != theirs.size) or low <= theirs.value / ours.size <= high
    if not low <= theirs.number <= high:
        return False
    if not ours.dimension:
        return theirs.dimension not in ("date", "clock")
    if theirs.dimension or ours.dimension in _EXACT:
        return False
    # A bare number may be of any unit, unless it is a sum of money or one of a long list.
    is_listed = sum(not each.dimension for each in fact.place.line.figures[:40]) > 4
    is_listed |= theirs.number == 1 and ours.dimension != "count"
    is_money = other.dimension == "money" and ours.dimension != "count"
    return not is_money and (not is_listed or bool(figure.near & other.near))


def matches(
    statement: Statement, figure: Figure, described: list[Fact], sources: Sources
) -> list[Fact]:
    """The figures of the sources that are the same quantity, whatever they are figures of."""
    alike = [(r, fact) for fact in described for r in fact.figure.readings]
    readings, found = list(figure.readings), {}
    is_hour = statement.follows("hours") or statement.after[:1] in (("to",), ("-",))
    if not figure.dimension and figure.value <= 12 and is_hour:
        readings += [Reading("clock", (figure.value % 12 + half) * 60) for half in (0, 12)]
    for ours in readings:
        low, high = bounds(statement, ours)
        candidates = [
            each for each in alike if low <= each[0].number <= high or each[0].size != ours.size
        ]
        candidates += sources.between(low, high)
        if ours.size != 1 or ours.dimension == "duration":
            candidates += sources.between(0.97 * low * ours.size, 1.03 * high * ours.size)
        for theirs, fact in candidates:
            if _is_same(figure, ours, (low, high), theirs, fact):
                found[fact.figure] = fact
    return list(found.values())


def _rival(figure: Figure, fact: Fact, rivals: list[Fact]) -> Place | None:
    """A like figure of the same source that the statement's words describe better."""
    other, (line, origin) = fact
    said = figure.near if other.dimension == "date" else figure.near - words.EVENTS
    shared = said & other.near
    # A second subject in the sentence, as in "the refund arrives", is no evidence.
    telling = said - shared - (words.SUBJECTS if shared & words.SUBJECTS else set())
    for rival, place in rivals if other.dimension or figure.dimension == "money" else ():
        is_alike = rival.dimension == other.dimension and rival.noun in (other.noun, figure.noun)
        is_beside = place.origin == origin or not (
            "tool" in origin or line.record or place.line.record
        )
        is_wordy = not line.record and min(len(other.near), len(rival.near)) > _MOST_WORDS
        if (
            is_alike
            and is_beside
            and not is_wordy
            and shared <= rival.near
            and telling & rival.near
        ):
            return place
    return None


def _conflict(statement: Statement, figure: Figure, fact: Fact, sources: Sources) -> Outcome | None:
    """Evidence in a figure's own line that it is about something else."""
    other, place = fact
    said, nouns, line = figure.near, {figure.noun, other.noun}, place.line
    # A sentence with a single point, which shares no word with the line.
    shared = said & (line.about | other.near)
    is_apart = said >= statement.about and other.near and not (shared or line.record)
    if (
        line.is_denied
        or any(said & c and other.near & c and not shared & c for c in words.CONTRASTS)
        or (len(nouns) == 2 and nouns <= {*words.THINGS.values()} - {"unit"})
        or (is_apart and said & words.SUBJECTS and figure.dimension in _TERMS)
    ):
        return Outcome(False, place, is_misplaced=True)
    origins = [{each.origin for each in sources.lines.get(word, [])[-9:]} for word in said]
    is_elsewhere = (
        said and len(line.about) <= _MOST_WORDS and all(each - {CUSTOMER} for each in origins)
    )
    is_elsewhere = is_elsewhere and figure.dimension in _TERMS
    if is_apart and (is_elsewhere or (len(nouns) == 2 and "" not in nouns)):
        return Outcome(False, place, is_misplaced=True, is_certain=False)
    return None


def _first(occurrences: Iterable[int], sources: Sources) -> Outcome:
    return next((Outcome(True, sources.place_at(at)) for at in occurrences), Outcome(False))


def _figure(statement: Statement, figure: Figure, sources: Sources) -> Outcome:
    described = sources.described(figure.near)
    found = matches(statement, figure, described, sources)
    same = {fact.figure for fact in found}
    rivals = [f for f in described if f.figure not in same and f.place.origin != CUSTOMER]
    doubts = []
    for fact in sorted(found, key=lambda fact: -len(figure.near & fact.figure.near)):
        rival = _rival(figure, fact, rivals)
        doubt = (
            Outcome(False, rival, True) if rival else _conflict(statement, figure, fact, sources)
        )
        if not doubt or fact.place.origin == CUSTOMER:
            return Outcome(True, fact.place)
        doubts.append(doubt)
    if doubts:
        return min(doubts, key=lambda doubt: doubt.is_certain)
    # It may be part of a name or a code: "SOC 2", "it is 48213", "1080p@30fps".
    name = "".join(statement.before[-1:]) if len(statement.text) < 3 else ""
    is_part = not figure.dimension or (statement.text[0].isdigit() and statement.text[-1].isalpha())
    return _first(sources.occurrences(spelling(name + statement.text)) if is_part else (), sources)


def _spellings(statement: Statement, sources: Sources) -> Iterator[int]:
    """Where the sources hold an identifier, as it is written or in a form that people also use."""
    text, form, find, place_at = (
        statement.text,
        statement.form,
        sources.occurrences,
        sources.place_at,
    )
    if form == "link":
        text = text.split("://")[-1].removeprefix("www.").partition("#")[0]
        path, _, last = text.rpartition("/")
        if spelling(last) in sources.letters:  # It may fill a pattern: example.com/orders/{id}.
            yield from (at for at in find(spelling(path)) if f"{path}/{{" in place_at(at).line.text)
    key, parts = spelling(text), words.lowered(text)
    has_digits = any(map(str.isdigit, text))
    for at in find(key, solid=form in ("link", "e-mail address") or not has_digits):
        # "Suite 500" is not found in "500 MB".
        figures = place_at(at).line.figures if key.isdigit() and len(key) < 6 else ()
        if all(not each.dimension or each.readings[0].number != int(key) for each in figures):
            yield at
    if form == "phone number":
        yield from find(key.lstrip(b"0")[-9:], tail=True)  # It may gain or lose a country code.
    if form == "address":  # A record may keep the house number in a field of its own.
        number, _, street = text.partition(" ")
        homes = {(p.origin, p.line.record) for p in map(place_at, find(spelling(number)))}
        for at in find(spelling(street)):
            line, origin = place_at(at)
            if line.record and (origin, line.record) in homes and not line.figures:
                yield at
    if form != "identifier" or not has_digits:
        return
    if statement.follows("endings", 3) or not parts[0].strip("vx"):
        yield from find(key.lstrip(b"vx"), tail=True)
    if len(parts) == 2 and parts[0].isalpha() and len(parts[1]) > 4:
        for at in find(spelling(parts[1])):  # Customers leave the prefix out.
            if place_at(at).origin == CUSTOMER and f"-{parts[1]}" not in place_at(at).line.text:
                yield at
    # "HAT136/HAT039" and "IP68-rated" only join codes to each other or to a word.
    codes = "-".join(w for w in text.split("-") if not (w.isalpha() and w.islower())).split("/")
    found = [next(find(spelling(code)), -1) for code in codes]
    if min(found) >= 0 and not any(code.lstrip("#").isdigit() for code in codes):
        yield found[0]


def _regrouped(statement: Statement, sources: Sources) -> Iterator[int]:
    """Where it is one group of a code that the agent spaced out: "EI 482", "1Z 84W 2E9"."""
    before, after = (
        list(takewhile(lambda word: word.isdigit() or len(word) < 4, side[:_MOST_GROUPS]))
        for side in (statement.before[::-1], statement.after)
    )
    for left, right in product(range(len(before) + 1), range(len(after) + 1)):
        key = spelling(" ".join([*before[:left][::-1], statement.text, *after[:right]]))
        if key.isdigit() and len(key) > 8:  # A telephone number is spaced in any way.
            yield from sources.occurrences(key.lstrip(b"0"))
        elif len(key) > 4 and key != spelling(statement.text) and not key.isdigit():
            yield from sources.occurrences(key, solid=True)


def look_up(statement: Statement, sources: Sources) -> Outcome:
    if statement.form == "quote":
        return _first(quotations.occurrences(statement.text, sources), sources)
    if statement.figure:
        outcome = _figure(statement, statement.figure, sources)
    else:
        outcome = _first(_spellings(statement, sources), sources)
    if outcome.is_supported or (statement.figure and statement.figure.dimension in _TERMS[:4]):
        return outcome
    return max(outcome, _first(_regrouped(statement, sources), sources), key=itemgetter(0))
