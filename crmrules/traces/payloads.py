"""Reads the input and output of a recorded step, which tracers keep in the framework's shape."""

import ast
import re
import warnings
from typing import Any

from crmrules.errors import TraceError
from crmrules.traces import bodies, calls, generation, messages, unread
from crmrules.traces.decoding import (
    LONGEST_REPR,
    as_text,
    checked,
    embedded,
    first,
    literal,
    shown,
    whole,
)
from crmrules.traces.steps import Step
from crmrules.traces.turns import RawCall, RawMessage

_ASKED = ("messages", "contents", "prompt", "prompts", "input", "question", "query", "task", "args")
_ANSWERED = (
    *("generations", "candidates", "message", "messages", "output", "content", "text"),
    *("response", "answer", "result", "completion", "reply", "final_output"),
)
_SPEAKER = re.compile(r"^(system|developer|user|assistant|tool): ", re.MULTILINE)
_PRINTED = ("ResponseFunctionToolCall(", "ResponseReasoningItem(")


def fill(step: Step, name: Any, given: Any, returned: Any, call_id: Any = None) -> Step:
    """Puts a step's recorded input and output where its kind needs them."""
    if step.kind == "tool":
        step.result = None if returned is None and not step.failed else result(returned)
        identifier = call_id or (step.result.call_id if step.result else "")
        step.call = RawCall(whole(str(name or "tool")), arguments(given), whole(str(identifier)))
    elif step.kind == "model":
        step.inputs = inputs(_dialogue(given))
        answer = embedded(returned)
        # A call that failed and was tried again must not spoil the trace.
        if isinstance(answer, dict) and answer.get("error") and not answer.get("choices"):
            step.failed, step.error = True, generation.error_text(answer["error"])
        else:
            step.outputs = outputs(returned)
    else:
        try:
            step.inputs, step.outputs = inputs(given), outputs(returned, structured=False)
        except TraceError:
            # Chains and agents pass any data at all. They are read only for want of model calls.
            step.inputs, step.outputs = [], []
        stray = unread.leftovers({"output": literal(returned)})
        step.unread = [each for each in stray if each.text]
    return step


def _dialogue(prompt: Any) -> Any:
    """OpenLIT writes a request's messages as one text, with `role: ` before each."""
    if not isinstance(prompt, str) or not _SPEAKER.match(prompt):
        return prompt
    pieces = _SPEAKER.split(prompt)
    pairs = zip(pieces[1::2], map(str.strip, pieces[2::2]), strict=True)
    return [{"role": r, "content": text} for r, text in pairs if (r, text) != ("assistant", "None")]


def unprinted(part: Any) -> Any:
    """The OpenAI Agents instrumentation records calls and reasoning as Python prints them."""
    text = part.get("content") if isinstance(part, dict) else None
    if not isinstance(text, str) or not text.startswith(_PRINTED):
        return part
    if text.startswith(_PRINTED[1]):
        return {"type": "reasoning"}
    try:
        with warnings.catch_warnings(action="ignore"):
            made = ast.parse(text[:LONGEST_REPR], mode="eval").body
    except (ValueError, SyntaxError, MemoryError, RecursionError):
        return part
    pairs = ((each.arg, each.value) for each in getattr(made, "keywords", ()))
    fields = {name: value.value for name, value in pairs if isinstance(value, ast.Constant)}
    return {**fields, "type": "function_call"} if "name" in fields else part


def inputs(given: Any) -> list[RawMessage]:
    value = embedded(given)
    if isinstance(value, list) and value and isinstance(value[0], list) and len(value) == 1:
        value = value[0]
    if not value:
        return []
    if isinstance(value, list) and any(_is_message(item) for item in value):
        return bodies.together(messages.read(spoken(value)))
    if messages.is_message(value):
        return messages.read([value])
    if isinstance(value, dict) and (inner := first(value, *_ASKED)):
        return bodies.system(value) + inputs(inner)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    return [RawMessage("user", as_text(value))]


def _is_message(item: Any) -> bool:
    pair = isinstance(item, list) and len(item) == 2 and item[0] in ("user", "human", "system")
    return pair or messages.is_message(item)


def spoken(items: list[Any]) -> list[Any]:
    """The messages, with the liberties undone that tracers take with the role `tool`."""
    kept: list[Any] = []
    for item in items:
        if isinstance(item, dict) and "role" in item:
            role, content = str(item["role"]), item.get("content")
            # Langfuse lists tool definitions as messages; smolagents repeats its calls as text.
            defines = isinstance(content, dict) and (
                content.get("type") == "function" or "input_schema" in content
            )
            if role == "tool-call" or (role == "tool" and defines and "tool_call_id" not in item):
                continue
            if role in unread.THOUGHTS:
                continue
            if role in ("assistant", "tool") and (made := _calls(content)):
                item = {"role": "assistant", "tool_calls": made}
            elif not messages.role_of(role) and kept and _follows_a_call(kept[-1]):
                item = {**item, "role": "tool", "name": role}
        kept.append(item)
    return kept


def _follows_a_call(item: Any) -> bool:
    """LangChain's handlers give a result the name of its tool for a role."""
    if not isinstance(item, dict):
        return False
    extra = item.get("additional_kwargs")
    merged = {**extra, **item} if isinstance(extra, dict) else item
    return item.get("role") == "tool" or bool(first(merged, "tool_calls", "function_call"))


def _calls(content: Any) -> list[Any]:
    """The tool calls that a content field holds, as JSON, in place of text."""
    value = embedded(content)
    marks = ({"toolName", "toolCallId"}, {"function", "id"})
    if isinstance(value, list) and all(
        isinstance(each, dict)
        and any(mark <= each.keys() for mark in marks)
        and each.keys().isdisjoint(("output", "result"))
        and each.get("type") != "tool-call"
        for each in value
    ):
        return value
    return []


def outputs(returned: Any, structured: bool = True) -> list[RawMessage]:
    """With `structured`, data of no known shape is the model's reply, written as JSON."""
    value = literal(embedded(returned))
    if value is None or value in ("", [], {}):
        return []
    if isinstance(value, str):
        return messages.read([{"role": "assistant", "content": value}])
    if isinstance(value, list):
        if all(map(messages.is_message, value)):
            return bodies.together(messages.read(spoken(value)))
        if _calls(value):
            return messages.read([{"role": "assistant", "tool_calls": value}])
        if all(isinstance(part, dict) and part.get("type") in _PARTS for part in value):
            return messages.read([{"role": "assistant", "content": value}])
        return [turn for item in value for turn in outputs(item, structured)]
    if isinstance(value, dict):
        if turns := bodies.reply(value):
            return turns
        if first(value, "tool_calls", "toolCalls", "function_call", "parts"):
            return messages.read([{**value, "role": "assistant"}])
        value = {key: item for key, item in value.items() if key not in unread.THOUGHTS}
        inner = first(value, *_ANSWERED)
        if inner and not (structured and isinstance(inner, str) and _says_more(value, inner)):
            found = outputs(inner, structured)
            if found or not structured:
                return found
    if not structured:
        return []
    if isinstance(value, dict) and not any(value.values()):
        return []
    return [RawMessage("assistant", as_text(value))]


def _says_more(reply: dict[str, Any], text: str) -> bool:
    """Whether a structured reply has prose beside its main text, such as a subject line."""
    others = (item for key, item in reply.items() if key not in _ASKED and item != text)
    return any(isinstance(item, str) and " " in item.strip() for item in others)


_PARTS = (
    "text",
    "tool_use",
    "tool-call",
    "tool_call",
    "thinking",
    "redacted_thinking",
    "reasoning",
)


def arguments(given: Any) -> dict[str, Any]:
    """A tool's input: an object as JSON or as Python prints it, or else one value, `input`."""
    value = literal(embedded(given))
    if isinstance(value, dict) and value.keys() == {"input"}:
        inner = literal(embedded(value["input"]))
        value = inner if isinstance(inner, dict) else value
    if isinstance(value, dict) and isinstance(value.get("kwargs"), dict) and not value.get("args"):
        value = value["kwargs"]
    if isinstance(value, dict) and value.get("type") == "tool_call" and "args" in value:
        value = value["args"]
    if isinstance(value, str) and value.lstrip().startswith('{"'):
        raise TraceError(f"a tool's arguments are broken JSON or cut off: {shown(value)}")
    if not isinstance(value, dict):
        value = {} if value in (None, "") else {"input": value}
    found: dict[str, Any] = checked(value, "arguments")
    return found


def result(returned: Any) -> RawMessage:
    value = embedded(returned)
    if isinstance(value, dict) and value.keys() == {"output"}:
        return result(value["output"])
    if isinstance(value, dict) and {"tool_call_id", "content"} <= value.keys():
        return calls.result(value)
    if messages.is_message(value) and ("tool_call_id" in value or {"lc", "data"} & value.keys()):
        try:
            return next(turn for turn in messages.read([value]) if turn.role == "tool")
        except (TraceError, StopIteration):
            pass
    failed = isinstance(value, dict) and value.get("isError") is True
    return RawMessage("tool", calls.output(value), is_error=failed)
