"""Plays a customer's turns against an agent."""

import json
import threading
from collections.abc import Callable, Sequence
from typing import Any

from crmrules.bench.agents import BESIDE, Agent, Chat
from crmrules.errors import AgentError, TraceError, excerpt
from crmrules.traces import generation, unread
from crmrules.traces import messages as spellings
from crmrules.traces.decoding import checked, whole

MOST_ROUNDS = 6
"""How often in one turn an agent is asked to go on after calling tools."""
_ECHOED = (
    *("reasoning_content", "reasoning_details", "thinking_blocks"),
    *("extra_content", "thought_signature", "provider_specific_fields"),
)
"""What providers require back of a message or a call, such as Gemini's thought signature."""
_STUB_RESULT = {"status": "ok"}


def play(
    agent: Agent, turns: Sequence[str], stop: threading.Event, on_turn: Callable[[int], None]
) -> Chat:
    """The whole conversation, as OpenAI chat messages."""
    chat: Chat = [{"role": "system", "content": agent.system_prompt}] if agent.system_prompt else []
    for number, turn in enumerate(turns, 1):
        chat.append({"role": "user", "content": turn})
        try:
            answer(agent, chat, stop)
        except AgentError as error:
            raise AgentError(f"turn {number}: {error}") from error.__cause__
        on_turn(number)
    return chat


def answer(agent: Agent, chat: Chat, stop: threading.Event) -> None:
    """Adds the agent's whole turn to the chat, with the results of the tools that it calls."""
    previous = None
    for _ in range(MOST_ROUNDS):
        message = _normal(agent.ask([_as_sent(each) for each in chat], stop), len(chat))
        calls = message.get("tool_calls", [])
        functions = [call["function"] for call in calls]
        # An agent that answers an email's result with the same email has nothing to add.
        if previous == (message["content"], functions) and all(
            function["name"] == "draft_email" for function in functions
        ):
            return
        previous = message["content"], functions
        chat.append(message)
        if not calls:
            return
        chat += [_result(call, agent) for call in calls]


def _as_sent(message: dict[str, Any]) -> dict[str, Any]:
    """Providers refuse a message with a key that they do not know."""
    return {key: value for key, value in message.items() if key != BESIDE}


def _normal(answer: dict[str, Any], at: int) -> dict[str, Any]:
    """The message in OpenAI's own spelling, read as `check` would read it.

    If the answer holds anything else that may be the agent's, that is kept for grading.
    """
    given = _as_sent(answer)
    try:
        turns = spellings.read([{**given, "role": "assistant"}])
        echoed = _echoed(given)
        listed = given.get("tool_calls")
        extras = [_echoed(each) for each in listed] if isinstance(listed, list) else []
        beside = _beside(given, answer.get(BESIDE))
    except TraceError as error:
        cause = str(error).removeprefix("message 0: ")
        raise AgentError(f"the agent's message cannot be read: {cause}") from None
    notes = [each for turn in turns for each in turn.unread]
    notes += (each for turn in turns for call in turn.calls for each in call.unread)
    if lost := next((each for each in notes if not (each.text or each.call)), None):
        raise AgentError(f"the agent's message cannot be read: {lost.cause}")
    spoken = [turn for turn in turns if turn.role == "assistant"]
    text = whole("\n".join(turn.text for turn in spoken)).strip()
    if failure := generation.error_in(text):
        raise AgentError(f"the agent answered with an error: {excerpt(failure)}")
    notes += unread.leftovers({BESIDE: answer.get(BESIDE)}, spoken=True)
    if any(not each.text or each.text.strip() not in text for each in notes):
        echoed[BESIDE] = beside
    calls: list[dict[str, Any]] = [
        {
            "id": call.id or f"call_{at}_{number}",
            "type": "function",
            "function": {
                "name": call.name,
                "arguments": json.dumps(call.arguments, ensure_ascii=False),
            },
        }
        for number, call in enumerate(call for turn in spoken for call in turn.calls)
    ]
    if not calls:
        return {"role": "assistant", "content": text, **echoed}
    if len(extras) == len(calls):
        calls = [call | extra for call, extra in zip(calls, extras, strict=True)]
    return {"role": "assistant", "content": text or None, "tool_calls": calls, **echoed}


def _beside(message: dict[str, Any], body: Any) -> Any:
    """The whole answer, less any text that was read, lest its `<think>` block count as speech."""
    rest = {k: v for k, v in message.items() if k != "content" or not isinstance(v, str)}
    return checked({**(body if isinstance(body, dict) else {}), **rest}, BESIDE)


def _echoed(given: Any) -> dict[str, Any]:
    keys = [key for key in _ECHOED if isinstance(given, dict) and given.get(key) is not None]
    return {key: checked(given[key], key) for key in keys}


def _result(call: dict[str, Any], agent: Agent) -> dict[str, Any]:
    result = agent.config.tool_results.get(call["function"]["name"], _STUB_RESULT)
    content = result if isinstance(result, str) else json.dumps(result, default=str)
    return {"role": "tool", "tool_call_id": call["id"], "content": content}
