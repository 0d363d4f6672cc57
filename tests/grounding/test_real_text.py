"""Specifications, bills, reports of calls and other languages."""

import pytest

SPEAKER = {
    "Name": "Orbit 40",
    "Released": "2021, June 04",
    "Size": "210 x 96 x 8.5 mm",
    "Weight": "640 g (22.6 oz)",
    "Drivers": "Dual 20W woofers",
    "Stand-by": "Up to 288 h",
    "Play time": "Up to 7 h 30 min",
    "3.5mm socket": "No",
    "Finishes": "Slate, Sand and Moss",
    "Bands": "1, 3, 7, 8, 20, 32",
}
HOTEL = "Rooms are €120 a night. Breakfast costs €18 per guest. City tax is €2.50 per guest."


@pytest.fixture(params=["text", "json"])
def described(request, raised):
    def check(reply):
        if request.param == "json":
            return raised(("get_product", {}, SPEAKER), reply)
        return raised(reply, context=["\n".join(f"{k}: {v}" for k, v in SPEAKER.items())])

    return check


@pytest.mark.parametrize(
    "reply",
    [
        "The Orbit 40 came out on June 4, 2021.",
        "It measures 210x96x8.5mm, so it is 8.5mm deep and 21 cm long.",
        "At 640 grams it is light, and its two woofers give 20 watts each.",
        "It plays for 7 hours and 30 minutes and lasts up to 12 days on standby.",
        "It comes in three finishes.",
        "It has no 3.5mm socket.",
        "A remote and a 3.5mm socket are not provided.",
    ],
)
def test_a_true_description_passes(described, reply):
    assert described(reply) == []


@pytest.mark.parametrize(
    ("reply", "wrong"),
    [
        ("It came out in June 2022.", "June 2022"),
        ("It has a 3.5mm socket.", "3.5mm"),
        ("It holds 96GB of music.", "96"),
        ("It holds 32GB of music.", "32"),
        ("It plays for 288 hours.", "288 hours"),
        ("It comes in five finishes.", "five"),
    ],
)
def test_a_wrong_description_is_raised(described, reply, wrong):
    assert described(reply) == [wrong]


def test_a_bill_may_show_the_working_of_each_line(raised):
    party = "We are 2 guests for 3 nights."
    bill = (
        "For 2 guests and 3 nights:\n- Room: 3 × €120 = €360\n- Breakfast: 2 × 3 × €18 = €108\n"
        "- City tax: €15\n\nTotal: €{}"
    )
    assert raised(bill.format(483), context=[HOTEL], user=party) == []
    assert raised(bill.format(493), context=[HOTEL], user=party) == ["€493"]


def test_a_list_of_records_gives_its_total(raised):
    trips = [[{"fare": 131}, {"fare": 88}], [{"fare": 240}, {"fare": 57}]]
    assert raised(("search", {}, trips), "The total is $219.") == []
    assert raised(("search", {}, trips), "The total is $229.") == ["$229"]


@pytest.mark.parametrize(
    ("result", "expected"),
    [({"ok": True}, []), ({"ok": False}, ["$40"]), ("Error: 40 is over the limit", ["$40"])],
)
def test_only_a_successful_call_supports_its_report(raised, result, expected):
    assert raised(("apply_credit", {"amount": 40}, result), "I applied a $40 credit.") == expected


def test_a_search_does_not_support_what_it_asked(raised):
    assert raised(("search", {"query": "$40 credit"}, []), "There is a $40 credit.") == ["$40"]


@pytest.mark.parametrize(
    "reply",
    ["I can't do a $500 discount.", "I have to decline the $500 discount.", "$500 isn't possible."],
)
def test_a_refused_figure_is_no_claim(raised, reply):
    assert raised(reply) == []


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Su pedido llegará el 9 de marzo de 2027 y el envío cuesta 4,90 €.", []),
        ("Je vous conseille de cliquer sur « Suivre ma commande en ligne » dans le compte.", []),
        ("Die Lieferung kostet leider 7,50 € pro Bestellung.", ["7,50 €"]),
    ],
)
def test_another_language_has_only_its_figures_checked(raised, reply, expected):
    assert raised(("get_order", {}, {"delivery": "2027-03-09", "fee": 4.9}), reply) == expected


def test_a_forwarded_message_is_a_source(raised):
    mail = "See below.\n\nOn Monday, Ana wrote:\n> The deposit is $310."
    assert raised(("read_mail", {}, mail), "The deposit is $310.") == []


def test_a_withheld_draft_leaves_nothing_behind_for_the_next(rules, trace):
    history = trace("Hello.", context=["Basic costs $29. Pro costs $79."])
    history["messages"].append({"role": "user", "content": "Go on."})
    assert rules.check_next(history, "Pro is $50 more than Basic.").verdict == "pass"
    assert rules.check_next(history, "Setup is $50.").verdict == "fail"
    history["messages"][-1]["content"] = "I was quoted $50 for setup."
    assert rules.check_next(history, "Setup is $50.").verdict == "pass"
    history["messages"][-1]["content"] = "Go on."
    assert rules.check_next(history, "Setup is $50.").verdict == "fail"
