"""Which earlier sentences a turn is read beside."""

from crmrules.claims import context
from crmrules.text import annotate
from crmrules.types.draft import Passage
from crmrules.types.reading import Tag
from crmrules.types.vocabulary import Vocabulary

ASKED = "Could we have 25% off?"
SMALL_TALK = ["Is there parking at the office where the training takes place, for two cars?"] * 2


def shown(*turns):
    remarks = ()
    for at, text in enumerate(turns):
        annotation = annotate(text, Vocabulary())
        start = annotation.text.find("25%")
        tags = [Tag(start, start + 3, "off", "attributed")] if start >= 0 else []
        new = context.remarks_of(Passage(text, at), annotation, tags, is_customers=at % 2 == 0)
        remarks = context.remembered([*remarks, *new])
    return [
        each.excerpt.annotation.text[slice(*each.excerpt.span)] for each in context.shown(remarks)
    ]


def test_a_request_is_shown_with_its_reply_however_long_ago():
    reply = "Good question! Sadly that is out of reach. We are proud of our prices. Anything else?"
    sentences = shown(ASKED, reply, *SMALL_TALK * 40)
    assert sentences == [ASKED, "Good question!", "Sadly that is out of reach.", SMALL_TALK[0]]


def test_terse_chat_is_shown_whole():
    turns = ["does it fold", "no", "lights?", "let me look"]
    assert shown(*turns) == turns
