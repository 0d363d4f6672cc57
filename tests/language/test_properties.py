import re

from hypothesis import given, settings
from hypothesis import strategies as st

import crmrules
from crmrules.language.formatter import format_text
from crmrules.types.trace import Message, ToolCall, Trace


def joined(*parts):
    """Strategies and fixed words, as one list of tokens."""
    each = [st.just(part.split()) if isinstance(part, str) else part for part in parts]
    return st.tuples(*each).map(lambda lists: [token for tokens in lists for token in tokens])


def one_of(*choices):
    return st.sampled_from([choice.split() for choice in choices])


def repeated(tokens, most):
    return st.lists(tokens, max_size=most).map(lambda lists: [t for each in lists for t in each])


FROM_TRACE = one_of("args . a", "args . b", "args . a [ 0 ]", "( result t ( a : args . b ) )")
LITERALS = one_of("1", "0", "10 %", "2.5 USD", "3 days", "1 month", "2027-01-31", '"#x"', "[ 1 , ]")
VALUES = st.recursive(
    FROM_TRACE | LITERALS,
    lambda inner: (
        joined(FROM_TRACE, one_of("+", "-", "*", "/", "of"), inner)
        | joined("( - args . a - (", inner, ") )")
        | joined(one_of("count", "sum", "max", "abs", "day", "unique", "number"), "(", inner, ")")
        | joined("sum ( x for x in args . a where x >", inner, ")")
    ),
    max_leaves=3,
)
CONDITIONS = st.recursive(
    joined(FROM_TRACE, one_of("==", "!=", "<", ">=", "contains", "not in"), VALUES),
    lambda inner: (
        joined(inner, one_of("and", "or"), inner)
        | joined("not (", inner, ")")
        | joined("( if", inner, "then true else", inner, ")")
    ),
    max_leaves=3,
)
CHECKS = (
    joined("forbid call t where", CONDITIONS, repeated(joined("unless", CONDITIONS), 1))
    | joined(
        "require call u ( a : args . a )", one_of("before", "when"), "call t unless", CONDITIONS
    )
    | joined("limit call t to 1 per", VALUES)
)
RULES = joined("rule r {", CHECKS, one_of("", 'because "why"', 'passes "a" after "b" , "c"'), "}")
OTHERS = one_of(
    "",
    'default let z = - 1 competitor "A" aka "B" , "C"',
    "tool t { text x . y , z } tool v { }",
    'scenario s { user "hi" rule q { forbid any call } } scenario e { }',
)
GAPS = st.sampled_from([" ", " ", " ", "\t ", "\n", "\n\n\n  ", " # c1 \n", "\n#c2\n\n # c3\n"])


@st.composite
def rulesets(draw):
    tokens = draw(joined(OTHERS, RULES))
    gaps = draw(st.lists(GAPS, min_size=1, max_size=13))
    return "".join(gaps[at % len(gaps)] + token for at, token in enumerate([*tokens, ""]))


def loaded(text):
    try:
        return crmrules.loads(text)
    except crmrules.InvalidRulesetError as error:
        assert all(each.line >= 1 and each.column >= 1 for each in error.diagnostics)
        assert not re.search(r"\b_?[A-Z]+_[A-Z]+\b|RBRACE|\$END", str(error))
        return None


@given(rulesets())
def test_formatting_keeps_comments_and_meaning_and_is_idempotent(text):
    formatted = format_text(text)
    assert format_text(formatted) == formatted
    assert re.findall(r"# ?c\d", formatted) == re.findall(r"# ?c\d", text)
    assert "".join(formatted.split()) == "".join(text.split())
    before, after = loaded(text), loaded(formatted)
    assert (before and before.hash) == (after and after.hash)


SCALARS = [0, 1, -2.5, 0.15, 1e308, 10**400, True, None]
TEXTS = [
    "",
    "7",
    "15%",
    "$5",
    "2027-01-31",
    "9999-12-31",
    "2027-01-31T10:00:00Z",
    "3 days",
    "\ud800",
]
JSON = st.sampled_from([*SCALARS, *TEXTS, [], [1, "2", None], [[1]], {"amount": 1}, {}])


@settings(max_examples=150)
@given(RULES.map(" ".join), st.lists(st.tuples(JSON, JSON), min_size=4, max_size=4))
def test_a_ruleset_that_loads_grades_any_values(text, arguments):
    calls = (ToolCall(name="t", arguments={"a": a, "b": b}) for a, b in arguments)
    trace = Trace(messages=(Message(role="assistant", calls=tuple(calls)),))
    if rules := loaded(text):
        report = rules.check(trace)
        assert report.verdict in ("pass", "review", "fail")
        assert all(e.end - e.start == len(e.text) for f in report.findings for e in f.evidence)


MARKS = ["", "{", "}", "(", "]", '"', "“", "\0", "\ud800", "%", "\n", "#", "-", ".", "1e9", "٣"]
WORDS = [
    "rule",
    "call",
    "any",
    "result",
    "says",
    "scenario",
    "for",
    "discount",
    "trace",
    "2027-13-01",
]
JUNK = st.sampled_from(MARKS + WORDS)


@settings(max_examples=150)
@given(joined(OTHERS, RULES), st.lists(st.tuples(st.sampled_from(range(60)), JUNK), max_size=3))
def test_any_damage_gives_a_ruleset_or_diagnostics(tokens, damage):
    for at, junk in damage:
        tokens[at % len(tokens)] = junk
    rules = loaded(" ".join(tokens))
    assert rules is None or len(rules.hash) == 16


def test_the_layout():
    text = """# Head


ruleset   x
rule a{forbid call t(k:-1) where args.x[0]>=10 %   # why
   # more
or(1-2)*3==count([1,2])

because “Because.”}   scenario s{

rule b {
forbid refund
}
# last

}"""
    assert format_text(text) == (
        "# Head\n\nruleset x\n"
        "rule a {\n"
        "  forbid call t(k: -1) where args.x[0] >= 10%  # why\n"
        "    # more\n"
        "    or (1 - 2) * 3 == count([1, 2])\n\n"
        '  because "Because."\n'
        "}\n"
        "scenario s {\n  rule b { forbid refund }\n  # last\n}\n"
    )
