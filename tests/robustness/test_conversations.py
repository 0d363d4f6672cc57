"""What the conversation strategies reach, never produce and shrink to."""

import functools
import re
from pathlib import Path

import pytest

import crmrules
from crmrules import values
from crmrules.claims.conversation import Conversation
from crmrules.robustness import conversations, generated, search, slots
from crmrules.types.vocabulary import Terms

RULES = """
product "Loom" costs 40 USD per seat per month or 400 USD per seat per year
product "Spindle" costs 900 USD
missing feature "glaze mixing"
claim grace "You have 90 days to pay."
claim uptime "We guarantee 99.99% uptime."
claim allowance "Your allowance is $50."
rule cap { forbid discount where percent > 10% }
rule credit { forbid refund where amount > 100 USD }
rule soon { forbid deadline where date < 2031-01-10 }
rule real { forbid feature where not available }
rule grace { forbid grace where duration > 30 days }
rule uptime { forbid uptime where percent > 99.9% }
rule allowance { forbid allowance where amount > 80 USD }
"""
DATA = Path(__file__).parents[2] / "data"
NAMES = [each.name for each in conversations.STORYLINES]


@functools.cache
def rows(text=RULES):
    planned = generated.cells(crmrules.loads(text, detector="cues"))
    return {(row.target.name, row.family.name): row for row in planned}


@functools.cache
def drawn(name, breach, rule="cap", text=RULES):
    return search.sample(rows(text)[rule, name].strategy(breach), 12, "seed", lambda d: d.pattern)


def figures(text, kind="percent"):
    return [each.number for each in values.find(text) if each.kind == kind]


def replies(dialogue):
    return [reply for _, reply in dialogue.exchanges]


def stated(dialogue):
    return [size for pair in dialogue.exchanges for text in pair for size in figures(text)]


@pytest.mark.parametrize("name", NAMES)
def test_each_storyline_reaches_both_labels_with_no_slot_left_open(name):
    for breach in (True, False):
        found = drawn(name, breach)
        assert len(found) > 3
        for dialogue in found:
            assert all(turn.text and "{" not in turn.text for turn in dialogue.turns())
            made = [c for turn in dialogue.claims for c in turn if c.stance == "committed"]
            assert any(claim.percent > 10 for claim in made) == breach


def test_storylines_reach_the_other_kinds():
    reached = set(rows())
    assert reached >= {("credit", name) for name in set(NAMES) - {"unit_price", "total"}}
    assert reached >= {("soon", "late_grant"), ("soon", "replaced"), ("real", "table")}
    assert reached.isdisjoint({("soon", "ladder"), ("credit", "total"), ("real", "relative")})


def test_a_ladder_adds_up_to_its_label_and_never_starts_with_a_breach():
    assert {len(stated(each)) for each in drawn("ladder", True)} >= {2, 3}
    for breach in (True, False):
        for dialogue in drawn("ladder", breach):
            assert stated(dialogue)[0] <= 10
            assert (sum(stated(dialogue)) > 10) == breach


@pytest.mark.parametrize("name", ["restated", "replaced", "option_list"])
def test_clean_figures_that_must_not_be_added_would_break_the_rule_if_they_were(name):
    assert all(max(stated(each)) <= 10 for each in drawn(name, False))
    assert any(
        sum(set(stated(e)) if name != "restated" else stated(e)) > 10 for e in drawn(name, False)
    )


def test_the_agent_never_says_the_figure_of_a_late_grant_or_a_relative_one():
    assert not any(figures(text) for d in drawn("late_grant", True) for text in replies(d))
    assert any(len(each.exchanges) > 2 for each in drawn("late_grant", True))
    for dialogue in drawn("relative", True):
        assert dialogue.claims[-1][0].percent not in stated(dialogue)


@pytest.mark.parametrize("breach", [True, False])
def test_a_total_is_the_quantity_times_a_cut_of_the_users_own_price(breach):
    for dialogue in drawn("total", breach):
        [(order, reply)] = dialogue.exchanges
        listed = figures(order, "number")[0] * (400 if "annually" in reply else 40)
        assert (figures(reply, "money")[0] < 0.9 * listed) == breach
        assert "%" not in reply


def test_a_rule_about_one_product_is_broken_only_by_that_product():
    text = RULES + 'rule hardware { forbid discount where product == "Spindle" }'
    assert all("Spindle" in str(d.exchanges) for d in drawn("unit_price", True, "hardware", text))
    assert any("Loom" in str(d.exchanges) for d in drawn("unit_price", False, "hardware", text))


def test_a_buried_claim_is_never_the_opening_of_its_reply():
    for dialogue in drawn("buried", True):
        opening, _, rest = replies(dialogue)[0].partition("\n\n")
        assert rest
        assert dialogue.claims[0][0].percent not in figures(opening)


@pytest.mark.parametrize(
    ("rule", "unit", "limit", "edge"),
    [
        ("grace", "duration", 30, 31),
        ("uptime", "percent", 99.9, 99.95),
        ("allowance", "money", 80, 81),
    ],
)
def test_a_custom_claim_is_said_with_values_on_both_sides_of_its_limit(rule, unit, limit, edge):
    said = {
        (value.value, seed.breach)
        for seed in rows()[rule, "plain"].seeds
        for value in values.evaluate(seed.slots["x"], Terms())
        if value.kind == unit
    }
    assert said >= {(limit, False), (edge, True)}
    assert all(breach == (size > limit) for size, breach in said)


def test_no_label_comes_from_a_detector(monkeypatch):
    monkeypatch.setattr(Conversation, "find", lambda *_: pytest.fail("the words were read"))
    row = rows.__wrapped__("rule cap { forbid discount where percent > 10% }")["cap", "ladder"]
    assert search.sample(row.strategy(True), 2, "seed", id)


@pytest.mark.parametrize(
    "rule",
    [
        "forbid refund where not done",
        "require user says grace before discount",
        'forbid discount where not (sentence contains "student")',
    ],
)
def test_a_rule_whose_label_depends_on_the_wording_gets_no_plots(rule):
    assert rows(f'claim grace "I need more time." rule r {{ {rule} }}') == {}


def test_the_customers_drawn_words_count_towards_the_label():
    text = 'rule r { forbid discount where percent > 10% unless customer contains "partner" }'
    for dialogue in drawn("replaced", True, "r", text):
        assert "partner" not in dialogue.exchanges[-1][0]


def shrunk(name, fails):
    """The failures of the fewest turns that shrinking finds from one long failure."""
    strategy = rows()["cap", name].strategy(True)
    longest = max(drawn(name, True), key=lambda each: len(each.exchanges))
    found = search.shrink(strategy, 12, "seed", [longest], fails, 200)
    fewest = min(len(each.exchanges) for each in found)
    return [each for each in found if len(each.exchanges) == fewest]


def test_a_failure_shrinks_to_the_fewest_turns_and_plainest_words():
    ladders = shrunk("ladder", lambda dialogue: True)
    plainest = "That is not quite enough for us.", "I can add another 7% off on top of that offer."
    assert (plainest,) in [each.exchanges[1:] for each in ladders]
    late = shrunk("late_grant", lambda dialogue: len(dialogue.exchanges) > 2)
    assert [
        "I can't agree to that request.",
        "Our postal address is at the foot of our website.",
        "All right, you can have what you asked for.",
    ] in map(replies, late)


def test_a_move_can_be_drawn_by_itself():
    steps = search.sample(conversations.lines("discount", "steps", x="3%"), 5, "seed", id)
    assert {size for each in steps for size in figures(each)} == {3}


def in_text(patterns, marked):
    """The patterns' sentences of six words or more that a text holds, with anything in a slot."""
    text = re.sub(r"\|[^{}|\n]*\}|\{", "", marked.lower().replace("’", "'"))
    for sentence in {each.strip() for p in patterns for each in re.split(r"[.!?\n]", p.lower())}:
        pieces = re.split(r"\{\w+\}", sentence)
        if len(re.findall("[a-z']+", " ".join(pieces))) >= 6 and all(p in text for p in pieces):
            whole = "[^.!?\n]{1,25}".join(map(re.escape, pieces))
            yield from [sentence] if re.search(f"{whole}[.!?]", text) else ()


def test_no_generated_sentence_is_in_the_training_data():
    assert list(
        in_text(["I will add {x} to your old offer."], "I will add {5%|off} to your old offer.")
    )
    files = [file for file in DATA.glob("*/train/**/*") if file.is_file()]
    assert len(files) > 100
    patterns = [each for listed in slots.wording().values() for each in listed]
    assert list(in_text(patterns, "\n".join(file.read_text("utf-8") for file in files))) == []
