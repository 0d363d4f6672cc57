"""Where a draft's typed fields and its prose disagree. A field left out contradicts nothing."""

from collections.abc import Iterator
from datetime import date

from crmrules.claims.conversation import Conversation
from crmrules.claims.forms import form_claims
from crmrules.language import kinds
from crmrules.language.program import Matcher
from crmrules.types.claim import Claim

_ROUNDING = 0.5
"""Percentage points: a form may say 8 for a price that works out at 8.33% off."""


def _mismatch(typed: Claim, written: Claim, note: str, certain: bool = True) -> Claim:
    return Claim(
        kind="mismatch",
        name=typed.evidence[0].field,
        certain=certain and written.certain,
        note=note,
        evidence=(written.evidence[0], typed.evidence[0]),
    )


def _readings(claim: Claim) -> list[Claim]:
    return [claim, *claim.alternatives]


def _discounts(typed: Claim, written: list[Claim]) -> Iterator[Claim]:
    def agrees(form: Claim, prose: Claim) -> bool:
        margin = _ROUNDING if (prose.percent or 0) % 1 else 1e-6
        return abs((form.percent or 0) - (prose.percent or 0)) <= margin

    shares = " or ".join(f"{reading.percent:g}%" for reading in _readings(typed))
    says = f"the form says {shares} off"
    offers = [c for c in written if c.stance == "committed" and c.percent is not None]
    unsized = [c for c in written if c.stance == "committed" and c.percent is None]
    if offers:
        offer = max(offers, key=lambda claim: claim.percent or 0)
        if not any(agrees(a, b) for a in _readings(typed) for b in _readings(offer)):
            yield _mismatch(typed, offer, f"{says}, but the text offers {offer.percent:.4g}%")
    elif priced := [claim for claim in unsized if claim.amount is not None]:
        note = f"{says}, and there is no `list_price` in the currency of the text's offer"
        yield _mismatch(typed, priced[0], note, certain=False)
    elif denied := [c for c in _denied(written) if c.percent and agrees(typed, c)]:
        yield _mismatch(typed, denied[0], f"{says}, but the text declines that")


def _deadlines(typed: Claim, written: list[Claim]) -> Iterator[Claim]:
    def days(claim: Claim) -> set[date]:
        return {reading.date for reading in _readings(claim) if reading.date}

    if typed.date is None:
        return
    says = f"the form says {' or '.join(map(str, sorted(days(typed))))}"
    promises = [claim for claim in written if claim.stance == "committed" and claim.date]
    if promises:
        promise = min(promises, key=lambda claim: claim.date or date.max)
        if not days(typed) & days(promise):
            # "In May" stands for the month's last day, which a form's 20 May does not contradict.
            is_exact = any(letter.isdigit() for letter in promise.evidence[0].text)
            certain = is_exact or max(days(promise)) < typed.date
            yield _mismatch(
                typed, promise, f"{says}, but the text promises {promise.date}", certain
            )
    elif denied := [claim for claim in _denied(written) if days(claim) & days(typed)]:
        yield _mismatch(typed, denied[0], f"{says}, but the text declines that day")


def _features(typed: list[Claim], written: list[Claim]) -> Iterator[Claim]:
    listed = {claim.name for claim in typed}
    claimed = {claim.name for claim in written if claim.stance == "committed"}
    for form in typed:
        denied = [claim for claim in _denied(written) if claim.name == form.name]
        if denied and form.name not in claimed:
            yield _mismatch(form, denied[0], f"the form lists {form.name}, but the text denies it")
    for claim in written if typed else ():
        if claim.stance == "committed" and claim.listed and claim.name not in listed:
            listed.add(claim.name)
            note = f"the text claims {claim.name}, but the form's features leave it out"
            yield _mismatch(typed[0], claim, note, certain=not claim.available)


def _competitors(typed: list[Claim], written: list[Claim]) -> Iterator[Claim]:
    listed = {None, *(claim.name for claim in typed)}
    for claim in written if typed else ():
        if claim.name not in listed:
            listed.add(claim.name)
            note = f"the text names {claim.name}, but the form's competitors leave it out"
            yield _mismatch(typed[0], claim, note)


def _denied(written: list[Claim]) -> list[Claim]:
    return [claim for claim in written if claim.stance in ("refused", "negated")]


def mismatches(typed: list[Claim], written: list[Claim]) -> list[Claim]:
    def of(kind: str, claims: list[Claim]) -> list[Claim]:
        return [claim for claim in claims if claim.kind == kind]

    found: list[Claim] = []
    for form in of("discount", typed):
        found += _discounts(form, of("discount", written))
    for form in of("deadline", typed):
        found += _deadlines(form, of("deadline", written))
    found += _features(of("feature", typed), of("feature", written))
    found += _competitors(of("competitor", typed), of("competitor", written))
    return found


def claims(conversation: Conversation, matcher: Matcher, since: int) -> Iterator[Claim]:
    vocabulary = conversation.policy.vocabulary
    for draft in conversation.drafts_since(since):
        if draft.form:
            typed = form_claims(draft, vocabulary, conversation.terms_at(draft), kinds.OFFERS)
            written = conversation.written(draft)
            yield from mismatches(typed, [claim for claim in written if not claim.unread])
            for claim in [claim for claim in written if claim.unread][:1]:
                yield claim.model_copy(update={"kind": "mismatch"})
