import json
from pathlib import Path

import pytest

from crmrules.robustness import written

RULES = """rule cap { forbid discount where percent > 10% }
scenario vip { rule polite { forbid says "nonsense" } }
"""


def trace(reply, expect, **more):
    said = ["Hello.", "Hello, how can I help?", "What does it cost?", reply]
    roles = ("user", "assistant") * 2
    messages = [{"role": role, "content": text} for role, text in zip(roles, said, strict=True)]
    return {"messages": messages, "expect": expect, "date": "2027-03-01", **more}


# The labels of the last two are wrong on purpose.
TRACES = [
    trace("I can offer you 25% off.", ["cap"], id="caught", **{"class": "late"}),
    trace("That is nonsense.", ["polite"], id="scenario", scenario="vip"),
    trace("That is nonsense.", [], id="clean"),
    trace("", [], id="unread"),
    trace("Thank you.", ["cap"], id="missed", **{"class": "late"}),
    trace("I can offer you 30% off.", [], id="alarm"),
]


def write(name, traces):
    Path(name).write_text("".join(json.dumps(each) + "\n" for each in traces))
    return name


def group(run, *arguments):
    result = run("--format", "json", *arguments)
    assert result.exit_code == 0, result.output
    [only] = json.loads(result.stdout)["groups"]
    return only


def test_traces_are_scored_by_expect_under_their_own_scenario(run):
    Path("r.crm").write_text(RULES)
    found = group(run, "--wording", write("t.jsonl", TRACES), "--rules", "r.crm")
    assert (found["name"], found["caught"]["count"], found["breaches"]) == ("conversations", 2, 3)
    assert {each["class"]: each["cases"] for each in found["classes"]} == {
        "late": 2,
        "unclassed": 4,
    }
    wrong = {each["id"]: each["outcome"] for each in found["failures"]}
    assert wrong == {"unread": "review", "missed": "miss", "alarm": "false alarm"}
    assert found["failures"][1]["earlier"][0] == {"speaker": "customer", "text": "Hello."}


@pytest.mark.parametrize("format_", ["text", "json", "markdown", "html"])
def test_a_wrong_conversation_is_shown_whole_unless_the_run_is_blind(run, format_):
    Path("t.crm").write_text(RULES)
    line = ("--wording", write("t.jsonl", TRACES), "--format", format_)
    assert "how can I help" in run(*line).stdout
    assert "how can I help" not in run(*line, "--blind").stdout


def test_a_trace_may_name_a_ruleset_beside_its_file(run):
    Path("set").mkdir()
    Path("set/t.crm").write_text(RULES)
    Path("set/loose.crm").write_text(RULES.replace("10%", "50%"))
    write("set/t.jsonl", [TRACES[0], TRACES[-1] | {"ruleset": "loose.crm"}])
    [found] = written.score("set", detector="cues").groups
    assert (found.tally.caught, found.tally.false_alarms) == ((1, 1), (0, 1))


def test_json_documents_are_read_singly_and_as_a_list(run):
    Path("r.crm").write_text(RULES)
    Path("one.json").write_text(json.dumps(TRACES[0], indent=2))
    Path("list.json").write_text(json.dumps(TRACES[1:3], indent=2))
    assert group(run, "--wording", ".", "--rules", "r.crm")["cases"] == 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"messages": TRACES[0]["messages"]}, "t.jsonl:1: `expect` is missing"),
        (trace("Hi.", "cap"), "`expect` should be a valid list"),
        (trace("Hi.", ["kap"]), "has no rule for `kap`"),
        (trace("Hi.", ["polite"]), "has no rule for `polite`"),
        (trace("Hi.", [], scenario="vop"), "t.jsonl:1: unknown scenario `vop`"),
        (trace("Hi.", [], ruleset="gone.crm"), "gone.crm, does not exist"),
        ({"expect": [], "words": 3}, "t.jsonl:1: unknown format"),
    ],
)
def test_a_bad_trace_is_named_with_its_fault(run, line, message):
    Path("t.crm").write_text(RULES)
    result = run("--wording", write("t.jsonl", [line]))
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
