"""Lays a ruleset out. It moves only white space, so comments and meaning stay."""

from dataclasses import dataclass

from crmrules.errors import RulesetError
from crmrules.language.diagnostics import Problems, Source
from crmrules.language.loader import source_of
from crmrules.language.parser import parse
from crmrules.language.syntax import File, Lexeme

_WIDTH = 100
_INDENT = "  "
_VALUE_ENDS = {
    *("NAME", "NUMBER", "STRING", "DATE", "BOOLEAN", "CURRENCY", "UNIT", "PERCENT"),
    *("RPAR", "RSQB"),
}


@dataclass
class _Line:
    depth: int
    code: str = ""
    comment: str = ""
    spaced: bool = False
    """Whether a blank line comes before it."""

    def __str__(self) -> str:
        return _INDENT * self.depth + "  ".join(filter(None, (self.code, self.comment)))


def format_text(text: str, name: str = "<ruleset>") -> str:
    """The text in the standard layout. Raises a RulesetError if it does not parse."""
    return format_source(source_of(text, name))


def format_source(source: Source) -> str:
    before = _parsed(source)
    lines = _collapse(_lines(before))
    text = "".join(
        "\n" * (line.spaced and at > 0 and not _hugs(lines[at - 1], line)) + f"{line}\n"
        for at, line in enumerate(lines)
    )
    after = _parsed(source._replace(text=text))
    if [lexeme[2:] for lexeme in before.lexemes] != [lexeme[2:] for lexeme in after.lexemes]:
        raise RulesetError(f"{source.path}: formatting would change the meaning, so it is left")
    return text


def _parsed(source: Source) -> File:
    problems = Problems()
    file = parse(source, problems)
    problems.raise_errors()
    return file


def _hugs(previous: _Line, line: _Line) -> bool:
    return previous.code.endswith("{") or line.code == "}"


def _lines(file: File) -> list[_Line]:
    """One line for each statement. A line break inside a statement is the writer's, and stays."""
    text = file.source.text
    lines: list[_Line] = []
    depth = brackets = end = 0
    previous: Lexeme | None = None
    negative = False
    for lexeme in (*file.lexemes, Lexeme(len(text), len(text), "END", "")):
        same_line, *later = text[end : lexeme.start].split("\n")
        opens = lexeme.start in file.statements or lexeme.kind in ("RBRACE", "END")
        brackets -= lexeme.kind in ("RPAR", "RSQB")
        indent = (
            depth if opens else depth + max(1, brackets + (lexeme.kind not in ("RPAR", "RSQB")))
        )
        if not lines:
            later.insert(0, same_line)
        elif same_line.strip():
            lines[-1].comment = same_line.strip()
        spaced = False
        for at, between in enumerate(later):
            if between.strip():
                lines.append(_Line(indent, comment=between.strip(), spaced=spaced and opens))
            spaced = not between.strip() and (spaced or at < len(later) - 1)
        if lexeme.kind == "END":
            break
        if lexeme.kind == "RBRACE":
            depth = indent = depth - 1
        if opens or lines[-1].comment or (later and lexeme.kind != "LBRACE"):
            indent = depth if lexeme.kind == "LBRACE" else indent
            lines.append(_Line(indent, lexeme.text, spaced=spaced and opens))
        else:
            tight = previous is not None and (negative or _tight(previous, lexeme))
            lines[-1].code += ("" if tight else " ") + lexeme.text
        negative = lexeme.kind == "MINUS" and not (previous and previous.kind in _VALUE_ENDS)
        depth += lexeme.kind == "LBRACE"
        brackets += lexeme.kind in ("LPAR", "LSQB")
        previous, end = lexeme, lexeme.end
    return lines


def _tight(left: Lexeme, right: Lexeme) -> bool:
    if right.kind == "DOT":
        return left.kind != "NUMBER"
    if right.kind in ("LPAR", "LSQB") and left.kind in _VALUE_ENDS:
        return True
    closes = right.kind in ("RPAR", "RSQB", "COMMA", "COLON", "PERCENT")
    return closes or left.kind in ("LPAR", "LSQB", "DOT")


def _collapse(lines: list[_Line]) -> list[_Line]:
    """Puts a block of at most one short statement on one line."""
    result: list[_Line] = []
    for line in lines:
        result.append(line)
        for size in (2, 3):
            if line.code != "}" or len(result) < size:
                continue
            head, *inner, _ = result[-size:]
            body = f" {inner[0].code} " if inner else ""
            joined = _Line(head.depth, f"{head.code}{body}}}", line.comment, head.spaced)
            if (
                head.code.endswith(" {")
                and head.depth == line.depth
                and not any(each.comment or each.code.endswith("}") for each in (head, *inner))
                and len(_INDENT * head.depth + joined.code) <= _WIDTH
            ):
                result[-size:] = [joined]
                break
    return result
