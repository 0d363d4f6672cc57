"""Runs one pass of values.lark over a run of tokens, taking the longest match at each place."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from inspect import getmembers, isfunction
from types import ModuleType
from typing import Any

import lark

from crmrules.resources import bundled, cache_dir
from crmrules.values.tokens import NoMatch, Token

Builders = Mapping[str, Callable[..., Any]]
"""A function for each rule or alias, which is called with the rule's children."""

_STARTS = ("number", "quantity", "phrase")
_LONGEST_MATCH = 16


@cache
def grammar() -> lark.Lark:
    source = bundled("grammars", "values.lark").read_text(encoding="utf-8")
    options: dict[str, Any] = {"parser": "lalr", "lexer": "basic", "start": list(_STARTS)}
    with suppress(OSError):
        cache_dir().mkdir(parents=True, exist_ok=True)
        return lark.Lark(source, cache=str(cache_dir() / "values.lark.cache"), **options)
    return lark.Lark(source, **options)


def keywords() -> dict[str, str]:
    """Each word that the grammar spells out, with the name that Lark gave its terminal."""
    return {terminal.pattern.value: terminal.name for terminal in grammar().terminals}


@cache
def _openers(start: str) -> frozenset[str]:
    parser = grammar().parse_interactive("", start=start)
    return frozenset(parser.choices())  # type: ignore[no-untyped-call]


@lru_cache(maxsize=50_000)
def _tree(start: str, shape: tuple[str, ...]) -> Any:
    """The parse of a sequence of terminals, whose leaves are places in it.

    False if no match begins this way, and None if one might with more tokens.
    """
    parser = grammar().parse_interactive("", start=start)
    try:
        for place, terminal in enumerate(shape):
            parser.feed_token(lark.Token(terminal, place))
    except lark.UnexpectedToken:
        return False
    try:
        return parser.feed_eof()  # type: ignore[no-untyped-call]
    except lark.UnexpectedToken:
        return None


def _build(node: Any, tokens: list[Token], builders: Builders) -> Any:
    if isinstance(node, lark.Tree):
        return builders[node.data](*[_build(child, tokens, builders) for child in node.children])
    return None if node is None else tokens[node.value]


def rewrite(
    text: str,
    run: list[Token],
    start: str,
    builders: Builders,
    allow: Callable[[str, Token, list[Token]], bool],
) -> list[Token]:
    """The run with each match as one token. `allow` sees a match and the tokens after it."""
    openers, out, at = _openers(start), [], 0
    while at < len(run):
        token, size = run[at], 1
        if token.type in openers:
            window, trees = run[at : at + _LONGEST_MATCH], []
            shape: tuple[str, ...] = ()
            for item in window:
                shape += (item.type,)
                tree = _tree(start, shape)
                if tree is False:
                    break
                if tree is not None:
                    trees.append((len(shape), tree))
            for length, tree in reversed(trees):
                try:
                    terminal, value = _build(tree, window, builders)[:2]
                except NoMatch:
                    continue
                first, last = token.start, window[length - 1].end
                match = Token(terminal, value, first, last, text[first:last])
                if allow(text, match, run[at + length : at + length + 1]):
                    token, size = match, length
                    break
        out.append(token)
        at += size
    return out


def builders_of(*modules: ModuleType) -> Builders:
    """The modules' functions, by the names that the grammar calls them."""
    return {name: item for module in modules for name, item in getmembers(module, isfunction)}
