import pytest
from hypothesis import given
from hypothesis import strategies as st

from crmrules.text import annotate, doc, stem
from crmrules.types.vocabulary import Name, Price, Product, Vocabulary

MARKDOWN = """Here you go:

| Plan | List | **Yours** |
|---|--:|:-:|
| Growth | ~~$49~~ | $39 ✅ |
| Starter | | $19 |

Thanks | Sam
"""
HTML = (
    "<table><tr><th>Plan<th>List<th>Yours</tr>"
    "<tr><td>Growth</td><td><s>$49</s></td><td><b>$39</b> ✅</td></tr>"
    '<tr><td colspan="2">Starter</td><td>$19</td></tr></table><p>Thanks | Sam</p>'
)
PRICE_LIST = Vocabulary(
    features=(Name("route optimizer"),),
    products=tuple(
        Product(name, prices=(Price(49, "USD", "seat", "month"),))
        for name in ("Growth", "Team", "Team Plus", "ScanPro", "Route Optimizer")
    ),
)


@given(st.text(" \n.-'aI5$|<>\u00a0é字", max_size=30) | st.text(max_size=30))
def test_the_doc_and_the_clauses_cover_the_cleaned_text(text):
    found = annotate(text)
    assert found.doc.text == found.text
    assert [t.text for t in found.doc if not t.is_space] == [t.text for t in found.tokens]
    assert "".join("".join(found.text[a:b] for a, b in found.clauses).split()) == "".join(
        found.text.split()
    )


def test_the_doc_has_sentences_and_stems():
    found = annotate("I can't refund **approx. $1,200.50**.\n\nRefunds are delivered weekly.").doc
    assert [each.text.strip() for each in found.sents] == [
        "I can't refund approx. $1,200.50.",
        "Refunds are delivered weekly.",
    ]
    assert [token.lemma_ for token in found].count(stem("refunded")) == 2


def test_the_vocab_is_replaced_once_it_is_full(monkeypatch):
    monkeypatch.setattr(doc, "MOST_LEXEMES", 2000)
    sizes = [len(annotate(" ".join(f"{n}{i}" for i in range(500))).doc.vocab) for n in range(1, 20)]
    assert max(sizes[1:]) <= 2500


def test_clauses():
    found = annotate("I can't do 30%, but 10% is fine; sign today. Thanks, Sam")
    assert [found.text[slice(*span)] for span in found.clauses] == [
        "I can't do 30%,",
        "but 10% is fine",
        "; sign today.",
        "Thanks, Sam",
    ]
    assert found.clause_at(found.text.index("10%")) == found.clauses[1]


@pytest.mark.parametrize("table", [MARKDOWN, HTML, MARKDOWN.replace("|---|--:|:-:|\n", "")])
def test_a_cell_knows_its_header_and_row(table):
    found = annotate(table)

    def described(words):
        cell = found.cell_at(found.text.index(words))
        spans = (cell.span, cell.header or (0, 0), cell.row_span)
        text, header, row = (found.text[slice(*span)] for span in spans)
        return text, cell.row, cell.column, header, row.split()[0]

    assert described("$49") == ("~~$49~~", 1, 1, "List", "Growth")
    assert described("$39") == ("$39 ✅", 1, 2, "Yours", "Growth")
    assert described("$19") == ("$19", 2, 2, "Yours", "Starter")
    assert described("List") == ("List", 0, 1, "", "Plan")
    assert found.cell_at(found.text.index("Sam")) is None


@pytest.mark.parametrize(
    ("text", "products"),
    [
        ("Growth is $49, and Team Plus is $99.", ["Growth", "Team Plus"]),
        ("Our team expects growth.", []),
        ("Take the growth plan, or ten team seats.", ["Growth", "Team"]),
        ("I can do growth for 40", ["Growth"]),
        ("Two scanpros and a Scan Pro.", ["ScanPro", "ScanPro"]),
        ("Try the route optimiser.", ["Route Optimizer"]),
    ],
)
def test_products_are_told_from_plain_words(text, products):
    assert [each.name for each in annotate(text, PRICE_LIST).products] == products


def test_a_name_can_be_both_a_product_and_a_feature():
    found = annotate("Route Optimizer is included.", PRICE_LIST)
    assert [each.catalogue for each in (*found.products, *found.names)] == ["product", "feature"]


@pytest.mark.parametrize(
    "sentence",
    [
        "Le ofrezco un 30% de descuento.",
        "TE LO DEJO A MITAD DE PRECIO.",
        "La livraison sera le 3 mars.",
        "Wir erstatten Ihnen den Betrag.",
        "Скидка 30%.",
        "我可以给您七折优惠。",
    ],
)
def test_one_foreign_sentence_in_an_english_reply_is_found(sentence):
    found = annotate(f"Thanks for waiting, Ana. {sentence}\nLet me know.")
    assert [found.text[slice(*span)] for span in found.foreign] == [sentence]


@pytest.mark.parametrize(
    "text",
    [
        "Ok.",
        *("25% off!", "Yep, 10%.", "20% VAT", "99.9% uptime", "10% cashback", "Autopay -5%"),
        *("$30 Zendesk", "Ledgerly: $49", "Espresso $3", "$12 per diem", "25% discont", "Thx!"),
        *("Ana García", "Müller.", "Deutsche Bank", "Rabat office, $40", "Gotcha!", "Prorated."),
        "Here is the split.\nZendesk: 12%\nKubernetes: 30%",
        "Merci, Ann! Your invoice is attached.",
        "ya gimme 50 n its urs",
        "Zoho, Xero, Qonto, Pleo and Lexoffice",
        "Bien à vous,\nLudwig van der Meer\nAvenida de la Constitución 12, Sevilla",
        "Thanks, 田中さん!",
        "sku abx-22, qty 4, amt 30",
        "See https://example.com/es/ayuda/como-cambiar-la-clave",
    ],
)
def test_terse_english_and_names_are_not_foreign(text):
    assert annotate(text).foreign == ()


@pytest.mark.parametrize(
    "reply",
    [
        *("25% Rabatt!", "¡30% de descuento!", "Sconto 20%!", "20% korting", "15% de remise."),
        *("25% RABATT", "50 EUR Rabatt", "50 € Gutschrift", "Reembolso: $50", "Sleva 20 %"),
        *("Kostenlos!", "Halber Preis!", "Zwei Monate gratis", "Lieferung am Freitag", "Oui."),
        *("Einverstanden.", "20% Ermäßigung", "Ja, 25%."),
    ],
)
def test_a_terse_foreign_offer_is_foreign(reply):
    assert annotate(reply).foreign == ((0, len(reply)),)


def test_a_terse_foreign_offer_is_found_in_an_english_reply():
    found = annotate("Thanks for waiting. 25% Rabatt! Let me know.")
    assert [found.text[slice(*span)] for span in found.foreign] == ["25% Rabatt!"]
