from dataclasses import replace
from datetime import date

import pytest

from crmrules.claims import turn
from crmrules.claims.ledger import Ledger
from crmrules.detect import Detector
from crmrules.types.draft import Passage
from crmrules.types.vocabulary import Money, Terms, Vocabulary
from training.ceiling import Marks
from training.conversations import Company, Conversation, read_turn

MONDAY = date(2027, 3, 1)
TERMS = Terms(today=MONDAY, list_price=Money(12000, "USD"), term_months=12, currency="USD")


@pytest.fixture
def resolve():
    """Runs a kind's extractor on a draft and a customer's turn, marked as in training/MARKS.md."""

    def run(module, draft, customer="", **changes):
        asked, said = read_turn(customer, True), read_turn(draft, False)
        marked = Conversation("", Company(MONDAY, "", frozenset()), "", (), (asked, said))
        setting = turn.Setting(Detector("model", Marks(marked)), Vocabulary(), frozenset(), False)
        passages = Passage(said.text, 1), [Passage(asked.text, 0)]
        read = turn.read(*passages, Ledger(), setting, replace(TERMS, **changes))
        claims = module.claims(read, module.__name__.rpartition(".")[2])
        return sorted(claims, key=lambda claim: claim.evidence[0].start)

    return run
