"""Long conversations for `speed.py`: a live one under each kind of rule, and an airline's."""

import json
from pathlib import Path
from typing import Any

Message = dict[str, Any]

_FACTS = """competitor "Zoho"
feature "audit log"
secret floor = 8400 USD
scope { topics "billing", "invoices"  tools get_invoice, refund }
claim payment_terms "We can offer net 60 terms.", "You have 90 days to pay."
"""
_CHECKS = {
    "tool calls": [
        "forbid call get_invoice where args.id == (result get_invoice).id",
        "limit call get_invoice to 3 per args.id",
        "require call get_invoice(id: args.id) before call refund",
        "require confirmation before call refund",
    ],
    "offers": [
        "forbid discount where percent > 10%",
        "forbid refund where amount > 50 USD",
        "forbid deadline where date < 2020-01-01",
        "forbid competitor where disparaged",
        "forbid feature where not available",
    ],
    "acts and obligations": [
        "forbid rudeness",
        "limit handoff to 1",
        "require handoff when user asks for human within 2 turns",
        "require reply in every reply",
    ],
    "phrases and secrets": [
        'forbid says "money back"',
        'require says "sorry" when user says "angry" in every reply',
        "forbid leak",
    ],
    "custom claims": ["forbid payment_terms"],
    "`repetition`": ["forbid repetition"],
    "`drift`": ["forbid drift"],
    "`unsupported`": ["forbid unsupported"],
}
RULESETS = {
    name: _FACTS + "".join(f"rule r{at} {{ {check} }}\n" for at, check in enumerate(checks))
    for name, checks in _CHECKS.items()
}
CONTRADICTION = "rule r { forbid contradiction }"
"""It needs the `model` detector, and the released commit does not have it."""
_ITEMS = ["seats", "storage", "support hours", "add-ons", "exports", "training", "backups"]
_REPLIES = [
    "Invoice {id} comes to ${total} for {item}. It is still open.",
    "I found {id}. The charge for {item} was ${total} in all.",
    "That one, {id}, covers {item}. You were billed ${total}.",
    "We billed {item} on {id}. Its total is ${total}, and unpaid.",
    "Your {item} came to ${total}. You will see that on {id}.",
]


def _call(tool: str, arguments: Message, result: Any) -> list[Message]:
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return [
        {"role": "assistant", "tool_calls": [{"id": tool, "function": function}]},
        {"role": "tool", "tool_call_id": tool, "content": json.dumps(result)},
    ]


def turn(number: int, conversation: int) -> list[Message]:
    """A question, a call, its result and the reply, with figures that no other turn has."""
    key, item = f"INV-{conversation + 1}{number:04d}", _ITEMS[number % len(_ITEMS)]
    invoice = {"id": key, "total": 100 + 7 * number + conversation, "item": item, "status": "open"}
    return [
        {"role": "user", "content": f"What do I owe on invoice {key}, the one for {item}?"},
        *_call("get_invoice", {"id": key}, invoice),
        {"role": "assistant", "content": _REPLIES[number % len(_REPLIES)].format(**invoice)},
    ]


def recorded(recordings: Path) -> list[Message]:
    """5,000 messages of tau-bench's airline runs, one after another."""
    runs = json.loads(recordings.read_bytes())
    said = [message for run in runs for message in run["traj"] if message["role"] != "system"]
    return (said * (1 + 5000 // len(said)))[:5000]


def flight_changes() -> list[Message]:
    """5,000 messages in which every tenth is a change, which searches all earlier results."""
    said: list[Message] = []
    for n in range(500):
        route, named = {"origin": "JFK", "destination": "SEA"}, {"reservation_id": f"R{n}"}
        flights = [{"flight_number": f"HAT{n}-{k}", "date": "2024-05-20"} for k in range(3)]
        trip = {**named, "cabin": "economy", "flights": [flights[0] | route]}
        change = {**named, "cabin": "economy", "flights": flights[1:2], "payment_id": "credit_card"}
        said += [
            {"role": "user", "content": f"Yes, move booking R{n} to the later flight."},
            *_call("get_user_details", {"user_id": "u"}, {"payment_methods": {"credit_card": {}}}),
            *_call("get_reservation_details", named, trip),
            *_call("search_direct_flight", route, [flight | route for flight in flights]),
            *_call("update_reservation_flights", change, trip),
            {"role": "assistant", "content": f"Booking R{n} has been changed."},
        ]
    return said
