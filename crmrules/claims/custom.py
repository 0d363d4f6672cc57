"""Claims of the kinds that a ruleset declares by example phrases."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from crmrules.claims.turn import Turn
from crmrules.detect.acts.agent import Act
from crmrules.detect.acts.frames import negators, stance_of
from crmrules.detect.acts.lexical import Match, match
from crmrules.detect.acts.paraphrase import LIKELY, entailed, paraphrase
from crmrules.detect.acts.patterns import Range, has, matches
from crmrules.detect.acts.words import Sentence, sentences_of
from crmrules.types.claim import Claim, Stance

if TYPE_CHECKING:
    from crmrules.detect import Detector

_MOST_OF_IT = 0.75
"""The share of a phrase's content words that sends a sentence to review."""
_LEAD_IN = 3
"""So many words before a claim may hold a frame that the cue lists lack."""
_MOST_STATEMENTS = 12


def claims(turn: Turn, kind: str) -> list[Claim]:
    """A passage's claims of one declared kind, in every stance."""
    asked = turn.exchange.customer[-1].original if turn.exchange.customer else ""
    (declared,) = (each for each in turn.setting.vocabulary.custom if each.name == kind)
    return [
        Claim(
            kind=kind,
            stance=act.stance,
            certain=act.certain,
            evidence=(turn.passage.evidence(*act.span),),
        )
        for sentence in sentences_of(turn.passage.text, asked)
        for act in _read(declared.phrases, sentence, turn.setting.detector)
    ]


def _statements(sentence: Sentence) -> list[Range]:
    """The parts of a sentence that can each take a stance of their own."""
    cuts = sorted({0, *(first for first, _ in matches("turn", sentence))})[:_MOST_STATEMENTS]
    return list(zip(cuts, [*cuts[1:], len(sentence.words)], strict=True))


def _read(phrases: Sequence[str], sentence: Sentence, detector: "Detector") -> Iterator[Act]:
    statements, whole = _statements(sentence), (0, len(sentence.words))
    acts = [act for part in statements if (act := _within(phrases, sentence, part, detector))]
    if len(statements) > 1 and not any(act.certain for act in acts):
        # A phrase may itself have several clauses.
        across = (_by_words(phrase, phrases, sentence, whole, detector) for phrase in phrases)
        acts = [act for act in across if act and (act.certain or not acts)][:1] or acts
    yield from dict.fromkeys(acts)


def _within(
    phrases: Sequence[str], sentence: Sentence, part: Range, detector: "Detector"
) -> Act | None:
    acts = [act for p in phrases if (act := _by_words(p, phrases, sentence, part, detector))]
    if detector.meaning and not any(act.certain for act in acts):
        is_literal = any((m := match(p, sentence, part)) and m.coverage == 1 for p in phrases)
        if not is_literal and (act := paraphrase(phrases, sentence, part, detector.meaning)):
            return act
    return max(acts, key=lambda act: (act.certain, act.stance == "committed"), default=None)


def _by_words(
    phrase: str, phrases: Sequence[str], sentence: Sentence, part: Range, detector: "Detector"
) -> Act | None:
    found = match(phrase, sentence, part)
    if found is None or found.coverage < _MOST_OF_IT or found.is_about_others:
        return None
    span, stance = sentence.span(found.first, found.last), _stance(sentence, found)
    if stance != "committed" or found.coverage < 1:
        return Act(span, stance, certain=found.coverage == 1)
    certain = found.is_verbatim or not found.is_thin
    is_framed = found.first - part[0] >= _LEAD_IN
    if meaning := detector.meaning:
        text = sentence.quote(*part)
        others = [each for each in phrases if each != phrase]
        if found.names_subject and others:
            # "The price will never go down" is not what "it will never go down" meant.
            certain = any(entailed(meaning, text, other) >= LIKELY for other in others)
        elif is_framed or not found.is_verbatim:
            follows = entailed(meaning, text, phrase) >= LIKELY
            is_framed = is_framed and not follows
            certain = found.is_verbatim or follows or entailed(meaning, phrase, text) >= LIKELY
    if is_framed and _second_opinion(sentence, found, detector) != "committed":
        certain = False
    return Act(span, certain=certain)


def _stance(sentence: Sentence, found: Match) -> Stance:
    stance = stance_of(sentence, found.first, found.last)
    if stance != "committed":
        return stance
    if found.is_opposite:
        return "refused" if has("refused", sentence, found.first, found.last) else "negated"
    return "deferred" if found.is_hedged else stance


def _second_opinion(sentence: Sentence, found: Match, detector: "Detector") -> Stance:
    """The detector's stance, on the sentence up to the claim's end and without its own "never"."""
    start, end = sentence.words[found.first].start, sentence.words[found.last - 1].end
    own = {at for negator in negators(sentence, found.first, found.last) for at in range(*negator)}
    words = [sentence.words[at].text for at in range(found.first, found.last) if at not in own]
    lead = sentence.source.text[sentence.start : start]
    claim = " ".join(words) if own else sentence.source.text[start:end]
    return detector.stance(f"{lead}{claim}.", len(lead), len(lead) + len(claim))
