"""Works out which listed feature, if any, a description means."""

from dataclasses import replace

from crmrules.detect.model.meaning import Embedder
from crmrules.detect.parts import Parts
from crmrules.types.reading import Tag
from crmrules.types.vocabulary import Vocabulary


class Matcher:
    def __init__(self) -> None:
        self._embedder, self.version = Embedder(), "base"

    def named(self, tag: Tag, parts: Parts, vocabulary: Vocabulary) -> Tag:
        listed = [
            (entry.name, spelling)
            for entry in (*vocabulary.features, *vocabulary.missing_features)
            for spelling in entry.spellings
        ]
        if not listed:
            return tag
        words = parts.text[tag.start : tag.end]
        scores = self._embedder.similarity([words], [spelling for _, spelling in listed])[0]
        return replace(tag, name=listed[int(scores.argmax())][0]) if scores.max() > 0.3 else tag
