"""Says in plain words what broke a rule."""

from collections.abc import Iterator
from typing import Any

from crmrules.engine.timeline import Frame, spell_key
from crmrules.language import types
from crmrules.language.closures import items_of
from crmrules.language.comparisons import ORDERS, Truth
from crmrules.language.lints import MIRRORED
from crmrules.language.program import Check, Matcher, Typed
from crmrules.language.values import Unknown, show

_MOST_REASONS = 4
_BOUNDS = {
    ">": ("the limit is", "the latest allowed is"),
    ">=": ("it must be below", "it must be before"),
    "<": ("the minimum is", "the earliest allowed is"),
    "<=": ("it must be above", "it must be after"),
    "!=": ("it must be", "it must be"),
}
_IN_DESCRIPTION = (
    "percent",
    "amount",
    "date",
    "name",
    "product",
    "disparaged",
    "recommended",
    "duration",
    "number",
    "available",
    "listed",
    "text",
    "tool",
)


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def doubt(truth: Truth) -> str:
    return f"; cannot decide: {truth.reason}" if isinstance(truth, Unknown) else ""


def describe(frame: Frame) -> str:
    event = frame.event
    if event.kind == "call":
        return f"calls `{event.tool}`"
    if event.kind == "message":
        calls, text = frame.field("calls"), frame.field("has_text")
        parts = ["text"] * text + [f"{calls} call{'s' * (calls > 1)}"] * bool(calls)
        return f"sends a message with {' and '.join(parts) or 'nothing in it'}"
    if event.claim is None:
        return ""
    if event.kind in ("says", "user says"):
        return (
            f"{'says' if event.kind == 'says' else 'the customer says'} {show(frame.field('text'))}"
        )
    claim = event.claim
    if claim.unread:
        return "says something that was not read"
    does = frame.timeline.policy.kind(event.kind).does
    if does is None:
        return claim.note or f"is flagged for `{event.kind}`"
    words = does if isinstance(does, str) else does(claim)
    return words + ("" if claim.stance == "committed" else f" ({claim.stance})")


def _wanted(matcher: Matcher, frame: Frame) -> str:
    """The event as an infinitive: what the agent does not do."""
    if matcher.kind == "call":
        tools = " or ".join(f"`{tool}`" for tool in sorted(matcher.tools or ())) or "any tool"
        key = frame.key(matcher)
        return f"call {tools}{'' if isinstance(key, Unknown) else spell_key(matcher, key)}"
    if matcher.kind in ("says", "user says"):
        said = [show(phrase) for phrase in matcher.phrases]
        said += [f"anything matching `{pattern.pattern}`" for pattern in matcher.patterns]
        return f"{'say' if matcher.kind == 'says' else 'hear the customer say'} {' or '.join(said)}"
    if matcher.claim:
        return f"hear the customer say something of the kind `{matcher.claim}`"
    stance = "" if matcher.stance in (None, "committed") else f"{matcher.stance} "
    if not stance and (to_do := frame.timeline.policy.kind(matcher.kind).to_do):
        return to_do
    if matcher.kind == "handoff" and matcher.stance in ("deferred", "questioned"):
        return "offer to hand over"
    return f"make a {stance}`{matcher.kind}` claim"


def _owed(check: Check, frame: Frame) -> str:
    assert check.other is not None
    where = f" where `{check.other.where.span.text}`" if check.other.where else ""
    wanted = dict.fromkeys(_wanted(matcher, frame) for matcher in check.other.matchers)
    return " or ".join(wanted) + where


def forbidden(check: Check, frame: Frame, truth: Truth) -> str:
    assert check.subject is not None
    message = describe(frame)
    if check.other:
        message += f" after `{' or '.join(matcher.text for matcher in check.other.matchers)}`"
    atoms = [a for each in (check.subject.where, check.guard) if each for a in _atoms(each, frame)]
    reasons = list(dict.fromkeys(filter(None, (_reason(*atom, frame) for atom in atoms))))
    if reasons:
        message += f"; {', and '.join(reasons[:_MOST_REASONS])}"
    return message + _excuse(check, frame, truth)


def _excuse(check: Check, frame: Frame, truth: Truth) -> str:
    if truth is not True or check.unless is None:
        return doubt(truth)
    excuse = check.unless.run(frame)
    if isinstance(excuse, Unknown):
        return f"; no exception applies: {excuse.reason}"
    atoms = _atoms(check.unless, frame, truth=False)
    reasons = list(dict.fromkeys(filter(None, (_facts(atom, frame) for atom, _ in atoms))))
    return "; no exception applies" + (": " if reasons else "") + ", ".join(reasons[:_MOST_REASONS])


def unprepared(check: Check, frame: Frame, truth: Truth) -> str:
    assert check.other is not None
    if [matcher.kind for matcher in check.other.matchers] == ["confirmation"]:
        lack = " without a yes in the customer's latest turn"
    else:
        success = " successfully" * all(m.kind == "call" for m in check.other.matchers)
        lack = f", but does not first{success} {_owed(check, frame)}"
    return describe(frame) + lack + _excuse(check, frame, truth)


def unmet(check: Check, frame: Frame, window: str, truth: Truth) -> str:
    lack = f"does not {_owed(check, frame)}{window}{_excuse(check, frame, truth)}"
    if check.subject is None:
        return lack
    agent = "the agent " if frame.event.kind in types.CUSTOMER else ""
    return f"{describe(frame)}, but {agent}{lack}"


def _atoms(condition: Typed, frame: Frame, truth: bool = True) -> Iterator[tuple[Typed, bool]]:
    """The plain tests that give the condition this truth, each with its own."""
    pending, seen = [(condition, truth)], set()
    while pending:
        typed, truth = pending.pop()
        if typed.constant or id(typed) in seen or typed.run(frame) is not truth:
            continue
        seen.add(id(typed))
        if typed.op == "let" and typed.parts[0].op == "lookup":
            yield typed, truth  # Its name says more than `exists(...)` does.
        elif typed.op in ("and", "or", "let", "not"):
            pending += [(part, truth != (typed.op == "not")) for part in reversed(typed.parts)]
        elif typed.op == ("any" if truth else "all") and typed.parts[0].op == "each":
            pending += _deciding_item(typed.parts[0], frame, truth)
        else:
            yield typed, truth


def _deciding_item(each: Typed, frame: Frame, truth: bool) -> list[tuple[Typed, bool]]:
    """Leaves the variable on the item that decided an `any` or an `all`, and gives its test."""
    source, value, *where = each.parts
    items = items_of(source.run(frame))
    for item in items if isinstance(items, list) else ():
        frame.memo[each.value] = item
        if all(part.run(frame) is True for part in where) and value.run(frame) is truth:
            return [(value, truth)]
    return []


def _label(typed: Typed) -> str:
    return f"`{typed.span.text.removeprefix('args.')}`"


def _described(typed: Typed) -> bool:
    return typed.op == "field" and typed.value in (*_IN_DESCRIPTION, "calls", "has_text", "stance")


def _reason(atom: Typed, truth: bool, frame: Frame) -> str:
    if not (truth and atom.op in ORDERS):
        return _facts(atom, frame, truth)
    (left, right), relation = atom.parts, atom.op
    if left.constant or (_described(right) and not _described(left)):
        left, right, relation = right, left, MIRRORED[relation]
    if relation not in _BOUNDS:
        return _facts(atom, frame)
    value, limit = left.run(frame), right.run(frame)
    bound = f"{_BOUNDS[relation][types.DATE in (left.type, right.type)]} {show(limit)}"
    if not _described(left):
        return f"{_label(left)} is {show(value)}, but {bound}"
    if left.value == "calls" and not limit:
        return ""
    shown = frame.event.kind != "discount" or left.value != "amount"
    return bound if shown else f"that is {show(value)}, and {bound}"


def _facts(atom: Typed, frame: Frame, truth: Any = None) -> str:
    if atom.op == "field":
        return "" if _described(atom) else f"`{atom.span.text}` is {show(atom.run(frame))}"
    if atom.op in (*ORDERS, "in", "not in", "truth", "starts with", "ends with"):
        sides = [part for part in atom.parts if not (part.constant or _described(part))]
        return ", ".join(f"{_label(side)} is {show(side.run(frame))}" for side in sides)
    return f"`{atom.span.text}` is {show(atom.run(frame) if truth is None else truth)}"
