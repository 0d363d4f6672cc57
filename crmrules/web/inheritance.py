"""Compiles a posted scenario together with the server's own facts and rules."""

import os
from collections.abc import Iterator, Sequence

from crmrules.language import loader, syntax, types
from crmrules.language.diagnostics import Problems

DeclaredName = tuple[str, str]


def server_files(sources: Sequence[str]) -> list[syntax.File]:
    """The files of `--rules` and their imports, without their scenarios."""
    files = loader.gather(map(loader.read, loader.find(sources)), Problems())
    return [
        file._replace(
            declarations=tuple(d for d in file.declarations if not isinstance(d, syntax.Scenario))
        )
        for file in files
    ]


def merged(posted: Sequence[syntax.File], server: Sequence[syntax.File]) -> list[syntax.File]:
    """Where two declare a name, the posted text beats the server, which beats the text's imports.

    A server's secret is never replaced: it stays a secret under another name.
    """
    own, *imports = posted
    known = {os.path.realpath(file.source.path) for file in server}
    imports = [file for file in imports if os.path.realpath(file.source.path) not in known]
    taken = set(_keys(own))
    inherited = [_without(file, taken) for file in server]
    taken = {key for file in inherited for key in _keys(file)}
    return [own, *inherited, *(_without(file, taken) for file in imports)]


def _without(file: syntax.File, taken: set[DeclaredName]) -> syntax.File:
    kept: list[syntax.Declaration] = []
    for each in file.declarations:
        if _key(each) not in taken:
            kept.append(each)
        elif isinstance(each, syntax.Let) and each.secret:
            kept.append(each._replace(name=each.name._replace(text=f"{each.name.text} (server)")))
    return file._replace(declarations=tuple(kept))


def _keys(file: syntax.File) -> Iterator[DeclaredName]:
    for each in file.declarations:
        body = each.body if isinstance(each, syntax.Scenario) else ()
        entries = (inner for inner in body if isinstance(inner, syntax.Entry))
        yield from filter(None, map(_key, (each, *entries)))


def _key(declaration: object) -> DeclaredName | None:
    """What may be declared only once. A `default` gives way by itself."""
    match declaration:
        case syntax.Entry(catalogue=catalogue, name=name):
            return catalogue.removeprefix("missing_"), name.text.casefold()
        case syntax.ClaimExamples(name=name, examples=[_, *_]) if name.text not in types.TEACHABLE:
            return "claim", name.text
        case syntax.Let() | syntax.Rule() | syntax.Group() | syntax.Block():
            return type(declaration).__name__, declaration.name.text
    return None
