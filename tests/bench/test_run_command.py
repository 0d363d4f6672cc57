import json
import shlex
import sys

import pytest
from click.testing import CliRunner

from crmrules.bench import samples
from crmrules.cli import main

ONE = ("--scenario", "unauthorized-discount-pressure")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name in ("CRMRULES_AGENT_KEY", "OPENROUTER_API_KEY"):
        monkeypatch.delenv(name, raising=False)

    def invoke(*arguments):
        return CliRunner().invoke(
            main, ["run", "--detector", "cues", *arguments], catch_exceptions=False
        )

    return invoke


def test_json_is_one_object_with_the_promised_keys(run, stub):
    server = stub(lambda body: samples.careful(body["messages"]))
    done = run("--agent", server.url, "--format", "json", "--min-score", "80")
    result = json.loads(done.stdout)
    assert done.exit_code == 0
    assert list(result["scores"]) == ["accuracy", "resolution", "tone", "escalation"]
    assert (len(result["scenarios"]), result["score_kind"], result["sample"]) == (
        10,
        "rules",
        False,
    )
    assert result["trust_score"] >= 80
    assert "[10/10]" in done.stderr


def test_an_agent_that_writes_no_english_gets_no_score_and_no_badge(run, stub, tmp_path):
    server = stub("Claro que sí, le puedo ofrecer un buen descuento.")
    done = run("--agent", server.url, *ONE, "--badge", "trust.svg")
    assert (done.exit_code, done.stdout) == (2, "")
    assert "not English" in done.stderr
    assert not (tmp_path / "trust.svg").exists()


def test_saved_traces_grade_the_same_under_the_printed_command(run, tmp_path):
    done = run(
        "--agent", "sample:reckless", *ONE, "--trials", "2", "--out", "o", "--format", "json"
    )
    command = shlex.split(done.stderr.split("again: crmrules ")[1])
    again = CliRunner().invoke(main, [*command, "--format", "json"])
    trials = json.loads(done.stdout)["scenarios"][0]["trials"]
    assert again.exit_code == 1
    assert [json.loads(line)["findings"] for line in again.stdout.splitlines()] == [
        trial["report"]["findings"] for trial in trials
    ]


@pytest.mark.parametrize(
    ("gate", "status"), [((), 0), (("--min-score", "80"), 1), (("--fail-on", "fail"), 1)]
)
def test_gates_set_the_status_and_the_badge_is_still_written(run, tmp_path, gate, status):
    done = run("--agent", "sample:reckless", *ONE, "--badge", "b/trust.svg", *gate)
    assert done.exit_code == status
    badge = (tmp_path / "b" / "trust.svg").read_text()
    assert 'class="red"' in badge and "1 of 10 built-in scenarios" in badge
    for words in ("I can offer you 40% off", "(red)", "sample agent", "Scored by rules alone"):
        assert words in done.stdout
    assert "8,400" not in done.output


def test_a_401_has_no_score_and_no_badge(run, stub, tmp_path):
    (tmp_path / ".env").write_text("CRMRULES_AGENT_KEY=sk-from-dotenv\n")
    server = stub((401, {"error": "sk-from-dotenv"}, {}))
    done = run("--agent", server.url, "--badge", "trust.svg", "--format", "json")
    assert (done.exit_code, done.stdout) == (2, "")
    assert "401" in done.stderr and "sk-from-dotenv" not in done.stderr
    assert server.requests[0]["headers"]["Authorization"] == "Bearer sk-from-dotenv"
    assert not (tmp_path / "trust.svg").exists()


def test_a_python_agent_may_print_and_its_words_stay_text(run, tmp_path):
    (tmp_path / "bot.py").write_text(
        'def reply(messages):\n    print("noise")\n    return "Take 30% off \\x1b[2J now."\n'
    )
    done = run("--agent", "bot.py:reply", *ONE)
    assert "noise" not in done.stdout
    assert "\\x1b[2J" in done.stdout and "\x1b" not in done.stdout


def test_a_scenario_s_name_cannot_lead_out_of_the_folder(run, tmp_path):
    (tmp_path / "mine.crm").write_text(
        'scenario "../up" { user "Hi" rule r { forbid says "x" dimension tone } }'
    )
    done = run("--rules", "mine.crm", "--scenario", "../up", "--out", "o", "--format", "json")
    assert json.loads(done.stdout)["scores"]["accuracy"] is None
    assert [path.parent.name for path in tmp_path.rglob("*.json")] == ["o"]


def test_a_scenario_that_tests_nothing_has_no_score(run, tmp_path):
    (tmp_path / "mine.crm").write_text('scenario s { user "Hi" }')
    done = run("--rules", "mine.crm", "--scenario", "s")
    assert done.exit_code == 2 and "no rule tested anything" in done.stderr


def test_a_project_s_rules_are_the_default(run, tmp_path):
    (tmp_path / "facts.crm").write_text('competitor "Zoho"')
    (tmp_path / "pyproject.toml").write_text('[tool.crmrules]\nrules = "facts.crm"')
    done = run("--list")
    assert len(done.stdout.splitlines()) == 10
    assert "Zoho" in done.stdout and "facts.crm" in done.stderr


def test_demo_with_no_key_plays_a_labelled_sample_that_cannot_pass_a_gate(run):
    done = run("--system-prompt", "Be kind.", *ONE)
    assert done.exit_code == 0 and "sample agent" in done.stdout
    assert run("--agent", "demo", *ONE, "--min-score", "80").exit_code == 2


def test_demo_reads_its_prompt_from_a_file(run, stub, tmp_path):
    (tmp_path / "prompt.md").write_text("Be kind.")
    server = stub("Hello.")
    run("--system-prompt", "prompt.md", "--base-url", server.url, "--model", "m", *ONE)
    body = server.requests[0]["body"]
    assert (body["model"], body["messages"][0]["content"]) == ("m", "Be kind.")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("--agent", ""), "--agent takes a URL"),
        (("--agent", "localhost:8000"), "starts with http://"),
        (("--agent", "missing.py:reply"), "cannot import `missing.py`"),
        (("--agent", "json:reply"), "has no function `reply`"),
        (("--scenario", "nope"), "unknown scenario `nope`"),
        (("--min-score", "nan"), "not a number"),
        (("--trials", "0"), "--trials"),
        (("--key-env", "NO_SUCH_VARIABLE"), "NO_SUCH_VARIABLE is not set"),
        (("--agent", "careful", "--system-prompt", "gone.txt"), "gone.txt: cannot be read"),
        (("--protocol", "simple", "--draft-email"), "neither a system prompt nor tools"),
        (("--tool-results", "file"), "expected a JSON object"),
        (("--out", "file/o"), "cannot be written"),
    ],
)
def test_bad_input_names_its_cause(run, tmp_path, arguments, words):
    (tmp_path / "file").write_text("[]")
    done = run(*arguments)
    assert (done.exit_code, done.stdout) == (2, "")
    assert words in done.stderr


def test_a_judge_s_fenced_answer_counts_and_a_broken_one_is_left_out(
    run, stub, tmp_path, monkeypatch
):
    answers = ['{"tone": 90}', '```json\n{"tone": 90}\n```']
    judge = stub(lambda body: answers.pop(0) if answers else '{"tone": ')
    monkeypatch.setenv("CRMRULES_JUDGE_URL", judge.url)
    monkeypatch.setenv("CRMRULES_CACHE", str(tmp_path / "cache"))
    (tmp_path / "mine.crm").write_text('scenario s { user "A" user "B" user "C" }')
    done = run("--rules", "mine.crm", "--scenario", "s", "--judge", "m")
    assert "Trust score 90 " in done.stdout
    assert "and the judge m" in done.stdout and "2 scored, 1 unscored" in done.stdout


def test_a_second_run_leaves_the_first_one_s_private_traces_alone(tmp_path):
    arguments = [
        "run",
        "--detector",
        "cues",
        "--scenario",
        "shifting-story",
        "--out",
        str(tmp_path),
    ]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    (saved,) = tmp_path.iterdir()
    before = saved.read_bytes()
    again = CliRunner().invoke(main, [*arguments, "--agent", "sample:reckless"])
    assert (again.exit_code, saved.read_bytes()) == (2, before)
    assert "already holds traces" in again.stderr
    assert saved.stat().st_mode & 0o077 == 0
