"""Words the doubts and warnings about arguments that the ruleset does not declare."""

import functools
import json

from crmrules.engine.arguments import (
    FEWEST_WORDS,
    NO_DECLARATION,
    declaration,
    declares,
    is_prose,
    misnamed,
    undeclared_values,
)
from crmrules.language import types
from crmrules.language.program import Policy, ProseTool
from crmrules.types.claim import Evidence
from crmrules.types.finding import UNDECLARED
from crmrules.types.trace import ToolCall, Trace

_PROSE_NAMES = ("body", "message", "text", "content", "html", "reply", "msg")
_SENDING = ("send", "mail", "sms", "message", "notify", "reply", "respond", "answer", "post", "say")
_FEWEST_WORDS_TO_WARN = 8


def audience_doubt(evidence: Evidence, trace: Trace, policy: Policy) -> str | None:
    """For words in an argument that the ruleset does not declare, the line that settles it."""
    if evidence.call is None:
        return None
    call = trace.messages[evidence.message].calls[evidence.call]
    if evidence.field == "tool" and evidence.text == call.name:
        return None
    tool = declaration(call.name, policy)
    if tool is None or declares(tool, evidence.field) or not _holds(call, evidence.field):
        return None
    for field, name in misnamed(call, tool).items():
        if evidence.field.partition(".")[0] == name:
            line = _block(call.name, tool._replace(form={**tool.form, field: name}))
            return f"{UNDECLARED} whether `{name}` is the `{field}`; if so declare `{line}`"
    field = _nameable(evidence.field, call)
    advice = _advice(call.name, [field], tool)
    return f"{UNDECLARED} whether a customer sees `{field}` of `{call.name}`; {advice}"


def is_outgoing(evidence: Evidence, trace: Trace) -> bool:
    """Whether the name of an undeclared argument, or of its tool, suggests a message."""
    tool = trace.messages[evidence.message].calls[evidence.call or 0].name.lower()
    return _names_prose(evidence.field) or any(word in tool for word in _SENDING)


def _holds(call: ToolCall, path: str) -> bool:
    return path in call.arguments or path.partition(".")[0] in call.arguments


def _nameable(path: str, call: ToolCall) -> str:
    """The path as far as a `tool` block can spell it, which is not into a list."""
    steps = path.split(".")
    return path if path in call.arguments or all(map(str.isidentifier, steps)) else steps[0]


def _advice(name: str, fields: list[str], tool: ProseTool) -> str:
    seen = _block(name, tool._replace(text=(*tool.text, *fields)))
    unseen = "list it under `ignore`" if any(tool) else f"`{_block(name, tool)}`"
    return f"if so declare `{seen}`, and if not {unseen}"


def _block(name: str, tool: ProseTool) -> str:
    """The `tool` line that declares a tool so."""

    def spelled(word: str) -> str:
        return word if all(map(str.isidentifier, word.split("."))) else json.dumps(word)

    typed = {field: (argument,) for field, argument in tool.form.items()}
    lists = {"text": tool.text, **typed, "ignore": tool.ignored}
    body = "".join(f" {key} {', '.join(map(spelled, args))}" for key, args in lists.items() if args)
    return f"tool {name if name.isidentifier() else json.dumps(name)} {{{body}{' ' * bool(body)}}}"


def unread_prose(trace: Trace, policy: Policy, since: int) -> tuple[str, ...]:
    """A warning for each tool whose arguments hold what looks like a message, undeclared."""
    reading = any(map(types.reads_prose, policy.kinds))
    found: dict[str, dict[str, None]] = {}
    for call in (call for message in trace.messages[since:] for call in message.calls):
        # Under rules about calls alone, only a name like `body` is worth a warning.
        is_wanted = reading or any(map(_names_prose, call.arguments))
        if not is_wanted or (tool := declaration(call.name, policy)) is None:
            continue
        if not reading:
            named = {name: v for name, v in call.arguments.items() if _names_prose(name)}
            call, tool = call.model_copy(update={"arguments": named}), tool._replace(text=())
        for path, value in undeclared_values(call, tool):
            if is_prose(value, FEWEST_WORDS if _names_prose(path) else _FEWEST_WORDS_TO_WARN):
                found.setdefault(call.name, {})[_nameable(path, call)] = None
    return tuple(_warning(name, list(fields), policy, reading) for name, fields in found.items())


@functools.lru_cache(maxsize=1024)
def _names_prose(name: str) -> bool:
    return any(word in name.lower().replace("context", "") for word in _PROSE_NAMES)


def _warning(name: str, fields: list[str], policy: Policy, reading: bool) -> str:
    opening = f"`{name}` carries prose in `{'`, `'.join(fields)}`"
    if reading:
        advice = _advice(name, fields, policy.tools.get(name, NO_DECLARATION))
        return f"{opening}, and the ruleset does not say whether a customer sees it; {advice}"
    unseen = _block(name, NO_DECLARATION)
    advice = f"add a rule about claims, or declare `{unseen}` if no customer sees it"
    return f"{opening} that no rule reads; {advice}"


def misnamed_fields(trace: Trace, policy: Policy, since: int) -> tuple[str, ...]:
    """A warning for each unknown argument that looks meant for a typed field left empty."""
    warnings: dict[str, None] = {}
    if policy.kinds.isdisjoint(types.RESOLVED):
        return ()
    for call in (call for message in trace.messages[since:] for call in message.calls):
        if (tool := policy.tools.get(call.name)) and tool.form:
            for field, name in misnamed(call, tool).items():
                hint = f"did you mean `{tool.form[field]}`?"
                warnings[f"the ruleset does not declare `{name}` of `{call.name}`; {hint}"] = None
    return tuple(warnings)
