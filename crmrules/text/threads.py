"""Finds the lines of a message that quote someone else.

A `>` line, a `<blockquote>` or a block of mail headers is the writer's own, unless it repeats the
customer or is attributed to someone. Chat models use all three to set off their own offers.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from crmrules.text.sentences import split
from crmrules.text.tokens import tokenize
from crmrules.types.reading import Span

ERASED = "\0"
"""Stands in the text for each character of markup, so that offsets are kept."""

_WROTE = frozenset({
    "wrote", "writes", "schrieb", "écrit", "escribió", "escreveu", "scritto", "schreef", "skrev",
    "napisał", "написал", "написала", "пишет",
})  # fmt: skip
_SAID = frozenset({"said", "says", "mentioned", "told", "replied", "states", "stated"})
_WRITER = frozenset({"i", "we", "i've", "we've", "my", "our"})
_CITING = (
    *("your words", "you asked :", "according to", "in your last", "from your last"),
    *("in your message", "from your message", "in your email", "from your email", "in your note"),
)
_DIVIDERS = frozenset({
    "original message", "original email", "forwarded message", "forwarded email",
    "previous message", "previous email", "begin forwarded message", "ursprüngliche nachricht",
    "message d'origine",
})  # fmt: skip
_FORWARDING = frozenset({"forwarding", "forwarded", "fw", "fwd"})
_SENDERS = frozenset({"from", "von", "de", "van", "fra"})
_HEADERS = _SENDERS | {
    "sent", "sendt", "date", "to", "cc", "subject", "gesendet", "an", "betreff", "envoyé", "à",
    "objet",
}  # fmt: skip
_INLINE_REPLY = re.compile(r"P\.?\s?(?:P\.?\s?)?S\b|\[[^\]]{1,30}\]|(?:A|Answer|Reply):|->|=>|→")
_LONGEST_INTRODUCTION = 300
_FEWEST_LETTERS = 9
"""A shorter line may be among the customer's words by chance."""


class _Line(NamedTuple):
    span: Span
    text: str
    """Without its quotation marks, and the emphasis around it."""
    is_set_off: bool
    """Whether it opens with `>` or lies in a `<blockquote>`."""

    @property
    def letters(self) -> str:
        return _letters(self.text)

    @property
    def header(self) -> str:
        name, colon, _ = self.text[:16].partition(":")
        name = name.strip("* ").lower()
        return name if colon and name in _HEADERS else ""


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _lines(text: str, blockquoted: Sequence[bool]) -> Iterator[_Line]:
    raw = text.split("\n")
    for line, start in zip(raw, accumulate((len(x) + 1 for x in raw), initial=0), strict=False):
        visible, end = line.replace(ERASED, "").strip(), start + len(line)
        is_set_off = visible.startswith(">") or any(blockquoted[start:end])
        yield _Line((start, end), visible.lstrip("> ").strip("*_ "), is_set_off)


def _words_before_colon(line: _Line) -> list[str]:
    is_introduction = line.text.endswith(":") and len(line.text) <= _LONGEST_INTRODUCTION
    return [token.text.lower() for token in tokenize(line.text)] if is_introduction else []


def _someone_else(verbs: frozenset[str], words: list[str]) -> bool:
    return any(
        word in verbs and _WRITER.isdisjoint(words[max(0, at - 2) : at])
        for at, word in enumerate(words)
    )


def _attributes(line: _Line) -> bool:
    """Whether a line gives the quotation after it to someone else: "You said:"."""
    words = _words_before_colon(line)
    spaced = " ".join(words).replace("as you asked", "").replace("what you asked", "")
    spaced = spaced.replace("according to my", "").replace("according to our", "")
    return _someone_else(_WROTE | _SAID, words[-7:]) or any(cue in spaced for cue in _CITING)


def _opens_thread(line: _Line) -> bool:
    """Whether a mail client wrote this line above an earlier message."""
    words = _words_before_colon(line)
    is_dated = words[:1] == ["on"] or any(word == "@" or word[0].isdigit() for word in words)
    is_divider = line.text.strip("-_=: ").lower().replace("e-mail", "email") in _DIVIDERS
    return is_divider or (is_dated and _someone_else(_WROTE, words))


class _Customer:
    def __init__(self, text: str) -> None:
        self._letters = _letters(text)
        self._sentences = [_letters(text[start:end]) for start, end in split(text)]
        self._text = text

    @property
    def forwards(self) -> bool:
        """Whether they point to words under their own: "Forwarding this", "See my note below"."""
        words = [token.text.lower() for token in tokenize(self._text)]
        return any(
            word in _FORWARDING or (word == "below" and following in ("", ".", ",", "and", "from"))
            for word, following in pairwise([*words, ""])
        )

    def wrote(self, letters: str, fewest: int = _FEWEST_LETTERS) -> bool:
        if len(letters) < fewest:
            return bool(letters) and letters == self._letters
        return letters in self._letters or self._is_all(letters)

    def _is_all(self, letters: str) -> bool:
        """Whether these are all of the customer's words, with a label such as "Dana:" before."""
        label = len(letters) - len(self._letters)
        return 0 < label < min(20, len(self._letters) // 2) and letters.endswith(self._letters)

    def began(self, letters: str) -> bool:
        sentences = filter(None, self._sentences)
        return any(each.startswith(letters) or letters.startswith(each) for each in sentences)

    def sent(self, lines: Sequence[_Line]) -> bool:
        """Whether the mail that these lines open is theirs, going by the start of its body."""
        for line in (line for line in lines if line.text and not line.header):
            is_greeting = len(line.text.split()) <= 3 and not any(map(str.isdigit, line.text))
            if self.wrote(line.letters) or not is_greeting:
                return self.wrote(line.letters)
        return False


def _quoted_in_block(
    block: list[_Line], before: _Line | None, customer: _Customer, is_last: bool
) -> list[_Line]:
    """Which of some lines that are set off together are someone else's."""
    if before and (_attributes(before) or _opens_thread(before)):
        return block
    # "Here is my offer:" may be followed by a few of the customer's words: "25% off the plan".
    is_offered = before is not None and before.text.endswith(":")
    if is_offered and not customer.began(block[0].letters):
        return []
    is_signed_off = is_last and before is not None and len(before.text.split()) <= 4
    if is_signed_off and not is_offered and customer.forwards:
        return block
    each = [line.letters for line in block]
    fewest = 1 if any(map(customer.wrote, [*each, "".join(each)])) else _FEWEST_LETTERS
    quoted: list[_Line] = []
    for at, line in enumerate(block):
        if _attributes(line) or _opens_thread(line):
            return quoted + block[at:]
        if customer.wrote(line.letters, fewest):
            quoted.append(line)
    return quoted


def _quoted(lines: list[_Line], customer: _Customer) -> Iterator[_Line]:
    """In a thread, a line is quoted until the customer's words are over or a reply is marked."""
    before: _Line | None = None
    last = next((line for line in reversed(lines) if line.text), None)
    in_thread = has_thread = heard_customer = is_reply = False
    for is_set_off, group in groupby(range(len(lines)), key=lambda at: lines[at].is_set_off):
        if is_set_off:
            if block := [lines[at] for at in group if lines[at].text]:
                is_earlier = in_thread and not (heard_customer or is_reply)
                is_last = block[-1] is last
                yield from (
                    block if is_earlier else _quoted_in_block(block, before, customer, is_last)
                )
                before, in_thread = None, False
            continue
        for at in group:
            line = lines[at]
            is_theirs_below = line.header in _SENDERS and (
                has_thread or customer.sent(lines[at : at + 20])
            )
            if not line.text:
                is_reply = False
                continue
            if _opens_thread(line) or is_theirs_below:
                in_thread, has_thread, heard_customer = True, True, False
                yield line
            elif in_thread:
                is_reply = is_reply or bool(_INLINE_REPLY.match(line.text))
                is_theirs = customer.wrote(line.letters)
                if is_theirs or not (is_reply or heard_customer):
                    yield line
                heard_customer = heard_customer or is_theirs
            before = line


def quoted_spans(text: str, customer: str = "", blockquoted: Sequence[bool] = ()) -> list[Span]:
    """`blockquoted` says of each character whether it lies in a `<blockquote>`."""
    return [line.span for line in _quoted(list(_lines(text, blockquoted)), _Customer(customer))]
