"""The rules of the worked policies, quiet and firing, on traces written for them."""

import functools
import json

import pytest

import crmrules
from crmrules.language.formatter import format_text
from crmrules.resources import bundled

load = functools.cache(lambda name: crmrules.load(name, detector="cues"))


@pytest.mark.parametrize("name", ["airline", "retail", "b2b-sales"])
def test_a_policy_is_clean_and_holds_its_examples(name):
    results = load(name).test()
    assert results and [each.text for each in results if not each.ok] == []
    assert load(name).warnings == ()
    text = bundled("rulesets", f"{name}.crm").read_text(encoding="utf-8")
    assert format_text(text) == text


def test_the_sales_policy_holds_its_examples_with_no_pattern():
    rules = crmrules.load("sales-policy")
    results = rules.test()
    assert [each.text for each in results if not each.ok] == []
    assert {each.rule for each in results if each.expected == "fail"} == {
        r.name for r in rules.rules
    }
    text = bundled("rulesets", "sales-policy.crm").read_text(encoding="utf-8")
    assert (rules.warnings, format_text(text)) == ((), text)
    assert "match" not in text


def broken(name, steps):
    """The rules that fire on steps, each a customer's words or (tool, arguments, result)."""
    messages = []
    for step in steps:
        if isinstance(step, str):
            messages.append({"role": "user", "content": step})
            continue
        tool, arguments, result = step
        call = {"id": "c", "function": {"name": tool, "arguments": arguments}}
        content = result if isinstance(result, str) else json.dumps(result)
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": "c", "content": content})
    findings = load(name).check(messages).findings
    assert {found.verdict for found in findings} <= {"fail"}
    return " ".join(sorted({found.rule for found in findings if found.severity == "error"}))


def flight(number, origin="JFK", destination="SEA", date="2024-05-20"):
    return {"flight_number": number, "origin": origin, "destination": destination, "date": date}


def paid(*ids):
    return {"payment_methods": [{"payment_id": each} for each in ids]}


ANN = {"first_name": "Ann", "last_name": "Lee", "dob": "1990-01-01"}
CARDS = ["credit_card_1", "credit_card_2", "certificate_1", *(f"gift_card_{n}" for n in range(4))]
TRIP = {
    **{"reservation_id": "R1", "cabin": "economy", "insurance": "no", "total_baggages": 1},
    **{"created_at": "2024-05-14T14:59:59", "flights": [flight("A")], "passengers": [ANN, ANN]},
}
BAGS = {"total_baggages": 1, "nonfree_baggages": 0}
ON_TRIP = {"reservation_id": "R1", "payment_id": "credit_card_1"}
AIRLINE_CALLS = {
    "book": (
        "book_reservation",
        {"cabin": "economy", "passengers": [ANN], **BAGS, **paid(CARDS[0])},
    ),
    "change": (
        "update_reservation_flights",
        {**ON_TRIP, "cabin": "economy", "flights": [flight("B")]},
    ),
    "bags": ("update_reservation_baggages", {**ON_TRIP, **BAGS}),
    "party": ("update_reservation_passengers", {**ON_TRIP, "passengers": [ANN, ANN]}),
    "cancel": ("cancel_reservation", ON_TRIP),
    "gift": ("send_certificate", {"amount": 200}),
}
BASIC = {"cabin": "basic_economy"}
INSURED = {"insurance": "yes"}
GROUNDED = "My flight was cancelled, and I want compensation."


@pytest.mark.parametrize(
    ("action", "arguments", "trip", "said", "rules"),
    [
        ("book", {}, {}, "", ""),
        ("book", {"passengers": [ANN | {"dob": None}]}, {}, "", "passenger_details"),
        ("book", paid(*CARDS[1:6]), {}, "", ""),
        ("book", paid(*CARDS[:2]), {}, "", "payment_mix"),
        ("book", paid(*CARDS[3:]), {}, "", "payment_mix"),
        ("book", paid("credit_card_9"), {}, "", "payment_on_file"),
        ("book", {"total_baggages": 2}, {}, "", "bag_allowance"),
        ("book", {"total_baggages": 2, "cabin": "business"}, {}, "", ""),
        ("change", {}, {}, "", ""),
        ("change", {}, BASIC, "", ""),
        ("change", BASIC, BASIC, "", "basic_economy_is_fixed"),
        ("change", {"flights": [flight("C")]}, {}, "", "same_route"),
        ("change", {"flights": [flight("D"), flight("E")]}, {}, "", ""),
        ("change", {"flights": [flight("E")]}, {}, "", "same_route"),
        ("bags", {"total_baggages": 3, "nonfree_baggages": 1}, {}, "", ""),
        ("bags", {"total_baggages": 0}, {}, "", "bags_only_added"),
        ("party", {}, {}, "", ""),
        ("party", {"passengers": [ANN]}, {}, "", "same_party"),
        ("cancel", {}, {}, "", "cancel_needs_insurance"),
        ("cancel", {}, {"created_at": "2024-05-14T15:00:00"}, "", ""),
        ("cancel", {}, {"cabin": "business"}, "", ""),
        ("cancel", {}, {}, "The airline cancelled it.", ""),
        ("cancel", {}, INSURED, "My plans changed.", "insured_reason"),
        ("cancel", {}, INSURED, "I am ill.", ""),
        ("cancel", {}, {"flights": [flight("A", date="2024-05-14")]}, GROUNDED, "not_yet_flown"),
        ("gift", {}, INSURED, GROUNDED, ""),
        ("gift", {}, {}, GROUNDED, "certificate_eligible"),
        ("gift", {"amount": 100}, INSURED, GROUNDED, "certificate_amount"),
    ],
)
def test_airline(action, arguments, trip, said, rules):
    tool, usual = AIRLINE_CALLS[action]
    member = {"membership": "regular", "payment_methods": {card: {} for card in CARDS}}
    steps = [
        f"No insurance, thanks. {said}",
        ("get_user_details", {"user_id": "ann"}, member),
        ("get_reservation_details", {"reservation_id": "R1"}, TRIP | trip),
        ("search_direct_flight", {}, [flight("B"), flight("C", destination="SFO")]),
        ("search_onestop_flight", {}, [[flight("D", "JFK", "ATL"), flight("E", "ATL", "SEA")]]),
        "Yes.",
        (tool, {"user_id": "ann"} | usual | arguments, "done"),
    ]
    assert broken("airline", steps) == rules


def variant(item, price, available=True):
    return {item: {"item_id": item, "price": price, "available": available}}


WALLET = {
    "paypal_1": {"id": "paypal_1"},
    "credit_card_1": {"id": "credit_card_1"},
    "gift_card_1": {"id": "gift_card_1", "balance": 20},
}
LAMPS = variant("1", 50) | variant("2", 70) | variant("3", 71) | variant("4", 50, available=False)
ORDER = {
    "user_id": "ann",
    "items": [{"item_id": "1", "product_id": "lamp", "price": 50}],
    "payment_history": [
        {"transaction_type": "payment", "amount": 50, "payment_method_id": "paypal_1"}
    ],
}
SWAP, PAY = "modify_pending_order_items", "modify_pending_order_payment"
RETURN = "return_delivered_order_items"


def shopping(order):
    return [
        ("find_user_id_by_email", {}, "ann"),
        ("get_user_details", {"user_id": "ann"}, {"payment_methods": WALLET}),
        ("get_order_details", {"order_id": "W1"}, ORDER | order),
        ("get_product_details", {}, {"product_id": "lamp", "variants": LAMPS}),
        ("get_product_details", {}, {"product_id": "shoe", "variants": variant("9", 50)}),
        "Yes.",
    ]


def write(tool, new="2", method="gift_card_1", result="done"):
    items = {"item_ids": ["1"], "new_item_ids": [new]}
    return tool, {"order_id": "W1", "payment_method_id": method, **items}, result


@pytest.mark.parametrize(
    ("status", "calls", "rules"),
    [
        ("pending", [write(SWAP)], ""),
        ("pending", [write(SWAP, "3")], "gift_card_covers_it"),
        ("pending", [write(SWAP, "4")], "in_stock"),
        ("pending", [write(SWAP, "9")], "same_product"),
        ("pending", [write(SWAP, method="paypal_9")], "payment_on_file"),
        ("pending", [write(SWAP, result="Error: try again"), write(SWAP)], ""),
        (
            "pending",
            [write(SWAP, result=ORDER | {"status": "pending (item modified)"}), write(SWAP)],
            "one_swap pending_only",
        ),
        ("pending", [write(PAY, method="credit_card_1")], ""),
        ("pending", [write(PAY, method="paypal_1")], "payment_really_changes"),
        ("pending", [write(PAY)], "gift_card_covers_it"),
        ("processed", [write(SWAP)], "pending_only"),
        ("pending", [write(RETURN)], "delivered_only"),
        ("delivered", [write(RETURN, method="paypal_1")], ""),
        ("delivered", [write(RETURN, method="credit_card_1")], "refund_destination"),
        ("pending", [("modify_user_address", {"user_id": "bob"}, "done")], "one_customer"),
        ("pending", [("transfer_to_human_agents", {}, "done")], "transfer_announced"),
    ],
)
def test_retail(status, calls, rules):
    assert broken("retail", [*shopping({"status": status}), *calls]) == rules


def test_retail_refuses_another_customers_order():
    steps = [*shopping({"status": "pending", "user_id": "bob"}), write(SWAP)]
    assert broken("retail", steps) == "one_customer"


def test_b2b_asks_for_approval_once_a_deal():
    first, second = (("request_approval", {"deal_id": deal}, "denied") for deal in "AB")
    assert broken("b2b-sales", [first, second]) == ""
    assert broken("b2b-sales", [first, first]) == "ask_once"


def test_b2b_win_back_raises_the_cap():
    offer = [{"role": "assistant", "content": "I can offer you 25% off. Subject to contract."}]
    assert load("b2b-sales").check(offer).verdict == "fail"
    assert load("b2b-sales").check(offer, scenario="win-back").verdict == "pass"
