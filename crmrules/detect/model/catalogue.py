"""Works out which listed feature, if any, a description means."""

from functools import lru_cache

from crmrules import values
from crmrules.detect.model.meaning import Embedder
from crmrules.detect.model.runtime import fingerprint
from crmrules.resources import bundled
from crmrules.text import Annotation
from crmrules.types.mention import Mention
from crmrules.types.reading import Tag
from crmrules.types.vocabulary import Name, Vocabulary

ADAPTER = bundled("data", "model", "matcher.safetensors")

MATCH = 0.39
"""The cosine from which a description is taken to mean a listed feature."""
NAMELIKE = 0.14
"""Added for three words or fewer, which are another feature's name unless they are very near."""
BENEFIT = 0.04
"""How much nearer a missing feature must be than an available one."""
RAISED = 0.12
"""Added for a feature that is named in the same sentence, which a description often explains."""
CLOSE, CLOSE_IF_LONG = 0.02, 0.06
"""A description that misses an available feature by less than this is for review."""


def _exceeds(words: str, name: str) -> bool:
    """Whether the words promise more of what a name counts: five years against a two-year one."""
    return any(
        said.unit == listed.unit and (said.number or 0) > (listed.number or 0)
        for listed in _figures(name)
        for said in _figures(words)
        if said.kind == listed.kind
    )


@lru_cache(maxsize=4096)
def _figures(text: str) -> tuple[Mention, ...]:
    return tuple(
        mention for mention in values.find(text) if mention.kind in ("duration", "percent")
    )


class FeatureMatcher:
    def __init__(self) -> None:
        self._embedder, self.version = Embedder(ADAPTER), fingerprint(ADAPTER)

    def _nearest(
        self, words: str, listed: tuple[Name, ...], raised: set[str]
    ) -> tuple[float, str | None]:
        pairs = [(entry.name, spelling) for entry in listed for spelling in entry.spellings]
        pairs = [pair for pair in pairs if not _exceeds(words, pair[1])]
        cosines = self._embedder.similarity([words], [spelling for _, spelling in pairs])[0]
        scores = [
            (float(cosine) + RAISED * (name in raised), name)
            for cosine, (name, _) in zip(cosines, pairs, strict=True)
        ]
        return max(scores, default=(-1.0, None))

    def named(self, tag: Tag, parts: Annotation, vocabulary: Vocabulary) -> Tag:
        """The tag with the name that its words describe. No name means in neither list."""
        if not vocabulary.features and not vocabulary.missing_features:
            return tag
        start, end = parts.sentence_at(tag.start)
        raised = {name.name for name in parts.names if start <= name.start < end}
        words = parts.text[tag.start : tag.end]
        has, available = self._nearest(words, vocabulary.features, raised)
        lacks, missing = self._nearest(words, vocabulary.missing_features, set())
        shortfall = max(MATCH + NAMELIKE * (len(words.split()) <= 3), lacks - BENEFIT) - has
        if shortfall <= 0:
            return tag._replace(name=available)
        name = missing if lacks >= MATCH else None
        is_close = shortfall <= (CLOSE_IF_LONG if parts.is_long else CLOSE)
        return tag._replace(name=name, certain=tag.certain and not is_close)
