"""Finds and reads rule files, and follows their imports."""

import os
from collections.abc import Iterable
from pathlib import Path

from crmrules import encoding
from crmrules.errors import RulesetError
from crmrules.language.diagnostics import Problems, Source, nearest
from crmrules.language.parser import MAX_LENGTH, parse
from crmrules.language.syntax import File, Import, Word
from crmrules.resources import bundled

MAX_IMPORT_DEPTH = 50


def built_ins() -> dict[str, Path]:
    """Every shipped file and folder under `rulesets/`, by its bare name."""
    root = bundled("rulesets")
    files = sorted(root.rglob("*.crm"), key=lambda path: (-len(path.parts), path))
    folders = {file.parent.name: file.parent for file in files if file.parent != root}
    return folders | {file.stem: file for file in files}


def find(sources: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The files that paths, folders and built-in names stand for."""
    files: list[Path] = []
    for source in sources:
        path = Path(source)
        if " {" in str(source) and str(source).rstrip().endswith("}"):
            raise RulesetError("expected a path, found a ruleset's text; use `crmrules.loads`")
        try:
            found = _files_at(path) if str(source) else []
            if not found and isinstance(source, str) and source in built_ins():
                found = _files_at(built_ins()[source])
            if not found and str(source) and path.is_dir():
                raise RulesetError(f"{source}: the folder holds no .crm file")
        except (OSError, ValueError) as error:
            raise RulesetError(f"{str(source)[:200]}: cannot be read: {_cause(error)}") from error
        if not found:
            names = sorted(built_ins())
            hint = nearest(path.stem, names) or f"the built-in ones are {', '.join(names)}"
            raise RulesetError(f"{source}: no such file, folder or built-in ruleset; {hint}")
        files += found
    return files


def _files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if path.exists() else []
    return sorted(
        file
        for file in path.rglob("*.crm")
        if not file.is_dir() and not any(p.startswith(".") for p in file.relative_to(path).parts)
    )


def _cause(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).lower()


def read(path: Path) -> Source:
    try:
        with path.open("rb") as file:
            data = file.read(4 * MAX_LENGTH + 8)
    except OSError as error:
        raise RulesetError(f"{path}: cannot be read: {_cause(error)}") from error
    return source_of(decode(data, str(path)), str(path), on_disk=True)


def source_of(text: str, path: str, on_disk: bool = False) -> Source:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return Source(path, text, on_disk)


def decode(data: bytes, path: str) -> str:
    text = encoding.decode(data)
    if "\0" in text:
        raise RulesetError(f"{path}: the file is not text; save it as UTF-8")
    return text


def gather(sources: Iterable[Source], problems: Problems) -> list[File]:
    """The sources and all that they import, each file once, importers first."""
    files: dict[str, File] = {}
    sources = list(sources)
    given = {_identity(source.path) for source in sources if source.on_disk}

    def visit(source: Source, chain: dict[str, str]) -> None:
        identity = _identity(source.path) if source.on_disk else ""
        if identity in files:
            return
        file = files[identity] = parse(source, problems)
        chain = chain | {identity: Path(source.path).name}
        for target in (d.target for d in file.declarations if isinstance(d, Import)):
            try:
                for path in _imported(target, source):
                    if (key := _identity(path)) in chain:
                        cycle = [*list(chain.values())[list(chain).index(key) :], path.name]
                        message = f"imports form a cycle: {' -> '.join(cycle)}"
                        hint = "move what the files share into a file of its own"
                        problems.error(target.span, message, hint)
                    elif len(chain) > MAX_IMPORT_DEPTH:
                        raise RulesetError(f"imports nest more than {MAX_IMPORT_DEPTH} files deep")
                    else:
                        visit(read(path)._replace(imported=key not in given), chain)
            except (RulesetError, OSError, ValueError) as error:
                problems.error(target.span, f"cannot import `{target.text}`", str(error))

    for source in sources:
        visit(source, {})
    return list(files.values())


def _identity(path: str | Path) -> str:
    return str(Path(path).resolve())


def _imported(target: Word, importer: Source) -> list[Path]:
    """Only `.crm` files are ever opened, also where a link leads elsewhere."""
    name = target.text
    if importer.on_disk:
        path = Path(importer.path).parent / (name if name.endswith(".crm") else f"{name}.crm")
        itself = not name.endswith(".crm") and _identity(path) == _identity(importer.path)
        if path.is_file() and not (itself and name in built_ins()):
            if path.resolve().suffix != ".crm":
                raise RulesetError(f"{path} links to something other than a .crm file")
            return [path]
    known = built_ins()
    if shipped := known.get(name if importer.on_disk else name.removesuffix(".crm")):
        return _files_at(shipped)
    if importer.on_disk:
        raise RulesetError(f"there is no file {path} and no built-in ruleset of that name")
    raise RulesetError(
        nearest(name, known) or "a ruleset given as text can import only built-in rulesets"
    )
