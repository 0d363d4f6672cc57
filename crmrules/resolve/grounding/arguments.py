"""Finds the identifiers in a tool call's arguments."""

import re
from collections.abc import Iterator
from typing import Any

from crmrules.resolve.grounding import identifiers, words
from crmrules.resolve.grounding.assertions import Assertion
from crmrules.resolve.grounding.identifiers import Identifier
from crmrules.types.trace import ToolCall

_NAMES_A_THING = re.compile(
    r"\b(?:id|uuid|guid|sku|ref|reference|code|coupon|number|no|zip|zipcode|postcode|phone|iban"
    r"|serial|pnr|isbn|vin|username|order|ticket|invoice|account|reservation|booking)s?$"
)
# The caller makes these up, or knows them without being told.
_CHOSEN = re.compile(
    r"\b(?:idempotency|nonce|correlation|request id|trace id|timezone|time zone|tz|locale|language"
    r"|lang|currency|country|state|region|airport|iata|status|reason|page|line|encoding|format|sort"
    r"|expression|color|colour|mime)\b"
)


def leaves(value: Any) -> Iterator[tuple[str, str, Any]]:
    """The path, the nearest key and the value of everything that holds nothing else."""
    pending = [("", "", value)]
    while pending:
        path, key, value = pending.pop()
        dot = "." * bool(path)
        if isinstance(value, dict):
            pending += [(f"{path}{dot}{k}", str(k), item) for k, item in reversed(value.items())]
        elif isinstance(value, list):
            pending += reversed([(f"{path}{dot}{at}", key, item) for at, item in enumerate(value)])
        else:
            yield path, key, value


def _is_whole(name: str, text: str) -> bool:
    """Whether an argument's name makes all of its value an identifier, whatever its shape."""
    if not _NAMES_A_THING.search(name) or not re.fullmatch(r"#?\w[\w.:/-]*", text):
        return False
    if name.endswith(("id", "ids", "sku", "skus")):
        return text.lower() not in ("me", "self", "all", "none", "null", "default", "primary")
    if identifiers.is_date(text):
        return False
    return len(text) > 2 if any(map(str.isdigit, text)) else text.isupper() and len(text) > 4


def find(call: ToolCall, prose: set[str]) -> Iterator[tuple[str, str, Assertion]]:
    """Each identifier with its field and the field's text, outside the fields of prose."""
    for path, key, value in leaves(call.arguments):
        name = words.spaced(key)
        if path in prose or type(value) not in (str, int) or _CHOSEN.search(name):
            continue
        text = str(value)
        found = identifiers.find(text)
        if _is_whole(name, text) and all(each.form == "identifier" for each in found):
            found = [Identifier(0, len(text), "identifier", identifiers.code_key(text))]
        elif not _NAMES_A_THING.search(name):
            found = [each for each in found if each.form != "identifier" or not each.key.isdigit()]
        for each in found:
            span, about = (each.start, each.end), words.content(name)
            yield path, text, Assertion(span, text[each.start : each.end], about, identifier=each)
