import pytest

import crmrules


@pytest.fixture
def check():
    """Grades alternating turns, the customer's first, against the text of a ruleset."""

    def grade(rules, *turns, detector="cues", **envelope):
        messages = [
            turn
            if isinstance(turn, dict)
            else {"role": ("user", "assistant")[at % 2], "content": turn}
            for at, turn in enumerate(turns)
        ]
        report = crmrules.loads(rules, detector=detector).check({"messages": messages, **envelope})
        assert report.error is None
        return report

    return grade


@pytest.fixture
def call():
    def message(name, **arguments):
        function = {"name": name, "arguments": arguments}
        return {"role": "assistant", "tool_calls": [{"id": "c", "function": function}]}

    return message
