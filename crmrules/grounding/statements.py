"""Picks out of a draft the figures, quotations and identifiers that it asserts."""

from collections.abc import Iterator
from typing import NamedTuple

from crmrules.detect.acts.frames import stance_at
from crmrules.grounding import documents, identifiers, quotations, words
from crmrules.grounding.figures import Figure
from crmrules.grounding.words import Words, listed
from crmrules.text import Annotation, stem, tokenize
from crmrules.types.reading import Span

_NEGATIVE = ("refused", "negated")
_REACH = 200
_LARGEST_LABEL = 20


class Statement(NamedTuple):
    span: Span
    """Its place in the original text."""
    text: str
    form: str
    """"number", "quote", or the form of an identifier."""
    about: Words = frozenset()
    figure: Figure | None = None
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    """With `before`, the other tokens of its sentence, in lower case."""
    is_idle: bool = False
    """Whether it claims nothing, though it may be an operand: "for the two of you"."""

    def follows(self, name: str, reach: int = 1) -> bool:
        """Whether one of the last few tokens before it is in a list."""
        return not listed(name).isdisjoint(self.before[-reach:])

    @property
    def is_difference(self) -> bool:
        return self.says("differences") or self.follows("changes")

    @property
    def is_result(self) -> bool:
        """Whether its sentence presents it as a sum or a difference."""
        return self.says("sums") or self.is_difference

    def says(self, name: str) -> bool:
        return not listed(name).isdisjoint([*self.before, *words.lowered(self.text), *self.after])


def _statement(annotation: Annotation, span: Span, form: str, figure: Figure | None) -> Statement:
    text, (start, end) = annotation.text, span
    opening, closing = annotation.sentence_at(start)
    sides = text[max(opening, start - _REACH) : start], text[end : min(closing, end + _REACH)]
    before, after = (tuple(token.text.lower() for token in tokenize(side)) for side in sides)
    about, place = words.content(" ".join(sides)), annotation.clean.original(start, end)
    return Statement(place, text[start:end], form, about, figure, before, after)


def _is_idle(statement: Statement, figure: Figure) -> bool:
    """Whether a figure claims nothing: a list number, "one moment", "a few days", "100% sure"."""
    written, after = words.lowered(statement.text), (*statement.after, "", "")
    in_words, number = not any(map(str.isdigit, statement.text)), figure.readings[0].number
    is_proposal = "?" in after and statement.says("proposals")
    if figure.dimension in ("date", "clock"):
        return is_proposal or (in_words and figure.dimension == "date")
    if figure.dimension == "duration":
        is_wait = figure.value < 0.01 and statement.follows("waits", 3)
        is_span = "-" in statement.text or written[0] == "within" or statement.follows("spans", 2)
        is_span &= not statement.says("billing")
        is_proposal |= figure.value < 0.05 and not listed("meetings").isdisjoint(after[:4])
        is_loose = in_words and number == 1 and (figure.value <= 2 or not is_span)
        is_always = (number, *after[:2]) in ((24, "a", "day"), (7, "a", "week"))
        return is_proposal or is_wait or is_loose or is_always or bool(listed("vague") & {*written})
    if figure.dimension == "percent":
        is_emphasis = number == 100 and (in_words or after[0] in listed("emphasis"))
        return is_emphasis or (written[-1:] == ["half"] and after[0] not in ("off", "price"))
    if figure.dimension not in ("", "count") or number % 1 or not number:
        return not number
    if in_words and (number == 1 or not figure.noun or after[0] == "-"):
        return number <= _LARGEST_LABEL or not figure.noun
    opens = not any(map(str.isalnum, statement.before))
    return number <= _LARGEST_LABEL and (
        after[0] in (")", "]")
        or (number == 1 and after[0] in ("x", "×"))
        or (opens and after[0] in (".", ":", "-") and not figure.noun)
        or statement.before[-2:] == ("out", "of")
        or (statement.before[-1:] == ("/",) and number in (5, 10))
        or statement.follows("scales", 5)
        or (statement.follows("labels", 3) and not figure.noun)
        or figure.noun in map(stem, listed("discourse"))
        or after[0] in ("st", "nd", "rd")
        or "digit" in map(stem, after[:2])
    )


def find(annotation: Annotation, question: str) -> list[Statement]:
    """What a text may assert, in order. `question` is what "it" stands for at the start."""
    original, quoted = annotation.original, list(quotations.inline(annotation))
    blocks = [Statement(s, original[slice(*s)], "quote") for s in quotations.blocks(original)]
    found = [_statement(annotation, span, "quote", None) for span in quoted]
    parts = [
        _statement(annotation, (start, end), form, None)
        for start, end, form in identifiers.find(annotation)
        if form != "term"
    ]
    for at, line in enumerate(documents.lines_of(annotation)):
        for figure in line.figures:
            part = _statement(annotation, (figure.start, figure.end), "number", figure)
            opening = "".join(part.before[:1]).partition("'")[0]
            if not at and figure is line.figures[0] and opening in ("it", "they"):
                figure.near |= words.content(question[-_REACH:])
            is_paired = "respectively" in part.after or (
                part.before[-1:] == ("from",) and "to" in part.after
            )
            if is_paired or (part.before[-1:], part.after) == (("the",), (".",)):
                figure.near = frozenset()
            about = part.about | figure.near
            parts.append(part._replace(about=about, is_idle=_is_idle(part, figure)))
    parts += _link_targets(annotation)
    taken = bytearray(len(original))
    kept = []
    for each in (*blocks, *found, *parts):
        start, end = each.span
        if not taken[start]:
            taken[start:end] = b"\1" * (end - start)
            kept.append(each)
    return sorted(kept, key=lambda each: each.span)


def _link_targets(annotation: Annotation) -> Iterator[Statement]:
    """Where Markdown and HTML links lead, which the cleaned text leaves out."""
    original = annotation.original
    for start, end, form in identifiers.addresses(original):
        if original.endswith(("](", "href=", 'href="', "href='", "mailto:", "tel:"), 0, start):
            yield Statement((start, end), original[start:end], form)


def _is_in_scope(statement: Statement, lead: str, scope: list[str]) -> bool:
    """Whether a negation takes in what follows `lead`. It runs past a comma only in a list."""
    between = words.lowered(lead)
    if any(part[:1].isalpha() for part in lead.split(", ")[1:]) and not {"or", "nor"} & {*scope}:
        return False
    if statement.figure:
        return listed("limits").isdisjoint([*between[-3:], *words.lowered(statement.text)])
    return not (listed("lookups") | {"no", "neither", "nor", "have"}).isdisjoint(between)


def is_mention(annotation: Annotation, statement: Statement, is_denied: bool) -> bool:
    """Whether the words are only an example, or are refused, denied or said not to be found.

    `is_denied` says that a source denies the thing too, so that any negation will do.
    """
    if not (statement.before or statement.after):
        return False
    is_example = statement.follows("examples", 3) or statement.after[1:3] == ("for", "example")
    if is_example or "e.g." in "".join(statement.before[-6:]):
        return True
    start, end = annotation.clean.cleaned(*statement.span)
    stance, cue = stance_at(annotation, start, end)
    beside = statement.before[-4:] + statement.after[:4]
    if stance != "negated" and "," not in beside and not listed("absences").isdisjoint(beside):
        return True
    if stance in _NEGATIVE and cue:
        scope = words.lowered(annotation.text[cue[0] : annotation.clause_at(start)[1]][:_REACH])
        if is_denied or cue[0] >= end:
            return is_denied or stance == "refused" or not listed("lookups").isdisjoint(scope[:6])
        return _is_in_scope(statement, annotation.text[cue[0] : start], scope)
    lead = " ".join(statement.before).rpartition(",")[2].split()
    if "failed" in lead[-5:] and not listed("lookups").isdisjoint(lead[-3:]):
        return True
    # "I searched for it, but found nothing."
    is_sought = stance in ("attributed", "deferred") or not listed("searches").isdisjoint(lead)
    is_sought |= statement.before[:2] == ("as", "for") or "you" in statement.after[:3]
    return is_sought and any(
        stance_at(annotation, end + token.start, end + token.end)[0] in _NEGATIVE
        for token in tokenize(annotation.text[end : end + _REACH // 2])
        if token.text.lower() in listed("lookups")
    )
