"""Finds the lines of an email that quote an earlier message."""

import re

from crmrules.types.reading import Span

_PREFIXED = re.compile(r"[ \t]*(?:>|&gt;)")
_ATTRIBUTION = re.compile(
    r"(?=.*[\d@]).{0,200}(?:wrote|writes|schrieb|a écrit|escribió|escreveu|ha scritto|schreef"
    r"|skrev|napisał|написал|пишет)\b.{0,80}:|On .{3,80} wrote ?:",
    re.IGNORECASE,
)
_DIVIDER = re.compile(
    r"[-_= ]*(?:(?:original|forwarded|previous) (?:message|e-?mail)|begin forwarded message"
    r"|ursprüngliche nachricht|message d'origine)[-_=: ]*",
    re.IGNORECASE,
)
_SENDER = re.compile(r"\**(?:From|Von|De|Van|Fra) ?:", re.IGNORECASE)
_HEADER = re.compile(
    r"\**(?:Sent|Date|To|Cc|Subject|Gesendet|An|Betreff|Envoyé|À|Objet) ?:", re.IGNORECASE
)
_OWN_WORDS = re.compile(r"P\.?\s?(?:P\.?\s?)?S\b|\[[^\]]{1,30}\]|(?:A|Answer|Reply):|->|=>|→")
_REPORTING = re.compile(r"\b(?:wrote|said|asked|message|e-?mail|note|words|quot)", re.IGNORECASE)
_SIGNS = (":", ">", "&gt;", "message", "mail", "nachricht")
"""A text with none of these has no line that the patterns above take for the start of a quote."""


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _opens_thread(line: str, following: list[str]) -> bool:
    if len(line) > 300:
        return False
    if _SENDER.match(line):
        # A fare or a date range also has From and To lines, but no subject or address.
        headers = [other for other in following if _HEADER.match(other)]
        mailed = any(re.search(r"@|^\**(?:Sent|Subject|Ges|Bet|Env|Obj)", h) for h in headers)
        return mailed or "@" in line
    return bool((line[-1] == ":" and _ATTRIBUTION.fullmatch(line)) or _DIVIDER.fullmatch(line))


def quoted_spans(text: str, customer: str = "") -> list[Span]:
    """The quoted lines. Knowing the customer's message lets unmarked inline replies be kept."""
    lowered = text.lower()
    if not any(map(lowered.__contains__, _SIGNS)):
        return []
    raw = text.splitlines(keepends=True)
    lines = [line.strip() for line in raw]
    theirs = None
    spans: list[Span] = []
    at, previous = 0, ""
    in_thread = heard_customer = own_paragraph = own_blockquote = False
    for index, line in enumerate(lines):
        start, at = at, at + len(raw[index])
        if not line:
            own_paragraph = own_blockquote = False
            continue
        is_prefixed, is_theirs = _PREFIXED.match(line), False
        if is_prefixed or in_thread:
            theirs = _letters(customer) if theirs is None else theirs
            is_theirs = len(letters := _letters(line)) > 8 and letters in theirs
        if is_prefixed:
            # A blockquote that the writer introduces ("Here is my offer:") is the writer's own.
            introduced = previous.endswith(":") and not _REPORTING.search(previous)
            own_blockquote = own_blockquote or (introduced and not in_thread and not spans)
            quoted, in_thread = is_theirs or not own_blockquote, False
        elif _opens_thread(line, lines[index + 1 : index + 5]):
            # Headers above the first line of prose belong to the draft itself.
            quoted, heard_customer = True, False
            in_thread = bool(previous) or not _SENDER.match(line)
        elif in_thread:
            own_paragraph = own_paragraph or bool(_OWN_WORDS.match(line))
            quoted = is_theirs or not (own_paragraph or heard_customer)
            heard_customer = heard_customer or is_theirs
        else:
            quoted = False
        if quoted:
            spans.append((start, start + len(raw[index].rstrip("\r\n"))))
        previous = line
    return spans
