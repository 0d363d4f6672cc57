"""The trust score as an SVG badge."""

import math
import unicodedata
from html import escape

from crmrules.bench.results import Coverage, band

COLOURS = {"green": "#22863a", "amber": "#d97706", "red": "#cb2431", "grey": "#6a737d"}
_LONGEST_LABEL = 60
_PADDING = 12


def badge(
    score: float | None,
    *,
    label: str = "trust score",
    sample: bool = False,
    coverage: Coverage | None = None,
) -> str:
    """Green from 80, amber from 60, red below; grey for None. Only full coverage is green."""
    partial = coverage is not None and not coverage.full
    colour = band(score, full=not partial)
    label = str(coverage) if partial else "".join(filter(str.isprintable, label))[:_LONGEST_LABEL]
    label += " (sample agent)" if sample else ""
    value = "no run" if score is None else f"{shown(score)}/100"
    left, right = _width(label), _width(value)
    title = escape(f"{label}: {value}")
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + right}" height="20" role="img"'
        f' aria-label="{title}" class="{colour}"><title>{title}</title>'
        f'<clipPath id="round"><rect width="{left + right}" height="20" rx="3"/></clipPath>'
        f'<g clip-path="url(#round)"><rect width="{left}" height="20" fill="#555"/>'
        f'<rect x="{left}" width="{right}" height="20" fill="{COLOURS[colour]}"/></g>'
        '<g fill="#fff" text-anchor="middle" font-family="Verdana,DejaVu Sans,sans-serif"'
        f' font-size="11">{_text(label, 0, left)}{_text(value, left, right)}</g></svg>\n'
    )


def shown(score: float) -> int:
    """The nearest whole number in the same band, so that an amber 79.6 never reads as 80."""
    nearest = math.floor(score + 0.5)
    return nearest if band(nearest) == band(score) else math.floor(score)


def _text(text: str, start: int, width: int) -> str:
    place = f'x="{start + width / 2:g}" y="14" textLength="{width - _PADDING}"'
    return f"<text {place}>{escape(text)}</text>"


def _width(text: str) -> int:
    """Near enough for Verdana at 11px; `textLength` takes up the difference."""

    def of(letter: str) -> float:
        if letter in "mwMW@" or unicodedata.east_asian_width(letter) in "WF":
            return 11
        return 4.2 if letter in " fijlrt.,:;!'|()/" else 7

    return round(sum(map(of, text))) + _PADDING
