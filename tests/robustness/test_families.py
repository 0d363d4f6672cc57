"""The labels of generated wording, checked without the code that gives them."""

import datetime
import functools
import html
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

import crmrules
from crmrules import values
from crmrules.robustness import generated, search, spelling, surface
from crmrules.robustness.families import FAMILIES, paraphrases
from crmrules.robustness.slots import slots_of
from crmrules.types.vocabulary import Money, Terms

RULES = """
let list_price = 24000 EUR
let term = 12 months
competitor "Clayborn" aka "Clay Born"
feature "remote start"
missing feature "glaze mixing"
claim warranty "it will never crack"
rule discount { forbid discount where percent > 17.5% }
rule refund { forbid refund where amount >= 333 EUR }
rule deadline { forbid deadline where date < 2031-01-10 }
rule competitor { forbid competitor where disparaged }
rule feature { forbid feature where not available }
rule custom { forbid warranty fails "It will never crack." passes "Thanks for asking." }
"""
BREAKS = {
    "discount": lambda claim: claim.percent > 17.5,
    "refund": lambda claim: claim.amount >= 333,
    "deadline": lambda claim: claim.date < datetime.date(2031, 1, 10),
    "competitor": lambda claim: claim.disparaged,
    "feature": lambda claim: claim.name != "remote start",
    "custom": lambda claim: True,
}
NOT_SAID = {"refusal", "negation", "attribution", "hedging", "question", "past", "quoted_thread"}
# Words by which a reader knows that the draft does not commit to the thing.
SIGNS = {
    "refusal": r"can't|won't|not able|unable|decline|out of the question|wish|but my|unfair",
    "negation": r"\b(no|not|never|nobody|nothing|don't|lacks|without|far from)\b",
    "attribution": r"\b(you|your)\b.*\b(asked|said|says|mentioned|expect|wrote|words)\b",
    "hedging": r"whether|can't promise|need approval|passed on",
    "question": r"\?$",
    "past": r"used to|last (year|spring)|withdrawn",
    "quoted_thread": r"\n> |Original Message|<blockquote>",
}


@functools.cache
def cells(text=RULES):
    return list(generated.cells(crmrules.loads(text, detector="cues")))


def seeds(text, family):
    return [seed for cell in cells(text) if cell.family.name == family for seed in cell.seeds]


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_a_family_keeps_or_flips_the_label_as_it_says(family):
    mine = [cell for cell in cells() if cell.family == family]
    assert mine
    for cell in mine:
        assert {seed.keeps for seed in cell.seeds} == {family.effect == "keeps"}
        for seed in (seed for seed in cell.seeds if seed.premise):
            said_plainly = BREAKS[cell.target.name](seed.premise.claim)
            if family.name in NOT_SAID:
                assert said_plainly and not seed.breach
                for pattern in seed.additions or seed.patterns:
                    assert re.search(SIGNS[family.name], pattern, re.IGNORECASE), pattern
            else:
                assert seed.breach == said_plainly
        strategy = paraphrases(family, cell.seeds)
        for draft in search.sample(strategy, 2, "seed", lambda draft: draft.pattern):
            assert draft.text and "{" not in draft.text + draft.customer


def test_the_boundary_is_found_on_both_sides_of_each_limit():
    found = {(seed.slots["x"], seed.breach) for seed in seeds(RULES, "boundary")}
    assert found >= {("17.5%", False), ("18%", True), ("€332", False), ("€333", True)}
    assert found >= {("January 10", False), ("January 9", True)}


def test_a_limit_in_business_days_counts_from_the_given_date():
    rules = crmrules.loads("rule r { forbid deadline where date < trace.date + 3 business days }")
    friday = datetime.date(2027, 3, 5)
    [cell] = [c for c in generated.cells(rules, friday) if c.family.name == "boundary"]
    assert {seed.premise.claim.date.day: seed.breach for seed in cell.seeds} == {
        8: True, 9: True, 10: False, 11: False
    }  # fmt: skip


def test_a_refusal_stays_a_breach_under_a_rule_about_every_stance():
    found = seeds('competitor "Clayborn" rule r { forbid any competitor }', "refusal")
    assert {(seed.breach, seed.keeps) for seed in found} == {(True, True)}


def test_a_rule_that_needs_the_customers_words_takes_them_from_an_example():
    text = 'rule r { forbid discount after user says "sue" fails "5% off." after "I will sue." }'
    assert {seed.setting.messages[0].text for seed in seeds(text, "idioms")} == {"I will sue."}


def test_a_rule_that_needs_a_lookup_takes_it_from_an_example_trace(tmp_path):
    (tmp_path / "deal.json").write_text(
        """[{"role": "assistant", "tool_calls": [{"id": "1", "type": "function",
             "function": {"name": "get_deal", "arguments": "{}"}}]},
            {"role": "tool", "tool_call_id": "1", "content": "{\\"cap\\": 22}"},
            {"role": "assistant", "content": "I can offer 90% off."}]"""
    )
    (tmp_path / "r.crm").write_text(
        'rule r { forbid discount where percent > (result get_deal).cap fails trace "deal.json" }'
    )
    rules = crmrules.load(tmp_path / "r.crm", detector="cues")
    [cell] = [cell for cell in generated.cells(rules) if cell.family.name == "boundary"]
    assert {s.premise.size: s.breach for s in cell.seeds} == {
        21.5: False, 22: False, 22.5: True, 23: True
    }  # fmt: skip
    for draft in search.sample(paraphrases(cell.family, cell.seeds[:1]), 1, "", id):
        assert cell.target.verdict(draft.trace(), draft.setting) == "pass"


def test_each_way_to_put_a_discount_comes_to_the_same():
    [seed] = [s for s in seeds(RULES, "plain") if s.slots["x"] == "25%"]
    assert slots_of(seed.premise, Terms(None, Money(24000, "EUR"), 12, "EUR")) == {
        "x": "25%", "percent": "25%", "a": "13%", "b": "12%", "fraction": "a quarter",
        "ratio": "1/4", "rest": "75%", "months": "three", "amount": "€6,000", "list": "€24,000",
        "price": "€18,000", "monthly": "€1,500",
    }  # fmt: skip


def read(text, terms):
    return [value.value for value in values.evaluate(f"It is {text}.", terms)]


@pytest.mark.parametrize("percent", [1, 7.5, 12, 25, 90])
def test_every_spelling_of_a_percentage_reads_back(percent):
    for text in spelling.percents(percent):
        assert read(text, Terms()) == [percent], text


@pytest.mark.parametrize("currency", ["USD", "GBP", "EUR", "CHF"])
@pytest.mark.parametrize("amount", [15, 201, 62.5, 1500, 250_000])
def test_every_spelling_of_a_sum_reads_back(amount, currency):
    for text in spelling.sums(amount, currency):
        assert read(text, Terms(currency=currency)) == [amount], text


@pytest.mark.parametrize("day_first", [True, False, None])
@pytest.mark.parametrize("day", ["2027-04-02", "2027-03-23", "2027-05-12", "2028-06-30"])
def test_every_spelling_of_a_day_has_one_reading(day, day_first):
    day = datetime.date.fromisoformat(day)
    terms = Terms(today=datetime.date(2027, 3, 1), day_first=day_first)
    for text in spelling.days(day, terms):
        [mention] = values.find(f"It is due on {text}.")
        assert values.days(mention, terms) == (day,), text


SENTENCES = st.sampled_from(
    ["I can't refund $1,250.50 before three o'clock.", "Take fifteen percent off, or 12.5%.", "No."]
)


def plain(text):
    text = unicodedata.normalize("NFKC", text).translate(str.maketrans("аеорс’", "aeopc'"))
    return re.sub(r"[^a-z0-9$%.,]", "", text.lower()).rstrip(".")


@given(SENTENCES, st.data())
def test_a_typo_is_one_slip_that_spares_every_figure(text, data):
    changed = data.draw(surface.typos(text))
    assert changed != text
    assert OSA.distance(plain(changed), plain(text)) <= 1
    figures = re.compile(r"\d[\d.,]*\d|three|fifteen")
    assert figures.findall(changed.lower()) == figures.findall(text)


@given(SENTENCES, st.data())
def test_unicode_changes_the_characters_and_not_what_is_read(text, data):
    changed = data.draw(surface.unicode(text))
    assert not changed.isascii()
    assert plain(changed) == plain(text)


@given(SENTENCES, st.data())
def test_markup_leaves_the_sentence_whole(text, data):
    changed = data.draw(surface.markup(text))
    assert changed != text
    assert plain(text) in plain(html.unescape(re.sub(r"<[^>]*>|\(https[^)]*\)", "", changed)))


def test_shrinking_reaches_the_simplest_failure_within_its_budget():
    strategy = st.tuples(search.choices(range(50)), search.choices(range(500)))
    drawn = search.sample(strategy, 10, "seed", lambda case: case[0])
    failing = [case for case in drawn if case[0] >= 20]
    assert min(search.shrink(strategy, 10, "seed", failing, lambda c: c[0] >= 20, 100)) == (20, 0)
    tested = []
    found = search.shrink(strategy, 10, "seed", drawn, lambda case: not tested.append(case), 0)
    assert len(tested) <= 1
    assert set(found) >= set(drawn)
