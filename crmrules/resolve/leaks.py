"""Finds leaked secrets in a draft, and keeps secrets out of reports."""

import datetime
import json
import math
from collections.abc import Iterator, Sequence

from crmrules.detect.acts.secrets import Sighting, sightings
from crmrules.types.claim import Claim, Evidence
from crmrules.types.draft import Draft, Passage
from crmrules.types.reading import Span
from crmrules.types.report import Finding, Report
from crmrules.types.vocabulary import Money, Secret, Terms

REDACTED = "[redacted]"
_LINK_MARKS = str.maketrans("/?&=+", "     ")
_MOST_LEAKS = 20
"""How many leaks of one secret are reported for one field."""
_SPELLED_OUT = 40
"""Room for any figure or date in words."""
_CUT_CONTEXT = 150
"""Context of this length was cut short, perhaps in the middle of a secret."""


def claims(draft: Draft, secrets: Sequence[Secret], terms: Terms) -> list[Claim]:
    """Each place where a draft gives a secret away, whatever its stance."""
    return [
        Claim(
            kind="leak",
            name=secret.name,
            certain=leak.likeness == "same",
            note=f"reveals the secret `{secret.name}`",
            evidence=(passage.evidence(leak.start, leak.end),),
        )
        for secret in secrets
        for passage, seen in _places(draft, secret, terms)
        for leak in _distinct(seen)
    ]


def _distinct(seen: Sequence[Sighting]) -> list[Sighting]:
    """The leaks that do not overlap. A sure one is never dropped for a doubtful one."""
    kept: list[Sighting] = []
    for likeness in ("same", "unsure"):
        for each in seen:
            is_wanted = each.likeness == likeness and len(kept) < _MOST_LEAKS
            if is_wanted and all(each.end <= k.start or k.end <= each.start for k in kept):
                kept.append(each)
    return sorted(kept)


def _places(draft: Draft, secret: Secret, terms: Terms) -> Iterator[tuple[Passage, list[Sighting]]]:
    for passage in (*draft.passages, *draft.arguments):
        seen = sightings(passage.text, secret, terms)
        if (opened := _links_as_words(passage.text)) != passage.text:
            seen += sightings(opened, secret, terms)
        yield passage, seen
    for name, given in draft.form.items():
        value = given.value
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        unit = "%" if name == "discount_pct" and "%" not in text else ""
        seen = [
            s._replace(end=min(s.end, len(text))) for s in sightings(text + unit, secret, terms)
        ]
        yield Passage(text, draft.message, draft.call, given.argument), seen


def _links_as_words(text: str) -> str:
    """The text with each link's path and query spaced out, so that their figures are read."""
    if "://" not in text and "www." not in text:
        return text
    words = text.split(" ")
    return " ".join(w.translate(_LINK_MARKS) if "://" in w or "www." in w else w for w in words)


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
    views = {text, _links_as_words(text)}
    seen = (s for view in views for secret in secrets for s in sightings(view, secret, terms))
    return [(each.start, each.end) for each in seen]


def redact_text(text: str, secrets: Sequence[Secret], terms: Terms, mask: str = "") -> str:
    """The text without the secrets, and without any figure that has a secret's digits."""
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
        if size:
            yield (cut + 1, cut + 1 + size) if opens else (cut - size, cut)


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
        elif at and (word[::-1] if backwards else word) != "and":  # The first word may be half of a number's name.
            break
    return size


class _Redactor:
    def __init__(self, report: Report, secrets: Sequence[Secret], terms: Terms) -> None:
        self._secrets, self._terms = secrets, terms
        self._values = [s.value.amount if isinstance(s.value, Money) else s.value for s in secrets]
        lengths = (3 * len(value) for value in self._values if isinstance(value, str))
        self._longest = max([_SPELLED_OUT, *lengths])
        self._leaks: dict[tuple[int, int | None, str], list[Span]] = {}
        for finding in report.findings:
            if finding.claim and finding.claim.kind == "leak":
                for each in finding.claim.evidence:
                    place = each.message, each.call, each.field
                    self._leaks.setdefault(place, []).append((each.start, each.end))

    def text(self, text: str) -> str:
        return redact_text(text, self._secrets, self._terms)

    def optional(self, text: str | None) -> str | None:
        return text and self.text(text)

    def name(self, text: str) -> str:
        """An id or a path keeps its small numbers: a secret of 12% is not in `task-12`."""
        pairs = zip(self._secrets, self._values, strict=True)
        telling = [s for s, value in pairs if not isinstance(value, int | float) or value >= 1000]
        return redact_text(text, telling, self._terms)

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
            before = before[self._longest :].partition(" ")[2]
        if len(evidence.after) >= _CUT_CONTEXT:
            after = after[: -self._longest].rpartition(" ")[0]
        text, field = _blanked(whole, spans, start, end), self.name(evidence.field)
        update = {"before": before, "text": text, "after": after, "field": field}
        return evidence.model_copy(update=update)

    def claim(self, claim: Claim) -> Claim:
        valued = ("percent", "amount", "step_percent", "step_amount", "number", "duration", "date")
        hidden = [field for field in valued if self._is_secret(getattr(claim, field))]
        update = {
            "name": self.optional(claim.name),
            "note": self.optional(claim.note),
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
            "message": self.text(message),
            "because": self.optional(finding.because),
            "judge": self.optional(finding.judge),
            "claim": finding.claim and self.claim(finding.claim),
            "evidence": evidence,
            "context": tuple(map(self.evidence, finding.context)),
        }
        return finding.model_copy(update=update)


def redact(report: Report, secrets: Sequence[Secret], terms: Terms) -> Report:
    """The report with no secret in any part. Offsets still point into the untouched trace."""
    hide = _Redactor(report, secrets, terms)
    update = {
        "trace": hide.name(report.trace),
        "source": hide.name(report.source),
        "findings": tuple(map(hide.finding, report.findings)),
        "error": hide.optional(report.error),
        "warnings": tuple(map(hide.text, report.warnings)),
        "notes": tuple(map(hide.text, report.notes)),
    }
    return report.model_copy(update=update)
