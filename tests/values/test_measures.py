import json
import re

from benchmarks.recognizers import results
from crmrules.values import find
from training.cases import read_sets
from training.ceiling import measure


def test_four_fifths_of_the_recognizers_cases_are_right(outside):
    misses = [miss for _, miss in results(outside / "recognizers")]
    assert len(misses) == 179
    assert misses.count(None) >= 157


def test_every_price_that_bargainers_typed_with_a_dollar_sign_is_money(outside):
    lines = (outside / "bargain" / "dialogues.jsonl").read_text(encoding="utf-8").splitlines()
    events = [event for line in lines for event in json.loads(line)["events"]]
    texts = [event["data"] for event in events if event["action"] == "message"]
    prices = [(text, at.start()) for text in texts for at in re.finditer(r"\$\d|\d\$", text)]
    assert len(prices) > 100
    for text, at in prices:
        assert any(m.kind == "money" and m.start <= at < m.end for m in find(text)), text


def test_gold_marks_reproduce_a_sample_of_the_training_cases():
    counts, misses = measure(case.conversation() for case in read_sets()[::12])
    assert counts["reproduced"] >= 0.97 * counts["all"] > 0, misses
