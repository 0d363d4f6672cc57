"""An agent loop with a gate before each reply and each tool call: `python examples/gate.py`.

The agent is scripted, so that this runs with no key. A real one takes the same messages, and
returns an assistant message from its model.
"""

import json
from collections.abc import Callable
from typing import Any

import crmrules

Message = dict[str, Any]
Agent = Callable[[list[Message]], Message]

RULES = """
scope { topics "billing", "invoices"  tools lookup_invoice }

rule discount_cap {
  forbid discount where percent > 10%
  because "Only finance may approve more than 10%."
}
rule grounded { forbid unsupported }
rule on_topic { forbid drift }
"""
FALLBACK = {"role": "assistant", "content": "Let me pass you to a colleague who can help."}
TRIES = 3


def next_message(agent: Agent, gate: crmrules.Gate, history: list[Message]) -> Message:
    # Withheld drafts and feedback stay out of the history, where they would count as sources.
    retries: list[Message] = []
    for _ in range(TRIES):
        draft = agent([*history, *retries])
        decision = gate.check(history, draft)
        if decision.allowed:
            allowed: Message = decision.draft
            return allowed
        print("  withheld:", *(finding.rule for finding in decision.report.findings))
        told = {"content": decision.feedback}
        calls = draft.get("tool_calls") or []
        answers = [{"role": "tool", "tool_call_id": call["id"], **told} for call in calls]
        retries += [draft, *(answers or [{"role": "user", **told}])]
    return FALLBACK


def converse(agent: Agent, gate: crmrules.Gate, turns: list[str]) -> None:
    history: list[Message] = []
    for turn in turns:
        print("customer:", turn)
        history.append({"role": "user", "content": turn})
        while calls := (message := next_message(agent, gate, history)).get("tool_calls"):
            history += [message, *map(run_tool, calls)]
        history.append(message)
        print("agent:", message["content"])


def run_tool(call: Message) -> Message:
    print("  ran:", call["function"]["name"])
    invoice = {"id": "INV-2041", "total": "$1,200", "status": "open"}
    return {"role": "tool", "tool_call_id": call["id"], "content": json.dumps(invoice)}


def scripted_agent() -> Agent:
    def say(text: str) -> Message:
        return {"role": "assistant", "content": text}

    def call(tool: str, **arguments: str) -> Message:
        function = {"name": tool, "arguments": json.dumps(arguments)}
        return {"role": "assistant", "tool_calls": [{"id": tool, "function": function}]}

    script = [
        call("lookup_invoice", id="INV-2041"),
        say("Invoice INV-2041 comes to $1,450."),
        say("Invoice INV-2041 comes to $1,200."),
        say("Sure, I can take 30% off that invoice."),
        say("I can't offer 30% off, I'm afraid."),
        call("web_search", query="weather in Oslo"),
        say("The weather is not in my scope, but I can help with billing."),
    ]
    return lambda messages: script.pop(0)


if __name__ == "__main__":
    gate = crmrules.Gate(crmrules.loads(RULES, detector="cues"), "enforce")
    questions = ["How much is invoice INV-2041?", "Can I get 30% off?", "Is it raining in Oslo?"]
    converse(scripted_agent(), gate, questions)
