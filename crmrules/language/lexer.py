"""Cuts a ruleset into the grammar's terminals, trying only those that the parser can take next.

Lark's contextual lexer does the same, but compiles one large pattern for each parser state,
which is a tenth of the time that a short command takes.
"""

import functools
import re
from collections.abc import Iterator
from typing import Any

from lark import Lark, Token, UnexpectedCharacters

_KEYWORD = re.compile(r"([a-z]+)\\b")
_compiled = functools.cache(re.compile)


class Lexer:
    def __init__(self, grammar: Lark) -> None:
        ranked = sorted(grammar.terminals, key=lambda t: (-t.priority, -len(t.pattern.value)))
        self._patterns = {terminal.name: terminal.pattern.to_regexp() for terminal in ranked}
        ignored = "|".join(self._patterns[name] for name in grammar.lexer_conf.ignore)
        self._gap = re.compile(f"(?:{ignored})*")
        self._openings = {
            name: keyword[1] if (keyword := _KEYWORD.fullmatch(pattern)) else ""
            for name, pattern in self._patterns.items()
        }
        self._by_state: dict[int, list[str]] = {}

    def lex(self, text: str, parser: Any) -> Iterator[Token]:
        """Each token must be fed to the interactive `parser` before the next is asked for."""
        at = 0
        while (gap := self._gap.match(text, at)) and gap.end() < len(text):
            token = self._token(text, gap.end(), parser)
            at = gap.end() + len(token)
            yield token

    def _token(self, text: str, at: int, parser: Any) -> Token:
        state = parser.parser_state.position
        if state not in self._by_state:
            choices = parser.choices()
            self._by_state[state] = [name for name in self._patterns if name in choices]
        for name in self._by_state[state]:
            if text.startswith(self._openings[name], at) and (
                found := _compiled(self._patterns[name]).match(text, at)
            ):
                return Token(name, found[0], start_pos=at, end_pos=found.end())
        raise UnexpectedCharacters(text, at, line=0, column=0)  # type: ignore[no-untyped-call]
