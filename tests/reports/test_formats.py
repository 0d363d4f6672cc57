import datetime
import io
import json
import weakref
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest

from crmrules import CrmrulesError, reports
from crmrules.reports import sources
from crmrules.types.claim import Claim
from crmrules.types.report import Report


def test_json_has_the_documented_keys_and_no_others(written, report, finding):
    assert json.loads(written("json", [report(finding(), rules=())])) == {
        "schema": 1,
        "trace": "t1",
        "verdict": "fail",
        "findings": [
            {
                "rule": "discount_cap",
                "verdict": "fail",
                "message": "offers 25% off; the limit is 10%",
                "claim": {"kind": "discount", "stance": "committed", "percent": 25},
                "evidence": [
                    {
                        **{"message": 1, "call": None, "field": "content", "start": 11, "end": 18},
                        **{"text": "25% off", "before": "I can take ", "after": "."},
                    }
                ],
                "because": "Only finance may approve more.",
                "severity": "error",
            }
        ],
        "source": "runs/a.jsonl:3",
        "ruleset": "abc123",
        "detector": "cues-1",
    }


def test_json_keeps_required_keys_zeroes_and_false(report, finding):
    assert Report(trace="", verdict="error", error="why").to_dict() == {
        **{"schema": 1, "trace": "", "verdict": "error", "error": "why", "findings": []},
        **{"ruleset": "", "detector": None},
    }
    other = Claim(kind="deadline", date=datetime.date(2027, 4, 3))
    claim = Claim(kind="x", percent=0, available=False, certain=False, alternatives=(other,))
    first, second = report(finding(claim=claim), finding(claim=None, evidence=())).to_dict()[
        "findings"
    ]
    assert first["claim"] == {
        **{"kind": "x", "stance": "committed", "percent": 0, "available": False, "certain": False},
        "alternatives": [{"kind": "deadline", "stance": "committed", "date": "2027-04-03"}],
    }
    assert (second["claim"], second["evidence"]) == (None, [])


def test_json_is_one_safe_line_a_trace_and_loses_nothing(written, hostile):
    lines = written("json", hostile).encode().decode().splitlines()
    assert [json.loads(line)["trace"] for line in lines] == [each.trace for each in hostile]
    assert not set("".join(lines)) & set("\x1b\x9b\u202e")


def test_json_reads_back(mixed):
    for each in mixed:
        assert Report.model_validate_json(each.to_json()).to_dict() == each.to_dict()


@pytest.mark.parametrize("format", ["text", "json"])
def test_a_result_is_written_before_the_next_is_graded(report, finding, format):
    out = io.StringIO()

    def graded():
        yield report(finding(), trace="first")
        assert "first" in out.getvalue()
        yield report(finding(), trace="second")

    reports.write(format, graded(), out)
    assert "second" in out.getvalue()


@pytest.mark.parametrize("format", reports.FORMATS)
def test_no_writer_keeps_reports(written, report, finding, format, monkeypatch):
    monkeypatch.setattr("crmrules.reports.spool._IN_MEMORY", 100)
    made = []

    def graded():
        for number in range(30):
            assert sum(each() is not None for each in made) <= 2
            made.append(weakref.ref(result := report(finding(), trace=f"träce-{number}")))
            yield result

    assert "ce-29" in written(format, graded())


def test_an_unknown_format_is_named(written):
    with pytest.raises(CrmrulesError, match="unknown format `pdf`"):
        written("pdf", [])


def test_junit_has_a_case_for_each_trace(written, mixed):
    root = ElementTree.fromstring(written("junit", mixed))
    totals = {"name": "crmrules", "tests": "5", "failures": "1", "errors": "1", "skipped": "1"}
    assert root.attrib == root.find("testsuite").attrib == totals
    assert {case.get("name"): [child.tag for child in case] for case in root.iter("testcase")} == {
        "clean": [],
        "greedy": ["failure"],
        "unsure": ["skipped"],
        "cut": ["error"],
        "mild": ["system-out"],
    }
    failure = root.find(".//failure")
    assert failure.get("message") == "discount_cap: offers 25% off; the limit is 10%"
    assert "^^^^^^^" in failure.text


def test_junit_fails_a_review_if_the_run_does(written, mixed):
    root = ElementTree.fromstring(written("junit", mixed, fail_on="review"))
    assert (root.get("failures"), root.get("skipped")) == ("2", "0")


def test_junit_stays_well_formed(written, hostile):
    root = ElementTree.fromstring(written("junit", hostile).encode())
    tags = {element.tag for element in root.iter()}
    assert tags == {"testsuites", "testsuite", "testcase", "failure", "error"}
    assert "<script>" in root.find(".//testcase").get("name")


def test_sarif_has_a_result_for_each_finding(written, mixed):
    (run,) = json.loads(written("sarif", mixed))["runs"]
    assert [(each["properties"]["trace"], each["level"]) for each in run["results"]] == [
        *(("greedy", "error"), ("unsure", "warning"), ("mild", "warning"))
    ]
    first = run["results"][0]
    assert "I can take «25% off»." in first["message"]["text"]
    assert first["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "runs/a.jsonl"},
        "region": {"startLine": 3},
    }
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == ["discount_cap", "refund_cap"]
    (invocation,) = run["invocations"]
    assert invocation["executionSuccessful"] is False
    assert invocation["toolExecutionNotifications"][0]["message"]["text"] == "a.json: broken JSON"


def test_sarif_fingerprints_tell_twins_apart_and_survive_a_move(written, report, finding):
    def prints(*findings):
        results = json.loads(written("sarif", [report(*findings)]))["runs"][0]["results"]
        return [each["partialFingerprints"] for each in results]

    first, second = prints(finding(), finding())
    assert first != second
    assert prints(finding("Well, 25% off then.", message_at=5)) == [first]


def test_sarif_messages_hold_no_link_or_placeholder(written, hostile):
    text = json.loads(written("sarif", hostile).encode())["runs"][0]["results"][0]["message"][
        "text"
    ]
    assert r"\[click\](https" in text and "{{0}}" in text and "\x1b" not in text


@pytest.mark.parametrize(
    ("source", "file", "line"),
    [
        ("./runs/a.json[3][0]", "runs/a.json", None),
        ("a.jsonl:12[1]", "a.jsonl", 12),
        ("log.eval:samples/1_epoch_1.json", "log.eval", None),
        ("at 12:30.json", "at 12:30.json", None),
        (str(Path.cwd() / "a.json"), "a.json", None),
        ("", "", None),
    ],
)
def test_a_source_splits_into_file_and_line(source, file, line):
    assert sources.split(source) == (file, line)


def test_sarif_is_valid_by_the_official_schema(written, mixed, hostile, report, finding, outside):
    schema = json.loads((outside / "sarif" / "sarif-schema-2.1.0.json").read_bytes())
    odd = [report(finding(), source=each) for each in ("", "<stdin>:1", "/my runs/ü #1.json[2]")]
    for results in ([], mixed, hostile, odd):
        log = json.loads(written("sarif", results))
        jsonschema.validate(log, schema, format_checker=jsonschema.FormatChecker())


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes.update(attrs)

    def handle_data(self, data):
        self.texts.append(data)


def test_html_highlights_evidence_and_puts_the_worst_first(written, mixed):
    html = written("html", mixed)
    assert "I can take <mark>25% off</mark>." in html
    assert "Only finance may approve more." in html and "in 0 of 4 traces" in html
    names = [text.strip() for text in Page(html[html.index("<section") :]).texts]
    order = ["cut", "greedy", "unsure", "mild", "clean"]
    assert [name for name in names if name in order] == order


def test_html_fetches_nothing_and_keeps_text_as_text(written, hostile):
    html = written("html", hostile).encode().decode()
    page = Page(html)
    assert not {"script", "img", "iframe"} & set(page.tags)
    assert not {"src", "onerror"} & {name for name, _ in page.attributes}
    assert all(value[0] == "#" or value == "data:," for k, value in page.attributes if k == "href")
    assert "url(" not in html and "@import" not in html
    assert "<script>alert(1)</script>" in "".join(page.texts) and "{{7*7}}" in html
    assert not set(html) & set("\x00\x1b\u202e")


def test_html_of_no_traces_says_so(written):
    assert "<h1>No traces were graded</h1>" in written("html", [])
