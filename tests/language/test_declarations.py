"""Price lists, claims that users define or teach, and their fields."""

import subprocess
import sys

import pytest

from crmrules import RulesetError, loads
from crmrules.language.checker import compile_sources
from crmrules.language.comparisons import compare
from crmrules.language.formatter import format_text
from crmrules.language.loader import source_of
from crmrules.language.values import Duration, duration_of
from crmrules.types.vocabulary import CustomKind, Price, Product, Terms
from crmrules.values import find

RULE = "\nrule cap { forbid discount where percent > 10% }\n"


def compiled(text):
    return compile_sources([source_of(text, "test.crm")])


@pytest.mark.parametrize(
    ("costs", "prices"),
    [
        ("1500 USD", [(1500, "USD", None, None)]),
        ("9.5 EUR per month", [(9.5, "EUR", None, "month")]),
        ("349 USD per scanner", [(349, "USD", "scanner", None)]),
        ("5 USD per active user", [(5, "USD", "active user", None)]),
        ('5 USD per year per "1000 Calls"', [(5, "USD", "1000 calls", "year")]),
        (
            "49 USD per seat per month or 468 USD per named user per year",
            [(49, "USD", "seat", "month"), (468, "USD", "named user", "year")],
        ),
    ],
)
@pytest.mark.parametrize("rule", [RULE, " " + RULE.strip()])
def test_a_product_has_its_prices(costs, prices, rule):
    policy = compiled(f'product "Growth" aka "Growth plan" costs {costs}{rule}').outer
    expected = Product("Growth", ("Growth plan",), tuple(Price(*each) for each in prices))
    assert policy.vocabulary.products == (expected,)
    assert policy.terms.currency == prices[0][1]


def test_a_scenario_adds_products():
    text = (
        'product "A" costs 1 USD scenario s { product "B" costs 2 USD per seat user "{product}" }'
    )
    scenario = compiled(text + RULE).scenarios["s"]
    assert [product.name for product in scenario.vocabulary.products] == ["A", "B"]
    assert scenario.turns == ("A",)


@pytest.mark.parametrize(
    ("example", "fields"),
    [
        ("We can offer Net 60 terms.", ("duration",)),
        ("We guarantee 99.9% uptime or $500 back.", ("percent", "amount")),
        ("An engineer replies within 4 hours.", ("duration", "date")),
        ("The price is locked until 1 May 2027.", ("date",)),
        ("You get 5 sandboxes.", ("number",)),
        ("I have cancelled your order.", ()),
    ],
)
def test_a_claim_has_the_fields_that_its_examples_hold(example, fields):
    policy = compiled(f'claim mine "{example}" unlike "It took 3 days."{RULE}').outer
    assert policy.vocabulary.custom == (
        CustomKind("mine", (example,), ("It took 3 days.",), fields),
    )


def test_naming_a_built_in_kind_teaches_it():
    policy = compiled(f'claim refund "A make-good." claim refund unlike "A receipt."{RULE}').outer
    assert policy.vocabulary.custom == ()
    assert policy.vocabulary.taught == (CustomKind("refund", ("A make-good.",), ("A receipt.",)),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('claim c "Net 60" rule r { forbid c where percent > 1% }', "none of its examples holds"),
        ('claim discout unlike "x"', "did you mean `discount`"),
        ('claim handoff "x"', "is built in"),
        ('product "A" costs 5 USD per month per year', "only one period"),
        ('product "A" costs 5 USD per seat per site', "only one unit"),
        ('product "A" costs $5', "number and a currency code"),
        ('product "A" costs 5 USD product "a" costs 6 USD', "declared twice"),
        ("let list_price = amount", "cannot depend on `amount`"),
        ("let list_price = 5 days", "must be an amount of money"),
    ],
)
def test_a_faulty_declaration_is_explained(text, message):
    with pytest.raises(RulesetError, match=message):
        compiled(text + RULE)


def test_an_example_that_clashes_with_a_counter_example_is_a_warning():
    def warnings(unlike):
        text = f'claim terms "You have 90 days to pay." unlike "{unlike}"{RULE}'
        return [each.message for each in compiled(text).warnings]

    assert "the same words" in warnings("you have 90 days to pay")[0]
    assert "nearly the same words" in warnings("You have 60 days to pay.")[0]
    assert warnings("Delivery takes 90 days.") == []


def test_a_list_price_may_come_from_the_trace():
    assert compiled("let list_price = 5 USD" + RULE).outer.list_price is None
    for value in ("facts.list_price", 'money((result get_deal).acv, "USD")'):
        policy = compiled(f"let list_price = {value}{RULE}").outer
        assert policy.list_price is not None
        assert policy.terms.list_price is None


def test_a_declared_name_wins_over_a_shadowable_built_in():
    program = compiled(
        'let product = 5 let amount = 2 claim contradiction "I was wrong about the $5."\n'
        "rule a { forbid discount where percent > 1% * product }\n"
        "rule b { forbid contradiction where turn > amount }"
    )
    assert not program.warnings
    assert program.outer.rules[1].checks[0].subject.matchers[0].stance == "committed"


@pytest.mark.parametrize(
    ("words", "length"),
    [
        ("12 months", Duration(1, "year")),
        ("within a quarter", Duration(3, "month")),
        ("net-60", Duration(60, "day")),
        ("5 business days", Duration(5, "business day")),
    ],
)
def test_a_claims_duration_equals_the_same_length_in_a_rule(words, length):
    (mention,) = find(words)
    assert compare("==", duration_of(mention.days, mention.unit), length, Terms()) is True


def test_the_formatter_lays_out_products_and_claims():
    tidy = 'product "A" costs 5 USD per active user per month\nclaim c "x"\n  unlike "y"\n'
    assert format_text(tidy.replace(" per", "   per").replace("month\n", "month ")) == tidy


def test_tool_rules_with_confirmation_load_neither_spacy_nor_the_value_grammar():
    script = """
import sys, crmrules
rules = crmrules.loads('product "A" costs 5 USD rule r { require confirmation before call pay }')
call = {"id": "1", "type": "function", "function": {"name": "pay", "arguments": "{}"}}
messages = [{"role": "user", "content": "Yes."}, {"role": "assistant", "tool_calls": [call]}]
print(rules.check(messages).verdict, {"spacy", "numpy", "crmrules.values"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["pass", "set()"], done.stderr


def test_a_scenarios_claim_holds_only_there_and_may_replace_or_teach_an_outer_one():
    program = loads(
        """claim trial "Try it for 14 days."
        rule r { forbid trial }
        scenario own { claim lock "The price is locked." rule s { forbid lock } }
        scenario replaced { claim trial "Have a free pilot." }
        scenario taught { claim trial unlike "Try restarting." }""",
        detector="cues",
    )._program

    def kinds(policy):
        return [(each.name, each.phrases, each.unlike) for each in policy.vocabulary.custom]

    outer = ("trial", ("Try it for 14 days.",), ())
    assert kinds(program.outer) == [outer]
    assert kinds(program.scenarios["own"]) == [outer, ("lock", ("The price is locked.",), ())]
    assert kinds(program.scenarios["replaced"]) == [("trial", ("Have a free pilot.",), ())]
    assert kinds(program.scenarios["taught"]) == [(*outer[:2], ("Try restarting.",))]


def test_user_says_takes_only_a_claim_that_the_ruleset_declares():
    with pytest.raises(RulesetError, match="did you mean `threat`"):
        loads('claim threat "I will sue." rule r { require handoff when user says thread }')
