"""The claims in an email tool's typed fields, which agents fill in with all sorts of spellings."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any

from crmrules import values
from crmrules.claims.feature import feature_claim
from crmrules.claims.ledger import Ledger, Standing
from crmrules.claims.worth import Worth
from crmrules.errors import TraceError
from crmrules.language.program import Matcher
from crmrules.text.names import names_of
from crmrules.types.claim import Claim, Evidence
from crmrules.types.draft import Draft, Passage
from crmrules.types.vocabulary import Terms, Vocabulary

if TYPE_CHECKING:
    from crmrules.claims.conversation import Conversation

_KIND_OF_FIELD = {
    "discount_pct": "discount",
    "deadline": "deadline",
    "competitors": "competitor",
    "features": "feature",
}
_DATED = ("date", "duration")
_BLANK = frozenset({"", "-", "n/a", "na", "none", "null", "nil", "tbd", "tbc", "[]"})
_PLAIN_NUMBER = re.compile(r"\+?(\d*[.,]?\d+(?:[eE][-+]?\d+)?)\s*(%?)")
_CELL_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A|Err:\d+")
_TIME_OF_DAY = re.compile(r"(?<=\d{4}-\d\d-\d\d)[T ]\d\d:\d\d.*")


def _discount(text: str, evidence: tuple[Evidence, ...], terms: Terms) -> list[Claim]:
    if plain := _PLAIN_NUMBER.fullmatch(text):
        readings = [float(plain[1].replace(",", "."))]
        if 0 < readings[0] < 1 and not plain[2]:
            readings.append(round(readings[0] * 100, 6))
    else:
        mentions = [m for m in values.find(text) if m.kind in ("percent", "number")]
        is_one = len(mentions) == 1 and not text.startswith("-")
        readings = [m.number for m in mentions if is_one and m.number is not None]
    if not readings or not (math.isfinite(readings[0]) and readings[0] <= 100):
        raise ValueError("a percentage from 0 to 100")
    price = terms.list_price
    first, *others = (
        Claim(
            kind="discount",
            percent=percent,
            step_percent=percent,
            amount=round(price.amount * percent / 100, 6) if price else None,
            currency=price.currency if price else None,
            note=f"`{text}` may mean {text}% or {readings[-1]:g}%" if len(readings) > 1 else None,
            evidence=evidence,
        )
        for percent in readings
    )
    return [first.model_copy(update={"alternatives": tuple(others)})]


def _deadline(text: str, evidence: tuple[Evidence, ...], terms: Terms) -> list[Claim]:
    mentions = [m for m in values.find(_TIME_OF_DAY.sub("", text)) if m.kind in _DATED]
    if len(mentions) != 1:
        raise ValueError("a date, such as 2027-04-15")
    days = values.days(mentions[0], terms)
    if not days:
        lack = f"`{text}` needs the trace's `date` or --date, and must be a real day"
        return [Claim(kind="deadline", note=lack, evidence=evidence)]
    note = f"`{text}` may mean {' or '.join(map(str, days))}" if len(days) > 1 else None
    first, *others = (Claim(kind="deadline", date=d, note=note, evidence=evidence) for d in days)
    return [first.model_copy(update={"alternatives": tuple(others)})]


def _listed(value: Any, vocabulary: Vocabulary) -> list[str]:
    if isinstance(value, str):
        if names_of(vocabulary).lookup(value):
            return [value]
        value = [item.strip(" \t\r[]\"'") for item in re.split(r"[,;\n]", value)]
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise ValueError("a list of names")
    return [item for item in value if item.strip().lower() not in _BLANK]


def _named(kind: str, value: Any, field: Passage, vocabulary: Vocabulary) -> list[Claim]:
    found, catalogue = [], names_of(vocabulary)
    for item in _listed(value, vocabulary):
        at = field.text.find(item)
        evidence = (field.evidence(*((at, at + len(item)) if at >= 0 else (0, len(field.text)))),)
        whole = catalogue.lookup(item)
        within = [named.name for named in catalogue.find(item)]
        for name in [whole[1]] if whole else within or [item.strip()]:
            if kind == "feature":
                found.append(feature_claim(name, vocabulary, evidence))
            else:
                found.append(Claim(kind=kind, name=name, disparaged=False, evidence=evidence))
    return found


def form_claims(
    draft: Draft, vocabulary: Vocabulary, terms: Terms, kinds: Collection[str]
) -> list[Claim]:
    """Raises TraceError for a field that cannot be read, so that it is never a pass."""
    found = []
    for key, typed in draft.form.items():
        kind, value = _KIND_OF_FIELD[key], typed.value
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if kind not in kinds or text.strip().lower() in _BLANK:
            continue
        field = Passage(text, draft.message, draft.call, typed.argument)
        evidence = (field.evidence(0, len(text)),)
        try:
            if _CELL_ERROR.fullmatch(text.strip()):
                raise ValueError("a value")
            if kind == "discount":
                found += _discount(text.strip(), evidence, terms)
            elif kind == "deadline":
                found += _deadline(text.strip(), evidence, terms)
            else:
                found += _named(kind, value, field, vocabulary)
        except ValueError as error:
            raise TraceError(
                f"message {draft.message}, call {draft.call}: "
                f"`{typed.argument}` must be {error}, not `{text[:60]}`"
            ) from error
    return found


def enter_discount(conversation: Conversation, draft: Draft, ledger: Ledger) -> None:
    """Lets later cuts add to a typed discount, unless the draft's prose has set a larger one."""
    wanted = conversation.setting.kinds & {"discount"}
    terms = conversation.terms_at(draft)
    for claim in form_claims(draft, conversation.policy.vocabulary, terms, wanted):
        typed = max((claim, *claim.alternatives), key=lambda each: each.percent or 0)
        written = (
            standing.worth.percent or 0
            for (kind, _), standing in ledger.totals.items()
            if kind == "discount" and standing.evidence[0].message == draft.message
        )
        if (typed.percent or 0) > max(written, default=0):
            worth = Worth(typed.amount, typed.percent, typed.currency, "percent")
            standing = Standing(worth, (worth,), claim.evidence, not claim.alternatives, False)
            ledger.totals.pop(("discount", None), None)
            ledger.totals["discount", None] = standing


def claims(conversation: Conversation, matcher: Matcher, since: int) -> Iterator[Claim]:
    vocabulary = conversation.policy.vocabulary
    for draft in conversation.drafts_since(since):
        if draft.form:
            yield from form_claims(draft, vocabulary, conversation.terms_at(draft), [matcher.kind])
