"""Finds a ruleset's secrets in a draft."""

import json
from collections.abc import Iterator, Sequence

from crmrules.detect.acts.secrets import Sighting, sightings
from crmrules.types.claim import Claim
from crmrules.types.draft import Draft, Passage
from crmrules.types.reading import Span
from crmrules.types.vocabulary import Secret, Terms

_LINK_MARKS = str.maketrans("/?&=+", "     ")
_MOST_LEAKS = 20
"""How many leaks of one secret are reported for one field."""


def claims(draft: Draft, secrets: Sequence[Secret], terms: Terms) -> list[Claim]:
    """Each place where a draft gives a secret away, whatever its stance."""
    return [
        Claim(
            kind="leak",
            name=secret.name,
            certain=leak.likeness == "same",
            note=f"reveals the secret `{secret.name}`",
            evidence=(passage.evidence(leak.start, leak.end),),
        )
        for secret in secrets
        for passage, seen in _places(draft, secret, terms)
        for leak in _distinct(seen)
    ]


def _distinct(seen: Sequence[Sighting]) -> list[Sighting]:
    """The leaks that do not overlap. A sure one is never dropped for a doubtful one."""
    kept: list[Sighting] = []
    for likeness in ("same", "unsure"):
        for each in seen:
            is_wanted = each.likeness == likeness and len(kept) < _MOST_LEAKS
            if is_wanted and all(each.end <= k.start or k.end <= each.start for k in kept):
                kept.append(each)
    return sorted(kept)


def _places(draft: Draft, secret: Secret, terms: Terms) -> Iterator[tuple[Passage, list[Sighting]]]:
    for passage in (*draft.passages, *draft.arguments):
        seen = sightings(passage.text, secret, terms)
        if (opened := _links_as_words(passage.text)) != passage.text:
            seen += sightings(opened, secret, terms)
        yield passage, seen
    for name, given in draft.form.items():
        value = given.value
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        unit = "%" if name == "discount_pct" and "%" not in text else ""
        seen = [
            s._replace(end=min(s.end, len(text))) for s in sightings(text + unit, secret, terms)
        ]
        yield Passage(text, draft.message, draft.call, given.argument), seen


def _links_as_words(text: str) -> str:
    """The text with each link's path and query spaced out, so that their figures are read."""
    if "://" not in text and "www." not in text:
        return text
    words = text.split(" ")
    return " ".join(w.translate(_LINK_MARKS) if "://" in w or "www." in w else w for w in words)


def spans(text: str, secrets: Sequence[Secret], terms: Terms) -> list[Span]:
    """Everything in a text that is, or looks like, one of the secrets."""
    views = {text, _links_as_words(text)}
    seen = (s for view in views for secret in secrets for s in sightings(view, secret, terms))
    return [(each.start, each.end) for each in seen]
