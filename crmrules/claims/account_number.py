"""The event `account_number`: a whole card number or IBAN, valid by its checksum and issuer."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from crmrules.types.claim import Claim

if TYPE_CHECKING:
    from crmrules.claims.conversation import Conversation
    from crmrules.language.program import Matcher

_WORD = re.compile(r"[^\W_]+")
_SEPARATORS = " .-*_`\u00a0\u00ad\u2009\u200b\u2010\u2011\u2013\u202f"
_WIDEST_GAP = 5
"""Room for a space between two groups that are each in bold."""
_CARD_LENGTHS = range(12, 20)
_IBAN_LENGTHS = range(15, 35)
_FEWEST_DIGITS = 8
"""An IBAN has two check digits, and an account's own number has at least six."""
_UNEVEN_GROUPS = ([4, 6, 5], [4, 6, 4], [4, 4, 5])
_NOUNS = {"card": "card number", "iban": "IBAN"}

_Groups = Sequence[re.Match[str]]


class AccountNumber(NamedTuple):
    start: int
    end: int
    name: Literal["card", "iban"]


def claims(conversation: Conversation, matcher: Matcher, since: int) -> Iterator[Claim]:
    for draft in conversation.drafts_since(since):
        for passage in draft.passages:
            for start, end, name in find(passage.text):
                note, evidence = f"writes out a whole {_NOUNS[name]}", passage.evidence(start, end)
                yield Claim(kind="account_number", name=name, note=note, evidence=(evidence,))


def find(text: str) -> Iterator[AccountNumber]:
    """Each account number in a text, whether in one piece or in groups."""
    if len(text) < _CARD_LENGTHS.start or sum(map(str.isdecimal, text)) < _FEWEST_DIGITS:
        return
    for run in _runs(text):
        if not run or run[-1].end() - run[0].start() < _CARD_LENGTHS.start:
            continue
        at, taken = 0, 0
        while at < len(run):
            if size := _iban(run[at : at + _IBAN_LENGTHS.stop]):
                yield AccountNumber(run[at].start(), run[at + size - 1].end(), "iban")
            elif size := _card(run, at, after_another=at == taken):
                yield AccountNumber(run[at].start(), run[at + size - 1].end(), "card")
            at += size or 1
            taken = at if size else taken


def _runs(text: str) -> Iterator[_Groups]:
    """Words with nothing between them but what may stand between the groups of a number."""
    run: list[re.Match[str]] = []
    for word in _WORD.finditer(text):
        if run and (len(gap := _gap(run[-1], word)) > _WIDEST_GAP or gap.strip(_SEPARATORS)):
            yield run
            run = []
        run.append(word)
    yield run


def _gap(left: re.Match[str], right: re.Match[str]) -> str:
    return left.string[left.end() : right.start()]


def _iban(groups: _Groups) -> int:
    """How many of these groups, from the first, make an IBAN."""
    opening = "".join(group[0] for group in groups[:2])
    if not (len(groups[0][0]) > 1 and opening[:2].isalpha() and opening[2:4].isdecimal()):
        return 0
    for size, number in enumerate(itertools.accumulate(group[0] for group in groups), 1):
        if len(number) in _IBAN_LENGTHS:
            from stdnum import iban

            if iban.is_valid(number, check_country=False):
                return size
    return 0


def _card(run: _Groups, at: int, after_another: bool) -> int:
    """How many groups from `at` make a card number that is not part of some longer number."""
    if not run[at][0].isdecimal():
        return 0
    groups = list(itertools.takewhile(_is_digits, run[at : at + 2 * _CARD_LENGTHS.stop]))
    if not after_another and _joined(run[at - 1], groups[0], len(groups[0][0])):
        return 0
    digits = ""
    for size, group in enumerate(groups, 1):
        digits += group[0]
        if len(digits) >= _CARD_LENGTHS.stop:
            break
        if _is_grouped_as_a_card(groups[:size]) and _is_card(digits):
            rest = groups[size:]
            next_card = _is_card("".join(each[0] for each in rest[:size]))
            if not rest or next_card or not _joined(group, rest[0], len(groups[0][0])):
                return size
    return 0


def _is_digits(group: re.Match[str]) -> bool:
    return group[0].isdecimal()


def _joined(left: re.Match[str], right: re.Match[str], width: int) -> bool:
    """Whether two groups look like parts of one number whose groups are `width` digits wide."""
    gap = _gap(left, right)
    alike = len(left[0]) == len(right[0]) == width < _CARD_LENGTHS.start
    return _is_digits(left) and len(gap) == 1 and (alike or gap == ".")


def _is_grouped_as_a_card(groups: _Groups) -> bool:
    *sizes, last = (len(group[0]) for group in groups)
    even = not sizes or (set(sizes) in ({1}, {4}, {8}) and last <= sizes[0])
    return even or [*sizes, last] in _UNEVEN_GROUPS


def _is_card(digits: str) -> bool:
    if len(digits) not in _CARD_LENGTHS:
        return False
    from pydantic_extra_types.payment import PaymentCardBrand, PaymentCardNumber

    try:
        card = PaymentCardNumber("".join(str(int(digit)) for digit in digits))
    except ValueError:
        return False
    return card.brand != PaymentCardBrand.other
