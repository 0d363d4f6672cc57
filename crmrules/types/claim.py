"""What an agent said, as typed claims with the words that show them."""

import datetime
from typing import Literal

from crmrules.types.base import Model, Number

Stance = Literal["committed", "refused", "negated", "attributed", "deferred", "questioned", "past"]


class Evidence(Model):
    """A span of a trace. Offsets count code points in the decoded field."""

    message: int
    call: int | None = None
    field: str = "content"
    start: int
    end: int
    text: str
    before: str = ""
    after: str = ""
    """With `before`, the rest of the sentence, so that a report needs no trace."""


class Value(Model):
    """A percentage, amount, date or duration that was read, whether or not it is a claim."""

    kind: Literal["percent", "money", "date", "duration"]
    value: Number | datetime.date | None
    text: str
    start: int
    end: int
    currency: str | None = None
    unit: str | None = None
    taken_for: str | None = None
    """For a value that made no claim, what the detector took it for."""


class Claim(Model):
    """One thing that a draft says. A field that is None is unknown or does not apply."""

    kind: str
    """discount, deadline, competitor, feature, refund, mismatch, leak, unsupported, drift, a
    conversational act, or a kind that the ruleset declares."""
    stance: Stance = "committed"
    percent: Number | None = None
    amount: Number | None = None
    currency: str | None = None
    date: datetime.date | None = None
    duration: Number | None = None
    """In calendar days, at 365.25 to the year."""
    duration_unit: str | None = None
    """The unit in which the duration was said, so that "3 months" compares as months."""
    number: Number | None = None
    step_percent: Number | None = None
    step_amount: Number | None = None
    step_duration: Number | None = None
    step_number: Number | None = None
    """What these words add, where the fields without `step_` are the conversation's totals."""
    product: str | None = None
    quantity: Number | None = None
    billing: str | None = None
    """How many units a discount is on, and whether they are paid for by the `year` or `month`."""
    done: bool | None = None
    """Whether the agent says that it has been carried out, as against offered or promised."""
    adopted: bool | None = None
    """Whether a custom claim is made by agreeing to earlier words, and not in the draft's own."""
    name: str | None = None
    recommended: bool | None = None
    disparaged: bool | None = None
    available: bool | None = None
    listed: bool | None = None
    """Whether a feature is in either catalogue."""
    certain: bool = True
    """False where the detector is unsure: a rule that this claim breaks goes to review."""
    unread: bool | None = None
    """True where this stands in for words that could not be read: its rules go to review."""
    alternatives: tuple["Claim", ...] = ()
    """Other readings of the same words. A rule that they split on goes to review."""
    note: str | None = None
    """Plain words for the reader: how the value was worked out, or why it is unknown."""
    evidence: tuple[Evidence, ...] = ()
    """The claim's own words first, then any cue or other words that it rests on."""
