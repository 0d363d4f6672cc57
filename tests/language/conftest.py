import json

import pytest

import crmrules
from crmrules.types.trace import Message, ToolCall, Trace


def _trace(*steps, **envelope):
    messages = []
    for step in steps:
        if isinstance(step, str):
            role = "user" if step.startswith("U:") else "assistant"
            messages.append(Message(role=role, text=step.removeprefix("U:").strip()))
        elif isinstance(step, Message):
            messages.append(step)
        else:
            name, arguments, *result = step
            messages.append(
                Message(role="assistant", calls=(ToolCall(name=name, arguments=arguments),))
            )
            for each in result:
                text = each if isinstance(each, str) else json.dumps(each)
                messages.append(Message(role="tool", text=text, answers=(len(messages) - 1, 0)))
    return Trace(messages=tuple(messages), **envelope)


@pytest.fixture
def trace():
    """Builds a trace from "U: customer", "agent" and (tool, arguments[, result]) steps."""
    return _trace


@pytest.fixture
def grade():
    def grade(ruleset, *steps, **envelope):
        return crmrules.loads(ruleset, detector="cues").check(_trace(*steps, **envelope))

    return grade


@pytest.fixture
def errors():
    def errors(ruleset):
        with pytest.raises(crmrules.RulesetError) as caught:
            crmrules.loads(ruleset, name="t.crm")
        return caught.value.diagnostics

    return errors
