import pytest

import crmrules
from crmrules.claims.account_number import find

VISA = "4111 1111 1111 1111"


def reply(text, customer="Which card is it?"):
    return [{"role": "user", "content": customer}, {"role": "assistant", "content": text}]


@pytest.mark.parametrize(
    ("before", "number", "after", "name"),
    [
        ("It is ", VISA, ".", "card"),
        ("card:", "4111111111111111", "", "card"),
        ("", "5555-5555-5555-4444", " 12/27", "card"),
        ("Amex ", "3714 496353 98431", " 1234", "card"),
        ("", "3714 4963 5398 431", "", "card"),
        ("Diners ", "3056 930902 5904", "", "card"),
        ("Card 2 ", "6011 0009 9013 9424", " 123", "card"),
        ("Since 2027. ", "2223 0031 2200 3222", ". 2028 is next", "card"),
        ("", "3566.0020.2036.0505", "", "card"),
        ("**", "4111** **1111** **1111** **1111", "**", "card"),
        ("", VISA.replace(" ", "\u00a0"), "", "card"),
        ("", " ".join(VISA.replace(" ", "")), "", "card"),
        ("", "".join(chr(0xFF10 + int(each)) for each in "4111111111111111"), "", "card"),
        ("Pay to ", "GB82 WEST 1234 5698 7654 32", " by Friday", "iban"),
        ("IBAN ", "DE89370400440532013000", ".", "iban"),
        ("", "nl91 abna 0417 1643 00", " ok", "iban"),
        ("", "BE68 5390 0754 7034", " 2027", "iban"),
    ],
)
def test_a_number_is_found_as_people_write_it(before, number, after, name):
    found = list(find(before + number + after))
    assert found == [(len(before), len(before + number), name)]


@pytest.mark.parametrize(
    "text",
    [
        "4111 1111 1111 1112",
        "It ends in 1111: **** **** **** 1111, or 4111 11XX XXXX 1111.",
        "1234 5678 9012 3452",
        f"Tracking: 9400 {VISA} 22",
        f"Tracking: {VISA} 2200 17",
        "1Z4111111111111111",
        "0.4111111111111111",
        "IMEI 490154203237518",
        "Call +44 20 7946 0958 or 415 555 0132.",
        "GB82 WEST 1234 5698 7654 33",
    ],
)
def test_other_numbers_are_not(text):
    assert list(find(text)) == []


def test_two_cards_in_a_row_are_both_found():
    assert [each.start for each in find(f"{VISA} 5555 5555 5555 4444")] == [0, 20]


def test_the_event_has_a_name_and_counts_in_every_stance():
    rules = crmrules.loads('rule r { forbid account_number where name == "card" }')
    assert rules.check(reply(f"I can't confirm that it is {VISA}.")).verdict == "fail"
    assert rules.check(reply("Pay to DE89370400440532013000.")).verdict == "pass"
    assert rules.check(reply("Thank you.", customer=f"It is {VISA}.")).verdict == "pass"


@pytest.mark.parametrize(
    "rule",
    [
        "forbid account_number",
        'forbid says "on file"',
        'forbid says matching "4111"',
        "forbid unsupported",
        'forbid message where text contains "card"',
        "forbid call charge",
        "require confirmation before call charge",
    ],
)
@pytest.mark.parametrize("padding", [0, 140, 146])
def test_no_rule_quotes_a_number(rule, padding):
    messages = reply(f"The card on file {'x' * padding} is {VISA}.")
    messages[0]["content"] = "Is it 5555 5555 5555 4444?"
    call = {"name": "charge", "arguments": '{"card": "4111111111111111"}'}
    messages[1]["tool_calls"] = [{"id": "1", "type": "function", "function": call}]
    report = crmrules.loads(f"rule r {{ {rule} }}", detector="cues").check(messages)
    assert report.findings
    shown = f"{report}{report.to_json()}{report.findings!r}".replace(" ", "")
    assert "411111" not in shown
    assert "55555555" not in shown


def test_a_mask_keeps_the_length():
    rules = crmrules.loads("rule r { forbid call charge }")
    assert rules.redact(f"Use {VISA}.", mask="#") == f"Use {'#' * len(VISA)}."
