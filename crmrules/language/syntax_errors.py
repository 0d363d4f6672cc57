"""Words a syntax error in the language's own terms."""

import re
from typing import Any

from lark import Lark, Token

from crmrules.language.diagnostics import Problems, Source, Span, listed, nearest

_THINGS = {
    "NAME": "a name",
    "LABEL": "a name",
    "NOUN": "a unit or period, such as `seat` or `month`",
    "STRING": "text in double quotes",
    "NUMBER": "a number",
    "DATE": "a date",
}
_SPELLINGS = {
    "_SAYS_KIND": "says",
    **{"LBRACE": "{", "RBRACE": "}", "LPAR": "(", "RPAR": ")", "RSQB": "]"},
    **{"EQUAL": "=", "COLON": ":", "COMMA": ",", "_CUSTOMER": "user", "_IN_EVERY": "in every"},
}
_OPERATORS = {"CONTAINS", "MATCHES", "STARTS", "ENDS", "NOT", "_IN", "_OF", "BUSINESS"}
_UNSPOKEN = {
    *("$END", "COMPARE", "PLUS", "MINUS", "TIMES", "DIVIDE", "DOT", "LSQB", "PERCENT", "UNIT"),
    *("CURRENCY", "BOOLEAN", "STANCE", "_ALL_CALLS", "_ALL_RESULTS"),
}
_UNITS = ("minutes", "hours", "days", "weeks", "months", "years")
_SPELLED_OUT = {"percent": "%", "pct": "%", "dollars": " USD", "euros": " EUR", "pounds": " GBP"}
_HABITS = (
    (r'["“”„]', 'close the text with `"` on the same line'),
    (r"['‘’`]", "put text in double quotes"),
    (r"[$€£¥]", "write money as a number and a currency code, such as `200 USD`"),
    (r"&&?", "write `and`"),
    (r"\|\|?", "write `or`"),
    (r"!(?!=)", "write `not`"),
    (r"≠|<>", "write `!=`"),
    (r"[–—−]", "write a plain `-`"),
    (r"=>|=<|[≥≤]", "write `>=` or `<=`"),
    (r"=(?!=)|is\b", "compare with `==`"),
    (r"[<>]=?|[=!]=", "join two comparisons with `and`"),
    (r",[0-9]{3}\b", "write thousands as `12000` or `12_000`"),
    (r"[0-9.]+[^\W\d]", "write the whole number, then a space and any unit: `10_000 USD`"),
    (r"//|/\*|--", "a comment starts with `#`"),
    (r";", "statements need no `;`"),
    (r"%", "`%` only ever follows a number, and means percent"),
    (r"-\w", "put a name that has a hyphen in double quotes"),
)


def expected_after(grammar: Lark, tokens: list[Token]) -> set[str]:
    """The terminals that could follow. A fresh parser is asked, as a failed one has reduced."""
    parser: Any = grammar.parse_interactive("")
    for token in tokens:
        parser.feed_token(token)
    conf = parser.parser_state.parse_conf
    expected = set()
    for terminal in parser.choices():
        stack = list(parser.parser_state.state_stack)
        while terminal.isupper() and (step := conf.states[stack[-1]].get(terminal)):
            action, rule = step
            if str(action) == "Shift":
                expected.add(terminal)
                break
            del stack[len(stack) - len(rule.expansion) :]
            stack.append(conf.states[stack[-1]][rule.origin.name][1])
            if terminal == "$END" and stack[-1] == conf.end_state:
                expected.add(terminal)
                break
    return expected


def report(
    source: Source, at: int, tokens: list[Token], expected: set[str], problems: Problems
) -> None:
    text = source.text
    found = re.compile(r'"[^"\n]*"|\w+|[<>=!&|]+|\S').match(text, at)
    if found is None:
        end = (tokens[-1].end_pos or 0) if tokens else 0
        hint = "a `}` is missing" if "RBRACE" in expected else _wanted(expected)
        problems.error(Span(source, max(0, end - 1), end), "the file ends too early", hint)
        return
    span = Span(source, at, found.end())
    shown = span.text if span.text.isprintable() and span.text else ascii(found[0])[1:-1]
    problems.error(span, f"unexpected `{shown}`", _hint(text, at, found[0], tokens, expected))


def _hint(text: str, at: int, word: str, tokens: list[Token], expected: set[str]) -> str:
    after_value = "COMPARE" in expected or "_AND" in expected
    if "RBRACE" in expected and word in ("rule", "scenario") and "_RULE" not in expected:
        return "a `}` is missing before this"
    if tokens and tokens[-1].type == "_RESULT" and "NAME" in expected:
        return "`result` takes a tool's name; inside `failed result`, the result is `value`"
    if "PERCENT" in expected and word.lower() in _SPELLED_OUT:
        return f"write `{tokens[-1]}{_SPELLED_OUT[word.lower()]}`"
    if "_WHERE" in expected and not after_value and (word == "if" or word[0] in "<>=!"):
        return "a condition follows `where` and names its field, as in `where percent > 10%`"
    if word[0].isalpha():
        if "CURRENCY" in expected and len(word) == 3 and word.isascii() and word.lower() != "and":
            return f"write a currency code in capitals: `{word.upper()}`"
        keywords = [*_keywords(expected), *(_UNITS if "UNIT" in expected else ())]
        if close := nearest(word, keywords):
            return close
        for joined in ("or", "and"):
            if after_value and word.startswith(joined):
                return f"did you mean `{joined} {word.removeprefix(joined)}`?"
    if not (len(word) > 1 and word[0] == word[-1] == '"'):
        if tokens and tokens[-1] == "/" and word in "/*":
            return "a comment starts with `#`"
        for habit, hint in _HABITS:
            comparing = "`==`" in hint or "comparisons" in hint
            if re.compile(habit).match(text, at) and (after_value or not comparing):
                return hint
    if tokens and tokens[-1].type == "LABEL" and text[tokens[-1].end_pos : at] == " ":
        return f"{_wanted(expected)}; a name of several words needs double quotes"
    return _wanted(expected)


def _keywords(expected: set[str]) -> list[str]:
    spoken = expected - _UNSPOKEN - set(_THINGS)
    return sorted({_SPELLINGS.get(name, name.strip("_").lower()) for name in spoken})


def _wanted(expected: set[str]) -> str:
    if "BOOLEAN" in expected:
        return "expected a value, such as `10%`, `200 USD`, a name or text in double quotes"
    if "COMPARE" in expected:
        expected = expected - _OPERATORS
    things = sorted({_THINGS[name] for name in expected if name in _THINGS})
    words = _keywords(expected)
    if "$END" in expected:
        things.append("a declaration such as `rule` or `let`")
        words = [word for word in words if word in ("aka", "unlike", "per", ",", "(")]
    if "_AND" in expected:
        things.insert(0, "an operator")
        words = [word for word in words if word not in ("and", "or")]
    return "expected " + ", or ".join([*things, *([listed(words)] if words else [])])
