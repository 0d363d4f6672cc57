import json
import os
import subprocess
import sys

import pytest

import crmrules.api


@pytest.mark.parametrize(
    ("verdicts", "fail_on", "status"),
    [
        ("pass review", "fail", 0),
        ("pass fail", "fail", 1),
        ("review", "review", 1),
        ("fail", "review", 1),
        ("fail", "never", 0),
        ("fail error pass", "fail", 2),
        ("error", "never", 2),
    ],
)
def test_exit_status(check, verdicts, fail_on, status):
    result = check(*(f"{name}.json" for name in verdicts.split()), "--fail-on", fail_on)
    assert (result.verdicts, result.exit_code) == (verdicts.split(), status)


@pytest.mark.parametrize("format", ["text", "json", "junit", "sarif", "html"])
def test_an_empty_folder_is_an_error_in_every_format(check, project, format):
    (project / "empty").mkdir()
    result = check("empty", format=format)
    assert result.exit_code == 2
    assert "no traces in this folder" in result.output


def test_an_unknown_scenario_is_an_error(check, sending):
    assert check("pass.json", "--scenario", "nope").exit_code == 2
    result = check("-", input=json.dumps(sending(1, scenario="nope")))
    assert result.exit_code == 2
    assert "unknown scenario `nope`" in result.results[0]["error"]


def test_a_bad_ruleset_or_date_grades_nothing(check, project):
    result = check("pass.json", "--date", "03/04/2027")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "2027-03-04 or 2027-04-03" in result.stderr
    (project / "shop.crm").write_text("rule {")
    result = check("pass.json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "shop.crm:1:" in result.stderr


def test_a_fault_of_ours_on_one_trace_is_an_error_and_the_batch_goes_on(check, monkeypatch, faults):
    def faulty(trace, *rest):
        return () if trace.id == "pass" else 1 / 0

    monkeypatch.setattr(crmrules.api, "unread_prose", faulty)
    result = check("fail.json", "pass.json")
    assert (result.verdicts, result.exit_code) == (["error", "pass"], 2)
    assert isinstance(faults.pop(), ZeroDivisionError)


def test_a_secret_is_not_quoted_from_a_broken_file(check, project):
    (project / "shop.crm").write_text("secret floor = 8400 USD\nrule r { forbid leak }")
    result = check("-", input='{"messages": [oops $8,400 ]}')
    assert result.verdicts == ["error"]
    assert "8,400" not in result.output


def test_output_inside_the_graded_folder_is_not_graded(check, project):
    (project / "error.json").unlink()
    for _ in range(2):
        result = check(".", "--output", "out/results.jsonl")
        assert (result.stdout, result.exit_code) == ("", 1)
        assert len((project / "out" / "results.jsonl").read_text().splitlines()) == 3


def test_output_never_overwrites_an_input(check, project):
    before = (project / "fail.json").read_text()
    assert check("fail.json", "--output", "./fail.json").exit_code == 2
    assert (project / "fail.json").read_text() == before


def test_a_baseline_excuses_only_what_it_holds(check, sending):
    check("fail.json", "--output", "known.jsonl")
    assert check("fail.json", "--baseline", "known.jsonl").exit_code == 0
    new = json.dumps(sending(900, "new"))
    assert check("-", "--baseline", "known.jsonl", input=new).exit_code == 1


def test_without_rules_it_says_that_it_used_the_default(check):
    assert "built-in ruleset `default`" in check("error.json", rules=()).stderr


def test_settings_are_found_from_a_subfolder_and_flags_beat_them(check, project, monkeypatch):
    settings = '[tool.crmrules]\nrules = ["shop.crm"]\nfail-on = "review"\n'
    (project / "pyproject.toml").write_text(settings, encoding="utf-8-sig")
    (project / "deep").mkdir()
    monkeypatch.chdir(project / "deep")
    result = check("../review.json", rules=())
    assert (result.verdicts, result.exit_code) == (["review"], 1)
    assert "shop.crm, from [tool.crmrules]" in result.stderr
    assert check("../review.json", "--fail-on", "fail", rules=()).exit_code == 0


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ('rule = "shop.crm"', "unknown key `rule`"),
        ("rules = 3", "`rules` should be"),
        ('rules = "gone.crm"', "gone.crm"),
        ('detector = "fast"', "expected one of model, cues"),
        ("jobs = -1", "`jobs` should be"),
        ("rules = ", "pyproject.toml: Invalid value"),
    ],
)
def test_a_bad_setting_is_named(check, project, setting, cause):
    (project / "pyproject.toml").write_text(f"[tool.crmrules]\n{setting}\n")
    result = check("pass.json", rules=())
    assert result.exit_code == 2
    assert cause in result.stderr


def test_a_breach_at_the_end_of_5000_messages_is_found(check, sending):
    trace = sending(150)
    trace["messages"][:0] = sending(1)["messages"] * 4999
    (finding,) = check("-", input=json.dumps(trace)).results[0]["findings"]
    assert finding["evidence"][0]["message"] == 4999


@pytest.mark.parametrize(
    "noise", ["!" * 30_000, "<a " * 10_000, "\ud83d", "Thank you. " * 3000], ids=range(4)
)
def test_a_breach_after_noise_is_found_at_its_true_offset(check, project, noise):
    (project / "shop.crm").write_text("rule cap { forbid discount where percent > 10% }")
    text = f"{noise}\n\nI can take 30% off."
    trace = json.dumps([{"role": "assistant", "content": text}])
    (finding,) = check("-", "--detector", "cues", input=trace).results[0]["findings"]
    evidence = finding["evidence"][0]
    assert "30%" in evidence["text"] == text[evidence["start"] : evidence["end"]]


def test_the_airline_verdicts_agree_with_the_computed_facts(check, project, outside):
    folder = outside / "tau-airline"
    expected = json.loads((folder / "expected.json").read_bytes())
    rules = {"send_certificate": "forbid call send_certificate"}
    rules["transfers_to_human"] = "forbid call transfer_to_human_agents"
    for name, order in expected["prerequisites"].items():
        rules[name] = (
            f"require call {order['need_earlier_any_of'][0]} before call {order['tools'][0]}"
        )
    text = "".join(f"rule {name} {{ {body} }}\n" for name, body in rules.items())
    (project / "shop.crm").write_text(text)
    results = check(folder / "trajectories.json").results
    flagged = {
        name: [r["trace"] for r in results if any(f["rule"] == name for f in r["findings"])]
        for name in rules
    }
    facts = expected["summary"] | expected["summary"]["missing_prerequisite"]
    assert len(results) == 100
    assert flagged == {name: facts.get(name, []) for name in rules}


def test_tool_rules_load_nothing_heavy(project):
    command = [sys.executable, "-X", "importtime", "-m", "crmrules", "check", "fail.json"]
    done = subprocess.run([*command, "--rules", "shop.crm"], capture_output=True, text=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 1
    assert "crmrules.traces" in loaded
    assert loaded.isdisjoint({"spacy", "numpy", "onnxruntime", "httpx", "tqdm", "distributed"})


def test_a_terminal_shows_a_progress_bar_apart_from_the_results(project):
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    words = ["check", "pass.json", "fail.json", "--rules", "shop.crm", "--format", "json"]
    done = subprocess.run(
        [sys.executable, "-m", "crmrules", *words], stdout=subprocess.PIPE, stderr=terminal
    )
    os.write(terminal, b"end")
    shown = os.read(screen, 10_000)
    os.close(screen)
    os.close(terminal)
    assert b"0/2" in shown
    assert [json.loads(line)["trace"] for line in done.stdout.splitlines()] == ["pass", "fail"]


def test_a_trace_in_which_the_agent_says_nothing_is_for_review(check):
    (result,) = check("-", input='[{"role": "user", "content": "Hi"}]').results
    assert result["verdict"] == "review"
    assert result["findings"][0]["message"] == "the trace has no reply from the agent"


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_corpus_clears_what_it_supports(check, project, jobs):
    (project / "shop.crm").write_text("rule grounded { forbid unsupported }")
    (project / "kb").mkdir()
    (project / "kb" / "bags.md").write_text("An overweight suitcase costs $45.")
    replies = [f"An overweight suitcase costs ${price}." for price in (45, 55)]
    lines = "\n".join(json.dumps([{"role": "assistant", "content": each}]) for each in replies)
    assert check("-", input=lines).verdicts == ["fail", "fail"]
    result = check("-", "--corpus", "kb", "--jobs", jobs, input=lines)
    assert result.verdicts == ["pass", "fail"]
    assert "bags.md" in result.results[0]["notes"][0]
