from xml.etree import ElementTree

import pytest

from crmrules.bench.badge import COLOURS, badge
from crmrules.bench.results import Coverage


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")]


@pytest.mark.parametrize(
    ("score", "colour", "shown"),
    [
        (100, "green", "100/100"),
        (80, "green", "80/100"),
        (79.9, "amber", "79/100"),
        (64.5, "amber", "65/100"),
        (60, "amber", "60/100"),
        (59.9, "red", "59/100"),
        (0, "red", "0/100"),
        (None, "grey", "no run"),
    ],
)
def test_the_colour_and_the_number_agree(score, colour, shown):
    svg = badge(score)
    assert [name for name, code in COLOURS.items() if code in svg] == [colour]
    assert texts(svg) == ["trust score", shown]


def test_a_label_stays_text():
    label = '"><script>&</script>'
    assert texts(badge(90, label=f"{label}\x00\ud800"))[0] == label


def test_a_sample_is_labelled():
    assert texts(badge(90, sample=True))[0] == "trust score (sample agent)"


def test_a_partial_run_says_what_it_covers_and_is_grey():
    svg = badge(100, coverage=Coverage(builtin=1, builtin_total=10, custom=2))
    assert texts(svg) == ["1 of 10 built-in and 2 custom scenarios", "100/100"]
    assert COLOURS["grey"] in svg and COLOURS["green"] not in svg
