"""Checks and compiles comparisons and arithmetic."""

from crmrules.language import closures
from crmrules.language import syntax as s
from crmrules.language import types as t
from crmrules.language.diagnostics import one_of
from crmrules.language.emitter import Emitter
from crmrules.language.patterns import compile_pattern
from crmrules.language.program import Typed
from crmrules.language.values import as_iso_date

_TEXTUAL = (t.TEXT, *t.OPEN)
_VERBS = {
    "+": "cannot add {right} to {left}",
    "-": "cannot subtract {right} from {left}",
    "*": "cannot multiply {left} by {right}",
    "/": "cannot divide {left} by {right}",
    "of": "cannot take {left} of {right}",
}


def comparison(emitter: Emitter, node: s.Comparison, left: Typed, right: Typed) -> Typed:
    word = node.operator
    if t.BROKEN in (left.type, right.type):
        return emitter.broken(node.span)
    if word in ("matches", "starts with", "ends with"):
        if odd := next((side for side in (left, right) if side.type not in _TEXTUAL), None):
            message = f"`{word}` works on text, and `{odd.span.text}` is {t.noun(odd.type)}"
            return emitter.fail(odd.span, message)
    elif word in ("in", "not in", "contains"):
        whole, part = (left, right) if word == "contains" else (right, left)
        item = t.TEXT if whole.type == t.TEXT else t.item_of(whole.type)
        if item is None:
            message = f"`{whole.span.text}` is {t.noun(whole.type)}, not a list or a text"
            return emitter.fail(whole.span, message, 'write a list, such as `["a", "b"]`')
        if t.common(item, part.type) is None:
            message = f"cannot look for {t.noun(part.type)} in `{whole.span.text}`"
            return emitter.fail(whole.span, message, t.advice(part.type))
        if whole.constant and whole.type != t.TEXT:
            _check_spelling(emitter, part, whole)
    elif error := _mismatch(emitter, word, left, right):
        return error
    if word != "matches":
        run = closures.relation(word, left.run, right.run)
    elif not right.constant:
        return emitter.fail(right.span, "a pattern must be fixed text", t.advice(t.TEXT))
    elif pattern := compile_pattern(right.value, right.span, emitter.problems):
        run = closures.matches(left.run, pattern)
    else:
        return emitter.broken(node.span)
    return emitter.make(t.BOOL, run, node.span, word, left, right)


def _mismatch(emitter: Emitter, word: str, left: Typed, right: Typed) -> Typed | None:
    known, other = (right, left) if left.constant and not right.constant else (left, right)
    kind = t.common(left.type, right.type)
    zero = other.constant and other.type == t.NUMBER and other.value == 0
    if kind is None and not (zero and known.type in (t.PERCENT, t.MONEY)):
        message = f"cannot compare {t.noun(known.type)} with `{other.span.text}`"
        return emitter.fail(other.span, message, t.advice(known.type))
    if word in ("==", "!="):
        if other.constant:
            _check_spelling(emitter, known, other)
    elif kind not in (None, t.DATE, t.JSON, *t.QUANTITIES) and not as_iso_date(other.value):
        hint = "compare with `==`, or write a number or a date without quotes"
        return emitter.fail(other.span, f"`{word}` cannot order {t.noun(kind or '')}", hint)
    return None


def _check_spelling(emitter: Emitter, field: Typed, words: Typed) -> None:
    """A stance or a catalogue's name that is misspelled would never match."""
    if field.op != "field":
        return
    vocabulary = emitter.names.vocabulary
    catalogue = {
        "`competitor`": vocabulary.competitors,
        "`feature`": vocabulary.features + vocabulary.missing_features,
    }.get(emitter.subject, ())
    known = [entry.name for entry in catalogue]
    products = [product.name for product in vocabulary.products]
    for word in words.value if isinstance(words.value, list) else [words.value]:
        if field.value == "stance" and word not in t.STANCES:
            hint = one_of(str(word), t.STANCES)
            emitter.problems.error(words.span, f"unknown stance `{word}`", hint)
        elif field.value == "name" and known and word not in (*known, ""):
            message = f"`{word}` is not the main name of any {emitter.subject}"
            emitter.problems.warn(words.span, message, one_of(str(word), known))
        elif field.value == "product" and word not in (*products, ""):
            hint = one_of(str(word), products) if products else f'add `product "{word}" costs ...`'
            emitter.problems.warn(words.span, f"`{word}` is not the main name of a product", hint)


def arithmetic(emitter: Emitter, node: s.Arithmetic, parts: list[Typed]) -> Typed:
    kind, steps = parts[0].type, []
    for (symbol, _), operand in zip(node.steps, parts[1:], strict=True):
        result = t.after(symbol, kind, operand.type)
        if result is None:
            message = _VERBS[symbol].format(left=t.noun(kind), right=t.noun(operand.type))
            hint = t.advice(t.DURATION if kind == t.DATE else kind) if symbol in "+-" else None
            if (kind, operand.type) == (t.MONEY, t.PERCENT) and symbol in "+-":
                hint = f"take a share with `{operand.span.text} of ...`"
            return emitter.fail(operand.span, message, hint)
        # A percentage times money, or times a value from the trace, is a share of it.
        if symbol == "*" and kind == t.PERCENT and operand.type in (t.MONEY, t.JSON):
            symbol = "of"
        elif symbol == "*" and operand.type == t.PERCENT and kind in (t.MONEY, t.JSON):
            symbol = "times"
        steps.append((symbol, operand.run))
        kind = result
    return emitter.make(kind, closures.chain(parts[0].run, steps), node.span, "sum", *parts)
