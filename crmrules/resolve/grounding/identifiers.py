"""Finds codes, links, e-mail addresses, telephone numbers and street addresses."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from crmrules.resolve.grounding.words import TERMS, tokens

Form = Literal["link", "e-mail address", "phone number", "address", "identifier"]


class Identifier(NamedTuple):
    start: int
    end: int
    form: Form
    key: str
    """What all its spellings share."""


TAIL = "…"
"""Marks the key of a code's last four characters."""

_STREETS = {
    "street": "st", "avenue": "ave", "road": "rd", "boulevard": "blvd", "drive": "dr", "lane": "ln",
    "court": "ct", "place": "pl", "square": "sq", "parkway": "pkwy", "highway": "hwy", "way": "way",
    "terrace": "ter", "circle": "cir", "crescent": "cres", "close": "cl", "plaza": "plz",
    "row": "row", "quay": "quay", "gardens": "gdns", "trail": "trl", "loop": "loop", "mews": "mews",
}  # fmt: skip
_SHORT = _STREETS | {"north": "n", "south": "s", "east": "e", "west": "w"}
_STREET_WORDS = frozenset([*_STREETS, *_STREETS.values()])
_STREET = "|".join(word.title() for pair in _STREETS.items() for word in pair)
_DOMAINS = (
    "com|org|net|io|co|ai|app|dev|gov|edu|info|biz|shop|store|help|example|test|uk|de|eu|ca|ly"
)
_URL_TAIL = r"[^\s<>\"'`\])}|*]"
LINK = re.compile(
    rf"(?<![\w@.-])(?:(?i:https?://|www\.){_URL_TAIL}+"
    rf"|(?:[A-Za-z0-9][\w-]{{0,62}}\.){{1,5}}(?:{_DOMAINS})(?![\w@-]|\.\w)(?:/{_URL_TAIL}*)?)"
)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}")
_PHONE = re.compile(
    r"(?<![\w.$€£#/-])(?:\+\d{1,3}(?:[ .-]?\(?\d{1,5}\)?){2,5}"
    r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}|1-8\d\d-[A-Z\d-]{7,9}"
    r"|\(?0\d{2,4}\)?[ -]\d{3,4}[ -]?\d{3,4}|\d{3}-(?!\d\d[05]0)\d{4})(?![\w-])"
)
_ADDRESS = re.compile(
    rf"(?<![\w$€£.,:-])\d{{1,5}}[A-Za-z]?,? (?:(?:[A-Z][\w'.-]{{0,20}}|\d+(?:st|nd|rd|th)) ){{1,3}}"
    rf"(?:{_STREET})\b|\bP\.? ?O\.? Box \d+"
)
_POSTCODE = re.compile(r"\b(?:[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d)\b")
_SUFFIX = re.compile(r"-[a-z]{4,}$")
_TOKEN = re.compile(r"(?<![^\W_])#?[^\W_]+(?:(?:[-_/.:]|(?<=\d),(?=\d{3}))[^\W_]+)*(?:\(k\))?")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_QUANTITY = re.compile(
    r"(?:[a-z]+-|(?:usd|eur|gbp|cad|aud|chf|inr|jpy|rs\.?|x))?[\d.,]+(?:[-x/:][\d.,]+)?"
    r"(?:[a-z]{1,7}(?:-[\d.:]+[a-z]{0,4})?)?(?:[-/][a-z]+)*|\d+h\d+(?:m|min)?"
    rf"|\d\d?[-/]?{_MONTH}[-/]?\d*|{_MONTH}[-.]?\d\d?(?:st|nd|rd|th)?|(?:fy|[qh]\d[-/]?)\d{{2,4}}"
    r"|(?:utc|gmt)-\d+|[\d:.]+(?:[ap]\.?m)?(?:-[\d:.]+(?:[ap]\.?m)?)?(?<![\d.]{7})(?:/[a-z]+)?",
)
_STAMP = re.compile(
    r"(?:\d{4}[-/.]\d\d?(?:[-/.]\d\d?)?|\d\d?[-/.]\d\d?[-/.](?:\d\d|\d{4}))(?:[t_][\d:.z-]+)?"
    r"|\d\d?:\d\d[\d:.apmz-]*"
)
_UNIT = re.compile(
    r"[\d.,x-]+(?:[kmgt]i?b|[kmg]bps|[kmg]?hz|[km]?wh?|m?ah|[kmbxgvlhp]|mm|cm|km|kg|mg|ml|oz|lbs?|bn"
    r"|[ap]m|st|nd|rd|th|usd|eur|gbp|mp|ft)(?:[-/][a-z]+)*|(?:usd|eur|gbp|cad|aud|chf|inr|jpy)[\d.,]+"
)
_CUE = re.compile(
    r"\b(?:(?:id|code|coupon|sku|ref|reference|pin|zip|postcode|ext|extension|password|version"
    r"|(?:order|ticket|case|invoice|account|tracking|confirmation|booking|reservation|serial|policy"
    r"|claim|part|model|member|flight|routing|phone|card) (?:number|no))\b\.?(?: is| was|:)?"
    r"|order|ticket|case|invoice|booking|reservation|confirmation|flight|gate|seat|room|suite|model"
    r"|tracking|voucher|promo|rma|po|error|(?:ending|ends)(?: in| with)?):? [\"'(]?$",
    re.IGNORECASE,
)
_NAMES_LETTERS = re.compile("id|code|coupon|sku|ref|promo|voucher|n(?:o|umber)|tion|booking", re.I)
_VERSION = re.compile(r"[vV]\d+\.\d")
_COUNTS = re.compile(r" ?%| (?!is\b|was\b|has\b|[a-z]+(?:ips|ives|ains|ows|udes|sts)\b)[a-z]+s\b")
_ACRONYMS = frozenset({"ASAP", "HTML", "JSON", "HTTP", "HTTPS", "USPS", "ONLY", "TODAY", "NUMBER"})


def link_key(link: str) -> str:
    bare = re.sub(r"^(?:https?://)?(?:www\.)?", "", link.lower())
    return bare.partition("#")[0].rstrip("/")


def code_key(code: str) -> str:
    return "".join(tokens(code[1:] if _VERSION.match(code) else code))


def address_key(address: str) -> str:
    return "".join(_SHORT.get(word, word) for word in tokens(address))


def is_date(token: str) -> bool:
    return bool(_STAMP.fullmatch(token.lower()))


def _is_code(text: str, found: re.Match[str]) -> bool:
    token, low = found[0], found[0].lower()
    digits = sum(map(str.isdigit, token))
    is_word = not digits and "_" not in token and not (token.isupper() and len(token) > 3)
    if is_word or _SUFFIX.sub("", low) in TERMS or low in TERMS or is_date(low):
        return False
    if len(token) > 60:
        return bool(digits)
    before = text[max(0, found.start() - 32) : found.start()]
    cue = _CUE.search(before)
    if not digits and not token.isupper():
        return bool(re.search(r"\b(?:id|username|sku)(?: is|:)? $", before, re.IGNORECASE))
    if not digits:
        is_word = token in _ACRONYMS or token.endswith(("ED", "ING")) or before.isupper()
        is_jointed = len(re.findall("[-_]", token)) > (not re.search(r"\b(?:part|item) $", before))
        return not is_word and (is_jointed or bool(cue and _NAMES_LETTERS.search(cue[0])))
    if before.endswith(tuple("$€£¥₹")):
        return False
    if token[0] == "#":
        return len(token) > (2 if cue else 3)
    if token.isdigit():
        counts = _COUNTS.match(text, found.end(), found.end() + 24)
        if cue:
            return digits > 2 and not counts
        return (digits > 6 or (token[0] == "0" and digits > 3)) and not counts
    if not any(map(str.isalpha, token)):
        groups = re.split("[-.]", token)
        is_version = bool(cue and "version" in cue[0].lower())
        is_range = len(groups) == 2 and (digits < 7 or token.endswith("0") or "." in token)
        is_range &= not (cue and "-" in token and digits > 4)
        return "," not in token and (is_version or (len(groups) > 1 and not is_range))
    if _UNIT.fullmatch(low) and not (cue and token.isupper()):
        return False
    if _QUANTITY.fullmatch(low):
        is_shouted = token.isupper() and not re.search("[:.]|-(?:DAY|MONTH|YEAR|HOUR)", token)
        is_prefixed = token[0].isalpha() and token[-1].isdigit() and (digits > 3 or token[0] == "X")
        return is_prefixed or (is_shouted and (len(token) > 4 or bool(cue)))
    return len(token) > 2 or bool(cue)


def _candidates(text: str) -> Iterator[Identifier]:
    for found in LINK.finditer(text) if "." in text or "://" in text else ():
        link = found[0].rstrip(".,;:!?…”’")
        yield Identifier(found.start(), found.start() + len(link), "link", link_key(link))
    for found in _EMAIL.finditer(text) if "@" in text else ():
        yield Identifier(*found.span(), "e-mail address", found[0].lower())
    for found in _PHONE.finditer(text):
        if len(key := code_key(found[0])) > 6:
            yield Identifier(*found.span(), "phone number", key)
    for found in _ADDRESS.finditer(text):
        yield Identifier(*found.span(), "address", address_key(found[0]))
    for found in _POSTCODE.finditer(text):
        yield Identifier(*found.span(), "identifier", code_key(found[0]))
    for found in _TOKEN.finditer(text):
        if (not found[0].isalpha() or found[0].isupper()) and _is_code(text, found):
            yield Identifier(*found.span(), "identifier", code_key(found[0]))


def find(text: str) -> list[Identifier]:
    """The identifiers of a text, in order and without overlap."""
    kept: list[Identifier] = []
    for each in sorted(_candidates(text), key=lambda each: (each.start, -each.end)):
        if not kept or each.start >= kept[-1].end:
            kept.append(each)
    return kept


def terms(text: str) -> list[tuple[int, int]]:
    """The spans of words such as "24/7" and "B2B"."""
    return [found.span() for found in _TOKEN.finditer(text) if _is_term(text, found)]


def _is_term(text: str, found: re.Match[str]) -> bool:
    low = found[0].lower()
    if not {low, _SUFFIX.sub("", low)} & TERMS or text[found.start() - 1 : found.start()] in tuple(
        "$€£"
    ):
        return False
    return not found[0].isdigit() or text.endswith(("call ", "dial "), 0, found.start())


def spellings(text: str, found: list[Identifier]) -> Iterator[str]:
    """The key of everything in a source that an identifier may be a spelling of."""
    for each in found:
        yield each.key
        if each.form == "link":
            path = each.key.partition("?")[0].rstrip("/")
            yield from (path, path.partition("/")[0])
            yield from map(code_key, re.split("[/?&=]", each.key))
            if "{" in each.key:
                yield each.key[: each.key.index("{") + 1]
        elif each.form == "e-mail address":
            yield each.key.partition("@")[2]
    run: list[str] = []
    end = 0
    for token in _TOKEN.finditer(text):
        key = code_key(token[0])
        run = [*run[-4:], key] if token.start() - end <= 2 else [key]
        end = token.end()
        yield key
        if not token[0].isalnum():
            yield from map(code_key, re.split("[/:.,]", token[0]))
        # "SW1A 1AA" and "12 elm street" are one identifier in several words.
        for size in range(2, len(run) + 1):
            if not (joined := "".join(run[-size:])).isalpha():
                yield joined
            if key in _STREET_WORDS:
                yield address_key(" ".join(run[-size:]))


def abbreviations(text: str, each: Identifier) -> Iterator[str]:
    """What prose may shorten a code to: its serial number, or its last four digits."""
    if each.form in ("identifier", "phone number"):
        parts = tokens(text[each.start : each.end])
        yield from ("".join(parts[at:]) for at in range(1, min(len(parts), 4)))
        yield from re.findall(r"\d{3,}", " ".join(parts))
        yield TAIL + each.key[-4:]
