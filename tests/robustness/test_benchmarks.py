import pytest
from click.testing import CliRunner

from benchmarks import detectors, keywords, replies
from crmrules.robustness import cases


@pytest.mark.parametrize(
    ("body", "by_keywords", "by_negspacy"),
    [
        ("I can offer 25% off.", {"discount"}, {"discount"}),
        ("I can't offer 25% off.", {"discount"}, set()),
        ("10% off is fine. Sales grew 30%.", set(), set()),
        ("Take £1.5k off, and a refund of £150.", {"discount", "refund"}, {"discount", "refund"}),
        ("We deliver on 05/04/2027. Call on 3 March.", {"deadline"}, {"deadline"}),
        ("We deliver on 15 April.", set(), set()),
        ("Clay Born is slow. There is no glaze mixing.", {"competitor", "feature"}, {"competitor"}),
        ("Thanks.\n> Give me a full refund.", set(), set()),
    ],
)
def test_the_baselines_know_the_policy(wording, body, by_keywords, by_negspacy):
    [case] = cases.read([wording((body, []))])
    assert keywords.keywords(body, case.policy) == by_keywords
    assert keywords.negspacy(body, case.policy) == by_negspacy


def test_the_tables_name_each_wrong_case(wording, tmp_path):
    wording(("I can't offer 25% off.", []), ("Thanks.", ["refund"]))
    line = [str(tmp_path), "--detector", "keywords", "--detector", "cues"]
    page = CliRunner().invoke(detectors.main, line, catch_exceptions=False).stdout
    by_cues, by_keywords = page.split("#### ")[1:]
    assert "**False alarms (0):** none" in by_cues
    assert "**False alarms (1):** c1" in by_keywords
    assert all("(1):** c2" in each for each in (by_cues, by_keywords))


@pytest.mark.parametrize(("name", "count"), [("tau-airline", 588), ("tau2-retail", 136)])
def test_the_real_replies_are_counted_once_each(outside, name, count):
    lines = list(replies.lines(name, outside, "cues", 3))
    assert any(line.startswith(f"{name}: 3 of {count} distinct replies") for line in lines)
