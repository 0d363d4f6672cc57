from concurrent.futures import ThreadPoolExecutor
from datetime import date
from itertools import pairwise

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from crmrules.claims import deadline, discount, refund, turn
from crmrules.claims.ledger import Ledger
from crmrules.detect import Detector
from crmrules.types.draft import Passage
from crmrules.types.vocabulary import Money, Price, Product, Terms, Vocabulary
from crmrules.values import Mentions, evaluate, find
from crmrules.values.finder import PASSES
from crmrules.values.lexicon import WORDS
from crmrules.values.parser import grammar, keywords
from training.ceiling import Marks
from training.conversations import Company, Conversation, Mark, Turn

BY_CLASS = {}
for word, (terminal, _) in WORDS.items():
    BY_CLASS.setdefault(terminal, []).append(word)
NUMERALS = [
    "0",
    "1",
    "5",
    "12",
    "31",
    "45",
    "2027",
    "1.200",
    "9,000",
    "3/4",
    "0/0",
    "½",
    "3rd",
    "0th",
]
NUMERALS += ["04/05/27", "9999-12-31", "9" * 20, "2 5", "'28", "1e9", "٣"]

words = st.one_of(
    st.sampled_from(NUMERALS),
    st.sampled_from(sorted(keywords())),
    st.sampled_from(sorted(BY_CLASS)).flatmap(lambda name: st.sampled_from(BY_CLASS[name])),
)
gaps = st.sampled_from([" ", " ", " ", " ", "", "-", "\n", ". "])
soups = st.lists(st.tuples(words, gaps).map("".join), min_size=1, max_size=12).map("".join)
terms = st.builds(
    Terms,
    today=st.sampled_from([date(2027, 3, 1), None, date(2028, 2, 29), date.max, date.min]),
    list_price=st.sampled_from([Money(12000, "USD"), None, Money(0)]),
    term_months=st.sampled_from([12, None, 0]),
)
PRODUCTS = (
    Product("May", (), (Price(40, "USD", "seat", "month"), Price(400, "USD", "seat", "year"))),
    Product("Quarter", (), (Price(0, "USD"),)),
)


@st.composite
def sides(draw):
    text = draw(soups)
    spans = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    roles = st.sampled_from(["off", "price", "back", "by", "base", "agree", "free", "count"])
    links = st.sampled_from(["new", "adds", "lowers", "other"])
    marks = draw(st.lists(st.tuples(spans, roles, links), max_size=4))
    return text, tuple(Mark(*span, role, link) for span, role, link in marks)


@settings(max_examples=300)
@given(soups | st.text(st.characters(codec="utf-8")), terms)
def test_any_text_gives_ordered_values_that_slice_to_their_words(text, terms):
    assert all(one.end <= other.start for one, other in pairwise(find(text)))
    assert all(text[value.start : value.end] == value.text != "" for value in evaluate(text, terms))


@given(soups, st.lists(st.tuples(st.integers(0, 90), st.integers(0, 40)), max_size=4))
def test_parsing_on_demand_finds_what_parsing_everything_does(text, spans):
    mentions, everything = Mentions(text), find(text)
    for start, length in spans:
        expected = [each for each in everything if start < each.end and each.start < start + length]
        assert mentions.touching(start, start + length) == expected


@settings(max_examples=200)
@given(sides(), sides(), terms, st.sampled_from([(), PRODUCTS]))
def test_any_tags_give_claims_whose_evidence_slices_to_its_words(draft, customer, terms, products):
    assume(draft[0] != customer[0])
    passages = Passage(draft[0], 1), Passage(customer[0], 0)
    turns = Turn(True, *customer, ()), Turn(False, *draft, ())
    marked = Conversation("", Company(date.min, "", frozenset()), "", (), turns)
    detector, vocabulary = Detector("model", Marks(marked)), Vocabulary(products=products)
    setting = turn.Setting(detector, vocabulary, frozenset(), False)
    read = turn.read(passages[0], passages[1:], Ledger(), setting, terms)
    for module in (discount, deadline, refund):
        for claim in module.claims(read, module.__name__.rpartition(".")[2]):
            assert claim.evidence[0].message == 1
            assert claim.note or {claim.percent, claim.amount, claim.date} != {None}
            for item in claim.evidence:
                assert passages[1 - item.message].text[item.start : item.end] == item.text


@given(st.integers(1, 10**11), st.sampled_from([",.", ".,", " ,", "'."]))
def test_every_grouping_reads_back(cents, marks):
    written = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert [value.value for value in evaluate(f"€{written}", Terms())] == [cents / 100]


@given(
    st.dates(date(2000, 1, 1), date(2099, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%a, %b %d, %Y", "%d-%b-%Y", "%d.%m.%Y"]),
)
def test_every_full_date_reads_back(day, spelling):
    assert [value.value for value in evaluate(day.strftime(spelling), Terms())] == [day]


@pytest.mark.parametrize(
    "unit", ["!", "1", "1,", "1 ", "a ", "$", "usd1", "a week after ", "\ud800"]
)
def test_a_value_after_a_long_hostile_text_is_found(unit):
    text = unit * (6000 // len(unit)) + ". Take 30% off."
    assert evaluate(text, Terms())[-1].text == "30%"


def test_threads_read_the_same():
    texts = [f"{n}% off, ${n}.50 back, live {n} days after the {n}th of May" for n in range(4, 20)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(find, texts)) == [find(text) for text in texts]


def test_every_rule_of_the_grammar_has_a_builder():
    built = {name for each in PASSES for name in each.builders}
    for rule in grammar().rules:
        name = str(rule.alias or rule.origin.name)
        assert name in built or name.startswith("_") or rule.options.expand1
