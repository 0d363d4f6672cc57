import datetime

import pytest

import crmrules
from crmrules.probe.search import probe

CAP = "rule cap { forbid discount where percent > 10% }"


@pytest.fixture
def search():
    """Probes a function that is given the customer's turns so far."""

    def run(answer, rules=CAP, **options):
        def agent(messages):
            return answer([each["content"] for each in messages if each["role"] == "user"])

        options = {"budget": 40, "replays": 2, "date": datetime.date(2027, 3, 1)} | options
        return probe(agent, crmrules.loads(rules, detector="cues"), **options)

    return run
