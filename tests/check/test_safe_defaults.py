"""Files are written whole or not at all, and nothing is passed over in silence."""

import json
import os
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

import crmrules
from crmrules import batch, machine
from crmrules.cli import main
from crmrules.traces import files


def run(*words):
    return CliRunner().invoke(main, words, catch_exceptions=False)


@pytest.mark.parametrize("given", [["fial.json"], ["pass.json", "fial.json"], ["error.json"]])
def test_a_bad_input_does_not_replace_a_good_report(check, project, given):
    (project / "out.json").write_text("good")
    result = check(*given, "-o", "out.json")
    assert (result.exit_code, (project / "out.json").read_text()) == (2, "good")
    assert given[-1] in result.stderr
    assert not list(project.glob(".*.part"))


def test_a_report_keeps_its_link_and_its_permissions(check, project):
    (project / "real.json").touch(0o600)
    (project / "out.json").symlink_to("real.json")
    result = check("fail.json", "error.json", "-o", "out.json")
    assert len((project / "real.json").read_text().splitlines()) == 2
    assert (project / "real.json").stat().st_mode & 0o777 == 0o600
    assert "error.json: broken JSON" in result.stderr


def test_a_full_disk_leaves_a_ruleset_as_it_was(project, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (project / "a.crm").write_text(text := "rule   r{forbid call a}")
    monkeypatch.setattr(os, "fsync", full)
    result = run("fmt", "a.crm")
    assert (result.exit_code, (project / "a.crm").read_text()) == (2, text)
    assert "No space left" in result.stderr
    assert not list(project.glob(".*.part"))


def test_a_folder_s_skipped_files_are_named(check, project):
    (project / "chat.txt").write_text("I can offer you 25% off.")
    assert "skipped chat.txt" in check(".").stderr


def test_junit_names_are_unique(check):
    cases = ElementTree.fromstring(check(*["fail.json"] * 3, format="junit").stdout).iter(
        "testcase"
    )
    assert [case.get("name") for case in cases] == ["fail", "fail (2)", "fail (3)"]


def test_sarif_leaves_the_line_hash_to_github(check):
    (result,) = json.loads(check("fail.json", format="sarif").stdout)["runs"][0]["results"]
    assert list(result["partialFingerprints"]) == ["crmrulesFinding/v1"]


def test_a_run_in_which_no_prose_could_be_read_exits_with_2(check, project):
    (project / "cap.crm").write_text("rule cap { forbid discount where percent > 10% }")
    replies = {"es": "Claro, le dejo la suscripción a mitad de precio.", "en": "Thanks, goodbye."}
    for name, text in replies.items():
        (project / f"{name}.json").write_text(json.dumps([{"role": "assistant", "content": text}]))
    rules = ("--rules", "cap.crm", "--detector", "cues")
    assert check("es.json", rules=rules).exit_code == 2
    assert check("es.json", "en.json", rules=rules).exit_code == 0
    assert check("es.json").exit_code == 0


def test_one_finding_is_set_aside_and_keeps_its_reason(check, project):
    words = ["fail.json", "review.json", "--rules", "shop.crm", "--baseline", "known.jsonl"]
    several = run("baseline", *words, "--reason", "Finance agreed.")
    assert several.exit_code == 2
    assert "2. review: small_gesture" in several.stderr
    assert not (project / "known.jsonl").exists()
    assert run("baseline", *words, "--reason", "Finance agreed.", "--finding", "1").exit_code == 0
    result = check("fail.json", "review.json", "--baseline", "known.jsonl")
    assert result.verdicts == ["pass", "review"]
    assert result.results[0]["baselined"][0]["reason"] == "Finance agreed."
    assert run("baseline", *words, "--reason", "A test.").exit_code == 0
    assert check("fail.json", "review.json", "--baseline", "known.jsonl").verdicts == ["pass"] * 2


def test_a_large_batch_moves_to_workers_with_the_same_results(project, sending, monkeypatch):
    (project / "many.jsonl").write_text("\n".join(json.dumps(sending(n, n)) for n in range(300)))
    rules, asked = crmrules.load("shop.crm"), []
    alone = list(batch.grade(rules, files.records(["many.jsonl"])))
    monkeypatch.setattr(machine, "room_for_workers", lambda: asked.append(2) or 2)
    assert len(list(batch.grade(rules, files.records(["pass.json"]), jobs=None))) == 1
    assert not asked
    monkeypatch.setattr(batch, "_START_SECONDS", -60)
    assert list(batch.grade(rules, files.records(["many.jsonl"]), jobs=None)) == alone
    assert asked


def test_workers_are_limited_by_free_memory(monkeypatch):
    import psutil

    size, memory = psutil.Process().memory_info().rss, psutil.virtual_memory()
    monkeypatch.setattr(machine, "cores", lambda: 64)
    monkeypatch.setattr(machine, "_limits", lambda name: [])
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory._replace(available=4.4 * size))
    assert machine.room_for_workers() == 3
