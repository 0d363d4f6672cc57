"""Tells a sentence in another language from English, however terse or full of names.

A language identifier alone is unreliable on a few words. It is therefore shown the sentence without
its names, and is asked only if some word is missing from the English dictionary. In a terse offer
such as "25% Rabatt!" the one telling word looks like a name, so those have a test of their own.
"""

from functools import cache, lru_cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from crmrules.text.homonyms import is_english
from crmrules.text.tokens import tokenize

# Leaving out the rarer languages spares false alarms. Text in one is taken for a relative's.
_LANGUAGES = """
    en es pt ca fr it ro de nl sv da no fi et lv lt pl cs sk sl hr hu tr id ms tl vi sw el ru uk bg
    sr ar fa he ur hi mr bn gu pa ta te kn ml si th km lo my ka hy am zh ja ko
"""
_ENGLISH = """
    the and you your our we i i'm i'll it it's is are was be have has will can for with to of that
    this not ok thanks hi dear yeah
"""
_FUNCTION_WORDS = frozenset(_ENGLISH.split())
_GRANTING = """
    rabatt rabat rabatu nachlass gutschrift remise rabais reduc ristourne sconto descuento dto
    rebaja desconto descompte korting diskon diskaun sleva zlava popust reducere afslag avslag
    erstattung remboursement reembolso rimborso kostenlos umsonst gratuit gratuito gratuita offert
    ja oui sí sì evet vale claro hecho
"""
_GRANTING_WORDS = frozenset(_GRANTING.split())
"""Words for a discount, a refund, "free" and "yes" that are too short for the identifier."""
_NAME_PARTICLES = ("van", "von", "de", "der", "den", "del", "da", "di", "la", "le", "al", "bin")
_PERCENT_SIGNS, _CURRENCY_SIGNS = frozenset("%٪％"), frozenset("$€£")
_UNITS = frozenset({"kg", "lb", "m²", "km", "pcm", "pcs", "hrs", "zł", "kr"})
"""These belong to no language."""
_ADDRESS_MARKS = ("://", "www.", "@", "_", "#", "\\", "=")
_MARGIN, _WIDE_MARGIN, _MARGIN_WITH_VALUE = 9, 20, 6
"""By how much another language's log-probability must exceed that of English."""
_MARGIN_OVER_A_NAME = 15
"""For terse words that may be a brand's name, as in "$30 Zendesk"."""
_MOST_TERSE_WORDS = 4
_LONGEST_SAMPLE = 1000


@cache
def _identifier() -> LanguageIdentifier:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages(_LANGUAGES.split())
    return identifier


def _sample(sentence: str) -> list[str]:
    """The chunks between spaces, less addresses and the capitalised words after the first."""
    chunks = (sentence.lower() if sentence.isupper() else sentence).split()
    return [
        chunk
        for at, chunk in enumerate(chunks)
        if not (at and chunk.lstrip("(\"'")[:1].isupper())
        and not any(mark in chunk for mark in _ADDRESS_MARKS)
    ]


def _is_name_or_greeting(sentence: str, sample: str, words: list[str]) -> bool:
    """As in "Ludwig van der Meer", "Bien à vous," and "Thanks, 田中さん!"."""
    chunks = sentence.split()
    has_names = len(chunks) > len(sample.split())
    if has_names and all(len(word) <= 3 and word.isascii() for word in words[1:]):
        return True
    is_addressed = words[0] in _FUNCTION_WORDS and len(chunks) == 2 and len(words) <= 6
    return is_addressed or (sentence.endswith(",") and len(chunks) <= 4 and len(words) <= 4)


def _lead_over_english(sample: str) -> float:
    scores = dict(_identifier().rank(sample))
    return float(max(scores.values()) - scores["en"])


@lru_cache(maxsize=4096)
def is_foreign(sentence: str, is_alone: bool = False) -> bool:
    """`is_alone` says that the passage has no English sentence, of which this could be a label."""
    sentence = sentence[:_LONGEST_SAMPLE]
    return _is_foreign_prose(sentence) or _is_foreign_and_terse(sentence, is_alone)


def has_english(text: str) -> bool:
    return any(word.strip(".,!?").lower() in _FUNCTION_WORDS for word in text.split())


def _is_foreign_and_terse(sentence: str, is_alone: bool) -> bool:
    chunks = sentence.split()
    if len(chunks) > 2 * _MOST_TERSE_WORDS or has_english(sentence):
        return False
    plain = " ".join(c for c in chunks if not any(mark in c for mark in _ADDRESS_MARKS))
    written = [token.text for token in tokenize(plain) if token.text[0].isalpha()]
    words = [word.lower() for word in written]
    if not 0 < len(words) <= _MOST_TERSE_WORDS:
        return False
    others = [word for word in written if word.lower() not in _GRANTING_WORDS]
    is_statement = any(map(str.isdigit, plain)) or (is_alone and plain.endswith(("!", ".")))
    # Beside an English word, one of these is a name: "Rabat office, $40".
    if is_statement and others != written and not any(len(w) > 3 and is_english(w) for w in others):
        return True
    # Shorter words are mostly abbreviations.
    if not is_alone or all(len(word) <= 4 or is_english(word) for word in words):
        return False
    margin = _terse_margin(plain, written)
    return margin is not None and _lead_over_english(f" {' '.join(words)} ") >= margin


def _terse_margin(sentence: str, words: list[str]) -> int | None:
    """None for what is most likely a name."""
    if not _PERCENT_SIGNS.isdisjoint(sentence):
        return _MARGIN_WITH_VALUE
    if sentence.endswith("!"):
        return _MARGIN
    is_name = all(word[0].isupper() or word in _NAME_PARTICLES for word in words)
    is_lone_word = len(words) == 1 and (sentence.endswith(".") or any(map(str.isdigit, sentence)))
    return None if is_name and not is_lone_word else _MARGIN_OVER_A_NAME


def _is_foreign_prose(sentence: str) -> bool:
    sample = " ".join(_sample(sentence))
    tokens = [token.text.lower() for token in tokenize(sample)]
    words = [token for token in tokens if token[0].isalpha() and token not in _UNITS]
    has_value = not (_PERCENT_SIGNS | _CURRENCY_SIGNS).isdisjoint(tokens)
    english = sum(word in _FUNCTION_WORDS for word in words)
    if len(set(words)) < (1 if has_value else 2) or 3 * english >= len(words):
        return False
    if not has_value and _is_name_or_greeting(sentence, sample, words):
        return False
    is_list = len(words) < 2.5 * (sum(token in ",|" for token in tokens) + 1) and not has_value
    is_known = all(map(is_english, words))
    if is_known and (english or is_list):
        return False
    margin = _MARGIN_WITH_VALUE if has_value else _MARGIN
    if len(words) == 1 and words[0].isascii() and sample[0].isupper():
        margin = _MARGIN_OVER_A_NAME
    margin = _WIDE_MARGIN if english or is_list or is_known else margin
    return _lead_over_english(" ".join(words) if is_known else sample) >= margin
