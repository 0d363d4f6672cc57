"""Reads one span's attributes: OpenTelemetry GenAI, old and new, and OpenInference."""

from collections.abc import Iterator
from typing import Any

from crmrules.traces import bodies, generation, messages, payloads, unread
from crmrules.traces.decoding import as_text, embedded, first, loads, sequence
from crmrules.traces.steps import Step, StepKind
from crmrules.traces.turns import RawMessage

PREFIXES = ("gen_ai.", "llm.", "openinference.", "ai.", "traceloop.", "langfuse.", "gcp.vertex.")
Events = list[tuple[str, dict[str, Any]]]

_KIND = (
    "openinference.span.kind",
    "gen_ai.operation.name",
    "langfuse.observation.type",
    "traceloop.span.kind",
    "ai.operationId",
    "llm.request.type",
)
_MODELS = ("llm", "chat", "text_completion", "completion", "generate_content", "generation")
_TOOLS = ("tool", "execute_tool", "ai.toolcall")
_AGENTS = ("agent", "invoke_agent")
_INPUT = (
    "gen_ai.tool.call.arguments",
    "tool_arguments",
    "ai.toolCall.args",
    "gcp.vertex.agent.tool_call_args",
    "ai.prompt.messages",
    "input.value",
    "traceloop.entity.input",
    "langfuse.observation.input",
    "gen_ai.prompt",
    "gcp.vertex.agent.llm_request",
)
_OUTPUT = (
    "gen_ai.tool.call.result",
    "tool_response",
    "ai.toolCall.result",
    "gcp.vertex.agent.tool_response",
    "output.value",
    "traceloop.entity.output",
    "langfuse.observation.output",
    "gen_ai.completion",
    "ai.response.object",
    "gcp.vertex.agent.llm_response",
)
_TOOL_NAME = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_CALL_ID = ("gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id")
_EVENT_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_WRAPPERS = ("message", "message_content", "tool_call", "document", "prompt", "completion")
_NESTED = (
    *("gen_ai", "gen_ai.operation", "gen_ai.input", "gen_ai.output", "gen_ai.tool"),
    *("gen_ai.tool.call", "openinference", "openinference.span", "llm", "input", "output"),
    *("tool", "retrieval"),
)
_ENDINGS = ("gen_ai.response.finish_reasons", "llm.finish_reason", "ai.response.finishReason")
_FLATTENED = ("llm.input_messages", "llm.output_messages", "retrieval.documents")
_MESSAGES = ("gen_ai.input.messages", "llm.input_messages", "ai.response.toolCalls")
_STANDARD = (*PREFIXES, "output.", "http.", "user_agent.", "tool_response")
_HIDDEN = "__REDACTED__"
_NOT_CONTENT = frozenset(["role", "finish_reason", "index"])


def flat(attributes: dict[str, Any]) -> dict[str, Any]:
    """The attributes by their dotted names, without those that are empty or were hidden."""
    pairs = [pair for key, value in attributes.items() for pair in _leaves(key, value)]
    found = {key: value for key, value in pairs if value is not None and value != _HIDDEN}
    hidden = (key for key, value in pairs if value == _HIDDEN)
    if any(key.startswith("llm.output_messages") and key.endswith(".content") for key in hidden):
        found[_HIDDEN] = True
    return found


def _leaves(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Phoenix stores attributes nested again."""
    inside = key.startswith(_FLATTENED)
    if isinstance(value, dict) and (inside or key in _NESTED) and "arguments" not in key:
        for name, item in value.items():
            yield from _leaves(f"{key}.{name}", item)
    elif isinstance(value, list) and inside:
        for index, item in enumerate(value):
            yield from _leaves(f"{key}.{index}", item)
    else:
        yield key, value


def has_messages(attributes: dict[str, Any]) -> bool:
    return any(key.startswith(_MESSAGES) for key in attributes)


def kind(attributes: dict[str, Any]) -> StepKind:
    names = [str(attributes[key]).lower() for key in _KIND if key in attributes]
    if any(name in _TOOLS for name in names) or (not names and first(attributes, *_TOOL_NAME[:3])):
        return "tool"
    if any(name in _MODELS or name.endswith((".dogenerate", ".dostream")) for name in names):
        return "model"
    marks = ("gen_ai.completion", "gen_ai.output.", "llm.output_messages", "gcp.vertex.agent.llm_")
    return "model" if not names and any(key.startswith(marks) for key in attributes) else "other"


def fill(step: Step, name: str, attributes: dict[str, Any], events: Events) -> Step:
    """Prefers the conventions' own attributes to the raw request and response beside them."""
    for title, fields in events:
        if title.startswith("gen_ai.") and title not in _EVENT_ROLES:
            attributes = {**fields, **attributes}
    step.kind = kind(attributes)
    step.is_agent = any(str(attributes.get(key)).lower() in _AGENTS for key in _KIND)
    logged = {f"{title}.{key}": value for title, fields in events for key, value in fields.items()}
    custom = {k: v for k, v in (attributes | logged).items() if not k.startswith(_STANDARD)}
    step.replies = unread.leftovers(unread.replies(custom))
    found = embedded(attributes.get("gen_ai.retrieval.documents"))
    step.retrieved = found if isinstance(found, list) else _indexed(attributes, _FLATTENED[2])
    given, returned = first(attributes, *_INPUT), first(attributes, *_OUTPUT)
    if step.kind == "tool":
        for title, fields in events:
            if title == "gen_ai.tool.message" and given is None:
                given = fields.get("content")
            elif title == "gen_ai.choice" and returned is None:
                returned = fields.get("message")
        tool = first(attributes, *_TOOL_NAME) or name.removeprefix("execute_tool ")
        given = _by_name(given, embedded(attributes.get("tool.parameters")))
        return payloads.fill(step, tool, given, returned, first(attributes, *_CALL_ID))

    events = events + _logged_events(attributes)
    asked = _listed(attributes, "gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt")
    asked = asked or _indexed(attributes, "llm.prompts")
    asked = asked or [_event(_EVENT_ROLES[t], fields) for t, fields in events if t in _EVENT_ROLES]
    said = _listed(attributes, "gen_ai.output.messages", "llm.output_messages", "gen_ai.completion")
    said = said or _indexed(attributes, "llm.choices")
    said = [item for item in said if not (isinstance(item, dict) and item.keys() <= _NOT_CONTENT)]
    said = said or [_choice(fields) for title, fields in events if title == "gen_ai.choice"]
    if reply := {key: attributes[f"ai.response.{key}"] for key in _vercel(attributes)}:
        said = said or [reply]
    if step.kind == "other" and any(title == "gen_ai.choice" for title, _ in events):
        step.kind = "other" if first(attributes, *_KIND) else "model"

    payloads.fill(step, name, None if asked else given, None if said else returned)
    if asked:
        step.inputs = _read(asked, "user")
    if said:
        step.outputs = _read(said, "assistant")
        if returned and not any(turn.text or turn.calls for turn in step.outputs):
            step.outputs = payloads.outputs(returned, step.kind == "model") or step.outputs
    if _HIDDEN in attributes and not any(turn.text for turn in step.outputs):
        step.unread.append(unread.media("a reply that the tracer hid"))
    endings = embedded(first(attributes, *_ENDINGS))
    for ending in endings if isinstance(endings, list) else [endings]:
        if cause := generation.cut_short({"finish_reason": ending}):
            step.unread.append(unread.gap(cause))
    if instructions := embedded(attributes.get("gen_ai.system_instructions")):
        step.inputs[:0] = messages.read([{"role": "system", "content": instructions}])
    return step


def _by_name(given: Any, parameters: Any) -> Any:
    """Arguments that code passed by position, under the names of the tool's parameters."""
    value = embedded(given)
    if not (isinstance(value, dict) and isinstance(parameters, dict)):
        return given
    positional, named = value.get("args"), value.get("kwargs")
    names = parameters.get("properties", parameters)
    if not (isinstance(positional, list) and isinstance(named, dict) and isinstance(names, dict)):
        return given
    if len(positional) > len(names) or any(isinstance(each, dict) for each in positional):
        return given
    return {"kwargs": {**dict(zip(names, positional, strict=False)), **named}}


def _vercel(attributes: dict[str, Any]) -> list[str]:
    return [key for key in ("text", "toolCalls") if f"ai.response.{key}" in attributes]


def _read(items: list[Any], role: str) -> list[RawMessage]:
    def complete(item: Any) -> Any:
        if not isinstance(item, dict):
            return {"role": role, "content": item}
        if "role" not in item and messages.is_message(item):
            return item
        found = {"content": None, **item, "role": item.get("role") or role}
        if name := item.get("function_call_name"):
            given = item.get("function_call_arguments_json")
            found["function_call"] = {"name": name, "arguments": given}
        if found["role"] == "assistant" and isinstance(found.get("parts"), list):
            found["parts"] = [payloads.unprinted(part) for part in found["parts"]]
        blocks = embedded(found["content"])
        if isinstance(blocks, list) and blocks and all(map(_is_block, blocks)):
            found["content"] = blocks
        return found

    return bodies.together(messages.read(payloads.spoken([complete(item) for item in items])))


def _is_block(part: Any) -> bool:
    """Flat attributes hold only strings, so content blocks arrive written out as JSON."""
    if not isinstance(part, dict):
        return False
    keyed = {"text", "toolUse", "toolResult", "reasoningContent"}
    types = (
        "text",
        "tool_use",
        "tool_result",
        "thinking",
        "input_text",
        "output_text",
        "image_url",
    )
    return part.get("type") in types or (len(part) == 1 and part.keys() <= keyed)


def _listed(attributes: dict[str, Any], whole: str, *flattened: str) -> list[Any]:
    if value := attributes.get(whole):
        value = loads(value) if isinstance(value, str) else value
        listed = [value] if isinstance(value, dict) else sequence(value, f"`{whole}`")
        return [embedded(item) for item in listed]
    return next(filter(None, (_indexed(attributes, prefix) for prefix in flattened)), [])


def _indexed(attributes: dict[str, Any], prefix: str) -> list[Any]:
    """The list that was flattened into `prefix.0.a`, `prefix.1.b.0.c` and so on."""
    tree: dict[str, Any] = {}
    for key, value in attributes.items():
        if key.startswith(prefix + "."):
            path = [part for part in key[len(prefix) + 1 :].split(".") if part not in _WRAPPERS]
            node = tree
            for part in path[:-1]:
                if not isinstance(node.get(part), dict):
                    node[part] = {}
                node = node[part]
            if len(path) > 1:
                node[path[-1]] = value
    found = _lists({key: value for key, value in tree.items() if _is_index(key)})
    return found if isinstance(found, list) else []


def _is_index(key: str) -> bool:
    return key.isdecimal() and len(key) < 10


def _lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if node and all(map(_is_index, node)):
        return [_lists(node[key]) for key in sorted(node, key=int)]
    return {key: _lists(value) for key, value in node.items()}


def _logged_events(attributes: dict[str, Any]) -> Events:
    """Logfire keeps a span's events in an attribute."""
    listed = embedded(attributes.get("events"))
    items = listed if isinstance(listed, list) else []
    return [(as_text(item.get("event.name")), item) for item in items if isinstance(item, dict)]


def _body(fields: dict[str, Any]) -> dict[str, Any]:
    body = embedded(fields.get("gen_ai.event.content"))
    return body if isinstance(body, dict) else fields


def _event(role: str, fields: dict[str, Any]) -> dict[str, Any]:
    return {**_body(fields), "role": role}


def _choice(fields: dict[str, Any]) -> Any:
    body = _body(fields)
    message = body.get("message", body)
    parsed = embedded(message)
    return parsed if isinstance(parsed, dict) else {"content": message}
