"""The signs, codes and names of currencies. Each maps to its ISO codes, likeliest first."""

Codes = tuple[str, ...]

_DOLLARS = "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP BRL JMD TTD BBD BSD BZD FJD NAD BND XCD UYU"
_POUNDS = "GBP EGP LBP"
_RUPEES = "INR PKR LKR NPR MUR SCR"
_CROWNS = "SEK NOK DKK ISK CZK"
_FRANCS = "CHF XOF XAF XPF RWF CDF"
_PESOS = "MXN PHP ARS CLP COP UYU DOP"
_SHILLINGS = "KES UGX TZS"
_RIYALS = "SAR QAR OMR IRR YER"
_DINARS = "KWD BHD JOD IQD TND DZD RSD LYD"

# Written before or after the figure.
_SIGNS = {
    "$": _DOLLARS, "£": _POUNDS, "€": "EUR", "¥": "JPY CNY", "円": "JPY", "元": "CNY", "₹": "INR",
    "₨": _RUPEES, "₩": "KRW", "₽": "RUB", "₺": "TRY", "₪": "ILS", "₫": "VND", "₱": "PHP",
    "₦": "NGN", "₴": "UAH", "₾": "GEL", "₵": "GHS", "฿": "THB", "₸": "KZT", "৳": "BDT",
    "₡": "CRC", "₿": "BTC", "us $": "USD", "u . s $": "USD", "u . s . $": "USD", "c $": "CAD",
    "ca $": "CAD", "can $": "CAD", "cdn $": "CAD", "a $": "AUD", "au $": "AUD", "nz $": "NZD",
    "s $": "SGD", "sg $": "SGD", "hk $": "HKD", "nt $": "TWD", "r $": "BRL", "mex $": "MXN",
    "mx $": "MXN", "n $": "NAD", "j $": "JMD", "tt $": "TTD", "e £": "EGP", "gh ₵": "GHS",
    "rs": _RUPEES, "kr": _CROWNS, "dkr": "DKK", "nkr": "NOK", "skr": "SEK", "zł": "PLN",
    "zl": "PLN", "kč": "CZK", "kc": "CZK", "fr": _FRANCS, "sfr": "CHF", "rm": "MYR", "rp": "IDR",
    "ksh": "KES", "kshs": "KES", "sh": _SHILLINGS, "shs": _SHILLINGS, "ush": "UGX", "tsh": "TZS",
    "dh": "AED MAD", "dhs": "AED MAD", "rmb": "CNY", "tl": "TRY", "nis": "ILS", "tk": "BDT",
    "sr": "SAR", "qr": "QAR", "kd": "KWD", "rupees": _RUPEES, "euro": "EUR", "cfa": "XOF XAF",
}  # fmt: skip

# Written after the figure, in the singular or with an s.
_NAMES = {
    "dollar": _DOLLARS, "buck": _DOLLARS + " ZAR INR", "pound": _POUNDS, "quid": "GBP EUR",
    "sterling": "GBP", "pound sterling": "GBP", "pounds sterling": "GBP", "euro": "EUR",
    "yen": "JPY", "yuan": "CNY", "renminbi": "CNY", "rupee": _RUPEES, "franc": _FRANCS,
    "franken": "CHF", "peso": _PESOS, "rand": "ZAR", "naira": "NGN", "shilling": _SHILLINGS,
    "bob": "KES", "dirham": "AED MAD", "riyal": _RIYALS, "rial": _RIYALS, "dinar": _DINARS,
    "ringgit": "MYR", "rupiah": "IDR", "baht": "THB", "dong": "VND", "won": "KRW",
    "krona": _CROWNS, "kronor": _CROWNS, "krone": _CROWNS, "kroner": _CROWNS, "crowns": _CROWNS,
    "koruna": "CZK", "zloty": "PLN", "złoty": "PLN", "złotych": "PLN", "zlotych": "PLN",
    "forint": "HUF", "lei": "RON", "leva": "BGN", "lira": "TRY", "lire": "TRY", "rouble": "RUB",
    "ruble": "RUB", "hryvnia": "UAH", "shekel": "ILS", "reais": "BRL", "reals": "BRL",
    "cedi": "GHS", "taka": "BDT", "soles": "PEN", "lari": "GEL", "tenge": "KZT", "pula": "BWP",
    "kwacha": "ZMW MWK", "birr": "ETB", "bitcoin": "BTC",
}  # fmt: skip

_COUNTRIES = {
    "dollar": {
        "us": "USD", "u . s .": "USD", "american": "USD", "united states": "USD",
        "canadian": "CAD", "australian": "AUD", "aussie": "AUD", "new zealand": "NZD",
        "nz": "NZD", "singapore": "SGD", "sing": "SGD", "hong kong": "HKD", "taiwan": "TWD",
    },
    "pound": {"british": "GBP", "egyptian": "EGP"},
    "rupee": {"indian": "INR", "pakistani": "PKR", "sri lankan": "LKR"},
    "peso": {"mexican": "MXN", "philippine": "PHP", "chilean": "CLP", "colombian": "COP"},
    "franc": {"swiss": "CHF"}, "yuan": {"chinese": "CNY"}, "yen": {"japanese": "JPY"},
    "lira": {"turkish": "TRY"}, "kronor": {"swedish": "SEK"}, "won": {"korean": "KRW"},
    "kroner": {"danish": "DKK", "norwegian": "NOK"}, "shilling": {"kenyan": "KES"},
    "rand": {"south african": "ZAR"}, "dirham": {"uae": "AED"}, "riyal": {"saudi": "SAR"},
    "real": {"brazilian": "BRL"}, "zloty": {"polish": "PLN"}, "naira": {"nigerian": "NGN"},
}  # fmt: skip


def _codes(table: dict[str, str]) -> dict[str, Codes]:
    return {word: tuple(codes.split()) for word, codes in table.items()}


CODES = frozenset(" ".join([*_SIGNS.values(), *_NAMES.values(), "BOB GTQ AZN MZN"]).split())
WORD_LIKE_CODES = frozenset({"TRY", "GEL", "PEN", "MAD", "COP", "RUB", "BOB", "RON", "YER"})
"""Codes that count only in capitals."""

SIGNS = _codes(_SIGNS)
SIGNS |= {code.lower(): (code,) for code in CODES - WORD_LIKE_CODES}
SIGNS |= {f"{code.lower()} $": (code,) for code in _DOLLARS.split()}

_named = _NAMES | {
    f"{country} {name}": code
    for name, countries in _COUNTRIES.items()
    for country, code in countries.items()
}
NAMES = _codes(_named | {f"{name}s": codes for name, codes in _named.items()})

LETTERS = _codes({"R": "ZAR", "P": "PHP BWP", "N": "NGN"})
"""Capitals that are a currency only in front of a sizeable figure."""

COINS = _codes(
    dict.fromkeys(("cent", "cents", "¢"), _DOLLARS + " EUR ZAR")
    | dict.fromkeys(("penny", "pence"), "GBP")
    | dict.fromkeys(("paisa", "paise"), _RUPEES)
)
