import json

import pytest

import crmrules


@pytest.fixture(scope="session")
def rules():
    return crmrules.loads("rule grounded { forbid unsupported }")


@pytest.fixture(scope="session")
def trace():
    """Builds a trace from replies, and from (name, arguments, result) for each call."""

    def build(*steps, user="Hello.", **envelope):
        messages = [{"role": "user", "content": user}]
        for step in steps:
            if isinstance(step, str):
                messages.append({"role": "assistant", "content": step})
                continue
            name, arguments, result = step
            function = {"name": name, "arguments": json.dumps(arguments)}
            call = {"id": "c", "type": "function", "function": function}
            content = result if isinstance(result, str) else json.dumps(result)
            messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": "c", "content": content})
        return {"messages": messages, **envelope}

    return build


@pytest.fixture(scope="session")
def raised(rules, trace):
    """The words that the rule raises."""

    def check(*steps, **envelope):
        report = rules.check(trace(*steps, **envelope))
        assert report.verdict != "error", report.error
        return [finding.evidence[0].text for finding in report.findings]

    return check
