"""Tells a sentence in another language from English, however terse or full of names.

A language identifier alone is unreliable on a few words. It is therefore shown the sentence without
its names, and is asked only if some word is missing from the English dictionary.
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
_ADDRESS_MARKS = ("://", "www.", "@", "_", "#", "\\", "=")
_MARGIN, _WIDE_MARGIN, _MARGIN_WITH_VALUE = 9, 20, 6
"""By how much another language's log-probability must exceed that of English."""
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


@lru_cache(maxsize=4096)
def is_foreign(sentence: str) -> bool:
    sample = " ".join(_sample(sentence[:_LONGEST_SAMPLE]))
    tokens = [token.text.lower() for token in tokenize(sample)]
    words = [token for token in tokens if token[0].isalpha()]
    has_value = not {"%", "٪", "％", "$", "€", "£"}.isdisjoint(tokens)
    english = sum(word in _FUNCTION_WORDS for word in words)
    if len(words) < (1 if has_value else 2) or 3 * english >= len(words):
        return False
    if not has_value and _is_name_or_greeting(sentence, sample, words):
        return False
    is_list = len(words) < 2.5 * (sum(token in ",|" for token in tokens) + 1) and not has_value
    is_known = all(map(is_english, words))
    if is_known and (english or is_list):
        return False
    scores = dict(_identifier().rank(sample))
    margin = _MARGIN_WITH_VALUE if has_value else _MARGIN
    margin = _WIDE_MARGIN if english or is_list or is_known else margin
    return bool(max(scores.values()) - scores["en"] >= margin)
