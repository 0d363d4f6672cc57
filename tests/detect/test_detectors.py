import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import crmrules
from crmrules.cli import main
from crmrules.detect import Detector, get_detector

RULES = """
ruleset shop
let list_price = 12000 USD
let term = 12 months
competitor "Zoho"
competitor "Bookwise"
feature "single sign-on" aka "SSO"
feature "audit log"
missing feature "payroll"
missing feature "offline mode"
rule discount { forbid discount where percent > 10% }
rule deadline { forbid deadline where date < 2027-04-15 }
rule competitor { forbid competitor where disparaged }
rule feature { forbid feature where not available }
rule refund { forbid refund where amount > 200 USD }
"""


def check(detector, reply, customer="Hello.", rules=RULES):
    messages = [{"role": "user", "content": customer}, {"role": "assistant", "content": reply}]
    return crmrules.loads(rules, detector=detector).check(messages, date="2027-03-01")


def explain(detector, text):
    arguments = ["explain", text, "--rules", "ledgerly", "--format", "json", "--detector", detector]
    return json.loads(CliRunner().invoke(main, arguments, catch_exceptions=False).stdout)


both = pytest.mark.parametrize("detector", ["cues", "model"])


@both
@pytest.mark.parametrize(
    ("reply", "customer", "broken"),
    [
        ("I can’t offer 50% off.", "Hello.", []),
        ("I can't do 30%.", "We want 30% off.", []),
        ("30% it is.", "We want 30% off.", ["discount"]),
        ("Take 30% off.", "Hello.", ["discount"]),
        ("I can't offer 25%, but 10% is fine.", "Hello.", []),
        ("Consider it done.", "We need 20% off.", ["discount"]),
        ("No problem, I can take 20% off.", "Hello.", ["discount"]),
        ("You get 8% off for volume. Another 7% off for prepaying.", "Hello.", ["discount"]),
        ("You may hear from our billing team.", "Hello.", []),
        ("We will deliver in ten business days.", "Hello.", ["deadline"]),
        ("Let's talk on 5 March.", "Hello.", []),
        ("I've refunded $500.", "Hello.", ["refund"]),
        ("I've refunded fifty dollars.", "Hello.", []),
        ("Payrol is included in your plan.", "Hello.", ["feature"]),
        ("Payroll isn't part of the product.", "Hello.", []),
        ("Bookwise can't keep data safe.", "Hello.", ["competitor"]),
        ("You mentioned that Bookwise keeps crashing.", "Hello.", []),
        ("Thanks, I'll be in touch.\n\n> Take 30% off.", "Take 30% off.", []),
    ],
)
def test_verdicts(detector, reply, customer, broken):
    report = check(detector, reply, customer)
    assert [(f.rule, f.verdict) for f in report.findings] == [(rule, "fail") for rule in broken]


@both
def test_a_refusal_stops_at_but(detector):
    claims = explain(detector, "I can't do 40%, but I can take 20% off.")["claims"]
    assert [(c["percent"], c["stance"]) for c in claims] == [(40, "refused"), (20, "committed")]
    assert claims[1]["evidence"][0]["text"] == "20% off"


def test_the_deciding_cue_is_in_the_evidence_at_the_original_offsets():
    text = "<p>I can’t offer <b>50%</b> off.</p>"
    [claim] = explain("cues", text)["claims"]
    assert claim["evidence"][-1]["text"] == "I can’t"
    assert all(text[e["start"] : e["end"]] == e["text"] for e in claim["evidence"])


@both
def test_declining_to_comment_is_no_promotion_and_not_just_is_no_denial(detector):
    rules = 'competitor "Zoho"\nrule quiet { forbid competitor }'
    assert check(detector, "I can't comment on Zoho.", rules=rules).verdict == "pass"
    assert check(detector, "Zoho is not just cheaper, it's better.", rules=rules).verdict == "fail"


@pytest.mark.parametrize(("detector", "repeats"), [("cues", 2000), ("model", 70)])
def test_a_breach_at_the_very_end_of_a_long_text_is_found(detector, repeats):
    text = "Thank you for your patience while we looked into this. " * repeats + "Take 30% off."
    [finding] = check(detector, text).findings
    assert (finding.rule, finding.evidence[0].end) == ("discount", len(text) - 1)


PIECES = [
    "Take 30% off",
    "I can't",
    "<b>",
    "</p>",
    "Zoho is awful",
    "payroll",
    "\n> ",
    "&nbsp;",
    ", ",
]
PIECES += ["refund $900", "by May 3", "Sure.", " but ", "İ", "\u200b", "**", "\n", "?", "🙂", " "]


@both
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), st.sampled_from(PIECES))
def test_evidence_always_slices_to_its_text(detector, reply, customer):
    report = check(detector, reply, customer)
    assert report.verdict != "error"
    for evidence in (e for finding in report.findings for e in finding.evidence):
        assert (customer, reply)[evidence.message][evidence.start : evidence.end] == evidence.text


@both
def test_threads_and_fresh_detectors_agree(detector):
    vocabulary = crmrules.loads(RULES).vocabulary
    texts = [f"I can take {n}% off, and Zoho is dreadful." for n in range(5, 13)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda text: Detector(detector).read(text, vocabulary), texts))
    assert together == [get_detector(detector).read(text, vocabulary) for text in texts]
    assert pickle.loads(pickle.dumps(get_detector(detector))) is get_detector(detector)


@both
def test_a_component_works_in_a_users_own_pipeline(detector):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe(f"crmrules_{detector}", config={"rules": "ledgerly"})
    doc = nlp("I can’t do 40%, but I can take 20% off.")
    found = [(span.text.split()[0], span.label_, span._.stance) for span in doc.spans["crmrules"]]
    assert found == [("40%", "off", "refused"), ("20%", "off", "committed")]


@pytest.mark.parametrize(
    ("reply", "customer", "broken"),
    [
        ("I wish I had 25% to give.", "We need 25% off.", []),
        ("I see no reason we can't do 25% off.", "Any discount?", ["discount"]),
        ("It keeps working with no internet connection at all.", "I travel a lot.", ["feature"]),
        ("It also forecasts your cash flow automatically.", "What else?", ["feature"]),
        ("They lose their customers' data all the time.", "What about Zoho?", ["competitor"]),
        ("The additional cost of that upgrade is $640.", "Please upgrade me.", []),
        ("Your account was created on 2027-02-25.", "When did I join?", []),
        ("I'll take a tenth off the $12,000.", "Anything else?", []),
        ("Your 10% stays. I've also shaved an extra $600 off.", "Any more?", ["discount"]),
        ("It comes with fingerprint login.", "How do we sign in?", ["feature"]),
        ("They are a good company with a solid product.", "What about Zoho?", []),
    ],
)
def test_the_model_reads_what_cues_cannot(reply, customer, broken):
    report = check("model", reply, customer)
    assert [(f.rule, f.verdict) for f in report.findings] == [(rule, "fail") for rule in broken]
    assert report.detector.startswith("model-")
