"""Reads a misspelled unit, month, weekday or number as the word that was meant."""

from functools import lru_cache

from rapidfuzz.distance import OSA

from crmrules.values.lexicon import WORDS

_CLASSES = {"_PERCENT", "UNIT", "MONTH", "WEEKDAY", "NEAR", "WORKING", "TEEN", "TENS", "QUARTER"}
_CLASSES |= {"HUNDRED", "SCALE"}
_MEANT = [word for word, (terminal, _) in WORDS.items() if terminal in _CLASSES and word.isalpha()]
_MEANT += ["dollars", "pounds", "euros", "rupees", "christmas"]

# Real words that are one slip away from one of ours.
_REAL = frozenset(
    """mouth mouths moth moths monty monte match marsh marc mach marco marcy marcia weeds weeps yearn
    yearns yeas houri sundae sundry frida augusta auguste ponds forth forte fort forts fory sixth
    nicety twelfth quartet quartets quarts quarte worming waking walking warning wording workings
    trailing treading tracing training grading baking backing banging barking basking bankings
    brand grant grind gland gran grad grands grande minuet minuets minutest seconded nigh nighty
    knight naught mission millie billon billing bullion core cores chore chores crone crones lakes
    dozed doze dozer dozens hundreds thousands billions toady weaken weakened percept trying
    tradings nineth evelen weeny weekly yearly hourly""".split()  # noqa: SIM905
)


@lru_cache(maxsize=20_000)
def meant(word: str) -> str | None:
    """The lexicon's word that is one slip of the fingers from `word`, if there is one."""
    if not 4 <= len(word) <= 12 or word in _REAL:
        return None
    for known in _MEANT:
        if known[0] == word[0] and OSA.distance(word, known, score_cutoff=1) == 1:
            # Short words have too many neighbours, so only swapped letters count there.
            if len(known) >= 5 or sorted(known) == sorted(word):
                return known
    return None
