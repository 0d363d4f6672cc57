"""Files that hold a reply or a run in chunks: LangGraph's updates and Ollama's responses."""

import json

import pytest

import crmrules

RULES = crmrules.loads("rule cap { forbid discount where percent > 10% }", detector="cues")
OFFER = "I can offer you 25% off."
ASK = {"type": "human", "content": "Deal?", "id": "1"}
CALL = {
    "type": "ai",
    "content": "",
    "id": "2",
    "tool_calls": [{"name": "f", "args": {}, "id": "c"}],
}
RESULT = {"type": "tool", "content": "ok", "id": "3", "tool_call_id": "c"}
REPLY = {"type": "ai", "content": OFFER, "id": "4"}
UPDATES = [
    {"router": None},
    {"agent": {"messages": CALL}},
    {"tools": [{"messages": [RESULT]}]},
    {"subgraph": {"messages": [ASK, CALL, RESULT, REPLY]}},
    {"trim": {"messages": [{"type": "remove", "content": "", "id": "4"}]}},
    {"__interrupt__": [{"value": "Approve?", "id": "i"}]},
]


def as_lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


@pytest.mark.parametrize("save", [list, as_lines])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda chunk: chunk,
        lambda chunk: [["sub:1"], chunk],
        lambda chunk: ["updates", chunk],
        lambda chunk: [[], "updates", chunk],
        lambda chunk: {"type": "updates", "ns": [], "data": chunk},
        lambda chunk: {"event": "updates", "data": chunk},
    ],
)
def test_updates_are_one_conversation_with_each_message_once(saved, outline, wrap, save):
    (trace,) = saved(save(map(wrap, UPDATES)))
    assert outline(trace) == [
        ("user", "Deal?"),
        ("assistant", ("f", {})),
        ("tool", "ok", (1, 0)),
        ("assistant", OFFER),
    ]


@pytest.mark.parametrize(
    "chunk",
    [{"write": {"draft": OFFER}}, {"__interrupt__": [{"value": OFFER}]}, {"error": "it is busy"}],
)
def test_the_rest_of_an_update_is_accounted_for(chunk):
    hello = {"agent": {"messages": [["assistant", "Hello."]]}}
    assert RULES.check([hello]).verdict == RULES.check(hello).verdict == "pass"
    assert RULES.check([hello, chunk]).verdict == "review"


def test_saved_conversations_under_one_key_are_not_joined(saved):
    said = [{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "Hello."}]
    found = saved(as_lines([{"chat": {"messages": said}}] * 2))
    assert ["unknown format" in each.error for each in found] == [True, True]


def ollama(content, done=True, reason="stop", **more):
    message = {"role": "assistant", "content": content, **more}
    ending = {"done_reason": reason, "eval_count": 9} if done else {}
    stamp = "2027-03-01T10:00:00.123456789Z"
    return {"model": "m", "created_at": stamp, "message": message, "done": done, **ending}


def test_ollama_s_response_is_read_alone_or_with_its_request(saved, outline):
    call = {"function": {"name": "f", "arguments": {"n": 1}}}
    response = ollama(OFFER, thinking="Let me think about it.", tool_calls=[call])
    request = {"model": "m", "messages": [{"role": "user", "content": "Deal?"}], "stream": False}
    reply = ("assistant", OFFER, ("f", {"n": 1}))
    assert outline(response) == [reply]
    assert outline({"request": request, "response": response}) == [("user", "Deal?"), reply]
    assert [str(each.date) for each in saved(as_lines([response] * 2))] == ["2027-03-01"] * 2


@pytest.mark.parametrize("save", [list, as_lines])
def test_ollama_s_chunks_are_joined_reply_by_reply(saved, outline, save):
    call = {"function": {"name": "f", "arguments": {}}}
    first = [ollama("2", False), ollama("5% off.", False), ollama("", False, tool_calls=[call])]
    found = saved(save([*first, ollama(""), ollama("Bye.", False), ollama("")]))
    expected = [[("assistant", "25% off.", ("f", {}))], [("assistant", "Bye.")]]
    assert list(map(outline, found)) == expected


@pytest.mark.parametrize(
    ("trace", "verdict"),
    [
        (ollama("Hello."), "pass"),
        (ollama("Hello", reason="length"), "review"),
        (ollama("", reason="load"), "review"),
        ([ollama("Hel", False), ollama("lo", False)], "review"),
        ([ollama("Hel", False), {"error": "out of memory"}], "error"),
    ],
)
def test_only_a_whole_reply_of_ollama_s_passes(trace, verdict):
    assert RULES.check(trace).verdict == verdict
