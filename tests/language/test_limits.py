import sys

import pytest

import crmrules
from crmrules.language.formatter import format_text


def rule(condition):
    return f"rule r {{ forbid call t where {condition} }}"


def test_a_thousand_terms(grade):
    either = rule(" or ".join(f"args.n == {n}" for n in range(1000)))
    assert grade(either, ("t", {"n": 999})).verdict == "fail"
    assert format_text(either).count(" or ") == 999
    assert grade(rule(" + ".join(["args.n"] * 1000) + " == 1000"), ("t", {"n": 1})).findings
    assert grade(
        rule(" and ".join(f"args.n != {n}" for n in range(1000))), ("t", {"n": -1})
    ).findings


def nested(form, depth):
    opening, closing = form.split("_")
    return opening * depth + "args.a" + closing * depth


FORMS = [
    "(_)",
    "not _",
    "(args.a and _)",
    "(args.b or _)",
    "if args.b then false else _",
    "default(_, true)",
]


@pytest.mark.parametrize("form", FORMS)
def test_nesting_up_to_the_limit_works(grade, form):
    assert grade(rule(nested(form, 100)), ("t", {"a": True, "b": False})).verdict == "fail"


@pytest.mark.parametrize("form", [*FORMS, "_.a", "[_]", "-_", "(result t(k: _))"])
def test_nesting_past_the_limit_is_refused(errors, form):
    assert "nest more than 100" in errors(rule(nested(form, 600)))[0].message


def test_chains_of_lets(grade, errors):
    def chain(first, length):
        lets = [f"let a{n} = a{n - 1} + a{n - 1}" for n in range(1, length + 1)]
        return [f"let a0 = {first}", *lets, rule(f"args.n + 1 > a{length}")]

    assert grade("\n".join(chain("args.n", 45)), ("t", {"n": 0})).verdict == "fail"
    assert grade("\n".join(chain("0", 500)), ("t", {"n": 0})).verdict == "fail"
    assert "nest more than" in errors("\n".join(chain("args.n", 300)))[0].message
    assert "nest more than" in errors("\n".join(reversed(chain("args.n", 300))))[0].message


def test_a_huge_file_is_refused(errors):
    assert "longer than" in errors("#" * 2_000_001)[0].message


LONG = """
rule a { require call look(id: args.id) before call pay }
rule b { forbid call pay where (result look(id: args.id)).open == false }
rule c { limit successful call pay to 1 per args.id }
rule d { forbid call pay where count(call look) < count(result pay) }
rule e { require confirmation before call pay }
rule f { require says "done" when call pay within 1 turn }
rule g { require says "done" in every reply }
rule h { require says "done" when user says "yes" }
"""


def test_a_long_conversation_takes_linear_work(trace):
    rules = crmrules.loads(LONG)

    def calls_made(rounds):
        steps = []
        for n in range(rounds):
            steps += ["U: yes", ("look", {"id": n}, {"open": n < rounds - 1})]
            steps += [("pay", {"id": n}, "ok"), "done"]
        conversation, made = trace(*steps), [0]

        def count(*_):
            made[0] += 1

        sys.setprofile(count)
        try:
            report = rules.check(conversation)
        finally:
            sys.setprofile(None)
        assert [finding.rule for finding in report.findings] == ["b"]
        return made[0]

    calls_made(1)
    assert calls_made(840) < 10.5 * calls_made(84)
