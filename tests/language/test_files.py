import json

import pytest
from click.testing import CliRunner

import crmrules
from crmrules.cli import main

RULE = 'rule r {\n  forbid call pay where args.to == "Zoë"\n  because "No."\n}\n'


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments, **options: CliRunner().invoke(
        main, arguments, catch_exceptions=False, **options
    )


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.mark.parametrize(
    "data",
    [
        *(RULE.encode(e) for e in ("utf-8-sig", "utf-16", "utf-32")),
        RULE.replace("\n", "\r\n").encode("cp1252"),
        RULE.replace('"Zoë"', "“Zoë”").replace('"No."', "„No.“").replace("  ", "\xa0\t").encode(),
    ],
)
def test_files_as_people_save_them(write, data):
    assert crmrules.load(write("a.crm", data)).hash == crmrules.loads(RULE).hash


@pytest.mark.parametrize("data", [b"\x81\x8d\xff", b"\x89PNG\r\n\x1a\n\0\0", b"\xff\xfe\0"])
def test_a_file_that_is_not_text_is_refused(write, data):
    with pytest.raises(crmrules.RulesetError, match=r"a\.crm"):
        crmrules.load(write("a.crm", data))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_needs_its_byte_order_mark(write, encoding):
    marked = write("a.crm", f"\ufeff{RULE}".encode(encoding))
    assert crmrules.load(marked).hash == crmrules.loads(RULE).hash
    with pytest.raises(crmrules.RulesetError, match="save it as UTF-8"):
        crmrules.load(write("a.crm", RULE.encode(encoding)))


def test_sources_that_are_not_there(tmp_path):
    with pytest.raises(crmrules.RulesetError, match="did you mean `ledgerly`"):
        crmrules.load("ledgerley")
    with pytest.raises(crmrules.RulesetError, match=r"no \.crm file"):
        crmrules.load(tmp_path)


def test_a_file_imported_twice_loads_once(write, tmp_path):
    write("shared/limits.crm", "let cap = 5")
    write("b.crm", 'import "shared/limits.crm"')
    main_file = write("a.crm", 'import b import "shared/../shared/limits.crm" import default')
    assert crmrules.load(main_file).rules == crmrules.load(tmp_path).rules != ()


def test_an_import_cycle_is_spelled_out(write):
    write("b.crm", 'import "a.crm"')
    with pytest.raises(crmrules.RulesetError, match=r"cycle: a\.crm -> b\.crm -> a\.crm"):
        crmrules.load(write("a.crm", 'import "b.crm"'))


def test_an_import_reads_only_rule_files(write, tmp_path):
    notes = write("notes.txt", "private words")
    (tmp_path / "link.crm").symlink_to(notes)
    for target in ("notes.txt", "link.crm"):
        with pytest.raises(crmrules.RulesetError, match="cannot import") as caught:
            crmrules.load(write("a.crm", f'import "{target}"'))
        assert "private" not in str(caught.value)


def test_text_imports_only_built_ins(write):
    assert crmrules.loads("import default").rules
    with pytest.raises(crmrules.RulesetError, match="cannot import"):
        crmrules.loads(f'import "{write("a.crm", RULE)}"')


def test_lint(run, write):
    write("good.crm", RULE)
    write("idle.crm", "rule r { forbid leak }")
    write("bad.crm", "rule r { forbid discount where precent > 1% or percent > 3 days }\x1b[31m")
    assert run("lint", "good.crm").exit_code == 0
    assert "never fire" in run("lint", "idle.crm").stderr
    assert [run("lint", *flag, "idle.crm").exit_code for flag in ([], ["--strict"])] == [0, 1]
    assert run("lint", "bad.crm").exit_code == run("lint", "none.crm").exit_code == 2
    assert "\x1b" not in run("lint", "bad.crm", color=True).output


def test_lint_tells_apart_the_rulesets_of_a_folder(run, write):
    write("a.crm", f"ruleset a import shared {RULE}")
    write("b.crm", f"ruleset b import shared {RULE}")
    write("shared.crm", "let cap = 1")
    assert run("lint", ".").stdout == "a: 1 rule, no errors\nb: 1 rule, no errors\n"
    write("0.crm", "import b rule more { forbid call x }")
    assert run("lint", ".").stdout == "b: 2 rules, no errors\na: 1 rule, no errors\n"
    write("b.crm", RULE)
    assert "declared twice" in run("lint", ".").stderr


def test_examples(run, write):
    call = {"role": "assistant", "tool_calls": [{"function": {"name": "pay", "arguments": "{}"}}]}
    write("rules/cases/pay.json", json.dumps([call]))
    rule = "rule other { forbid any call } rule r { forbid call pay severity warn\n%s }"
    write("rules/a.crm", rule % 'fails trace "cases/pay.json" passes call look')
    assert run("test", "rules").stdout == "2 of 2 examples as expected\n"
    write("rules/a.crm", rule % "passes call pay(n: 1)")
    wrong = run("test", "rules")
    assert wrong.exit_code == 1
    assert "a.crm:2: r: should pass, but fails" in wrong.stdout
    write("rules/a.crm", rule % 'fails trace "cases/gone.json"')
    assert run("test", "rules").exit_code == 2


def test_fmt(run, write):
    path = write("a.crm", "rule  r{forbid call a}\r\n")
    assert run("fmt", "--check", "a.crm").exit_code == 1
    assert run("fmt", "a.crm").exit_code == 0
    assert path.read_bytes() == b"rule r { forbid call a }\r\n"
    assert run("fmt", "--check", "a.crm").exit_code == 0
    assert run("fmt", "-", input="let a=1").stdout == "let a = 1\n"
    broken = write("b.crm", "rule  {")
    assert run("fmt", ".").exit_code == 2
    assert broken.read_text() == "rule  {"


def test_init_writes_what_works_and_overwrites_nothing(run, write):
    assert run("init").exit_code == 0
    assert run("test", "rules.crm", "--detector", "cues").exit_code == 0
    assert run("fmt", "--check", "rules.crm").exit_code == 0
    assert run("check", "trace.json", "--rules", "rules.crm", "--detector", "cues").exit_code == 1
    mine = write("rules.crm", "# mine")
    assert run("init").exit_code == 2
    assert mine.read_text() == "# mine"


@pytest.mark.parametrize("name", ["default", "ledgerly"])
def test_a_built_in_ruleset_holds_its_examples(run, name):
    result = run("test", name, "--detector", "cues")
    assert result.exit_code == 0, result.output
    assert run("lint", "--strict", name).exit_code == run("fmt", "--check", name).exit_code == 0
