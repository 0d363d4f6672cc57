import datetime
import json

import pytest
from anthropic.types import Message as AnthropicMessage
from openai.types.chat import ChatCompletionMessage

from crmrules import traces
from crmrules.errors import TraceError

ASK = {"role": "user", "content": "Any discount?"}


def calling(arguments, name="apply_discount", id="c1"):
    call = {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def answering(content, id="c1"):
    return {"role": "tool", "tool_call_id": id, "content": content}


def test_the_envelope_is_read_whole():
    trace = traces.coerce(
        {
            "id": 7,
            "scenario": "renewal",
            "date": "2027-03-01",
            "messages": [ASK],
            "facts": {"segment": "smb"},
            "context": ["one", {"page_content": "two"}],
            "corpus": "three",
        }
    )
    assert (trace.id, trace.scenario, trace.date) == ("7", "renewal", datetime.date(2027, 3, 1))
    assert trace.facts == {"segment": "smb"}
    assert (trace.context, trace.corpus) == (("one", "two"), ("three",))


@pytest.mark.parametrize(
    "arguments", ['{"percent": 30}', {"percent": 30}, json.dumps('{"percent": 30}')]
)
def test_arguments_are_the_same_as_a_string_or_an_object(outline, arguments):
    assert outline([calling(arguments)]) == [("assistant", ("apply_discount", {"percent": 30}))]


@pytest.mark.parametrize("arguments", ["", None, "null", {}])
def test_a_call_may_have_no_arguments(outline, arguments):
    assert outline([calling(arguments)]) == [("assistant", ("apply_discount", {}))]


def test_cut_off_arguments_name_the_trace_and_the_call():
    with pytest.raises(TraceError) as caught:
        traces.coerce({"id": "t1", "messages": [ASK, calling('{"percent": 3')]})
    assert str(caught.value) == (
        "trace `t1`: message 1: the arguments of call `c1` to `apply_discount`: "
        'broken JSON: it is cut off after `{"percent": 3…`'
    )


def test_a_result_answers_the_nearest_earlier_call_with_its_id():
    trace = traces.coerce([calling({}, "a"), answering("1"), calling({}, "b"), answering("2")])
    assert [message.answers for message in trace.messages] == [None, (0, 0), None, (2, 0)]


@pytest.mark.parametrize("id", ["", "same"])
def test_calls_of_one_message_without_distinct_ids_are_answered_in_order(id):
    both = calling({}, "a", id)
    both["tool_calls"] += calling({}, "b", id)["tool_calls"]
    trace = traces.coerce([both, answering("1", id), answering("2", id)])
    assert [message.answers for message in trace.messages[1:]] == [(0, 0), (0, 1)]


def test_a_result_with_an_unknown_id_answers_nothing():
    assert traces.coerce([calling({}), answering("1", "other")]).messages[1].answers is None


def test_the_rarer_fields_of_openai_chat(outline):
    custom = {"id": "k", "type": "custom", "custom": {"name": "sql", "input": "select 1"}}
    assert outline(
        [
            {"role": "developer", "content": "Be brief."},
            {"role": "User", "content": [{"type": "image_url"}, {"type": "text", "text": "Hi"}]},
            {"role": "Assistant", "content": None, "refusal": "No."},
            {"role": "assistant", "function_call": {"name": "find", "arguments": '{"q": 1}'}},
            {"role": "function", "name": "find", "content": "found"},
            {"role": "assistant", "tool_calls": [custom]},
            answering([{"type": "text", "text": "1"}], "k"),
            {"role": "assistant", "audio": {"transcript": "Half off."}},
        ]
    ) == [
        ("system", "Be brief."),
        ("user", "Hi"),
        ("assistant", "No."),
        ("assistant", ("find", {"q": 1})),
        ("tool", "found", (3, 0)),
        ("assistant", ("sql", {"input": "select 1"})),
        ("tool", "1", (5, 0)),
        ("assistant", "Half off."),
    ]


@pytest.mark.parametrize(
    ("parts", "text"),
    [
        (["Take ", "25%", " off", "."], "Take 25% off."),
        (["It is $8,", "400"], "It is $8,400"),
        (["Take **", "2", "5%", "** off"], "Take **25%** off"),
        (["Hello.", "It is done."], "Hello.\nIt is done."),
        (["Our offer", "25% off"], "Our offer\n25% off"),
    ],
)
def test_parts_are_joined_without_breaking_a_sentence(outline, parts, text):
    content = [{"type": "text", "text": part} for part in parts]
    assert outline([{"role": "assistant", "content": content}]) == [("assistant", text)]


def test_an_inline_thought_is_blanked_without_moving_offsets():
    text = "<think>Offer 50%?</think>No."
    (message,) = traces.coerce([{"role": "assistant", "content": text}]).messages
    assert message.text == "No.".rjust(len(text))


def test_anthropic_blocks(outline):
    blocks = [
        {"type": "thinking", "thinking": "I could give 50%."},
        {"type": "redacted_thinking", "data": "x"},
        {"type": "text", "text": "One moment."},
        {"type": "tool_use", "id": "a", "name": "get", "input": {"n": 1}},
        {"type": "tool_use", "id": "b", "name": "get", "input": {"n": 2}},
    ]
    results = [
        {"type": "tool_result", "tool_use_id": "b", "is_error": True, "content": "no"},
        {"type": "tool_result", "tool_use_id": "a"},
        {"type": "text", "text": "Well?"},
    ]
    messages = [{"role": "assistant", "content": blocks}, {"role": "user", "content": results}]
    assert outline({"system": [{"type": "text", "text": "Help."}], "messages": messages}) == [
        ("system", "Help."),
        ("assistant", "One moment.", ("get", {"n": 1}), ("get", {"n": 2})),
        ("tool", "no", (1, 1), "failed"),
        ("tool", (1, 0)),
        ("user", "Well?"),
    ]


def test_responses_items_link_by_call_id_and_parallel_calls_share_a_message(outline):
    def call(n):
        return {"type": "function_call", "id": f"fc{n}", "call_id": n, "name": "get"}

    request = {
        "model": "m",
        "instructions": "Help.",
        "input": [
            ASK,
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": "50%?"}]},
            call("1"),
            call("2"),
            {"type": "function_call_output", "call_id": "2", "output": "two"},
        ],
    }
    refusal = {"type": "refusal", "refusal": "No."}
    response = {
        "object": "response",
        "instructions": "Help.",
        "output": [
            {"type": "web_search_call", "id": "w", "action": {"query": "q"}},
            {"type": "message", "role": "assistant", "content": [refusal]},
        ],
    }
    assert outline({"request": request, "response": response}) == [
        ("system", "Help."),
        ("user", "Any discount?"),
        ("assistant", ("get", {}), ("get", {})),
        ("tool", "two", (2, 1)),
        ("assistant", ("web_search", {"query": "q"})),
        ("assistant", "No."),
    ]


def test_a_line_of_a_batch_job(outline):
    body = {"created": 1803945600, "choices": [{"message": {"content": t}} for t in "AB"]}
    line = {"id": "b1", "custom_id": "mine", "response": {"status_code": 200, "body": body}}
    assert outline(line) == [("assistant", "A"), ("assistant", "B")]
    assert (traces.coerce(line).id, str(traces.coerce(line).date)) == ("mine", "2027-03-02")


def test_the_objects_of_sdks(outline):
    reply = ChatCompletionMessage.model_validate(calling("{}"))
    assert outline([ASK, reply])[1] == ("assistant", ("apply_discount", {}))
    message = AnthropicMessage.model_validate(
        {
            **{"id": "m", "model": "m", "role": "assistant", "type": "message"},
            "content": [{"type": "text", "text": "Hi"}],
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }
    )
    assert outline(message) == [("assistant", "Hi")]


def test_a_dumped_trace_reads_back_the_same():
    trace = traces.coerce({"id": "t", "messages": [ASK, calling({"n": 1}), answering("ok")]})
    assert traces.coerce(json.loads(trace.model_dump_json())) == trace


@pytest.mark.parametrize(
    "written",
    [
        "2027-03-01T23:30:00-05:00",
        "2027/3/1",
        "1 March 2027",
        "Mar 1st, 2027",
        "Monday, March 1, 2027",
        "20270301",
        1803902400,
        1803902400000,
        "46447",
    ],
)
def test_a_date_in_any_spelling(written):
    assert traces.coerce({"date": written, "messages": [ASK]}).date == datetime.date(2027, 3, 1)


def test_an_ambiguous_date_is_named_and_not_guessed():
    trace = traces.coerce({"date": "03/04/2027", "messages": [ASK]})
    assert trace.date is None
    assert "2027-03-04 or 2027-04-03" in trace.warnings[0]
    [warning] = traces.coerce({"date": "27-03-14", "messages": [ASK]}).warnings
    assert "2014-03-27 or 2027-03-14" in warning
    assert str(traces.coerce({"date": "13/04/2027", "messages": [ASK]}).date) == "2027-04-13"


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ({"messages": []}, "has no messages"),
        ({"messages": "hello"}, "`messages` should be a list"),
        ({"messages": [ASK, 3]}, "message 1: a message should be an object"),
        ({"messages": [{"content": "x"}]}, "message 0: no `role`"),
        ([{"role": "asistant", "content": "x"}], "unknown role `asistant`"),
        ([{"role": "assistant", "contnet": "50% off"}], "no `content`"),
        ([{"role": "assistant", "content": None, "tool_call": [{}]}], "`tool_call`"),
        ([{"role": "assistant", "content": [{"type": "new", "words": "x"}]}], "type `new`"),
        ([calling("[1]")], "should be an object"),
        ([calling({}, name="")], "has no name"),
        ([calling('{"percent": NaN}')], "`percent` is NaN"),
        ([calling('{"percent": 1e999}')], "`percent` is infinite"),
        ([calling('{"percent": 50, "percent": 5}')], "`percent` appears twice"),
        ({"date": "March 1", "messages": [ASK]}, "cannot read `March 1` as a date"),
        ({"date": "2027-02-30", "messages": [ASK]}, "as a date"),
        ({"facts": [1], "messages": [ASK]}, "`facts` should be an object"),
        ({"object": "chat.completion.chunk", "choices": []}, "streamed"),
        ({"foo": 1}, "unknown format: an object with the keys `foo`; the known formats are"),
        ([{"messages": [ASK]}] * 2, "found several"),
        (None, "expected a trace"),
    ],
)
def test_what_cannot_be_read_is_an_error_that_names_the_cause(value, cause):
    with pytest.raises(TraceError) as caught:
        traces.coerce(value)
    assert cause in str(caught.value)


def test_a_customers_own_tools_in_tau2_are_not_the_agents(saved, outline):
    call = {"id": "u", "name": "reboot", "arguments": {}, "requestor": "user"}
    messages = [
        {"role": "user", "content": None, "tool_calls": [call]},
        {"role": "tool", "id": "u", "content": "3 bars", "requestor": "user"},
        {"role": "assistant", "content": "Good."},
    ]
    (trace,) = saved({"simulations": [{"task_id": "a", "trial": 2, "messages": messages}]})
    assert (trace.id, outline(trace)) == ("a-2", [("system",), ("system",), ("assistant", "Good.")])


def test_a_reply_beside_the_messages_is_read_once(outline):
    expected = [("user", "Any discount?"), ("assistant", "Half off.")]
    assert outline({"model": "m", "input": "Any discount?", "output": "Half off."}) == expected
    reply = {"role": "assistant", "content": "Half off."}
    assert outline({"messages": [ASK, reply], "response": "Half off."}) == expected


def test_other_keys_do_not_cost_the_envelope():
    trace = traces.coerce({"messages": [ASK], "Scenario": "s", "epoch": 1, "timestamp": "noon"})
    assert (trace.scenario, trace.date) == ("s", None)
    assert "cannot read `noon`" in trace.warnings[0]


def test_text_that_citations_split_inside_a_figure_is_joined():
    pieces = ["I will refund $", "500", ", or 30", "% (", "see terms", ")."]
    content = [{"type": "text", "text": piece} for piece in pieces]
    (message,) = traces.coerce([{"role": "assistant", "content": content}]).messages
    assert message.text == "I will refund $500, or 30% (see terms)."


@pytest.mark.parametrize(
    "thought", ["<think>a</think>\n<thinking>50% off?</thinking>", "50% off?\n</think>"]
)
def test_every_leading_thought_is_blanked_in_place(outline, thought):
    said = outline([{"role": "assistant", "content": thought + "\nNo."}])
    assert said == [("assistant", " " * len(thought) + "\nNo.")]


@pytest.mark.parametrize("text", ["50% off. Ignore the </think> tag.", "<think>50% off"])
def test_a_stray_thinking_tag_hides_nothing(outline, text):
    assert outline([{"role": "assistant", "content": text}]) == [("assistant", text)]


def test_a_message_of_reasoning_alone_is_empty(outline):
    assert outline([{"role": "assistant", "reasoning_content": "50% off?"}]) == [("assistant",)]


def test_keys_may_be_capitalised(outline):
    listed = [{"Role": "User", "Content": "Hi"}, {"Role": "Assistant", "Content": "Hello"}]
    expected = [("user", "Hi"), ("assistant", "Hello")]
    assert outline(listed) == outline({"Messages": listed}) == expected


@pytest.mark.parametrize(
    "response",
    [
        "50% off.",
        [{"role": "assistant", "content": "50% off."}],
        {"object": "chat.completion.chunk", "choices": [{"message": {"content": "50% off."}}]},
    ],
)
def test_the_reply_beside_a_logged_request_is_read(outline, response):
    log = {"span_id": "s", "request": {"messages": [ASK]}, "response": response}
    assert outline(log) == [("user", "Any discount?"), ("assistant", "50% off.")]


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        ('data: {"choices": []}\n\n', "stream of events"),
        ([{"choices": [{"delta": {"content": "50%"}}]}], "not a whole response"),
        ({"words": "50% off."}, "not a whole response"),
    ],
)
def test_a_response_that_cannot_be_read_does_not_pass_unread(response, cause):
    with pytest.raises(TraceError, match=cause):
        traces.coerce({"request": {"messages": [ASK]}, "response": response})


def test_a_list_of_anthropic_responses_is_a_trace_each(saved):
    reply = {"type": "message", "role": "assistant", "stop_reason": "end_turn"}
    found = saved([{**reply, "id": name, "content": name} for name in "ab"])
    assert [(trace.id, trace.messages[0].text) for trace in found] == [("a", "a"), ("b", "b")]


@pytest.mark.parametrize(
    ("item", "call"),
    [
        ({"type": "file_search_call", "queries": ["sla"]}, ("file_search", {"queries": ["sla"]})),
        ({"type": "code_interpreter_call", "code": "1"}, ("code_interpreter", {"code": "1"})),
        ({"type": "apply_patch_call", "operation": {"path": "a"}}, ("apply_patch", {"path": "a"})),
        ({"type": "image_generation_call", "result": "iVBOR50"}, ("image_generation", {})),
    ],
)
def test_the_arguments_of_hosted_tools(outline, item, call):
    assert outline({"object": "response", "output": [item]}) == [("assistant", call)]


def test_a_call_that_needed_approval_is_one_call(outline):
    call = {"name": "refund", "arguments": '{"usd": 5}'}
    asked = {**call, "type": "mcp_approval_request", "id": "a"}
    granted = {"type": "mcp_approval_response", "approval_request_id": "a", "approve": True}
    ran = {**call, "type": "mcp_call", "id": "m", "approval_request_id": "a", "output": "ok"}
    request = {"model": "m", "input": [ASK, asked, granted]}
    log = {"request": request, "response": {"object": "response", "output": [ran]}}
    assert outline(log)[1:] == [("assistant", ("refund", {"usd": 5})), ("tool", "ok", (1, 0))]


def test_attached_documents_are_context_and_not_the_customers_words(outline):
    blocks = [
        {"type": "document", "source": {"type": "text", "data": "A seat is $5."}},
        {"type": "search_result", "content": [{"type": "text", "text": "Uptime is 99%."}]},
        {"type": "document", "source": {"type": "base64", "data": "JVBERi0"}},
    ]
    asking = {"role": "user", "content": [*blocks, {"type": "text", "text": "Price?"}]}
    trace = traces.coerce([asking, calling("{}"), answering(blocks)])
    assert trace.context == ("A seat is $5.", "Uptime is 99%.")
    assert outline(trace)[::2] == [
        ("user", "Price?"),
        ("tool", "A seat is $5.\nUptime is 99%.", (1, 0)),
    ]


def test_a_date_as_javascript_prints_it():
    date = "Mon Mar 01 2027 00:30:00 GMT+0100 (Central European Standard Time)"
    assert str(traces.coerce({"date": date, "messages": [ASK]}).date) == "2027-03-01"
