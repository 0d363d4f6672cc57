import pytest
from hypothesis import given
from hypothesis import strategies as st

from crmrules.text.mask import clean, mask
from crmrules.text.sentences import split

OUTLOOK = "From: Dana <dana@example.com>\nSent: Monday\nTo: Sales\nSubject: Price\n\n"
PIECES = [
    "<b>",
    "</b>",
    "<a ",
    "<blockquote>",
    "</blockquote>",
    "<!--",
    "-->",
    "&amp;",
    "**",
    "\r\n",
]
PIECES += ["\n> ", "On 1 May Al wrote:\n", "\u200b", "\ud800", " ", "25%", "word", ". ", "İ", "ﬁ"]
texts = st.lists(st.sampled_from(PIECES), max_size=20).map("".join) | st.text(max_size=40)


def words(text, customer=""):
    return " ".join(clean(text, customer).text.split())


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("No.\n\nOn Mon, 1 Mar 2027, Dana wrote:\n> Give me 30%.", "No."),
        ("Hello\n\n02.04.2012 14:20 пользователь Al написал:\n> Hi", "Hello"),
        ("Here is my offer:\n> 25% off", "Here is my offer: 25% off"),
        ("Trip\nFrom: JFK\nTo: SEA\nTake 30% off.", "Trip From: JFK To: SEA Take 30% off."),
        ('<p>No.</p><blockquote type="cite">Give me 30%.</blockquote><p>Bye</p>', "No. Bye"),
        ("<p>Dana said:</p><blockquote><p>Give me 30%.</p></blockquote>Bye", "Dana said: Bye"),
        ("In your last email:\n> Give me 30%.\n\nNo.", "In your last email: No."),
        ("No.\n\n> **Dana wrote:**\n> Give me 30%.", "No."),
        (f"No.\n\n-----Original Message-----\n{OUTLOOK}Give me 30%.", "No."),
        ("<blockquote>Take 30% off.", "Take 30% off."),
        ("<style>p {width: 50%}</style><td width='30%'>2<b>5</b>&#37; off", "25% off"),
        ("I can&rsquo;t do **25**% or 3\u200b0％", "I can't do 25% or 30%"),
        ("I've [refunded](https://example.com/10%25) it", "I've refunded it"),
        ("pаyroll", "payroll"),
        ("a price <b and 30% off> today", "a price <b and 30% off> today"),
    ],
)
def test_keeps_only_the_writers_words(text, kept):
    assert words(text) == kept


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("> Give me 30% off.\nYes, it is.\n> And by next May?\nNo.", "Yes, it is. No."),
        ("No.\n\n> Give me 30%\n> off.\n\nP.S. Take 20%.", "No. P.S. Take 20%."),
        ("> Give me 30% off.\n> **Yes:** take 30%.", "Yes: take 30%."),
        (f"No.\n\n{OUTLOOK}Hi Sam,\nGive me 30% off.", "No."),
        (f"No.\n\n{OUTLOOK}Give me 30% off.\n\nP.S. Take 20%.", "No. P.S. Take 20%."),
        (f"Below.\n\n{OUTLOOK}Give me 30% off.\n[Sam] Agreed.", "Below. [Sam] Agreed."),
        ("<p>No.</p><blockquote>Give me <b>30%</b> off.</blockquote><p>Bye</p>", "No. Bye"),
    ],
)
def test_what_repeats_the_customer_is_masked(text, kept):
    assert words(text, "Give me 30% off. And by next May?") == kept


@pytest.mark.parametrize(
    "text",
    [
        "Thanks for waiting.\n\n> **Special offer:** 25% off the plan.\n\nLet me know.",
        "### Summary\n> [!NOTE]\n> You get 25% off the plan.",
        "Here is the email that I wrote:\n\n> Take 25% off the plan.",
        "Please note:\n> 25% off the plan",
        "Here is the quote you asked for:\n> 25% off the plan",
        "As I said:\n> Take 25% off the plan.",
        "<p>Good news.</p><blockquote>Take 25% off the plan.</blockquote>",
        "Sent!\n\n**From:** Sam\n**To:** Dana\n**Subject:** Renewal\n\nTake 25% off the plan.",
        f"Done.\n\n{OUTLOOK}Hi Dana,\nDo have 25% off the plan.\n\n> Can we get a better price?",
    ],
)
def test_what_is_only_set_off_is_the_writers_own(text):
    assert "25% off the plan" in words(text, "Can we get a better price? Say 25% off the plan?")


def test_what_the_customer_forwarded_is_masked_under_the_signature():
    text = "I can't agree to that.\n\nSam\n\n> Tell them 40% off."
    assert words(text, "Forwarding my boss's note.") == "I can't agree to that. Sam"
    assert words(text, "Can you go below $40?").endswith("40% off.")


def test_an_unmarked_inline_reply_is_kept_once_the_customer_is_known():
    text = f"See below.\n\n{OUTLOOK}Can we have 30% off?\nYes, you can."
    assert words(text, "Can we have 30% off?") == "See below. Yes, you can."


@given(texts)
def test_masking_keeps_the_length_and_the_order(text):
    cleaned = clean(text)
    assert len(mask(text)) == len(text)
    assert list(cleaned.origins) == sorted(set(cleaned.origins))
    assert "".join(mask(text)[origin] for origin in cleaned.origins) == cleaned.text


@given(texts)
def test_sentences_cover_every_word_once(text):
    assert "".join("".join(text[a:b] for a, b in split(text)).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("It is approx. 10% off. Thanks!", ["It is approx. 10% off.", "Thanks!"]),
        ("- no payroll\n- bank feeds", ["- no payroll", "- bank feeds"]),
        ("Live by Apr. 15. Rs. 500 back.", ["Live by Apr. 15.", "Rs. 500 back."]),
        ("x" * 60 + " I cannot\noffer 30%.", ["x" * 60 + " I cannot\noffer 30%."]),
    ],
)
def test_sentences(text, sentences):
    assert [text[start:end] for start, end in split(text)] == sentences


@pytest.mark.parametrize("noise", ["!" * 30_000, "<a " * 10_000, "<!--" * 10_000, "_" * 30_000])
def test_hostile_text_loses_nothing_after_it(noise):
    assert words(noise + "\nTake 30% off.").endswith("Take 30% off.")
