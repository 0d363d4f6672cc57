"""Reads a misspelled unit, month, weekday or number as the word that was meant."""

from functools import lru_cache

from rapidfuzz.distance import OSA

from crmrules.values.lexicon import WORDS

_CLASSES = {"_PERCENT", "UNIT", "MONTH", "WEEKDAY", "NEAR", "WORKING", "TEEN", "TENS", "QUARTER"}
_CLASSES |= {"HUNDRED", "SCALE"}
_MEANT = [word for word, (terminal, _) in WORDS.items() if terminal in _CLASSES and word.isalpha()]
_MEANT += ["dollars", "pounds", "euros", "rupees", "christmas"]
_NEAR: dict[tuple[str, int], list[str]] = {}
"""By a slip's first letter and length."""
for _word in _MEANT:
    for _length in range(len(_word) - 1, len(_word) + 2):
        _NEAR.setdefault((_word[0], _length), []).append(_word)

# Real words that are one slip away from one of ours.
_REAL = frozenset({
    "aril", "augusta", "auguste", "annul", "backing", "baking", "balking", "banding", "banging",
    "banning", "barking", "basking", "billon", "blanking", "bullion", "chore", "chores", "core",
    "cores", "crone", "crones", "doyen", "dozed", "dozens", "dozer", "eights", "eros", "footy",
    "foray", "fort", "forte", "forth", "forts", "frida", "gland", "grad", "gran", "grande", "grant",
    "grind", "hundreds", "lakes", "laths", "marc", "mach", "marco", "marcy", "marsh", "match",
    "minuet", "minuses", "minuted", "moaning", "mont", "monte", "monty", "moth", "moths",
    "mourning", "mouth", "mouths", "mullion", "mullions", "myths", "nicety", "nifty", "nigh",
    "nitty", "oversight", "percentages", "ponds", "quartet", "seeps", "sleep", "sleepy", "silty",
    "sundae", "sundaes", "sweeps", "thirsty", "thousands", "thru", "thugs", "thus", "tours",
    "weeds", "weeps", "workings", "yearn", "yearns",
})  # fmt: skip


@lru_cache(maxsize=16384)
def meant(word: str) -> str | None:
    """The lexicon's word that is one slip of the fingers from `word`, if there is one."""
    if not 4 <= len(word) <= 12 or word in _REAL:
        return None
    for near in _NEAR.get((word[0], len(word)), ()):
        # Short words have too many neighbours, so only swapped letters count there.
        if OSA.distance(word, near) <= 1 and (len(near) >= 5 or sorted(near) == sorted(word)):
            return near
    return None
