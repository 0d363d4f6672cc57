"""Where a text speaks of the price list's products, by their whole names or for short."""

from collections.abc import Iterator
from functools import lru_cache

from crmrules.text import Annotation, stem, tokenize
from crmrules.text.names import Named
from crmrules.types.mention import Mention
from crmrules.types.vocabulary import Product


def stems(words: str) -> set[str]:
    return {stem(token.text) for token in tokenize(words) if token.text.isalpha()}


GENERIC = stems(
    "plan tier seat package subscription licence license membership add on fee charge service"
    " month monthly year annual day week hour first full standard one the a of and all"
)
"""Words of a product's name that do not tell it from anything else."""
_DETERMINERS = {"the", "a", "an", "your", "our", "each", "both", "that", "those", "these"}
_AFTER_A_NOUN = stems("is are was will would for at in with to comes costs")
_UNIT_REACH = 30


@lru_cache(maxsize=64)
def _telling_words(products: tuple[Product, ...]) -> dict[str, tuple[str, bool]]:
    """Each word that only one product's names hold, and whether it ends one of them."""
    words = {each: stems(" ".join(each.spellings)) - GENERIC for each in products}
    return {
        word: (each.name, any(word in stems(name.split()[-1]) for name in each.spellings))
        for each, own in words.items()
        for word in own
        if len(word) > 2 and sum(word in others for others in words.values()) == 1
    }


def _short_names(annotation: Annotation, products: tuple[Product, ...]) -> Iterator[Named]:
    """Such as "the suite" for Harbour Suite. "Email support" is not Priority Support."""
    telling, tokens = _telling_words(products), annotation.tokens
    openings = {start for start, _ in annotation.sentences}
    for at, token in enumerate(tokens):
        if not (match := telling.get(stem(token.text))):
            continue
        before = tokens[at - 1].text if at and token.start not in openings else ""
        after = "".join(each.text for each in tokens[at + 1 : at + 2])
        is_whole = not after.isalpha() or stem(after) in _AFTER_A_NOUN | GENERIC
        is_whole = is_whole or (match[1] and bool(before))
        is_led = before.lower() in _DETERMINERS or not before.isalpha()
        is_proper = token.text.istitle() and before.islower() and not after.istitle()
        if (is_led and is_whole and before != "-") or is_proper:
            yield Named(token.start, token.end, "product", match[0])


def hinted_at(annotation: Annotation, products: tuple[Product, ...]) -> tuple[str, ...]:
    """The products that share a word with a text, or else whose unit it uses: "five rooms"."""
    words, telling = stems(annotation.text) if products else set(), _telling_words(products)
    by_name = {telling[word][0] for word in words & telling.keys()}
    by_unit = {each.name for each in products if words & stems(each.prices[0].unit or "")}
    found = by_name or by_unit
    return tuple(each.name for each in products if each.name in found)


@lru_cache(maxsize=256)
def named_in(annotation: Annotation, products: tuple[Product, ...]) -> list[Named]:
    """The products that a text names, in order."""
    if not products:
        return []
    taken = {at for name in (*annotation.products, *annotation.names) for at in range(*name[:2])}
    short = (name for name in _short_names(annotation, products) if name.start not in taken)
    return sorted([*annotation.products, *short])


def counts_goods(mention: Mention, annotation: Annotation, products: tuple[Product, ...]) -> bool:
    """Whether a number stands before a product or a price's unit, as in "40 seats"."""
    if mention.kind != "number" or not mention.number:
        return False
    units = tuple(price.unit for each in products for price in each.prices if price.unit)
    following = annotation.text[mention.end : mention.end + _UNIT_REACH].partition("\n")[0]
    is_unit = any(w.startswith(units) for w in following.lower().replace("-", " ").split()[:2])
    return is_unit or any(n.start == mention.end + 1 for n in named_in(annotation, products))
