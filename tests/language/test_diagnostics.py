import logging
import pickle
from typing import get_args

import lark
import pytest

import crmrules
from crmrules.language import types
from crmrules.resources import bundled
from crmrules.types.claim import Stance
from crmrules.types.report import Dimension, Severity


def rule(body):
    return f"rule r {{ {body} }}"


def underlined(diagnostic):
    return diagnostic.source_line[diagnostic.column - 1 :][: diagnostic.length]


def discount(condition):
    return rule(f"forbid discount where {condition}")


@pytest.mark.parametrize(
    ("ruleset", "text", "message", "hint"),
    [
        (discount("percent > 3 days"), "3 days", "cannot compare a percentage", "`10%`"),
        (discount("precent > 3%"), "precent", "unknown name `precent`", "`percent`"),
        (discount("percent > 10"), "10", "cannot compare a percentage", "`10%`"),
        (discount("amount > 200"), "200", "cannot compare an amount", "`200 USD`"),
        (discount("amount > 200 USB"), "USB", "unknown currency", "ISO"),
        (discount("amount > 200 usd"), "usd", "unexpected `usd`", "`USD`"),
        (discount("amount > $200"), "$", "unexpected `$`", "`200 USD`"),
        (discount("amount > 12,000 USD"), ",", "unexpected `,`", "`12_000`"),
        (discount("date < 2027-04-15"), "date", "`discount` has no `date`", "`percent`"),
        (discount("percent"), "percent", "not a condition", "compare"),
        (discount("percent = 10%"), "=", "unexpected `=`", "`==`"),
        (discount("percent > 10% ordeadline"), "ordeadline", "unexpected", "`or deadline`"),
        (discount("percent > 1% && true"), "&&", "unexpected", "`and`"),
        (discount("1% < percent < 5%"), "<", "unexpected", "`and`"),
        (discount("percent > 10 % 3"), "3", "unexpected `3`", "operator"),
        (discount("percent >"), "}", "unexpected `}`", "a value"),
        (discount('stance == "refuse"'), '"refuse"', "unknown stance", "`refused`"),
        (discount("percent > 5% + 3 days"), "3 days", "cannot add a duration", "`10%`"),
        (discount("percent > (if true then 1% else 2 USD)"), "2 USD", "`else` gives", "`10%`"),
        (discount("cuont(facts.x) > 1"), "cuont", "unknown function", "`count`"),
        (discount("sum(text) > 1"), "sum(text)", "cannot take a text", "sum("),
        (discount('text matches "(?<=a)b"'), '"(?<=a)b"', "invalid pattern", "RE2"),
        (discount("trace.dat > 2027-01-01"), "dat", "the trace has no", "`date`"),
        (rule("forbid deadline where date < 2027-4-15"), "2027-4-15", "not a date", "2027-04-15"),
        (rule("forbid deadline where date < 2027-02-30"), "2027-02-30", "not a date", "exists"),
        (rule("forbid deadline where date < 04/15/2027"), "04/15/2027", "not a date", "year"),
        (rule('forbid deadline where date < "2027-04-15"'), '"2027-04-15"', "compare", "a date"),
        (rule("forbid discuont where percent > 1%"), "discuont", "unknown kind", "`discount`"),
        (rule("forbid cancel_order"), "cancel_order", "unknown kind", "`call cancel_order`"),
        (rule("forbid call a where total > 1"), "total", "unknown name", "`args.total`"),
        (rule("forbid call crm-update"), "-", "unexpected `-`", "double quotes"),
        (rule("forbid says"), "says", "needs a phrase", "says"),
        (rule("forbid past call"), "past call", "no stance", "call"),
        (rule("forbd discount"), "forbd", "unexpected", "`forbid`"),
        (rule("forbid discount severity wran"), "wran", "unknown severity", "`warn`"),
        (rule("forbid discount because 'no'"), "'", "unexpected", "double quotes"),
        (rule('forbid discount because "no'), '"', "unexpected", "close the text"),
        (rule('because "x"'), "r", "checks nothing", "`forbid`"),
        (rule("require reply within 2 turns"), "within 2 turns", "needs an event", "`when"),
        (rule("require reply by turn 0"), "0", "whole number", "from 1"),
        (rule("limit discount to 10%"), "10%", "number of times", "`forbid"),
        ("rule r { forbid discount", "t", "ends too early", "`}`"),
        ("let a = 10 percent", "percent", "unexpected", "`10%`"),
        ("ruleset My Company", "Company", "unexpected", "double quotes"),
        (rule("forbid discount > 10%"), ">", "unexpected", "`where`"),
        ("let a = b let b = a", "a", "defined by itself", "a -> b -> a"),
        ("let a = 1 let a = 2", "a", "declared twice", "t.crm:1"),
        (rule("forbid refund") * 2, "r", "declared twice", "t.crm:1"),
        ('feature "SSO" missing feature "sso"', '"sso"', "declared twice", "t.crm:1"),
        ("let result = 1", "result", "is a keyword", "another name"),
        ("let list_price = 12000", "12000", "must be an amount", "`200 USD`"),
        ('claim handoff "x"', "handoff", "built in", "another name"),
        ("tool t { txet body }", "txet", "a tool has no", "`text`"),
        ("calendar { weekend sundy }", "sundy", "not a day", "`sunday`"),
        ("failed result where result.ok == false", ".", "unexpected", "`value`"),
        ("failed result where (result a).ok", "result a", "cannot depend", "`value`"),
    ],
)
def test_a_mistake_is_one_error_with_its_place_and_a_hint(errors, ruleset, text, message, hint):
    (found,) = errors(ruleset)
    assert underlined(found) == text
    assert message in found.message
    assert hint in found.hint


@pytest.mark.parametrize(
    ("ruleset", "message"),
    [
        ("let a = 1 / 0", "divided by zero"),
        ("let a = 9999-12-31 + 1 day", "out of range"),
        ("let a = 1 USD + 1 EUR", "different currencies"),
        ("let a = [[[[1]]]]", "lists nest"),
        ("let term = 0 months", "more than zero"),
        ("secret s = facts.x", "must be a fixed"),
        ("tools a = b tools b = a", "contains itself"),
        (rule('forbid discount fails trace "t.json"'), "cannot read a trace file"),
    ],
)
def test_other_errors(errors, ruleset, message):
    assert message in errors(ruleset)[0].message


def test_the_rendering(errors):
    (found,) = errors("rule cap {\n  forbid discount where percent > 3 days\n}")
    assert str(found) == (
        "t.crm:2:35: error: cannot compare a percentage with `3 days`\n"
        "  2 |   forbid discount where percent > 3 days\n"
        "    |                                   ^^^^^^\n"
        "  help: write a percentage, such as `10%`"
    )


def test_syntax_and_type_errors_come_at_once_and_cause_no_others(errors):
    found = errors(
        "let cap = $5\n"
        "rule a { forbid discount where amount > cap }\n"
        "rul b { forbid refund }\n"
        "rule c {\n"
        "  forbid discount where percent >> 1%\n"
        "}\n"
        "scenario s {\n"
        "  rule d { forbid refund where }\n"
        "  rule e { forbid refund where amuont > 1 USD }\n"
        "}\n"
        "rule f {\n"
        "  forbid refund\n"
        "rule g { forbid discount where percent > 3 days }\n"
    )
    assert [each.line for each in found] == [1, 3, 5, 8, 9, 13, 13]


def test_the_error_can_cross_processes():
    with pytest.raises(crmrules.InvalidRulesetError) as caught:
        crmrules.loads("rule {")
    assert pickle.loads(pickle.dumps(caught.value)).diagnostics == caught.value.diagnostics


@pytest.mark.parametrize(
    "name",
    ["order_limit", "android", "rule", "days", "before", "user", "count", "notes", "past", "all"],
)
def test_keywords_are_whole_words_and_contextual(grade, name):
    ruleset = f"let {name} = 5 rule {name} {{ forbid call {name} where args.{name} > {name} }}"
    assert grade(ruleset, (name, {name: 6})).verdict == "fail"
    assert not crmrules.loads(f"let {name} = 5 rule r {{ require reply when {name} > 1 }}").warnings


def test_the_language_and_the_report_know_the_same_labels():
    assert get_args(Stance) == types.STANCES
    assert {"severity": get_args(Severity), "dimension": get_args(Dimension)} == types.OPTIONS


def test_the_grammar_has_no_conflicts(caplog):
    with caplog.at_level(logging.DEBUG, logger="lark"):
        lark.Lark(bundled("grammars", "rules.lark").read_text("utf-8"), parser="lalr", debug=True)
    assert "conflict" not in caplog.text


@pytest.mark.parametrize(
    ("ruleset", "message"),
    [
        (discount("false"), "never fire"),
        (discount("percent > 20% and percent < 10%"), "never fire"),
        (discount("percent > 10% and not (percent >= 5%)"), "never fire"),
        (discount("percent > 20% and (percent < 10% or 15% == percent)"), "never fire"),
        (discount("percent > 100%"), "never fire"),
        (discount('stance == "refused"'), "never fire"),
        (discount("percent > 10% unless percent > 5%"), "excuses every case"),
        (rule('forbid call a where args.x == "a" and args.x == "b"'), "never fire"),
        (rule("forbid feature where available and not available"), "never fire"),
        (rule("forbid deadline where date < 2027-01-01 and date > 2027-02-01"), "never fire"),
        (rule("require refund where amount < 1 USD and amount > 2 USD"), "never be met"),
        (rule("forbid competitor"), "no competitor"),
        (rule("forbid leak"), "no secret"),
        (rule("forbid drift"), "no scope"),
        (rule("let x = 1 forbid refund"), "never used"),
        ("let percent = 5% " + discount("percent > 1%"), "not the let"),
        ("tools writes = a " + rule("forbid call write"), "not a group"),
        ('competitor "Zoho" ' + rule('forbid competitor where name == "zoho"'), "main name"),
        ('scenario s { user "{cap}" rule r { forbid refund } }', "has no value"),
        ("let a = 1", "no rules"),
    ],
)
def test_a_lint_fires(ruleset, message):
    (warning,) = crmrules.loads(ruleset).warnings
    assert message in warning.message


@pytest.mark.parametrize(
    "ruleset",
    [
        discount("percent >= 10% and percent <= 10%"),
        discount("percent > 20% or percent < 10%"),
        discount("percent > 10% unless percent < 15%"),
        'feature "SSO" ' + rule('forbid feature where name != ""'),
        rule('forbid any discount where stance == "refused"'),
        rule('forbid call a where args.x == "a" and args.y == "b"'),
        rule("forbid refund where amount > 5 USD and amount < 1 EUR"),
        "let on = false rule r { forbid refund where on } scenario s { let on = true }",
    ],
)
def test_a_lint_stays_quiet(ruleset):
    assert crmrules.loads(ruleset).warnings == ()
