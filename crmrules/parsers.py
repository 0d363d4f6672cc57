"""Builds a Lark parser from a shipped grammar once, and keeps it in the user's cache.

Lark's own cache takes six times as long to load, which is a tenth of a short command.
"""

import hashlib
import io
import pickle
import re
import sys
from contextlib import suppress
from typing import Any

import lark
from lark.parsers.lalr_analysis import Reduce, Shift

from crmrules.resources import bundled, cache_dir, write_whole

_SINGLETONS = {"re": re, "shift": Shift, "reduce": Reduce}
_NAMES = {id(value): name for name, value in _SINGLETONS.items()}


class _Pickler(pickle.Pickler):
    def persistent_id(self, obj: Any) -> str | None:
        return _NAMES.get(id(obj))


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, pid: str) -> Any:
        return _SINGLETONS[pid]


def lalr(name: str, **options: Any) -> lark.Lark:
    """A cache that is damaged or cannot be written only costs time."""
    grammar = bundled("grammars", f"{name}.lark").read_text(encoding="utf-8")
    key = repr((grammar, options, lark.__version__, sys.version_info[:2]))
    path = cache_dir() / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.parser"
    with suppress(Exception), path.open("rb") as file:
        if isinstance(kept := _Unpickler(file).load(), lark.Lark):
            return kept
    parser = lark.Lark(grammar, parser="lalr", lexer="basic", **options)
    with suppress(Exception):
        _Pickler(content := io.BytesIO()).dump(parser)
        write_whole(path, content.getvalue())
    return parser
