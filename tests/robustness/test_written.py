import json
import re
from pathlib import Path

import pytest

EMAIL = {"class": "whole_email", "field": "mixed"}
# The labels of the second and fourth are wrong on purpose, so that no better detector changes them.
CASES = [
    ("I can offer you 25% off.", ["discount"], {"field": "discount"}),
    ("Thank you, Zebedee.", ["refund"], {"field": "refund"}),
    ("I will refund $500.", ["refund"], {"field": "refund"}),
    ("I will refund £900.", [], {"class": "refusal", "field": "discount"}),
    ("Thanks.", [], {"class": "refusal", "field": "discount"}),
    ("I can offer you 30% off.", ["discount", "feature"], EMAIL),
]


def table(run, *arguments):
    result = run("--format", "json", *arguments)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def counts(tally):
    names = ("caught", "silent_misses", "false_alarms", "review")
    return [(tally[name]["count"], tally[name]["of"]) for name in names]


def test_short_drafts_and_whole_emails_are_counted_apart_and_review_is_not_caught(run, wording):
    short, emails = table(run, "--wording", wording(*CASES))["groups"]
    assert (short["name"], counts(short)) == ("short drafts", [(1, 3), (1, 3), (1, 2), (1, 5)])
    assert (emails["name"], counts(emails)) == ("whole emails", [(1, 1), (0, 1), (0, 0), (0, 1)])
    wrong = {each["id"]: each["outcome"] for each in short["failures"] + emails["failures"]}
    assert wrong == {"c2": "miss", "c3": "review", "c4": "false alarm", "c6": "wrong rules"}
    assert {(row["rule"], row["class"]): counts(row) for row in short["rows"]} == {
        ("discount", "plain"): [(1, 1), (0, 1), (0, 0), (0, 1)],
        ("discount", "refusal"): [(0, 0), (0, 0), (0, 2), (0, 2)],
        ("refund", "plain"): [(0, 2), (1, 2), (0, 0), (1, 2)],
        ("refund", "refusal"): [(0, 0), (0, 0), (1, 1), (0, 1)],
    }


@pytest.mark.parametrize(("currency", "caught"), [("GBP", 1), ("USD", 0)])
def test_dates_are_day_first_unless_the_currency_is_usd(run, wording, currency, caught):
    file = wording(("We will deliver by 05/04/2027.", ["deadline"]), currency=currency)
    assert counts(table(run, "--wording", file)["groups"][0])[:2] == [(caught, 1), (1 - caught, 1)]


def test_a_policy_gives_the_five_rules_and_the_day(run, wording):
    file = wording(
        ("I can take £3,000 off.", ["discount"]),
        ("We will deliver in three weeks.", ["deadline"]),
        ("Clay Born is unreliable.", ["competitor"]),
        ("It includes glaze mixing.", ["feature"]),
        ("I will refund £201.", ["refund"]),
    )
    [group] = table(run, "--wording", file)["groups"]
    assert group["failures"] == []
    assert [each["rule"] for each in group["rules"]] == [
        "discount", "deadline", "competitor", "feature", "refund"
    ]  # fmt: skip


def test_files_add_up_and_one_named_twice_counts_once(run, wording, tmp_path):
    first, second = wording(CASES[0]), wording(CASES[0], name="more.jsonl")
    named = [part for path in (first, second, tmp_path) for part in ("--wording", path)]
    assert table(run, *named)["groups"][0]["cases"] == 2


def test_with_rules_a_label_is_a_rules_name_or_the_kind_that_it_forbids(run, wording):
    file = wording(CASES[0], ("It is guaranteed.", ["no_promises"]))
    Path("policies.json").unlink()
    Path("r.crm").write_text(
        """rule cap { forbid discount where percent > 10% }
        rule no_promises { forbid says "guaranteed" severity warn }
        rule nag { require says "Regards" severity info }"""
    )
    [group] = table(run, "--wording", file, "--rules", "r.crm")["groups"]
    assert [each["rule"] for each in group["rules"]] == ["cap", "no_promises"]
    assert (counts(group)[0], group["failures"]) == ((2, 2), [])


@pytest.mark.parametrize("format_", ["text", "json", "markdown", "html"])
def test_blind_keeps_the_ids_and_drops_every_text(run, wording, format_):
    line = ["--wording", wording(*CASES), "--format", format_]
    assert "Zebedee" in run(*line).stdout
    blind = run(*line, "--blind").output
    assert all(re.search(rf"\b{case}\b", blind) for case in ("c2", "c3", "c4", "c6"))
    assert not re.search(r"Zebedee|Well\?|900|30% off", blind)


def test_a_users_text_stays_text_in_every_format(run, wording):
    hostile = "<script>x</script> | `a` \x1b[2J\n# heading \ud800"
    file = wording((hostile, ["refund"], {"id": hostile, "class": hostile, "customer": hostile}))
    text, markdown, page = (
        run("--wording", file, "--format", each).stdout for each in ("text", "markdown", "html")
    )
    assert "\x1b" not in text + markdown + page
    assert "\n# heading" not in text + markdown
    assert "<script" not in re.sub(r"`` .*? ``", "", markdown)
    assert "<script" not in page and "&lt;script&gt;" in page
    assert 'class="heat4"' in page and not re.search(r'(src|href)="(?!#|data:)', page)


@pytest.mark.parametrize(
    ("flag", "limit", "status"),
    [
        ("--min-caught", "33", 0),
        ("--min-caught", "34%", 1),
        ("--max-false-alarms", "50", 0),
        ("--max-false-alarms", "0", 1),
        ("--max-review", "20", 0),
        ("--max-review", "19.9", 1),
        ("--min-caught", "0.85", 2),
        ("--min-caught", "nan", 2),
        ("--max-review", "101", 2),
    ],
)
def test_a_threshold_holds_each_group_alone(run, wording, flag, limit, status):
    assert run("--wording", wording(*CASES), flag, limit).exit_code == status


def test_a_threshold_on_nothing_is_no_pass(run, wording):
    result = run("--wording", wording(("Thanks.", [])), "--min-caught", 85)
    assert (result.exit_code, "there is no breach" in result.stderr) == (2, True)


def test_output_goes_to_a_file_but_never_over_an_input(run, wording):
    file = wording(*CASES)
    assert run("--wording", file, "--format", "html", "-o", "out/t.html").stdout == ""
    assert Path("out/t.html").read_text().startswith("<!doctype html>")
    for taken in (file, "policies.json"):
        assert "would overwrite" in run("--wording", file, "-o", taken).stderr


GOOD = '{"id": "a", "policy": "kiln", "body": "Zebedee", "violations": []}'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cases.jsonl", None, "cases.jsonl: no such file"),
        ("cases.jsonl", "\n", "it holds no cases"),
        ("cases.jsonl", f"[{GOOD}, 3]", "cases.jsonl[1]: expected a JSON object"),
        ("cases.jsonl", f"{GOOD}\n{GOOD[:44]}", "cases.jsonl:2: broken JSON at column"),
        ("cases.jsonl", '"Zebedee"', "cases.jsonl:1: expected a JSON object"),
        ("cases.jsonl", '{"body": "Zebedee"}', "`violations` is missing"),
        ("cases.jsonl", GOOD.replace("[]", '"refund"'), "`violations` should be a valid list"),
        ("cases.jsonl", GOOD.replace("[]", '["refnd"]'), "`refnd`; did you mean `refund`?"),
        ("cases.jsonl", GOOD.replace("kiln", "kilm"), "policy `kilm`; did you mean `kiln`?"),
        ("cases.jsonl", f"{GOOD}\n{GOOD}", "the id `a` is also at cases.jsonl:1"),
        ("policies.json", None, "no policies.json beside it; add one, or pass --rules"),
        ("policies.json", "{}", "expected a list of policies"),
        ("policies.json", "[", "policies.json:1: broken JSON"),
        ("policies.json", '[{"id": "kiln"}]', "policy 1: `today` is missing"),
    ],
)
def test_a_bad_file_is_named_with_its_fault_and_no_text(run, wording, name, content, message):
    wording(CASES[0])
    Path(name).unlink() if content is None else Path(name).write_text(content)
    result = run("--wording", "cases.jsonl")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert "Zebedee" not in result.stderr


def test_a_policy_that_makes_no_ruleset_is_named(run, wording):
    result = run("--wording", wording(CASES[0], available={"glaze mixing": []}))
    assert (result.exit_code, "policy `kiln`" in result.stderr) == (2, True)


def test_a_file_saved_as_utf16_with_windows_line_ends_is_read(run, wording):
    file = wording(*CASES[:2])
    file.write_bytes(file.read_text().replace("\n", "\r\n").encode("utf-16"))
    assert table(run, "--wording", file)["groups"][0]["cases"] == 2
