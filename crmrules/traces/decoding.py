"""Reads JSON strictly, and checks the values that rules will see."""

import ast
import itertools
import json
import math
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from crmrules.errors import TraceError
from crmrules.traces import limits

_SURROGATES = dict.fromkeys(range(0xD800, 0xE000), "\ufffd")
_LARGEST = 10**300
_NUMBERS, _COLLECTIONS = (int, float), (list, tuple, set, frozenset)
LONGEST_REPR = 100_000


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) != len(pairs):
        for key, value in pairs:
            if value is not result[key] and value != result[key]:
                raise TraceError(f"the key {shown(key)} appears twice with different values")
    return result


# Not strict: a raw line break inside a string has only one meaning, and models write them.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, strict=False)


def values(text: str) -> Iterator[Any]:
    """Each JSON value of a text that holds several, one after another."""
    at = skip_space(text, 0)
    while at < len(text):
        try:
            value, at = _DECODER.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise TraceError(_describe(error)) from None
        except RecursionError:
            raise too_deep() from None
        except ValueError:
            raise TraceError("a number has too many digits") from None
        yield value
        at = skip_space(text, at)


def loads(text: str) -> Any:
    """The one JSON value of a text."""
    try:
        value, end = _DECODER.raw_decode(text)
        if skip_space(text, end) == len(text):
            return value
    except (ValueError, RecursionError):
        pass  # The slower way below passes over leading space, and names the fault.
    found = list(values(text))
    if len(found) != 1:
        raise TraceError(f"broken JSON: expected one value, found {len(found)}")
    return found[0]


def embedded(value: Any) -> Any:
    """The list or object that a string holds as JSON, even twice encoded; else the value."""
    inner = value
    for _ in range(3):
        if not isinstance(inner, str) or inner.lstrip()[:1] not in ("{", "[", '"'):
            break
        try:
            inner = loads(inner)
        except TraceError:
            break
    return inner


def literal(value: Any) -> Any:
    """The object that a string holds as Python prints it; else the value."""
    if not isinstance(value, str) or not value.startswith("{'") or len(value) > LONGEST_REPR:
        return value
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(value)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return value


def skip_space(text: str, at: int) -> int:
    while at < len(text) and (text[at].isspace() or text[at] == "\ufeff"):
        at += 1
    return at


def _describe(error: json.JSONDecodeError) -> str:
    text = error.doc.rstrip()
    place = f"column {error.colno}"
    if "\n" in text:
        place = f"line {error.lineno}, {place}"
    if error.msg.startswith("Unterminated"):
        return f"broken JSON: it is cut off inside the string that starts at {place}"
    if error.pos >= len(text):
        ending = "…" * (len(text) > 30) + text[-30:].strip() + "…"
        return f"broken JSON: it is cut off after {shown(ending)}"
    cause = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
    near = text[error.pos : error.pos + 100].split("\n")[0]
    hint = "; JSON needs straight double quotes" if near[:1] in tuple("'“”‘’") else ""
    return f"broken JSON at {place}: {cause}, found {shown(near)}{hint}"


def too_deep() -> TraceError:
    return TraceError(f"JSON is nested too deeply; the limit is {limits.NESTING} levels")


def shown(value: Any) -> str:
    """A value as an error message quotes it."""
    if isinstance(value, Mapping):
        return "an object"
    if isinstance(value, list | tuple):
        return "a list"
    text = "null" if value is None else whole(str(value))
    return f"`{text[:60]}…`" if len(text) > 60 else f"`{text}`"


def snake_case(name: str) -> str:
    """A name in snake case, whether its words were parted by spaces, marks or capitals."""
    spaced = (
        " " if not now.isalnum() else f" {now}" if last.islower() and now.isupper() else now
        for last, now in itertools.pairwise(f" {name}")
    )
    return "_".join("".join(spaced).lower().split())


def whole(text: str) -> str:
    """The text with each lone surrogate replaced by U+FFFD, which moves no offset."""
    try:
        return text if text.isascii() or text.encode() else ""
    except UnicodeEncodeError:
        return text.translate(_SURROGATES)


def bounded(text: str) -> str:
    if len(text) > limits.TEXT:
        raise TraceError(f"a text has {len(text):,} characters; the limit is {limits.TEXT:,}")
    return whole(text)


def checked(value: Any, name: str, depth: int = 0) -> Any:
    """A copy of a value that is safe to compute with: finite numbers, bounded texts and depth."""
    if isinstance(value, str):
        return value if value.isascii() and len(value) <= limits.TEXT else bounded(value)
    if value is None:
        return None
    if isinstance(value, _NUMBERS):
        if abs(value) > _LARGEST or math.isnan(value):
            what = "NaN" if value != value else "infinite or too large"
            raise TraceError(f"{shown(name)} is {what}, which no rule can compare")
        return value
    if depth >= limits.NESTING:
        raise too_deep()
    if type(value) is dict or (type(value) is not list and isinstance(value, Mapping)):
        copy = {}
        for key, item in value.items():
            key = key if type(key) is str and key.isascii() else whole(str(key))
            copy[key] = checked(item, key, depth + 1)
        return copy
    if isinstance(value, _COLLECTIONS):
        return [checked(item, name, depth + 1) for item in value]
    return str(value)


def as_text(value: Any) -> str:
    """A string as it is, and anything else as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str)


def first(record: Mapping[str, Any], *keys: str) -> Any:
    """The value of the first of the keys that has one."""
    for key in keys:
        value = record.get(key)
        if value is not None and value != "":
            return value
    return None


def mapping(value: Any, what: str) -> dict[str, Any]:
    """An object, given as such or as a model of some SDK. Null counts as an empty one."""
    if isinstance(value, dict):
        return value
    if value is None or isinstance(value, Mapping):
        return dict(value or {})
    if hasattr(value, "model_dump"):
        return dict(value.model_dump())
    raise TraceError(f"{what} should be an object, not {shown(value)}")


def sequence(value: Any, what: str) -> list[Any]:
    """A list. Null counts as an empty one."""
    if value is None or isinstance(value, list | tuple):
        return list(value or ())
    raise TraceError(f"{what} should be a list, not {shown(value)}")
