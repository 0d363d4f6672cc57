"""Finds the words that HTML hides, which a plain-text or Markdown channel shows all the same."""

import functools
from collections.abc import Iterator

from crmrules.traces import unread
from crmrules.types.trace import Unread

_NOT_WORDS = ("style", "class", "sizes", "srcset", "coords", "media", "face", "d", "points")
"""Attributes of layout whose values have spaces in them."""
CAUSE = "HTML markup holds words that a plain-text channel shows"


@functools.lru_cache(maxsize=64)
def in_text(text: str) -> tuple[Unread, ...]:
    """The words in comments, attributes, the head, scripts and styles, as one text."""
    if "<" not in text or ">" not in text:
        return ()
    pieces = (piece.strip() for piece in (*_comments(text), *_in_elements(text)))
    words = "\n\n".join(dict.fromkeys(p for p in pieces if any(map(str.isalnum, p))))
    return (Unread(cause=CAUSE, text=words),) if words else ()


def _comments(text: str) -> Iterator[str]:
    for piece in text.split("-->")[:-1]:
        comment = piece.partition("<!--")[2].replace("<!--", " ").replace("<![endif]", "")
        # Outlook's conditional comments open with `[if mso]>`.
        yield comment.partition("]>")[2] if comment.startswith("[if ") else comment


def _in_elements(text: str) -> Iterator[str]:
    from bs4 import BeautifulSoup

    page = BeautifulSoup(f"<div>{text.replace('<!--', ' ')}", "html.parser")
    for tag in page.find_all(True):
        if tag.name == "style":
            yield from (rule for rule in tag.text.split("}") if "{" not in rule)
        elif tag.name in ("head", "script"):
            yield tag.text
        # Without quotes, each further word of a value is taken for an attribute's name.
        values = [str(value or name) for name, value in tag.attrs.items() if name not in _NOT_WORDS]
        if tag.name != "img":  # `pictures` accounts for those.
            said = [" ".join(values)] if "" in tag.attrs.values() else values
            yield from (each for each in said if unread.is_prose(each, 2))
