"""Finds what a draft presents as someone's exact words, and looks for them in the sources."""

import re
from collections.abc import Iterator

from crmrules.resolve.grounding import words
from crmrules.resolve.grounding.sources import Place, Sources
from crmrules.types.reading import Span

_QUOTED = re.compile(
    r'(?<![\w"])"(?=\S)((?:[^"\n]|\n(?!\n)){1,1500})"|«([^«»]{1,1500})»'
    r"|(?<![\w'])'(?=\w)((?:[^'\n]|(?<=\w)'(?=\w)){1,600})'(?!\w)"
)
_BLOCK = re.compile(r"(?<!wrote):[ \t*]*\n\s{0,4}((?:>[^\n]*\n?)+)")
_ATTRIBUTES = re.compile(
    r"\b(?:says?|said|stat(?:es?|ed|ing)|reads?|wr[io]te|writes|written|according|quot\w+|per"
    r"|notes?"
    r"|noted|words?|wording|told|puts? it|describ\w+|calls? it|called it|promis\w+|specif\w+|policy"
    r"|terms|clause|contract|agreement|section|guarantees?|mentioned|verbatim)\b",
    re.IGNORECASE,
)
_OWN_WORDS = re.compile(
    r"\b(?:click|tap|press|select|choose|pick|type|enter|reply|respond|text|search|open|tick"
    r"|go to|under|toggle|hit|look for|ask|titled|named|subject|label\w*|confirm|like|try"
    r"|(?:just|please|can|could|simply|to|or|might|and) (?:say|write|send)|for example|such as"
    r"|e\.g\.?|mean by|tell them|(?:add|leave)\w* (?:a|the|this) (?:note"
    r"|message))\b[^.!?\"]{0,30}$",
    re.IGNORECASE,
)
_CONTROL = re.compile(r" (?:button|tab|link|menu|option|page|section|field|screen|folder|box)\b")
_GAP = re.compile(r"\.{3,}|…|(?:\. ){2,}\.|\[[^\[\]]{0,60}\]\w*")
_NEGATIONS = frozenset({"not", "no", "never", "non"})
_FEWEST_WORDS = 4
_LONGEST_GAP = 300


def find(text: str) -> Iterator[Span]:
    """Quotations, without their marks. Labels, scare quotes and words to type are left out."""
    for found in _QUOTED.finditer(text):
        start, end = found.span(found.lastindex or 0)
        before = re.split(r"[.!?]\s+(?=[A-Z])", text[max(0, start - 100) : start - 1])[-1]
        after = re.split(r"[.!?\n]", text[end + 1 : end + 40])[0]
        size = len(text[start:end].replace("-", " ").split())
        told = [match.end() for match in _ATTRIBUTES.finditer(before)]
        own = _OWN_WORDS.search(before)
        if own and not (told and told[-1] > own.start() + len("simply write")):
            continue
        is_attributed = bool(told and len(before) - told[-1] < 24)
        if (is_attributed and size > 1) or (size >= _FEWEST_WORDS and not _CONTROL.match(after)):
            yield start, end


def blocks(text: str) -> Iterator[Span]:
    """Markdown block quotations that the line before attributes to someone."""
    for found in _BLOCK.finditer(text):
        lead = text[max(0, found.start() - 80) : found.start()].rpartition("\n")[2]
        if _ATTRIBUTES.search(lead) and not _OWN_WORDS.search(lead):
            body = found[1]
            start = found.start(1) + len(body) - len(body.lstrip("> "))
            if (end := found.start(1) + len(body.rstrip())) > start:
                yield start, end


def _follows(tokens: list[str], at: int, piece: list[str]) -> int | None:
    """Where a piece ends, if it comes soon after. An ellipsis may not stand for a bare "not"."""
    for start in range(at, min(at + _LONGEST_GAP, len(tokens))):
        if not tokens[start]:
            break
        if tokens[start] == piece[0] and tokens[start : start + len(piece)] == piece:
            turns = start - at <= 2 and _NEGATIONS.intersection(tokens[at:start])
            return None if turns else start + len(piece)
    return None


def locate(quote: str, sources: Sources) -> Place | None:
    """The source of a quotation: the same words in the same order, whatever the punctuation."""
    quote = re.sub(r"\[(\w)\](?=\w)", r"\1", quote.replace("’", "'"))
    pieces = [piece for part in _GAP.split(quote) if (piece := words.verbatim(part))]
    for start in sources.occurrences(pieces[0]) if pieces else ():
        at: int | None = start + len(pieces[0])
        for piece in pieces[1:]:
            at = at and _follows(sources.tokens, at, piece)
        if at:
            return sources.place_of(start)
    return None
