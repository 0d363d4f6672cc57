import pytest

from crmrules.language.program import Matcher
from training.ceiling import by_marks
from training.conversations import read_file

PRICE_LIST = """
product "Team" aka "Team plan" costs 40 USD per seat per month or 420 USD per seat per year
product "Basic" costs 20 USD per seat per month
product "Reports" costs 10 USD per seat per month
product "Migration" aka "migration fee" costs 900 USD
product "Reader" costs 300 USD per device
let term = 12 months
"""


@pytest.fixture
def claims(tmp_path):
    """A kind's committed claims in a conversation marked as in training/CONVERSATIONS.md."""

    def read(kind, *turns, declared=PRICE_LIST):
        path = tmp_path / "case.turns"
        rule = f"rule any {{ forbid {kind} }}"
        path.write_text("\n".join(["=== 2027-03-01", declared, rule, "@case -", *turns]), "utf-8")
        (conversation,) = read_file(path)
        found = by_marks(conversation)[1].find(Matcher(kind, kind), 0)
        return [claim for claim in found if claim.stance == "committed"]

    return read
