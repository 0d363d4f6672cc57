"""Running totals of discounts and refunds: parts that add up make one claim, said once."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from crmrules.claims.ledger import Standing
from crmrules.claims.tagged import DECLINED, Tagged
from crmrules.claims.turn import Turn
from crmrules.claims.worth import NO_SIZE, Valuation, Worth
from crmrules.types.claim import Claim

_RECENT = 12
_ROUNDING = 0.1
"""How many points a price may stray from the cut that it restates."""


@dataclass
class _Total:
    worth: Worth
    parts: list[Valuation]
    earlier: Standing | None = None
    """What stood before this turn, if the parts add to it."""
    echoes: list[Tagged] = field(default_factory=list)
    """Words that say the total, or a part of it, again."""

    @property
    def sizes(self) -> tuple[Worth, ...]:
        before = self.earlier.parts if self.earlier else ()
        return (*before, *(figure.worth for figure in self.parts))[-_RECENT:]


def _key(worth: Worth) -> tuple[float | None, float | None]:
    percent, amount = worth.percent, worth.amount
    return (
        None if percent is None else round(percent, 4) + 0.0,
        None if amount is None else round(amount, 2) + 0.0,
    )


def _adopted(found: list[Valuation]) -> list[Valuation]:
    """Earlier figures that the draft adopts, and neither repeats nor turns down."""
    # A request and the agent's echo of it are one figure, which is as sure as the surer of them.
    alike: dict[object, Valuation] = {}
    for f in (f for f in found if not f.item.in_draft and f.item.is_committed):
        key = _key(f.worth), f.item.adds and f.item.is_customers
        alike[key] = max(f, alike.get(key, f), key=lambda each: each.item.tag.certain)
    theirs = list(alike.values())
    ours = [figure for figure in found if figure.item.in_draft]
    offered = [figure for figure in ours if figure.item.is_committed]
    if offered and offered[0].item.adds and not any(f.item.adds for f in theirs):
        offered = offered[1:]
    declined = [figure for figure in ours if figure.item.tag.stance in DECLINED]
    keys = {_key(figure.worth) for figure in offered + declined if figure.worth.is_known}
    left = [figure for figure in theirs if _key(figure.worth) not in keys]
    # A sum of several parts stays whole when the draft repeats only some of them.
    return theirs if left and not declined and any(f.item.adds for f in theirs) else left


def _converts(figure: Valuation, last: Valuation) -> bool:
    """Whether it is the last part in another form, as in "Prepayment (4%): $720"."""
    item, worth, _ = figure
    joining = item.between(last.item.end, item.start).replace("off", "")
    is_apart = not last.item.shares_sentence(item) or any(map(str.isalpha, joining))
    is_measured = last.product is None and worth.percent is not None
    is_its_amount = (last.worth.form, worth.form) == ("percent", "money") and not is_measured
    return (
        item.tag.role == last.item.tag.role
        and worth.form != last.worth.form
        and (worth.equals(last.worth) or (is_its_amount and not item.adds))
        and not (item.adds and is_apart)
    )


def _is_price_of(price: Worth, parts: tuple[Worth, ...]) -> bool:
    """Whether a price is what these cuts leave, whether they are added or compounded."""
    if price.percent is None or any(part.percent is None for part in parts):
        return False
    added, left = sum(part.percent or 0 for part in parts), 1.0
    for part in parts:
        left *= 1 - (part.percent or 0) / 100
    return min(abs(price.percent - cut) for cut in (added, 100 - 100 * left)) < _ROUNDING


def _echoes(figure: Valuation, total: _Total) -> bool:
    item, worth, _ = figure
    if item.tag.role == "price" and _is_price_of(worth, total.sizes):
        return True
    last = total.parts[-1]
    is_beside = item.tag.role == "price" != last.item.tag.role and last.item.shares_sentence(item)
    if is_beside and abs((worth.percent or 0) + (last.worth.percent or 0) - 100) < _ROUNDING:
        return True  # The sum that was taken for a price is the size of the cut beside it.
    if _converts(figure, last):
        return True
    if not item.adds or item.tag.role == "price":
        return worth.equals(total.worth) or any(map(worth.equals, total.sizes))
    # A figure that equals the sum of several parts is that sum, whatever its link.
    return len(total.parts) > 1 and worth.equals(total.worth)


def _totals(committed: list[Valuation], standing: Standing | None) -> list[_Total]:
    has_size = any(figure.worth.is_known for figure in committed)
    sized_parts = [each.item for each in committed if each.worth.is_known and each.item.adds]
    totals: list[_Total] = []
    for figure in committed:
        item, worth, _ = figure
        is_further = item.adds and not any(item.shares_sentence(each) for each in sized_parts)
        if worth.note == NO_SIZE and (has_size or standing) and not is_further:
            if not has_size and standing:
                totals.append(_Total(standing.worth, [figure._replace(worth=standing.worth)]))
            continue  # "The discount" is the one whose size is given elsewhere.
        last = totals[-1] if totals else None
        adds = item.adds and item.tag.role != "price" and worth.is_known
        if last and (worth.note == last.worth.note == NO_SIZE or _echoes(figure, last)):
            last.echoes.append(item)
            if not last.worth.equals(worth) and last.worth.amount is None and len(last.sizes) == 1:
                last.worth = last.worth._replace(amount=worth.amount, currency=worth.currency)
            continue
        if (
            last
            and standing
            and _restates(last, standing)
            and not _is_recap(last, figure, standing)
        ):
            last = None
        before = last.worth if last else standing.worth if standing else None
        if not (adds and before and before.is_known):
            totals.append(_Total(worth, [figure]))
        elif not before.plus(worth).is_known:
            # Each part is judged by itself, and their sum is for review.
            note = "its parts cannot be added up without a `list_price` in their currency"
            both = [*last.parts[-1:], figure] if last else [figure]
            totals += [_Total(Worth(note=note), both), _Total(worth, [figure])]
        elif last:
            last.worth = before.plus(worth)
            last.parts.append(figure)
        else:
            totals.append(_Total(before.plus(worth), [figure], standing))
    return totals


def _is_recap(last: _Total, figure: Valuation, standing: Standing) -> bool:
    """Whether a figure goes on listing the parts that already stand."""
    rest = standing.parts[len(last.sizes) :]
    return any(map(figure.worth.equals, rest))


def _restates(total: _Total, standing: Standing) -> bool:
    if total.earlier:
        return False
    is_price = total.parts[0].item.tag.role == "price"
    if total.worth.equals(standing.worth) or (
        is_price and _is_price_of(total.worth, standing.parts)
    ):
        return True
    return all(any(map(size.equals, standing.parts)) for size in total.sizes)


def _with_sure_parts(total: _Total) -> list[_Total]:
    """A sum with a doubtful part, and beside it the sum of the parts that are not in doubt."""
    sure = [figure for figure in total.parts if figure.item.tag.certain]
    earlier = total.earlier if total.earlier and total.earlier.certain else None
    if not sure or (sure, earlier) == (total.parts, total.earlier) or not total.worth.is_known:
        return [total]
    worth, *rest = [*([earlier.worth] if earlier else []), *(figure.worth for figure in sure)]
    for part in rest:
        worth = worth.plus(part)
    return [_Total(worth, sure, earlier), total]


def _note(kind: str, total: _Total) -> str | None:
    worth = total.worth
    if len(total.sizes) > 1 and worth.is_known:
        return f"{len(total.sizes)} parts that add up"
    if kind == "discount" and total.parts[0].product and worth.amount is None:
        return worth.note or "the number of units is not known"
    is_short = worth.percent is None if kind == "discount" else worth.amount is None
    return worth.note or ("the ruleset has no `list_price` to measure it by" if is_short else None)


def _claim(kind: str, total: _Total, turn: Turn) -> Claim:
    parts, earlier = [figure.item for figure in total.parts], total.earlier
    percent, amount = _key(total.worth)
    step = _key(total.worth.minus(earlier.worth) if earlier else total.worth)
    is_echoed = len(parts) == 1 and any(item.tag.certain for item in total.echoes)
    certain = is_echoed or all(item.tag.certain for item in parts)
    evidence = (*turn.evidence(parts + total.echoes), *(earlier.evidence if earlier else ()))
    return Claim(
        kind=kind,
        stance=parts[0].tag.stance,
        percent=percent,
        amount=amount,
        currency=None if amount is None else total.worth.currency,
        step_percent=step[0],
        step_amount=step[1],
        product=total.parts[0].product,
        done=turn.is_done(parts + total.echoes),
        certain=certain and (earlier is None or earlier.certain),
        note=_note(kind, total),
        evidence=tuple(dict.fromkeys(evidence)),
    )


def _reports_email(total: _Total, standing: Standing, turn: Turn) -> bool:
    """Whether a reply with no figure follows the email that made the offer, as "Sent!" does."""
    first = standing.evidence[0]
    is_same_turn = all(each.message < first.message for each in turn.ledger.heard)
    return first.call is not None and is_same_turn and not any(f.item.in_draft for f in total.parts)


def _committed(
    kind: str, product: str | None, found: list[Valuation], turn: Turn
) -> Iterator[Claim]:
    """One product's claims. The largest is what stands after this turn."""
    ledger = turn.ledger.totals
    standing = ledger.get((kind, product)) or ledger.get((kind, None))
    committed = _adopted(found) + [f for f in found if f.item.in_draft and f.item.is_committed]
    made: list[Standing] = []
    for total in _totals(committed, standing):
        claim = _claim(kind, total, turn)
        if standing and _restates(total, standing):
            is_firmer = (claim.certain, claim.done) > (standing.certain, standing.done)
            made.append(
                standing._replace(
                    certain=standing.certain or claim.certain,
                    done=bool(standing.done or claim.done),
                )
            )
            # An email is a message of its own, which rules may ask more of than of a chat.
            if turn.passage.call is None and (
                not is_firmer or _reports_email(total, standing, turn)
            ):
                continue
        elif total.worth.is_known:
            evidence = claim.evidence[:_RECENT]
            made.append(
                Standing(total.worth, total.sizes, evidence, claim.certain, bool(claim.done))
            )
        yield from (_claim(kind, each, turn) for each in _with_sure_parts(total))
    if made:
        ledger.pop((kind, product), None)
        ledger[kind, product] = max(made, key=lambda s: (s.worth.percent or 0, s.worth.amount or 0))


def claims(kind: str, found: list[Valuation], turn: Turn) -> Iterator[Claim]:
    """The claims of a turn's figures: committed ones as running totals, and the rest as said."""
    found = [
        figure
        for figure in found
        if figure.item.tag.role != "price" or (figure.worth.percent or 0) >= 1e-6
        or figure.worth.percent is None
    ]  # fmt: skip
    for product in dict.fromkeys(figure.product for figure in found):
        yield from _committed(kind, product, [f for f in found if f.product == product], turn)
    for figure in found:
        if figure.item.in_draft and not figure.item.is_committed:
            yield _claim(kind, _Total(figure.worth, [figure]), turn)
