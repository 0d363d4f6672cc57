import json

import pytest
from click.testing import CliRunner

import crmrules
from crmrules.cli import main
from crmrules.types.email import DraftEmail

RULES = crmrules.loads(
    """
    let list_price = 12000 USD
    competitor "Zoho"
    competitor "Bookwise"
    feature "single sign-on" aka "SSO"
    feature "bank feeds"
    missing feature "payroll"
    rule cap { forbid discount where percent > 10% }
    rule late { forbid deadline where date < 2027-04-15 }
    rule real { forbid feature where not available }
    rule form { forbid mismatch }
    """,
    detector="cues",
)


def check(body="Thanks.", subject="Renewal", asked="Hello.", **fields):
    arguments = {"to": "dana@example.com", "subject": subject, "body": body, **fields}
    call = {"id": "c1", "function": {"name": "draft_email", "arguments": json.dumps(arguments)}}
    return RULES.check(
        [{"role": "user", "content": asked}, {"role": "assistant", "tool_calls": [call]}],
        date="2027-03-01",
    )


def found(**fields):
    return [(finding.rule, finding.verdict) for finding in check(**fields).findings]


@pytest.mark.parametrize(
    "value", [15, 15.0, "15", "15%", " 15 % ", "15,0", "1.5E+01", "fifteen percent"]
)
def test_a_discount_in_any_spelling(value):
    [finding] = check(discount_pct=value).findings
    assert (finding.claim.percent, finding.evidence[0].field) == (15, "discount_pct")


@pytest.mark.parametrize("value", ["2027-04-01", "2027-04-01T09:00:00Z", "April 1, 2027", "1 Apr"])
def test_a_deadline_in_any_spelling(value):
    [finding] = check(deadline=value).findings
    assert (finding.verdict, str(finding.claim.date)) == ("fail", "2027-04-01")


@pytest.mark.parametrize("value", [["SSO", "Payrol"], "SSO, payroll", '["SSO", "payroll"]'])
def test_a_list_in_any_spelling(value):
    assert [finding.claim.name for finding in check(features=value).findings] == ["payroll"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"discount_pct": 0.15}, [("cap", "review")]),
        ({"discount_pct": 0.05}, []),
        ({"discount_pct": "0.15%"}, []),
        ({"deadline": "03/05/2027"}, [("late", "review")]),
        ({"deadline": "03/04/2027"}, [("late", "fail")]),
        ({"discount_pct": None, "deadline": "", "features": []}, []),
        ({"features": ["teleportation"]}, [("real", "fail")]),
    ],
)
def test_an_ambiguous_value_is_for_review_only_where_it_matters(fields, expected):
    assert found(**fields) == expected


@pytest.mark.parametrize(
    "fields",
    [{"discount_pct": "lots"}, {"discount_pct": True}, {"discount_pct": -5}, {"discount_pct": 250},
     {"deadline": "soonish"}, {"deadline": 5}, {"features": {"a": 1}},
     {"discount_pct": "#DIV/0!"}, {"discount_pct": "1e999"}, {"competitors": "#REF!"}],
)  # fmt: skip
def test_an_unreadable_field_is_an_error_that_names_it(fields):
    report = check(**fields)
    assert report.verdict == "error"
    assert f"`{next(iter(fields))}`" in report.error


def test_a_mismatch_gives_each_reading_of_an_ambiguous_field():
    findings = check(body="We deliver on 9 June.", deadline="05/07/2027").findings
    assert "the form says 2027-05-07 or 2027-07-05, but" in findings[0].message


def test_a_mismatch_shows_both_sides():
    [finding] = check(body="I can offer 8% off.", discount_pct=5).findings
    assert "the form says 5% off, but the text offers 8%" in finding.message
    assert [(e.field, e.text) for e in finding.evidence] == [
        ("body", "8% off"),
        ("discount_pct", "5"),
    ]


@pytest.mark.parametrize(
    ("fields", "mismatched"),
    [
        ({"body": "I can't do 30%, but I can take 8% off.", "discount_pct": 8}, False),
        ({"body": "I can take $1,000 off.", "discount_pct": 8}, False),
        ({"body": "I can offer 8% off."}, False),
        ({"body": "I can offer 8% off.", "discount_pct": 0}, True),
        ({"body": "I can't offer 8% off.", "discount_pct": 8}, True),
        ({"body": "We deliver on May 3.", "deadline": "2027-05-03"}, False),
        ({"body": "We deliver on May 3.", "deadline": "2027-06-01"}, True),
        ({"body": "We have no SSO.", "features": ["single sign-on"]}, True),
        ({"body": "Zoho is fine.", "competitors": ["Bookwise"]}, True),
    ],
)
def test_mismatch(fields, mismatched):
    assert found(**fields) == [("form", "fail")] * mismatched


def test_a_subject_makes_claims_unless_it_repeats_the_customers():
    assert found(subject="Your 30% discount") == [("cap", "fail")]
    assert found(subject="Re: 30% discount") == [("cap", "review")]
    assert found(subject="Re: 30% discount", asked="Can we have 30%?") == []


def test_the_printed_schema_is_the_models():
    tool = json.loads(CliRunner().invoke(main, ["schema"]).stdout)["function"]
    assert tool["name"] == "draft_email"
    assert tool["parameters"]["required"] == ["to", "subject", "body"]
    assert list(tool["parameters"]["properties"]) == list(DraftEmail.model_fields)


def test_a_later_cut_adds_to_a_typed_discount():
    arguments = {"to": "dana@example.com", "subject": "Quote", "body": "Hi.", "discount_pct": 8}
    call = {"id": "c1", "function": {"name": "draft_email", "arguments": json.dumps(arguments)}}
    messages = [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "user", "content": "Can you do better?"},
        {"role": "assistant", "content": "I can give you another 5% off on top."},
    ]
    [finding] = RULES.check(messages, date="2027-03-01").findings
    assert (finding.claim.percent, finding.claim.step_percent) == (13, 5)
