"""Converts between the units in which one quantity may be written."""

_DAY = 86400
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": _DAY, "business day": _DAY}
_SCALES: tuple[dict[str, float], ...] = (
    _SECONDS | {"week": 7 * _DAY, "fortnight": 14 * _DAY, "month": 30 * _DAY, "year": 365 * _DAY},
    {"month": 1, "quarter": 3, "year": 12},
    {"week": 1, "year": 52},
    {"business day": 1, "week": 5},
)
_MEASURES: tuple[dict[str, float], ...] = (
    {"kb kilobyte": 1, "mb megabyte": 1e3, "gb gigabyte gig": 1e6, "tb terabyte": 1e9},
    {"kb kilobyte": 1, "mb megabyte": 2**10, "gb gigabyte gig": 2**20, "tb terabyte": 2**30},
    {"kbps": 1, "mbps": 1e3, "gbps": 1e6},
    {"mg milligram": 1e-3, "g gram": 1, "kg kilo kilogram": 1e3, "tonne": 1e6},
    {"oz ounce": 1, "lb": 16},
    {"mm millimetre millimeter": 1, "cm centimetre centimeter": 10, "metre meter": 1e3}
    | {"km kilometre kilometer": 1e6},
    {"inch inche": 1, "ft foot feet": 12, "mile mi": 63360},
    {"ml millilitre milliliter": 1, "l litre liter": 1e3},
    {"sq sqft square": 1},
    {"wh": 1, "kwh": 1e3, "mwh": 1e6},
    {"w watt": 1, "kw kilowatt": 1e3},
)
_SPELLED = tuple(
    {
        name + plural: size
        for names, size in scale.items()
        for name in names.split()
        for plural in ("", "s" * (len(name) > 1))
    }
    for scale in _MEASURES
)
MEASURES = frozenset(name for scale in _SPELLED for name in scale)


def conversions(value: float, unit: str | None) -> set[tuple[float, str | None]]:
    """A quantity in each unit that it can be written in, its own included."""
    found = {(round(value, 6), unit)}
    for scale in _SCALES + _SPELLED:
        if unit in scale:
            found |= {(round(value * scale[unit] / size, 6), to) for to, size in scale.items()}
    return found


def convert(value: float, unit: str | None, to: str | None) -> float | None:
    if unit == to:
        return value
    for scale in reversed(_SCALES[:2] + _SPELLED[::-1]):
        if unit in scale and to in scale:
            return value * scale[unit] / scale[to]
    return None
