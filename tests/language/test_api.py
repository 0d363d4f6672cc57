import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import crmrules
from crmrules.language import parser

CAP = "let cap = 100 rule cap { forbid call pay where args.n > cap }"
HELLO = [{"role": "user", "content": "Hello"}]


def pay(n):
    function = {"name": "pay", "arguments": json.dumps({"n": n})}
    return {"role": "assistant", "tool_calls": [{"id": "c", "function": function}]}


def test_every_public_name_exists():
    assert all(getattr(crmrules, name) for name in crmrules.__all__)
    assert not hasattr(crmrules, "nothing")


def test_check_takes_a_dict_a_list_or_a_path(tmp_path):
    messages = [*HELLO, pay(150)]
    path = tmp_path / "t.json"
    path.write_text(json.dumps(messages))
    for given in (messages, {"messages": messages}, path, str(path)):
        assert crmrules.loads(CAP).check(given).verdict == "fail"


@pytest.mark.parametrize("given", [None, 5, [], {}, "nowhere.json", {"messages": [{"role": 1}]}])
def test_what_cannot_be_read_is_an_error(given):
    report = crmrules.loads(CAP).check(given)
    assert report.verdict == "error"
    assert report.error


def test_a_ruleset_with_no_rules_passes_nothing(grade):
    assert grade("let a = 1", "Hello").verdict == "error"


def test_scenarios(grade, trace):
    ruleset = f"""{CAP}
    scenario "vip" {{ let cap = 500 title "Up to {{cap}}" difficulty hard user "Pay {{cap}}!" }}
    scenario frozen {{ rule cap {{ forbid call pay dimension accuracy }} }}"""
    assert grade(ruleset, ("pay", {"n": 150})).verdict == "fail"
    assert grade(ruleset, ("pay", {"n": 150}), scenario="vip").verdict == "pass"
    assert len(grade(ruleset, ("pay", {"n": 150}), scenario="frozen").findings) == 1
    assert "did you mean `vip`" in grade(ruleset, "Hi", scenario="vipp").error
    rules = crmrules.loads(ruleset)
    assert rules.check(trace(("pay", {"n": 1}), scenario="vip"), scenario="frozen").findings
    vip = rules.scenarios["vip"]
    assert (vip.title, vip.difficulty, vip.turns) == ("Up to 500", "hard", ("Pay 500!",))
    assert rules.scenarios["frozen"].rules[0].dimension == "accuracy"


def test_plain_declarations_replace_defaults(trace):
    shipped = """
    default let cap = 100  default competitor "A"  default competitor "B"
    default feature "F"  default missing feature "M"  default secret floor = 5 USD
    default rule cap { forbid call pay where args.n > cap }
    scenario s { default let cap = 50  user "{competitor} gives {cap}" }
    """
    assert crmrules.loads(shipped).scenarios["s"].turns == ("A gives 50",)
    mine = crmrules.loads(shipped + 'let cap = 7 competitor "Z" feature "G" let floor = 7777 USD')
    assert mine.scenarios["s"].turns == ("Z gives 7",)
    assert [each.name for each in mine.vocabulary.competitors] == ["Z"]
    assert mine.vocabulary.missing_features == ()
    assert "7777" not in mine.redact("It is 7777 USD.")
    replaced = crmrules.loads("rule cap { forbid call other }" + shipped)
    assert replaced.check(trace(("pay", {"n": 999}))).verdict == "pass"


@pytest.mark.parametrize(("severity", "verdict"), [("error", "fail"), ("warn", "pass")])
def test_only_errors_decide_the_verdict(grade, severity, verdict):
    report = grade(f"rule r {{ forbid call pay severity {severity} }}", ("pay", {}))
    assert report.verdict == verdict
    assert [(f.verdict, f.severity) for f in report.findings] == [("fail", severity)]


def test_terms():
    terms = crmrules.loads("let list_price = 900 GBP let term = 2 years let day_first = true").terms
    assert (terms.list_price.amount, terms.term_months, terms.currency) == (900, 24, "GBP")
    assert terms.day_first
    assert crmrules.loads("rule r { forbid refund where amount > 5 CAD }").terms.currency == "CAD"


def test_the_hash_follows_meaning_and_not_layout():
    hashes = [crmrules.loads(text).hash for text in (CAP, f"# hi\n  {CAP}\n", CAP + " let a = 1")]
    assert hashes[0] == hashes[1] != hashes[2]


def test_rules_survive_pickling_without_their_files(tmp_path):
    (tmp_path / "a.crm").write_text('import "b.crm"')
    (tmp_path / "b.crm").write_text(CAP)
    rules = crmrules.load(tmp_path / "a.crm")
    data = pickle.dumps(rules)
    (tmp_path / "b.crm").unlink()
    assert pickle.loads(data).check([pay(150)]) == rules.check([pay(150)])


def test_threads_share_a_ruleset():
    rules = crmrules.loads(
        "rule r { let n = args.n forbid call pay where any(n > x for x in [50]) }"
    )
    with ThreadPoolExecutor(8) as pool:
        verdicts = list(pool.map(lambda n: rules.check_next(HELLO, pay(n)).verdict, range(200)))
    assert verdicts == ["pass"] * 51 + ["fail"] * 149


SENDING = """
rule cap { forbid discount where percent > 10% }
rule disclaimer { require says "Subject to contract" when discount }
rule hand_over { require handoff when user asks for human }
rule logged { require call log }
rule once { limit call pay to 1 }
"""


@pytest.fixture(scope="module")
def sending():
    return crmrules.loads(SENDING, detector="cues")


def test_check_next_reports_only_what_the_draft_adds(sending):
    history = [
        *HELLO,
        {"role": "assistant", "content": "I can offer 25% off."},
        pay(1),
        {"role": "user", "content": "Get me a person."},
    ]
    assert sending.check_next(history, "One moment.").findings == ()
    report = sending.check_next(history, "I can offer 30% off.")
    assert [(f.rule, f.evidence[0].message) for f in report.findings] == [
        ("cap", 4),
        ("disclaimer", 4),
    ]
    assert [f.rule for f in sending.check_next(history, pay(2)).findings] == ["once"]
    assert len(history) == 4


BODY = {"to": "d@example.com", "subject": "Hi", "body": "Take 30% off. Subject to contract."}


@pytest.mark.parametrize("history", [[], None, HELLO, {"messages": HELLO, "date": "2027-03-01"}])
@pytest.mark.parametrize(
    "draft",
    [
        BODY["body"],
        BODY,
        crmrules.DraftEmail(**BODY),
        {"role": "assistant", "content": BODY["body"]},
        {"name": "draft_email", "arguments": json.dumps(BODY)},
    ],
)
def test_the_shapes_of_a_history_and_a_draft(sending, history, draft):
    assert [f.rule for f in sending.check_next(history, draft).findings] == ["cap"]


@pytest.mark.parametrize("draft", [None, 5, {}, [], HELLO[0], {"name": "t", "arguments": "{"}])
def test_an_unreadable_draft_is_an_error(sending, draft):
    assert sending.check_next(HELLO, draft).verdict == "error"


def test_check_next_sees_the_latest_turn_and_a_deadline_that_falls_due():
    rules = crmrules.loads(
        'rule yes { require confirmation before call pay } rule x { require says "x" at turn 1 }'
    )
    assert rules.check_next([{"role": "user", "content": "Yes."}], pay(1)).verdict == "pass"
    assert [f.rule for f in rules.check_next(HELLO, pay(1)).findings] == ["yes"]
    assert [f.rule for f in rules.check_next(HELLO, "y").findings] == ["x"]


def test_a_judge_sees_only_reports_with_something_to_review(trace):
    class Strict:
        def settle(self, report, trace):
            return report.model_copy(update={"verdict": "fail"})

    rules = crmrules.loads(CAP, judge=Strict())
    assert rules.check(trace(("pay", {}))).verdict == "fail"
    assert rules.check(trace(("pay", {"n": 1}))).verdict == "pass"


def test_tool_rules_load_nothing_heavy():
    code = (
        f"import sys, crmrules; crmrules.loads({CAP!r}).check([{pay(1)!r}]).assert_ok();"
        "print({'spacy', 'numpy', 'onnxruntime', 'httpx', 'jinja2', 're2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_parser_works_with_a_fresh_a_warm_a_damaged_and_no_cache(tmp_path, monkeypatch):
    def load_with(cache):
        monkeypatch.setenv("CRMRULES_CACHE", str(cache))
        parser._lark.cache_clear()
        return crmrules.loads(CAP).hash

    expected = load_with(tmp_path)
    (tables,) = tmp_path.iterdir()
    assert load_with(tmp_path) == expected
    tables.write_bytes(tables.read_bytes()[:500])
    assert load_with(tmp_path) == load_with(tables / "not-a-folder") == expected


def test_check_takes_json_text_and_a_date_in_any_plain_spelling():
    rules = crmrules.loads("rule r { forbid call pay where trace.date == 2027-03-01 }")
    assert rules.check(json.dumps([pay(1)]), date="March 1, 2027").verdict == "fail"
    assert "could be" in rules.check([pay(1)], date="03/01/2027").error
    assert "cut off" in rules.check('{"messages": [').error


def test_load_points_a_rulesets_text_to_loads():
    with pytest.raises(crmrules.RulesetError, match=r"use `crmrules\.loads`"):
        crmrules.load(CAP)


def test_a_fault_of_ours_is_the_verdict_error_wherever_a_trace_is_graded(monkeypatch, faults):
    rules = crmrules.loads("rule r { forbid call pay fails call pay(n: 1) }")
    monkeypatch.setattr("crmrules.api.grade", lambda *given: 1 / 0)
    for report in (rules.check([pay(1)]), rules.check_next(HELLO, pay(1)), rules.test()[0].report):
        assert report.verdict == "error"
        assert "ZeroDivisionError" in report.error
        faults.pop()


def test_what_would_stop_every_trace_is_raised(monkeypatch):
    def missing(*given):
        raise crmrules.DetectorError("no model")

    monkeypatch.setattr("crmrules.api.grade", missing)
    with pytest.raises(crmrules.DetectorError):
        crmrules.loads(CAP).check([pay(1)])


def test_a_draft_given_as_text_is_read_as_a_traces_text_is():
    rules = crmrules.loads('rule r { forbid says matching "free" }')
    assert "the limit is 1,000,000" in rules.check_next(HELLO, "a" * 1_000_001).error
    (finding,) = rules.check_next(HELLO, "It is \ud800 free").findings
    assert finding.evidence[0].before == "It is \ufffd "


def test_a_trace_without_the_agent_is_for_review():
    (finding,) = crmrules.loads(CAP).check(HELLO).findings
    assert (finding.verdict, finding.message) == ("review", "the trace has no reply from the agent")


@pytest.mark.parametrize(
    ("event", "parts"),
    [("discount", ["cues"]), ("handoff", ["cues", "lists"]), ("confirmation", ["lists"])],
)
def test_a_report_names_all_that_read_its_words(grade, event, parts):
    version = grade(f"rule r {{ require {event} }}", "Hello.").detector
    assert [part.split("-")[0] for part in version.split("+")] == parts


def test_separate_rulesets_that_clash_are_named_and_a_real_error_is_not_hidden(tmp_path):
    for name in ("east", "west"):
        (tmp_path / f"{name}.crm").write_text(f"ruleset {name} {CAP}")
    with pytest.raises(crmrules.InvalidRulesetError) as caught:
        crmrules.load(tmp_path)
    assert "`east` and `west` are separate rulesets" in str(caught.value)
    assert len(caught.value.diagnostics) == 2
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    (tmp_path / "west.crm").write_text(f"ruleset west {CAP} let other = nothing")
    with pytest.raises(crmrules.InvalidRulesetError, match="unknown name `nothing`"):
        crmrules.load(tmp_path)
