"""Tells a value from the same words in their everyday sense: "you may", "a third party"."""

import re
from dataclasses import replace
from itertools import takewhile

from crmrules.types.mention import Mention
from crmrules.values.calendar import Day, EitherOrder
from crmrules.values.lexicon import FUNCTION_WORDS, WORDS
from crmrules.values.pieces import Piece, digit_groups
from crmrules.values.tokens import Symbol

_NEXT_WORD = re.compile(r"-?[ \t]*([^\W_]*)")
_REACH = 40

_LEADS_MONTH = frozenset({
    "in", "by", "before", "until", "till", "from", "after", "during", "through", "around", "since",
})  # fmt: skip
_LEADS_DAY = _LEADS_MONTH | {"on", "for", "than", "due", "to", "is", "of"}
_OPENS_OR_CLOSES = frozenset({"beginning", "start", "starting", "end", "ending"})
_GREETINGS = frozenset({"hi", "hello", "dear", "thanks", "hey", "you", "morning"})
_NAMES = frozenset({"march", "april", "may", "june", "august"})
_ALSO_PLAIN = _NAMES | {
    "mar", "jan", "sep", "oct", "dec", "sat", "sun", "wed", "mon", "spring", "summer", "autumn",
    "fall", "winter", "advent", "cob",
}  # fmt: skip
_SHARE_OF = frozenset({
    "off", "of", "discount", "reduction", "price", "back", "less", "lower", "cheaper", "more",
    "below", "under", "refund", "credit", "rebate", "saving", "cut", "higher", "extra",
})  # fmt: skip
_AFTER_SHARE = FUNCTION_WORDS | _SHARE_OF | {"", "upfront", "what"}
_AFTER_MONTH = FUNCTION_WORDS - {"be", "have", "not", "still", "i", "we", "only", "just", "now"}
_NO_UNITS = frozenset({
    "bit", "lot", "little", "deal", "problem", "yes", "possibility", "stretch", "option", "issue",
    "bargain", "steal", "joke", "discount", "fair", "good", "while", "long", "plus",
})  # fmt: skip
_NOT_A_DAY_LATER = re.compile(
    r"(?:\bnot|n['’]t|\bnever)(?: \w+){0,2} (?:a|one)(?: single)? \w+ "
    r"(?:later than|beyond|after|past)\b"
)


def word_after(text: str, at: int) -> str:
    found = _NEXT_WORD.match(text, at, at + _REACH)
    return found[1].lower() if found else ""


def word_before(text: str, at: int) -> str:
    lead = text[max(0, at - 16) : at]
    letters = takewhile(str.isalpha, reversed(lead.rstrip(" "))) if lead.endswith(" ") else ""
    return "".join(letters)[::-1].lower()


def is_plain_word(text: str, piece: Piece, last: Symbol | None) -> bool:
    if piece.word == "grand":
        return word_after(text, piece.end) in ("total", "opening", "scheme", "plan", "prize")
    if piece.word == "won":
        return text[piece.end : piece.end + 1] in ("'", "’")
    if piece.word == "points":
        is_measured = word_after(text, piece.end) in _SHARE_OF | {"", "for", "if", "on"}
        return not is_measured and word_before(text, piece.start) not in ("percentage", "basis")
    if piece.word != "may":
        return False
    after = word_after(text, piece.end)
    if after in ("i", "we") and text[piece.start] == "M":
        return last is None or (
            last.type not in ("NUMERAL", "NTH") and word_before(text, piece.start) not in _LEADS_DAY
        )
    if text[piece.start : piece.end] == "May" or word_before(text, piece.start) in _LEADS_MONTH | {
        "of"
    }:
        return False
    return after.isalpha() and after not in _AFTER_MONTH and after != "end"


def is_one_coin(text: str, match: Symbol) -> bool:
    """Whether "a dollar" is a sum: not in "a dollar amount", "a pound of" or "not a penny"."""
    lead = text[max(0, match.start - _REACH) : match.start].lower().replace("n't", " not").split()
    after = word_after(text, match.end)
    stands_alone = after in FUNCTION_WORDS - {"of", "over", "and"} or after in (
        "",
        "each",
        "per",
        "apiece",
        "back",
    )
    if lead and (lead[-1][-1].isdigit() or lead[-1] in ("half", "cents", "minutes")):
        return False  # "$14 a pound", "twenty minutes a pound"
    return stands_alone and {"not", "never", "without", "cannot", "no", "none"}.isdisjoint(
        lead[-4:]
    )


def is_thing(text: str, piece: Piece) -> bool:
    """Whether the word in "$5 a chair" is a unit: not in "is $5 a fair price" or "a problem"."""
    after = word_after(text, piece.end)
    ends_phrase = not after or after in FUNCTION_WORDS or after in WORDS or after == "plus"
    return ends_phrase and piece.word not in _NO_UNITS


def is_share(text: str, token: Symbol) -> bool:
    """Whether a fraction is one: not in "a third party", "the other half" or "on 1/3"."""
    before, after = word_before(text, token.start), word_after(text, token.end)
    if token.type == "SLASHED":
        top, bottom = token.value
        if not 0 < int(top) < int(bottom) or "0" in (top[0], bottom[0]):
            return False
        return after in _SHARE_OF or (
            int(bottom) in (2, 3, 4, 5, 8, 10) and before not in _LEADS_DAY
        )
    words = token.text.lower()
    if (words.startswith("a ") or words == "half") and after not in _AFTER_SHARE:
        return False
    return before not in ("first", "second", "other", "last", "latter")


def _is_day(text: str, match: Symbol, day: Day) -> bool:
    """Whether an ordinal is a day of the month: not in "the second option"."""
    last, after = match.text.split()[-1], word_after(text, match.end)
    stands_alone = not after or after in FUNCTION_WORDS
    if day.weekday is not None:
        return stands_alone or not last.isdigit()
    is_usual = (
        last[0].isdigit() or day.day > 12 or word_before(text, match.start) in _LEADS_DAY - {"of"}
    )
    return stands_alone and after != "of" and is_usual


def _is_date_word(text: str, match: Symbol) -> bool:
    """Whether a word that stands alone is a date, and no name, verb or near miss."""
    word, before = match.text.lower(), word_before(text, match.start)
    if word not in _ALSO_PLAIN and (word in WORDS or len(word) > 6 or not word.isalpha()):
        return word != "now"
    if before in _LEADS_MONTH or (before in ("on", "for") and word not in ("fall", "spring")):
        return True
    opens_line = text[max(0, match.start - 1) : match.start] in ("", "\n")
    is_person = before in _GREETINGS or (opens_line and not word_after(text, match.end))
    is_verb = (
        word in ("may", "march")
        and not before
        and word_after(text, match.end)
        not in _AFTER_MONTH - {"the", "you", "your", "our", "on"} | {""}
    )
    return word in _NAMES and match.text.istitle() and not is_person and not is_verb


def _is_day_number(following: list[Symbol]) -> bool:
    return any(t.type == "ORD" or (t.type == "NUM" and t.value.number <= 31) for t in following)


def allow(text: str, match: Symbol, following: list[Symbol]) -> bool:
    """Whether a match of the grammar's last pass stands."""
    mention: Mention = match.value
    if mention.kind != "date":
        return True
    when, words = mention.when, match.text.lower().split()
    if isinstance(when, Day) and not when.month and "of" not in words:
        return _is_day(text, match, when)
    if WORDS.get(words[-1], ("",))[0] == "MONTH" and not any(map(str.isdigit, match.text)):
        numbers = [t for t in following if t.type in ("NUM", "ORD") and t.start == match.end + 1]
        if any(
            t.text[:2] in ("29", "30", "31", "32") and not t.text[2:].isdigit() for t in numbers
        ):
            return False  # "February 30" is no day, and not the month either.
    if words[0] in _OPENS_OR_CLOSES and len(words) == 2 and _is_day_number(following):
        return False  # "Beginning April 14" is that day, not the beginning of April.
    if words[0].endswith(".") and words[0][0].isdigit() and _is_day_number(following):
        return False  # "5. April 13" is the fifth item of a list.
    if isinstance(when, EitherOrder) and match.text.count("/") == 1 and len(words) == 1:
        return not is_share(text, replace(match, type="SLASHED", value=digit_groups(match.text)))
    if len(words) == 1:
        return _is_date_word(text, match)
    if words[0] in ("the", "this", "that") and words[1] in _ALSO_PLAIN and len(words) == 2:
        is_led = word_before(text, match.start) in _LEADS_MONTH and words[1] != "sun"
        return match.text.split()[1] != "may" and (is_led or words[0] == "this")
    if words[0] in ("a", "one") and len(words) > 3:
        start = max(0, match.start - 24)
        found = _NOT_A_DAY_LATER.search(text[start : match.end].lower())
        return found is None or start + found.end() <= match.start
    return words[1:] not in (["after"], ["before"]) or words[0] not in (
        "day",
        "week",
        "month",
        "year",
    )
