"""Checks and compiles the events that rules look for: claims, calls and words."""

from collections.abc import Callable

from crmrules.language import syntax as s
from crmrules.language import types as t
from crmrules.language.diagnostics import listed, nearest
from crmrules.language.kinds import KINDS
from crmrules.language.names import Names
from crmrules.language.patterns import compile_pattern
from crmrules.language.program import Matcher, Typed


def kinds(names: Names) -> list[str]:
    return [*t.KINDS, *names.custom]


def is_known(names: Names, event: s.Event) -> bool:
    return event.kind in ("call", "says", *t.CUSTOMER, *kinds(names))


def matcher(event: s.Event, names: Names, compile_key: Callable[[s.Expr], Typed]) -> Matcher:
    problems = names.problems
    found = Matcher(event.kind, event.span.text)
    names.kinds.add(event.kind)
    if event.kind in KINDS.keys() - names.custom and KINDS[event.kind].needs == "model":
        names.model_events.append(event.span)
    for word in event.words:
        if not word.text.strip():
            problems.error(word.span, "the text is empty")
    if event.kind == "call" and event.stance:
        problems.error(event.span, "a call has no stance", "write `call` and a tool's name")
    elif event.kind == "says" and not event.words:
        problems.error(event.span, "`says` needs a phrase, and no stance", 'write `says "..."`')
    elif event.kind == "call":
        found.tools = names.tools(event.words) if event.words else None
        found.key_names = tuple(key.text for key, _ in event.keys)
        found.key_values = tuple([compile_key(value) for _, value in event.keys])
        for at, (key, _) in enumerate(event.keys):
            if key.text in found.key_names[:at]:
                problems.error(key.span, f"the argument `{key.text}` is given twice")
        for word in event.words:
            if word.text not in names.groups and _is_near_a_group(word.text, names):
                hint = nearest(word.text, names.groups)
                problems.warn(word.span, f"`{word.text}` is read as a tool, not a group", hint)
    elif event.kind == "user claims":
        found.claim = event.words[0].text
        if found.claim not in (*names.custom, *problems.unparsed):
            hint = nearest(found.claim, names.custom) or (
                f'put a phrase in double quotes, or declare it with `claim {found.claim} "..."`'
            )
            problems.error(event.words[0].span, f"`{found.claim}` is no claim of yours", hint)
    elif event.matching:
        found.patterns = tuple(compile_pattern(w.text, w.span, problems) for w in event.words)
    elif event.words:
        found.phrases = tuple(names.fill(word.text) for word in event.words)
    elif not is_known(names, event):
        if event.kind not in problems.unparsed:
            hint = nearest(event.kind, [*kinds(names), "call", "says"]) or (
                f"write `call {event.kind}` for a tool, declare it with `claim {event.kind} "
                f'"..."`, or use {listed(t.KINDS[:6])}'
            )
            problems.error(event.span, f"unknown kind of claim `{event.kind}`", hint)
    elif event.kind in ("message", *t.CUSTOMER) and event.stance in t.STANCES:
        problems.error(event.span, f"`{event.kind}` has no stance")
    elif event.stance != "any":
        stanceless = event.kind in ("message", *t.STANCELESS) and event.kind not in names.custom
        found.stance = event.stance or (None if stanceless else "committed")
    return found


def _is_near_a_group(tool: str, names: Names) -> bool:
    return any(tool.lower().rstrip("s") == group.lower().rstrip("s") for group in names.groups)


def counted(found: Matcher, node: s.Function) -> Typed:
    """`count(event)` or `exists(event)`."""
    height = 2 + max((key.height for key in found.key_values), default=0)
    what = node.name.text
    kind = t.NUMBER if what == "count" else t.BOOL
    return Typed(kind, lambda frame: frame.lookup(what, found), node.span, "lookup", height=height)
