"""Runs one pass of values.lark over a run of tokens, taking the longest match at each place."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, cached_property
from inspect import getmembers, isfunction
from operator import itemgetter
from types import ModuleType
from typing import Any, NamedTuple

import lark

from crmrules.parsers import lalr
from crmrules.values.tokens import NoMatch, Symbol

Build = Callable[[list[Symbol]], Any]
"""Works out a match's value from the tokens that it starts with."""

_STARTS = ("number", "quantity", "phrase")
_LONGEST_MATCH = 16
_MOST_SHAPES = 20_000


@cache
def grammar() -> lark.Lark:
    return lalr("values", lexer="basic", start=list(_STARTS))


def keywords() -> dict[str, str]:
    """Each word that the grammar spells out, with the name that Lark gave its terminal."""
    return {terminal.pattern.value: terminal.name for terminal in grammar().terminals}


class _Shape(NamedTuple):
    """A sequence of terminals that a match may begin with."""

    terminals: tuple[str, ...]
    build: Build | None
    """None unless it is a whole match."""
    longer: dict[str, "_Shape | None"]
    """By each terminal that may come next. None until that shape is first met."""


class Pass:
    """One start symbol of the grammar. Each shape of match is parsed once, and remembered."""

    def __init__(
        self,
        start: str,
        modules: Iterable[ModuleType],
        allow: Callable[[str, Symbol, list[Symbol]], bool],
    ) -> None:
        """The modules have a function for each rule or alias, which is given the rule's children.

        `allow` sees a match and the token after it.
        """
        self._start, self._allow = start, allow
        self.builders = {name: f for m in modules for name, f in getmembers(m, isfunction)}
        self._remembered = 0

    def _compiled(self, node: Any) -> Build:
        if not isinstance(node, lark.Tree):
            return (lambda _: None) if node is None else itemgetter(node.value)
        builder, children = self.builders[node.data], list(map(self._compiled, node.children))
        if len(children) == 1:
            (only,) = children
            return lambda tokens: builder(only(tokens))
        if len(children) == 2:
            first, second = children
            return lambda tokens: builder(first(tokens), second(tokens))
        return lambda tokens: builder(*[child(tokens) for child in children])

    def _shape(self, terminals: tuple[str, ...]) -> _Shape:
        parser: Any = grammar().parse_interactive("", start=self._start)
        following, build = {}, None
        with suppress(lark.UnexpectedToken):
            for place, terminal in enumerate(terminals):
                parser.feed_token(lark.Token(terminal, place))
            following = parser.choices()
            build = self._compiled(parser.feed_eof()) if "$END" in following else None
        return _Shape(terminals, build, dict.fromkeys(following))

    @cached_property
    def _empty(self) -> _Shape:
        return self._shape(())

    def _match(self, text: str, window: list[Symbol]) -> tuple[Symbol, int]:
        """The longest match that opens the window, and how many tokens it takes."""
        shape, builds = self._empty, []
        for length, token in enumerate(window[:_LONGEST_MATCH], 1):
            if token.type not in shape.longer:
                break
            if not (longer := shape.longer[token.type]):
                longer = self._shape((*shape.terminals, token.type))
                if self._remembered < _MOST_SHAPES:
                    shape.longer[token.type] = longer
                    self._remembered += 1
            if (shape := longer).build:
                builds.append((length, shape.build))
        for length, build in reversed(builds):
            try:
                made = build(window)
            except NoMatch:
                continue
            first, last = window[0].start, window[length - 1].end
            match = Symbol(made.type, made.value, first, last, text[first:last])
            if self._allow(text, match, window[length : length + 1]):
                return match, length
        return window[0], 1

    def rewrite(self, text: str, run: list[Symbol]) -> list[Symbol]:
        """The run with each match as one token."""
        openers, out, at = self._empty.longer, [], 0
        while at < len(run):
            token, size = run[at], 1
            if token.type in openers:
                token, size = self._match(text, run[at : at + _LONGEST_MATCH + 1])
            out.append(token)
            at += size
        return out
