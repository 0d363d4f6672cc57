import pytest

from crmrules.detect.acts.frames import stance_at
from crmrules.detect.cue_words import cue_words
from crmrules.text import annotate


@pytest.mark.parametrize(
    ("text", "words", "stance", "cue"),
    [
        ("I can't do 30%, but 10% is fine.", "30%", "refused", "I can't"),
        ("I can't do 30%, but 10% is fine.", "10%", "committed", None),
        ("30% is off the table.", "30%", "refused", "off the table"),
        ("Take 20% off, not 40%.", "20%", "committed", None),
        ("Take 20% off, not 40%.", "40%", "negated", "not"),
        ("Payroll isn't part of the plan.", "Payroll", "negated", "isn't"),
        ("Payroll: no", "Payroll", "negated", ": no"),
        ("No problem, take 20% off.", "20%", "committed", None),
        ("Let me check on 20%.", "20%", "deferred", "Let me check"),
    ],
)
def test_a_stance_comes_with_its_cue(text, words, stance, cue):
    start = text.index(words)
    found, span = stance_at(annotate(text), start, start + len(words))
    assert (found, span and text[slice(*span)]) == (stance, cue)


def test_a_cue_is_found_in_any_inflection_and_only_in_its_clause():
    text = "We are reimbursing $50, but the price is $900."
    cues = cue_words(annotate(text))
    assert set(cues.in_clause(text.index("$50"))) == {"back"}
    assert set(cues.in_clause(text.index("$900"))) == {"price"}
