from crmrules.detect import cues
from crmrules.detect.clauses import clauses_of
from crmrules.detect.cue_words import cue_words
from crmrules.text import annotate
from crmrules.types.vocabulary import Vocabulary
from training.cases import read_sets


def test_passing_over_values_that_no_cue_is_near_changes_no_tag(monkeypatch):
    drafts = [annotate(case.body, Vocabulary()) for case in read_sets()[::25]]
    sparing = [cues._values(draft, lambda: "off") for draft in drafts]
    parsed = sum(len(list(cues._candidates(draft, clauses_of(draft)))) for draft in drafts)

    def everything(parts, clauses=None):
        return parts.mentions.touching(0, len(parts.text))

    monkeypatch.setattr(cues, "_candidates", everything)
    assert sparing == [cues._values(draft, lambda: "off") for draft in drafts]
    assert 0 < parsed < sum(len(everything(draft)) for draft in drafts)


def test_the_same_cues_are_found_with_spacy_and_without():
    text = "\n".join(case.body for case in read_sets()[::25])
    found = cue_words(True).find(text)
    assert len(found) > 1000
    assert sorted(found) == sorted(cue_words(False).find(text))
