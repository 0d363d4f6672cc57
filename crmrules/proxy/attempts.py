"""One client's request, and the further attempts that are made when a draft is withheld."""

import datetime
import json
from collections.abc import Mapping
from typing import Any

from crmrules.gate import Decision
from crmrules.gate.deltas import Json
from crmrules.gate.holdback import Holdback
from crmrules.proxy.settings import ProxyError, ProxySettings

_FROM = "This is an automatic check. The customer does not see it, so do not mention it."
_GO_ON = "The customer has already been sent the words below. Write only what should follow them."


class Attempts:
    """Withheld drafts and feedback go to the upstream, but not into the graded history."""

    def __init__(self, settings: ProxySettings, request: Json) -> None:
        self.settings, self.request = settings, request
        self._date = settings.date or datetime.date.today()
        self._told: list[Json] = []
        self._left = settings.retries

    def check(self, message: Json) -> Decision:
        history, scenario = self.request["messages"], self.settings.scenario
        return self.settings.gate.check(history, message, scenario=scenario, date=self._date)

    def holdback(self, sent: str = "") -> Holdback:
        gate, scenario = self.settings.gate, self.settings.scenario
        return Holdback(gate, self.request["messages"], scenario, self._date, sent)

    def again(self, message: Json, decision: Decision, sent: str = "") -> bytes | None:
        """The request that asks for a withheld message anew, or None once the retries are spent."""
        if decision.report.verdict == "error":
            cause = f"the reply was not sent, since it could not be graded: {decision.report.error}"
            raise ProxyError(500, "not_graded", cause)
        if not self._left:
            return None
        self._left -= 1
        told = "\n".join([_FROM, decision.feedback or "", *([_GO_ON, sent] if sent else [])])
        calls = message.get("tool_calls") or ()
        answers = [{"role": "tool", "tool_call_id": call.get("id")} for call in calls]
        if older := message.get("function_call"):
            answers.append({"role": "function", "name": older.get("name")})
        draft = {key: value for key, value in message.items() if value}
        self._told.append({"role": "assistant", "content": None if answers else "", **draft})
        self._told += [{**each, "content": told} for each in answers or [{"role": "user"}]]
        request = {key: value for key, value in self.request.items() if key != "n"}
        return json.dumps(request | {"messages": [*request["messages"], *self._told]}).encode()


def total(earlier: Any, later: Any) -> Any:
    """Two records of usage added up, since every attempt is paid for."""
    if isinstance(earlier, Mapping) and isinstance(later, Mapping):
        return {key: total(earlier.get(key), later.get(key)) for key in {**earlier, **later}}
    if {type(earlier), type(later)} <= {int, float}:
        return earlier + later
    return earlier if later is None else later


def choices_of(body: Any, part: str) -> list[Json]:
    """The choices of a completion or of a chunk, whose `part` is `message` or `delta`."""
    listed = body.get("choices") or [] if isinstance(body, dict) else None
    for place in (body, *listed) if isinstance(listed, list) else ():
        if isinstance(place, dict) and place.get("error"):
            raise ProxyError(200, "upstream_error", "", {"error": place["error"]})
    if not isinstance(listed, list) or not all(_is_choice(each, part) for each in listed):
        raise unreadable()
    return listed


def _is_choice(choice: Any, part: str) -> bool:
    """A chunk may lack its delta, but words in any other place would go out ungraded."""
    if not isinstance(choice, dict) or choice.get("text"):
        return False
    if part == "message":
        return isinstance(choice.get("message"), dict)
    delta = choice.get("delta") or {}
    is_delta = isinstance(delta, dict) and isinstance(delta.get("content"), str | None)
    return is_delta and not choice.get("message")


def unreadable() -> ProxyError:
    return ProxyError(502, "upstream_unreadable", "the upstream's answer is no chat completion")


def decoded(data: str | bytes) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None
