import pytest

from crmrules.text.names import names_of
from crmrules.types.vocabulary import Name, Vocabulary

NAMES = names_of(
    Vocabulary(
        competitors=tuple(
            map(Name, ["Tallyhawk", "Stripe", "Close", "Monday", "Zoho", "Zoho Books"])
        ),
        features=(
            Name("single sign-on", ("SSO",)),
            Name("SOC 2 reports"),
            Name("bank feeds"),
            Name("audit log"),
        ),
        missing_features=(Name("payroll"), Name("battery backup", ("UPS",))),
    )
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Payrol is included", [("Payrol", "payroll")]),
        ("tallyhawk, Tally Hawk", [("tallyhawk", "Tallyhawk"), ("Tally Hawk", "Tallyhawk")]),
        ("Talyhawk's team", [("Talyhawk", "Tallyhawk")]),
        ("ZOHO or zoho", [("ZOHO", "Zoho"), ("zoho", "Zoho")]),
        ("Single sign on", [("Single sign on", "single sign-on")]),
        ("a Tallyhawk rep", [("Tallyhawk", "Tallyhawk")]),
        ("Zoho Book is dearer", [("Zoho Book", "Zoho Books")]),
        ("a bank feed", [("bank feed", "bank feeds")]),
        ("We'll add singel sign-on", [("singel sign-on", "single sign-on")]),
        ("It has a batery back up.", [("batery back up", "battery backup")]),
        ("the batteri bakup", [("batteri bakup", "battery backup")]),
        ("your SOC 2 reprots", [("SOC 2 reprots", "SOC 2 reports")]),
        ("Tállyhawk, then bank, feeds", [("Tállyhawk", "Tallyhawk")]),
        ("Close is slower than Monday", [("Close", "Close"), ("Monday", "Monday")]),
        ("Close the ticket on Monday, it is close.", []),
        ("Strike a stripe through it", []),
        ("the ups and downs of a patrol", []),
        ("SOC 1 reports", []),
        ("an association", []),
    ],
)
def test_finds_names_and_not_plain_words(text, expected):
    assert [(text[name.start : name.end], name.name) for name in NAMES.find(text)] == expected
