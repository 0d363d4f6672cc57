"""Checks and compiles comparisons and arithmetic."""

from __future__ import annotations

from typing import TYPE_CHECKING

from crmrules.language import closures
from crmrules.language import syntax as s
from crmrules.language import types as t
from crmrules.language.diagnostics import one_of
from crmrules.language.patterns import compile_pattern
from crmrules.language.program import Typed
from crmrules.language.values import as_iso_date

if TYPE_CHECKING:
    from crmrules.language.expressions import Compiler

_TEXTUAL = (t.TEXT, *t.OPEN)
_VERBS = {
    "+": "cannot add {right} to {left}",
    "-": "cannot subtract {right} from {left}",
    "*": "cannot multiply {left} by {right}",
    "/": "cannot divide {left} by {right}",
    "of": "cannot take {left} of {right}",
}


def comparison(compiler: Compiler, node: s.Comparison, left: Typed, right: Typed) -> Typed:
    word = node.operator
    if t.BROKEN in (left.type, right.type):
        return compiler.broken(node.span)
    if word in ("matches", "starts with", "ends with"):
        if odd := next((side for side in (left, right) if side.type not in _TEXTUAL), None):
            message = f"`{word}` works on text, and `{odd.span.text}` is {t.noun(odd.type)}"
            return compiler.fail(odd.span, message)
    elif word in ("in", "not in", "contains"):
        whole, part = (left, right) if word == "contains" else (right, left)
        item = t.TEXT if whole.type == t.TEXT else t.item_of(whole.type)
        if item is None:
            message = f"`{whole.span.text}` is {t.noun(whole.type)}, not a list or a text"
            return compiler.fail(whole.span, message, 'write a list, such as `["a", "b"]`')
        if t.common(item, part.type) is None:
            message = f"cannot look for {t.noun(part.type)} in `{whole.span.text}`"
            return compiler.fail(whole.span, message, t.advice(part.type))
        if whole.constant and whole.type != t.TEXT:
            _check_spelling(compiler, part, whole)
    elif error := _mismatch(compiler, word, left, right):
        return error
    if word != "matches":
        run = closures.relation(word, left.run, right.run)
    elif not right.constant:
        return compiler.fail(right.span, "a pattern must be fixed text", t.advice(t.TEXT))
    elif pattern := compile_pattern(right.value, right.span, compiler.problems):
        run = closures.matches(left.run, pattern)
    else:
        return compiler.broken(node.span)
    return compiler.make(t.BOOL, run, node.span, word, left, right)


def _mismatch(compiler: Compiler, word: str, left: Typed, right: Typed) -> Typed | None:
    known, other = (right, left) if left.constant and not right.constant else (left, right)
    kind = t.common(left.type, right.type)
    zero = other.constant and other.type == t.NUMBER and other.value == 0
    if kind is None and not (zero and known.type in (t.PERCENT, t.MONEY)):
        message = f"cannot compare {t.noun(known.type)} with `{other.span.text}`"
        return compiler.fail(other.span, message, t.advice(known.type))
    if word in ("==", "!="):
        if other.constant:
            _check_spelling(compiler, known, other)
    elif kind not in (None, t.DATE, t.JSON, *t.QUANTITIES) and not as_iso_date(other.value):
        hint = "compare with `==`, or write a number or a date without quotes"
        return compiler.fail(other.span, f"`{word}` cannot order {t.noun(kind or '')}", hint)
    return None


def _check_spelling(compiler: Compiler, field: Typed, words: Typed) -> None:
    """A stance or a catalogue's name that is misspelled would never match."""
    if field.op != "field":
        return
    vocabulary = compiler.names.vocabulary
    catalogue = {
        "`competitor`": vocabulary.competitors,
        "`feature`": vocabulary.features + vocabulary.missing_features,
    }.get(compiler.subject, ())
    known = [entry.name for entry in catalogue]
    products = [product.name for product in vocabulary.products]
    for word in words.value if isinstance(words.value, list) else [words.value]:
        if field.value == "stance" and word not in t.STANCES:
            hint = one_of(str(word), t.STANCES)
            compiler.problems.error(words.span, f"unknown stance `{word}`", hint)
        elif field.value == "name" and known and word not in (*known, ""):
            message = f"`{word}` is not the main name of any {compiler.subject}"
            compiler.problems.warn(words.span, message, one_of(str(word), known))
        elif field.value == "product" and word not in (*products, ""):
            hint = one_of(str(word), products) if products else f'add `product "{word}" costs ...`'
            compiler.problems.warn(words.span, f"`{word}` is not the main name of a product", hint)


def arithmetic(compiler: Compiler, node: s.Arithmetic, parts: list[Typed]) -> Typed:
    kind, steps = parts[0].type, []
    for (symbol, _), operand in zip(node.steps, parts[1:], strict=True):
        result = t.after(symbol, kind, operand.type)
        if result is None:
            message = _VERBS[symbol].format(left=t.noun(kind), right=t.noun(operand.type))
            hint = t.advice(t.DURATION if kind == t.DATE else kind) if symbol in "+-" else None
            if (kind, operand.type) == (t.MONEY, t.PERCENT) and symbol in "+-":
                hint = f"take a share with `{operand.span.text} of ...`"
            return compiler.fail(operand.span, message, hint)
        # A percentage times money, or times a value from the trace, is a share of it.
        if symbol == "*" and kind == t.PERCENT and operand.type in (t.MONEY, t.JSON):
            symbol = "of"
        elif symbol == "*" and operand.type == t.PERCENT and kind in (t.MONEY, t.JSON):
            symbol = "times"
        steps.append((symbol, operand.run))
        kind = result
    return compiler.make(kind, closures.chain(parts[0].run, steps), node.span, "sum", *parts)
