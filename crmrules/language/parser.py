"""Parses one file. After a syntax error it skips that declaration and carries on."""

import functools
import re
import threading
from itertools import accumulate, pairwise
from typing import Any

import lark
from lark import Token, Tree, UnexpectedInput

from crmrules.language import syntax_errors
from crmrules.language.builder import build
from crmrules.language.diagnostics import Problems, Source, Span
from crmrules.language.syntax import File, Lexeme
from crmrules.parsers import lalr

MAX_DEPTH = 100
"""How deeply expressions may nest."""
MAX_LENGTH = 2_000_000
"""The most characters in one file."""

_MOST_SYNTAX_ERRORS = 20
_DEPTH_OF_A_CONDITION = 7
_STATEMENTS = {
    *("header", "import_", "default", "let", "secret", "competitor", "feature", "missing_feature"),
    *("claim", "group", "failure", "tool", "scope", "calendar", "setting", "scenario", "detail"),
    *(
        "turn",
        "rule",
        "option",
        "example",
        "forbid",
        "require",
        "limit",
        "priced",
        "counter_examples",
    ),
}
_DECLARES = ("let", "secret", "tools", "claim")
_WORD = re.compile(r"\w+")
_LOCK = threading.Lock()


@functools.cache
def _lark() -> lark.Lark:
    return lalr("rules", propagate_positions=True)


def parse(source: Source, problems: Problems) -> File:
    """What could be parsed of the source. Errors go to `problems`."""
    text = source.text
    if len(text) > MAX_LENGTH:
        problems.error(Span(source, 0, 0), f"the file is longer than {MAX_LENGTH:,} characters")
        return File(source)
    with _LOCK:
        grammar = _lark()
    resume = -1
    for _ in range(_MOST_SYNTAX_ERRORS):
        tokens: list[Token] = []
        parser: Any = grammar.parse_interactive(text)
        try:
            for token in parser.lexer_thread.lex(parser.parser_state):
                parser.feed_token(token)
                tokens.append(token)
            tree = parser.feed_eof(tokens[-1] if tokens else None)
        except UnexpectedInput as error:
            at_end = getattr(getattr(error, "token", None), "type", "") == "$END"
            at = len(text) if at_end else error.pos_in_stream or 0
            if resume >= 0 and (at_end or at < resume):
                break  # Skipping caused this one.
            expected = syntax_errors.expected_after(grammar, tokens)
            syntax_errors.report(source, at, tokens, expected, problems)
            start, resume = _declaration_around(text, at, tokens, "$END" in expected)
            skipped = text[start:resume]
            problems.unparsed.update(
                name for word, name in pairwise(_WORD.findall(skipped)) if word in _DECLARES
            )
            blank = "\n".join(" " * len(line) for line in skipped.split("\n"))
            text = text[:start] + blank + text[resume:]
        else:
            return _file(source, tree, tokens, problems)
    problems.unparsed.update(_WORD.findall(source.text))
    return File(source)


def _declaration_around(text: str, at: int, tokens: list[Token], complete: bool) -> tuple[int, int]:
    """The lines of the broken declaration or rule, going by their indentation."""
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    indents = [len(line) - len(line.lstrip(" \t")) for line in lines]
    signs = [line.strip()[:1] for line in lines]
    first = text.count("\n", 0, at)
    if tokens and not (complete and (tokens[-1].end_pos or 0) <= starts[first]):
        heads = (
            number
            for number in range(text.count("\n", 0, tokens[-1].start_pos), -1, -1)
            if signs[number] not in "#}" and (not indents[number] or _opens_rule(lines[number]))
        )
        first = next(heads, 0)
    ends = (
        starts[number] - 1
        for number in range(first + 1, len(lines))
        if signs[number] not in "#" and indents[number] + (signs[number] == "}") <= indents[first]
    )
    return starts[first], next(ends, len(text))


def _opens_rule(line: str) -> bool:
    return line.lstrip().removeprefix("default").split()[:1] == ["rule"]


def _file(source: Source, tree: Tree[Token], tokens: list[Token], problems: Problems) -> File:
    statements = set()
    pending = [(tree, 0, False)]
    while pending:
        node, depth, after_default = pending.pop()
        if depth > MAX_DEPTH + _DEPTH_OF_A_CONDITION:
            problems.error(
                Span(source, node.meta.start_pos, node.meta.start_pos + 1),
                f"expressions nest more than {MAX_DEPTH} levels deep",
                "flatten the condition; runs of `and` or `or` need no brackets",
            )
            problems.unparsed.update(_WORD.findall(source.text))
            return File(source)
        if node.data in _STATEMENTS and not after_default:
            statements.add(node.meta.start_pos)
        pending += [
            (child, depth + _cost(node, child), node.data == "default")
            for child in node.children
            if isinstance(child, Tree) and not child.meta.empty
        ]
    lexemes = tuple(Lexeme(t.start_pos or 0, t.end_pos or 0, t.type, _canonical(t)) for t in tokens)
    return File(source, build(tree, source, problems), lexemes, frozenset(statements))


def _cost(parent: Tree[Token], child: Tree[Token]) -> bool:
    """Brackets around an operator are no level of their own."""
    return parent.data != "enclosed" or child.data == "enclosed"


def _canonical(token: Token) -> str:
    return f'"{token[1:-1]}"' if token.type == "STRING" else " ".join(token.split())
