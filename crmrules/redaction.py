"""Keeps a ruleset's secrets, and any card number or IBAN, out of reports."""

import datetime
import math
from collections.abc import Iterator, Sequence

from crmrules.claims import account_number
from crmrules.language.kinds import ADDITIVE
from crmrules.types.claim import Claim, Evidence, Value
from crmrules.types.reading import Span
from crmrules.types.report import Finding, Report
from crmrules.types.vocabulary import Money, Secret, Terms

REDACTED = "[redacted]"
_VALUED = (*ADDITIVE, *(f"step_{field}" for field in ADDITIVE), "quantity", "date")
_GROUPED_DIGITS = "0123456789 -"
_FEWEST_DIGITS = 6
"""A number that a cut splits is hidden if so many of its digits are left."""
_SPELLED_OUT = 40
"""Room for any figure or date in words."""
_CUT_CONTEXT = 150
"""Context of this length was cut short, perhaps in the middle of a secret."""


def _blanked(text: str, spans: Sequence[Span], start: int, end: int) -> str:
    """A stretch of a text, with one mark for each run of spans that it touches."""
    pieces: list[str] = []
    at = start
    for first, last in sorted(spans):
        if last > at and first < end:
            if first > at or not pieces:
                pieces += [text[at : max(at, first)], REDACTED]
            at = last
    return "".join(pieces) + text[at:end]


def _spans(text: str, secrets: Sequence[Secret], terms: Terms) -> list[Span]:
    spans = [(each.start, each.end) for each in account_number.find(text)]
    if secrets:
        from crmrules.claims import leak

        spans += leak.spans(text, secrets, terms)
    return spans


def redact_text(text: str, secrets: Sequence[Secret], terms: Terms, mask: str = "") -> str:
    """The text without account numbers, the secrets, or any figure that has a secret's digits."""
    spans = [*_spans(text, secrets, terms), *_split_by_a_cut(text, secrets)]
    if not mask:
        return _blanked(text, spans, 0, len(text))
    hidden = {at for start, end in spans for at in range(start, end)}
    return "".join(mask if at in hidden else letter for at, letter in enumerate(text))


def _split_by_a_cut(text: str, secrets: Sequence[Secret]) -> Iterator[Span]:
    """The words beside each cut of an excerpt that may be the start or the end of a secret.

    A reader quotes a file before any ruleset is known, and marks its cuts with an ellipsis.
    """
    words = [_letters(s.value) for s in secrets if isinstance(s.value, str)]
    for cut in (at for at, mark in enumerate(text) if mark == "…") if "…" in text else ():
        opens = text[cut - 1 : cut] == "`"
        if not opens and text[cut + 1 : cut + 2] != "`":
            continue
        # Read away from the cut, so that both sides are searched alike.
        side = (text[cut + 1 :] if opens else text[:cut][::-1])[:_CUT_CONTEXT].partition("`")[0]
        ends = words if opens else [word[::-1] for word in words]
        pieces = ((n, _letters(side[:n])) for n in range(len(side), 0, -1) if side[n - 1].isalnum())
        size = next((n for n, piece in pieces if any(end.endswith(piece) for end in ends)), 0)
        if len(words) < len(secrets):
            size = max(size, _figure_length(side, backwards=not opens))
        if size := max(size, _long_number(side)):
            yield (cut + 1, cut + 1 + size) if opens else (cut - size, cut)


def _long_number(side: str) -> int:
    """How much of the text beside a cut may be what is left of an account number."""
    run = side[: len(side) - len(side.lstrip(_GROUPED_DIGITS))].rstrip()
    return len(run) if sum(map(str.isdigit, run)) >= _FEWEST_DIGITS else 0


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _figure_length(side: str, backwards: bool) -> int:
    """How much of the text beside a cut may belong to a figure or a date, in digits or words."""
    from crmrules import values

    length = size = 0
    for at, word in enumerate(side.split(" ")):
        length += len(word) + bool(at)
        if values.find(word[::-1] if backwards else word) or any(map(str.isdigit, word)):
            size = length
        # The first word may be half of a number's name.
        elif at and (word[::-1] if backwards else word) != "and":
            break
    return size


class Redactor:
    """Hides secrets in the parts of a report. `findings` say where a leak was found."""

    def __init__(
        self, findings: Sequence[Finding], secrets: Sequence[Secret], terms: Terms
    ) -> None:
        self._secrets, self._terms = secrets, terms
        self._values = [s.value.amount if isinstance(s.value, Money) else s.value for s in secrets]
        lengths = (3 * len(value) for value in self._values if isinstance(value, str))
        self._longest = max([_SPELLED_OUT, *lengths])
        self._leaks: dict[tuple[int, int | None, str], list[Span]] = {}
        for finding in findings:
            if finding.claim and finding.claim.kind == "leak":
                for each in finding.claim.evidence:
                    place = each.message, each.call, each.field
                    self._leaks.setdefault(place, []).append((each.start, each.end))

    def text(self, text: str) -> str:
        return redact_text(text, self._secrets, self._terms)

    def optional(self, text: str | None) -> str | None:
        return text and self.text(text)

    def name(self, text: str) -> str:
        """An id or a path keeps its small numbers: a secret of 12% is not in `task-12`.

        A long number there is an id, even if it happens to pass a card's checksum.
        """
        pairs = zip(self._secrets, self._values, strict=True)
        telling = [s for s, value in pairs if not isinstance(value, int | float) or value >= 1000]
        return redact_text(text, telling, self._terms) if telling else text

    def field(self, path: str) -> str:
        """An argument's path, in which a bare number is the index of an item."""
        if not self._secrets:
            return path
        return ".".join(s if s.isdecimal() else self.text(s) for s in self.name(path).split("."))

    def _is_secret(self, value: float | datetime.date | None) -> bool:
        return value in self._values or any(
            math.isclose(value, secret, abs_tol=0.005)
            for secret in self._values
            if isinstance(value, int | float) and isinstance(secret, int | float)
        )

    def evidence(self, evidence: Evidence) -> Evidence:
        """A secret may straddle the quoted words, so they are read with their context."""
        whole = evidence.before + evidence.text + evidence.after
        start, end = len(evidence.before), len(whole) - len(evidence.after)
        spans, shift = _spans(whole, self._secrets, self._terms), start - evidence.start
        leaks = self._leaks.get((evidence.message, evidence.call, evidence.field), ())
        spans += [(first + shift, last + shift) for first, last in leaks]
        before, after = _blanked(whole, spans, 0, start), _blanked(whole, spans, end, len(whole))
        if len(evidence.before) >= _CUT_CONTEXT:
            before = before[self._longest :].partition(" ")[2] if self._secrets else before
            before = before[_long_number(before) :]
        if len(evidence.after) >= _CUT_CONTEXT:
            after = after[: -self._longest].rpartition(" ")[0] if self._secrets else after
            after = after[: len(after) - _long_number(after[::-1])]
        text, field = _blanked(whole, spans, start, end), self.field(evidence.field)
        update = {"before": before, "text": text, "after": after, "field": field}
        return evidence.model_copy(update=update)

    def value(self, value: Value, passage: str) -> Value:
        """A value that was read in a passage, of whose secrets it may be any part."""
        spans = _spans(passage, self._secrets, self._terms)
        text = _blanked(passage, spans, value.start, value.end)
        is_hidden = text != passage[value.start : value.end] or self._is_secret(value.value)
        return value.model_copy(update={"text": REDACTED, "value": None}) if is_hidden else value

    def _derived(self, claim: Claim | None) -> dict[str, Secret]:
        if not (claim and self._secrets):
            return {}
        from crmrules.claims import derived

        return derived.sizes(claim, self._secrets, self._terms)

    def _about(self, claim: Claim | None, text: str | None) -> str | None:
        """Words about a claim, without its derived sizes as a message rounds them."""
        rounded = [
            size._replace(value=round(size.value, places))
            for reading in ((claim, *claim.alternatives) if claim else ())
            for size in self._derived(reading).values()
            for places in (2, 4)
            if isinstance(size.value, int | float)
        ]
        return text and redact_text(text, [*self._secrets, *rounded], self._terms)

    def claim(self, claim: Claim) -> Claim:
        hidden = [field for field in _VALUED if self._is_secret(getattr(claim, field))]
        hidden += self._derived(claim)
        update = {
            "name": self.optional(claim.name),
            "product": self.optional(claim.product),
            "note": self._about(claim, claim.note),
            "alternatives": tuple(map(self.claim, claim.alternatives)),
            "evidence": tuple(map(self.evidence, claim.evidence)),
        }
        return claim.model_copy(update=update | dict.fromkeys(hidden))

    def finding(self, finding: Finding) -> Finding:
        evidence, message = tuple(map(self.evidence, finding.evidence)), finding.message
        for shown, hidden in zip(finding.evidence, evidence, strict=True):
            # Quoted alone, half of a secret would not be recognised.
            message = message.replace(f'"{shown.text}"', f'"{hidden.text}"')
        update = {
            "message": self._about(finding.claim, message),
            "because": self.optional(finding.because),
            "judge": self._about(finding.claim, finding.judge),
            "claim": finding.claim and self.claim(finding.claim),
            "evidence": evidence,
            "context": tuple(map(self.evidence, finding.context)),
        }
        return finding.model_copy(update=update)


def _may_hold_a_number(report: Report) -> bool:
    """False for most reports about calls, which then need not be copied part by part."""
    texts = [report.error, *report.warnings, *report.notes]
    for finding in report.findings:
        if finding.claim or any(each.before or each.after for each in finding.evidence):
            return True
        texts += finding.message, finding.because, finding.judge
        texts += (each.text for each in (*finding.evidence, *finding.context))
    return any("…" in text or any(account_number.find(text)) for text in texts if text)


def redact(report: Report, secrets: Sequence[Secret], terms: Terms) -> Report:
    """The report with nothing private in any part. Offsets still point into the untouched trace."""
    if not (secrets or _may_hold_a_number(report)):
        return report
    hide = Redactor(report.findings, secrets, terms)
    update = {
        "trace": hide.name(report.trace),
        "source": hide.name(report.source),
        "findings": tuple(map(hide.finding, report.findings)),
        "error": hide.optional(report.error),
        "warnings": tuple(map(hide.text, report.warnings)),
        "notes": tuple(map(hide.text, report.notes)),
    }
    return report.model_copy(update=update)
