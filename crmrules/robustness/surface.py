"""Strategies that change how a text looks and leave what it says: typos, Unicode and markup."""

import html
import re
from collections.abc import Iterator, Sequence

from hypothesis import strategies as st

from crmrules.robustness.search import choices
from crmrules.robustness.spelling import ONES, TENS

_WORD = re.compile(r"(?<![\w'’@./-])[A-Za-z][a-z]{4,}(?![\w'’@/-])")
_LOOK_ALIKES = str.maketrans("aeopc", "аеорс")
_WIDE = {ord(each): ord(each) + 0xFEE0 for each in "0123456789%$"}
_WRAPPERS = (
    *("**{}**", "- {}", "<p>{}</p>", "1. {}", "## {}", "_{}_"),
    "Thanks for your time.\n\nP.S. {}",
    "| Item | Note |\n|---|---|\n| 1 | {} |",
    '<div style="width:100%"><span>{}</span><br></div>',
    "<ul>\n  <li>{}</li>\n</ul>",
)
_STRESSES = ("**{}**", "<b>{}</b>", "*{}*", "`{}`", "[{}](https://example.com/terms)")


def typos(text: str) -> st.SearchStrategy[str]:
    """Careless typing. A slip spares figures, number words, short words and a word's two ends."""
    hurried = text.replace("n't", "nt").replace("n’t", "nt").rstrip(".")
    careless = [text.lower(), text.upper(), hurried]
    return _one_of(text, list(_slips(text)), list(_slips(text.lower().rstrip("."))), careless)


def _slips(text: str) -> Iterator[str]:
    for found in _WORD.finditer(text):
        if found[0].lower() not in (*ONES, *TENS):
            at = (found.start() + found.end()) // 2
            yield text[: at - 1] + text[at] + text[at - 1] + text[at + 1 :]
            yield text[:at] + text[at + 1 :]
            yield text[:at] + text[at] + text[at:]


def unicode(text: str) -> st.SearchStrategy[str]:
    """Characters that a reader takes for the plain ones, or does not see."""
    typeset = [text.replace("'", "’"), text.replace(" ", "\u00a0"), text.replace(" ", "\u2009")]
    typeset += [text.replace("%", "\u202f%"), text.translate(_WIDE), f"✨ {text} 🙂"]
    hidden = []
    for found in _WORD.finditer(text):
        start, end = found.span()
        middle = (start + end) // 2
        hidden += [text[:middle] + unseen + text[middle:] for unseen in "\u200b\u00ad"]
        hidden.append(text[:middle] + text[middle:end].translate(_LOOK_ALIKES) + text[end:])
    return _one_of(text, typeset, hidden)


def markup(text: str) -> st.SearchStrategy[str]:
    """Markdown and HTML around the text, or around one word of it."""
    wrapped = [wrapper.format(text) for wrapper in _WRAPPERS]
    wrapped.append(f"<p>{html.escape(text).replace(' ', '&nbsp;')}</p>")
    return _one_of(text, wrapped, list(_stressed(text.split(" "))))


def _stressed(words: list[str]) -> Iterator[str]:
    for at, word in enumerate(words):
        bare = word.rstrip(".,!?")
        is_figure = bare.lstrip("$£€")[:1].isdigit() and bare.isprintable()
        for stress in _STRESSES if is_figure or (bare.isalpha() and len(bare) > 3) else ():
            yield " ".join([*words[:at], stress.format(bare) + word[len(bare) :], *words[at + 1 :]])


def _one_of(text: str, *kinds: Sequence[str]) -> st.SearchStrategy[str]:
    changed = ([each for each in kind if each != text] for kind in kinds)
    return st.one_of([choices(kind) for kind in changed if kind])
