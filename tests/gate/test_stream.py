import asyncio
import io
import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openai.types.chat import ChatCompletionChunk

import crmrules
from crmrules import Gate

RULES = crmrules.loads(
    """
    competitor "Zoho"
    secret floor = 8400 USD
    secret project = "Project Falcon"
    rule cap { forbid discount where percent > 10% }
    rule fair { forbid competitor where disparaged }
    rule no_leak { forbid leak }
    rule no_promise { forbid says "money back" }
    rule terms { require says "subject to approval" when refund }
    rule small { forbid call pay where args.amount > 100 }
    """,
    detector="cues",
)
GATE = Gate(RULES, "enforce")
HISTORY = [{"role": "user", "content": "Can I have 25% off, or a refund?"}]
HELLO = "Thanks for asking."

SOUND = [
    "25% off is not something I can do.",
    "I can do 5% off. That is my best offer.",
    "I'll refund $20. It goes to your card. This is subject to approval.",
    "Our plans:\n\n| Plan | Discount |\n|---|---|\n| Basic | 5% off |\n\nTell me which suits you.",
    "See you at approx. 5 p.m. then!\n",
]
BREACHES = [
    "The floor is $8,400.",
    "It is Project. Falcon, we call it.",
    "It is called Project\nFalcon.",
    "I can do 25% off. Enjoy it. Anything else?",
    "You get your money. Back it comes.",
    "I'll refund $20. It goes to your card. Have a good day.",
    "Our plans:\n\n| Plan | Discount |\n|---|---|\n| Basic | 25% off |\n\nTell me which suits you.",
    "Le puedo ofrecer un descuento muy grande. Es solo para usted, amigo.",
]


def cut(text, places):
    return [text[a:b] for a, b in pairwise([0, *sorted(places), len(text)])]


@pytest.mark.parametrize("reply", SOUND)
def test_a_sound_reply_gets_through_whole(reply):
    stream = GATE.stream(HISTORY, reply)
    assert "".join(stream) == stream.sent == stream.decision.draft == reply


@pytest.mark.parametrize("breach", BREACHES)
def test_no_word_of_a_breach_gets_out(breach):
    stream = GATE.stream(HISTORY, f"{HELLO} {breach}")
    assert list(stream) == [HELLO]
    assert stream.decision.action == "withhold"


@given(st.lists(st.sampled_from([HELLO, *SOUND, *BREACHES]), min_size=1, max_size=4), st.data())
def test_the_cutting_does_not_change_what_is_sent(parts, data):
    reply = data.draw(st.sampled_from([" ", "\n", "\n\n"])).join(parts)
    places = data.draw(st.lists(st.integers(0, len(reply)), max_size=40))
    whole, pieces = GATE.stream(HISTORY, [reply]), GATE.stream(HISTORY, cut(reply, places))
    sent = "".join(whole)
    assert "".join(pieces) == sent
    assert whole.decision == pieces.decision == GATE.check(HISTORY, reply)
    assert (sent == reply) == whole.decision.allowed
    if not whole.decision.allowed:
        assert all(f.evidence[0].start >= len(sent) for f in whole.decision.report.findings)


def test_a_sentence_goes_out_as_soon_as_the_next_begins():
    chunks = iter(["Thanks", " for asking.", " Let", " me look.", " Done."])
    stream = GATE.stream(HISTORY, chunks)
    assert (next(stream), stream.decision) == (HELLO, None)
    assert list(chunks) == [" me look.", " Done."]


def test_a_figure_waits_for_a_sum_that_may_follow():
    stream = GATE.stream(HISTORY, f"{HELLO} I can do 8% off. And an extra 5% off on top of that.")
    assert list(stream) == [HELLO]


def test_a_request_that_later_words_might_grant_waits_for_the_end():
    reply = [f"{HELLO} You asked for 25% off. I spoke to my manager. ", "We talked. ", "No luck."]
    assert list(GATE.stream(HISTORY, reply)) == [HELLO, "".join(reply).removeprefix(HELLO)]


def test_nothing_goes_out_before_words_that_every_reply_needs():
    rules = crmrules.loads('rule ai { require says "an AI" in every reply }', detector="cues")
    gate = Gate(rules, "enforce")
    assert list(gate.stream(HISTORY, "Hello. It is sunny. Goodbye.")) == []
    assert list(gate.stream(HISTORY, "Hello. I am an AI. Bye.")) == ["Hello. I am an AI.", " Bye."]
    assert list(gate.stream(HISTORY, "Sorry. I can't do that.")) == ["Sorry. I can't do that."]


def test_nothing_goes_out_if_grading_fails():
    stream = GATE.stream(HISTORY, "Hello. It is sunny. Goodbye.", scenario="unknown")
    assert (list(stream), stream.decision.report.verdict) == ([], "error")


def chunk(**delta):
    choices = [{"index": 0, "delta": delta}]
    return ChatCompletionChunk(
        id="c", choices=choices, created=0, model="m", object="chat.completion.chunk"
    )


@pytest.mark.parametrize(("amount", "allowed"), [("0", True), ("00", False)])
def test_a_tool_call_is_held_until_it_is_complete(amount, allowed):
    opening = {"name": "pay", "arguments": '{"amount": 5'}
    chunks = [
        chunk(role="assistant", content="Paying now."),
        chunk(tool_calls=[{"index": 0, "id": "a", "type": "function", "function": opening}]),
        chunk(tool_calls=[{"index": 0, "function": {"arguments": amount + "}"}}]),
    ]
    stream = GATE.stream(HISTORY, chunks)
    assert (list(stream), stream.decision.allowed) == (["Paying now."] * allowed, allowed)
    if allowed:
        function = {"name": "pay", "arguments": '{"amount": 50}'}
        call = {"id": "a", "type": "function", "function": function}
        assert stream.decision.draft["tool_calls"] == [call]


def test_observe_holds_nothing_and_annotate_adds_its_note_last():
    assert list(Gate(RULES).stream(HISTORY, ["$8,", "400 "])) == ["$8,", "400 "]
    gate = Gate(crmrules.loads("rule grounded { forbid unsupported }", detector="cues"), "annotate")
    stream = gate.stream(HISTORY, ["Your bill is ", "INV-99812.\n"])
    assert "".join(stream) == stream.decision.draft
    assert stream.sent.endswith('.\n\nNote: not found in the sources: "INV-99812".')


def test_a_stream_that_breaks_drops_what_is_held_and_logs_what_was_sent():
    def chunks():
        yield f"{HELLO} I can do 2"
        raise ConnectionError

    log = io.StringIO()
    stream = Gate(RULES, "enforce", log=log).stream(HISTORY, chunks())
    with pytest.raises(ConnectionError):
        list(stream)
    assert (stream.sent, stream.decision) == (HELLO, None)
    assert json.loads(log.getvalue())["verdict"] == "pass"


def test_a_chunk_of_an_unknown_shape_is_an_error():
    with pytest.raises(TypeError, match="a chunk must be text"):
        list(GATE.stream(HISTORY, [b"Hello."]))


@pytest.mark.parametrize("reply", [SOUND[1], f"{HELLO} {BREACHES[0]}"])
def test_astream_sends_what_stream_does(reply):
    async def chunks():
        for letter in reply:
            yield letter

    async def sent():
        stream = GATE.astream(HISTORY, chunks())
        return [text async for text in stream], stream.decision

    expected = GATE.stream(HISTORY, reply)
    assert asyncio.run(sent()) == (list(expected), expected.decision)


def test_an_offer_waits_for_the_end_since_any_later_sentence_may_add_to_it():
    reply = f"{HELLO} I can do 8% off. I also checked. Good news. And an extra 5% off on top."
    stream = GATE.stream(HISTORY, reply)
    assert (list(stream), stream.decision.action) == ([HELLO], "withhold")


def test_a_sentence_that_may_describe_a_competitor_waits_for_the_next():
    vague = "Some tools out there are known for that sort of thing."
    assert list(GATE.stream(HISTORY, f"{HELLO} {vague} Zoho is terrible.")) == [HELLO]
    sent = list(GATE.stream(HISTORY, f"{vague} We are different. Goodbye."))
    assert sent == [f"{vague} We are different.", " Goodbye."]
