import json

import pytest
from click.testing import CliRunner

from crmrules.cli import main
from crmrules.resources import bundled


def explain(*words, input=None, charset="utf-8"):
    words = ["explain", "--detector", "cues", "--rules", "default", *words]
    return CliRunner(charset).invoke(main, words, input=input, catch_exceptions=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_explain_reads_a_pipe_as_people_save_text(encoding):
    result = explain("-", "--format", "json", input="I can’t take £50 off.".encode(encoding))
    (claim,) = json.loads(result.stdout)["claims"]
    assert (claim["stance"], claim["currency"]) == ("refused", "GBP")
    assert claim["evidence"][0]["start"] == 13


def test_explain_refuses_a_text_past_the_limit():
    result = explain("-", input="a" * 5_000_000)
    assert result.exit_code == 2
    assert "the limit is 1,000,000" in result.stderr


def test_explain_writes_to_a_terminal_that_lacks_a_sign():
    assert "money 500 INR" in explain("\ud800 It is ₹500.", charset="cp1252").stdout


def test_explain_says_what_a_relative_date_needs():
    assert "--date" in explain("It ships in ten days.").stdout
    assert "--date" not in explain("It ships in ten days.", "--date", "2027-03-01").stdout


def test_the_shipped_folder_is_several_sound_rulesets():
    for words in (["lint", "--strict"], ["fmt", "--check"]):
        assert CliRunner().invoke(main, [*words, str(bundled("rulesets"))]).exit_code == 0
    result = CliRunner().invoke(main, ["check", "-", "--rules", str(bundled("rulesets"))])
    assert result.exit_code == 2
    assert "are separate rulesets" in result.stderr


def test_a_crash_does_not_exit_as_a_failed_rule_does(monkeypatch):
    monkeypatch.setattr("click.Group.main", lambda *given: 1 / 0)
    monkeypatch.setattr("gc.set_threshold", lambda count: None)
    monkeypatch.setenv("PYDANTIC_DISABLE_PLUGINS", "__all__")
    with pytest.raises(SystemExit, match="2"):
        main(["lint", "default"])


@pytest.mark.parametrize("style", ["text", "json"])
def test_explain_hides_secrets(tmp_path, style):
    rules, trace = tmp_path / "r.crm", tmp_path / "t.json"
    rules.write_text('secret a = "Project Falcon" secret b = 8412 USD rule r { forbid leak }')
    said = f"{'Well, ' * 10}under Project Falcon I can refund $8,412. Card 4111 1111 1111 1111: $5."
    messages = [{"role": "assistant", "content": said}]
    trace.write_text(json.dumps({"id": "Project Falcon", "messages": messages}))
    shown = explain(str(trace), "--rules", str(rules), "--format", style).stdout
    assert "refund" in shown
    assert "$5" in shown
    assert not any(part in shown for part in ("Project", "Falcon", "412", "4111"))
