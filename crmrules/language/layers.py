"""Decides which declarations hold: plain ones over defaults, and a scenario's over outer ones."""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from crmrules.language import syntax as s
from crmrules.language import types as t
from crmrules.language.diagnostics import Problems
from crmrules.language.rules import repeated
from crmrules.types.vocabulary import CustomKind, Name, Product, Vocabulary

_RESERVED = ("result", "call", "any", "if", "not", "true", "false")

Declared = TypeVar("Declared", s.Let, s.Rule)


class Layer(NamedTuple):
    """Each declaration, with whether it is a default."""

    lets: dict[str, tuple[s.Let, bool]]
    rules: dict[str, tuple[s.Rule, bool]]
    entries: list[tuple[s.Entry, bool]]
    claims: list[s.ClaimExamples]


def stack(body: Iterable[object], outer: Layer | None, problems: Problems) -> Layer:
    outer = outer or Layer({}, {}, [], [])
    marked = [(d.declaration, True) if isinstance(d, s.Default) else (d, False) for d in body]
    lets = [(each, weak) for each, weak in marked if isinstance(each, s.Let)]
    rules = [(each, weak) for each, weak in marked if isinstance(each, s.Rule)]
    for let in [let for let, _ in lets] + [x for rule, _ in rules for x in rule.body]:
        if isinstance(let, s.Let) and let.name.text in _RESERVED:
            problems.error(let.name.span, f"`{let.name.text}` is a keyword", "choose another name")
    claims = [each for each, _ in marked if isinstance(each, s.ClaimExamples)]
    redefined = {each.name.text for each in claims if each.examples} - set(t.TEACHABLE)
    return Layer(
        _keep_secrets(_merge(outer.lets, lets, "the let", problems), [*outer.lets.values(), *lets]),
        _merge(outer.rules, rules, "the rule", problems),
        outer.entries + [(each, weak) for each, weak in marked if isinstance(each, s.Entry)],
        [each for each in outer.claims if each.name.text not in redefined] + claims,
    )


def _merge(
    outer: dict[str, tuple[Declared, bool]],
    own: list[tuple[Declared, bool]],
    what: str,
    problems: Problems,
) -> dict[str, tuple[Declared, bool]]:
    merged, seen = dict(outer), dict[tuple[str, bool], s.Word]()
    for declaration, weak in own:
        name = declaration.name
        if (first := seen.setdefault((name.text, weak), name)) is not name:
            if not weak or first.span.source is name.span.source:
                repeated(problems, what, name, first)
        elif not weak or name.text not in merged or merged[name.text][1]:
            merged[name.text] = declaration, weak
    return merged


def _keep_secrets(
    lets: dict[str, tuple[s.Let, bool]], declared: list[tuple[s.Let, bool]]
) -> dict[str, tuple[s.Let, bool]]:
    """A secret stays one when a `let` gives it another value."""
    secret = {let.name.text for let, _ in declared if let.secret}
    return {name: (let._replace(secret=name in secret), weak) for name, (let, weak) in lets.items()}


def vocabulary(layer: Layer, claims: list[CustomKind], problems: Problems) -> Vocabulary:
    catalogues: dict[str, list[Name]] = {"competitor": [], "feature": [], "missing_feature": []}
    products = []
    replaced = {_family(entry) for entry, weak in layer.entries if not weak}
    seen: dict[tuple[str, str], tuple[s.Entry, s.Word]] = {}
    for entry, weak in layer.entries:
        if weak and _family(entry) in replaced:
            continue
        for word in (entry.name, *entry.aliases):
            owner, first = seen.setdefault((_family(entry), word.text.casefold()), (entry, word))
            if not word.text.strip():
                problems.error(word.span, "the name is empty")
            elif owner is not entry:
                repeated(problems, f"the {_family(entry)}", word, first)
        aliases = tuple(alias.text for alias in entry.aliases)
        if entry.prices:
            products.append(Product(entry.name.text, aliases, entry.prices))
        else:
            catalogues[entry.catalogue].append(Name(entry.name.text, aliases))
    competitors, features, missing = map(tuple, catalogues.values())
    custom = tuple(kind for kind in claims if kind.name not in t.TEACHABLE)
    taught = tuple(kind for kind in claims if kind.name in t.TEACHABLE)
    return Vocabulary(competitors, features, missing, custom, tuple(products), taught)


def _family(entry: s.Entry) -> str:
    return entry.catalogue.removeprefix("missing_")
