from dataclasses import replace
from datetime import date

import pytest

from crmrules import values
from crmrules.text.sentences import split
from crmrules.types.draft import Passage
from crmrules.types.reading import Reading, Side, Tag
from crmrules.types.vocabulary import Money, Terms
from training.cases import strip_marks

MONDAY = date(2027, 3, 1)
TERMS = Terms(today=MONDAY, list_price=Money(12000, "USD"), term_months=12, currency="USD")


def _side(marked):
    text, marks = strip_marks(marked)
    stances = [mark.stance.replace("asked", "questioned") for mark in marks]
    tags = [
        Tag(mark.start, mark.end, mark.role, stance, mark.adds, certain=mark.value != "unsure")
        for mark, stance in zip(marks, stances, strict=True)
    ]
    return Side(text, tuple(split(text)), values.Mentions(text).touching, tuple(tags))


@pytest.fixture
def resolve():
    """Runs a resolver on a draft and a customer's turn that are marked as in training/MARKS.md."""

    def run(resolver, draft, customer="", **changes):
        reading = Reading(_side(draft), _side(customer))
        passages = Passage(reading.draft.text, 1), Passage(reading.customer.text, 0)
        return resolver.claims(reading, *passages, replace(TERMS, **changes))

    return run
