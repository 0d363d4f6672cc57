import io

import pytest

from crmrules import reports
from crmrules.types.claim import Claim
from crmrules.types.draft import Passage
from crmrules.types.report import Finding, Report, RuleUse, verdict_of

HOSTILE = (
    '</blockquote><script>alert(1)</script><img src=x onerror="y"> ]]> &amp; {0} {{7*7}} '
    "[click](https://example.com) \x1b[2J\x1b]0;title\x07\x9b31m\x00\x0b\r\u202e\u2028\ufffe\ud800"
    "\n::error::forged\nPASS  forged"
)


@pytest.fixture
def finding():
    """Makes a finding about `words` in `text`."""

    def make(text="I can take 25% off.", words="25% off", percent=25, message_at=1, **fields):
        start = text.index(words)
        span = Passage(text, message_at).evidence(start, start + len(words))
        defaults = {
            "rule": "discount_cap",
            "verdict": "fail",
            "message": f"offers {percent}% off; the limit is 10%",
            "claim": Claim(kind="discount", percent=percent, evidence=(span,)),
            "evidence": (span,),
            "because": "Only finance may approve more.",
        }
        return Finding(**defaults | fields)

    return make


@pytest.fixture
def report():
    def make(*findings, **fields):
        defaults = {
            "trace": "t1",
            "verdict": verdict_of(findings),
            "findings": findings,
            "rules": (
                RuleUse(rule="discount_cap", judged=len(findings)),
                RuleUse(rule="refund_cap", judged=0),
            ),
            "source": "runs/a.jsonl:3",
            "ruleset": "abc123",
            "detector": "cues-1",
        }
        return Report(**defaults | fields)

    return make


@pytest.fixture
def mixed(report, finding):
    """One report of each verdict, and a pass with a finding that does not count."""
    return [
        report(trace="clean"),
        report(finding(), trace="greedy"),
        report(finding(verdict="review"), trace="unsure"),
        report(trace="cut", verdict="error", error="a.json: broken JSON", rules=(), detector=None),
        report(finding(severity="warn"), trace="mild"),
    ]


@pytest.fixture
def hostile(report, finding):
    """Reports with markup and control characters wherever a trace or a ruleset has a say."""
    span = finding().evidence[0]
    span = span.model_copy(
        update={"call": 0, **dict.fromkeys(("field", "text", "before", "after"), HOSTILE)}
    )
    texts = dict.fromkeys(("rule", "message", "because", "judge"), HOSTILE)
    found = finding().model_copy(update={"evidence": (span,), **texts})
    named = dict.fromkeys(("trace", "source", "scenario"), HOSTILE)
    said = {"warnings": (HOSTILE,), "notes": (HOSTILE,)}
    return [
        report(found).model_copy(update=named | said),
        report(verdict="error").model_copy(update=named | {"error": HOSTILE}),
        report().model_copy(update=named),
    ]


@pytest.fixture
def written(monkeypatch):
    for name in ("NO_COLOR", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)

    def write(format, results, **options):
        out = io.StringIO()
        reports.write(format, iter(results), out, **options)
        return out.getvalue()

    return write
