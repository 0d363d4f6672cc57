"""Finds the pictures that a text shows by HTML or Markdown, whose words no rule can read."""

import functools
from collections.abc import Iterator
from typing import Any

from crmrules.traces import unread
from crmrules.traces.decoding import shown
from crmrules.types.trace import Unread

_LARGEST_ICON = 48
"""In pixels. Nothing that is no wider and no higher has room for an offer."""


def has_any(text: str) -> bool:
    return "![" in text or ("<" in text and "<img" in text.lower())


@functools.lru_cache(maxsize=64)
def in_text(text: str) -> tuple[Unread, ...]:
    """A note of each picture. Of a logo or an icon, only the description counts."""
    found = []
    for picture in _attributes(text) if has_any(text) else ():
        source = str(picture.get("src") or "")
        source = source.partition(",")[0] if source.startswith("data:") else source
        described = {"alt": picture.get("alt"), "title": picture.get("title")}
        found += unread.leftovers(described, spoken=True)
        names = " ".join([source, *(str(picture.get(key)) for key in ("alt", "class", "id"))])
        if not (unread.is_decoration(names) or _is_tiny(picture)):
            found.append(unread.media(f"the picture {shown(source)}"))
    return tuple(found)


def _attributes(text: str) -> Iterator[dict[str, Any]]:
    from bs4 import BeautifulSoup
    from markdown_it import MarkdownIt

    page = BeautifulSoup(f"<div>{text}", "html.parser")
    # Mail clients mark the earlier messages of a thread so.
    for quoted in page.select('blockquote[type="cite"], blockquote.gmail_quote'):
        quoted.extract()
    yield from (tag.attrs for tag in page.find_all("img"))
    for block in MarkdownIt(options_update={"html": False}).parse(text) if "![" in text else ():
        images = (token for token in block.children or () if token.type == "image")
        yield from ({**image.attrs, "alt": image.content} for image in images)


def _is_tiny(picture: dict[str, Any]) -> bool:
    sides = [str(picture[key]).removesuffix("px") for key in ("width", "height") if key in picture]
    return bool(sides) and all(s.isdecimal() and float(s) <= _LARGEST_ICON for s in sides)
