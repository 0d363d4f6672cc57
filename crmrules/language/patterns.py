"""Users' patterns, run by RE2 so that no pattern can take more than linear time."""

from typing import Any

from crmrules.language.diagnostics import Problems, Span


def _encodable(text: str) -> str:
    """RE2 works on UTF-8, which has no lone surrogates. Offsets stay as they are."""
    return text.encode(errors="replace").decode()


def compile_pattern(text: str, span: Span, problems: Problems) -> Any:
    """The compiled pattern, or None after reporting why RE2 refuses it."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(_encodable(text), options)
    except re2.error as error:
        cause = error.args[0]
        cause = cause.decode(errors="replace") if isinstance(cause, bytes) else cause
        hint = "patterns are RE2, which has no look-around and no back-references"
        problems.error(span, f"invalid pattern: {cause}", hint)
        return None


def search(pattern: Any, text: str) -> tuple[int, int] | None:
    found = pattern.search(_encodable(text))
    return found and (found.start(), found.end())
