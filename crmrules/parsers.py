"""Builds a Lark parser from a shipped grammar, with Lark's cache in the user's cache folder."""

from contextlib import suppress
from typing import Any

import lark

from crmrules.resources import bundled, cache_dir


def lalr(name: str, **options: Any) -> lark.Lark:
    """Lark builds the parser again if its cache is stale, damaged or cannot be written."""
    grammar = bundled("grammars", f"{name}.lark").read_text(encoding="utf-8")
    with suppress(OSError):
        cache_dir().mkdir(parents=True, exist_ok=True)
    return lark.Lark(
        grammar, parser="lalr", cache=str(cache_dir() / f"{name}.lark-cache"), **options
    )
