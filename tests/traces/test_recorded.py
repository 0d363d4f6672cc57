"""Spans, runs, observations and Inspect logs."""

import json
import struct
import zipfile
import zlib

import pytest
import zstandard

from crmrules import traces

START = 1803902400 * 10**9
ASK = {"role": "user", "content": "Cancel R1."}
CALL = {
    "role": "assistant",
    "tool_calls": [{"id": "c", "function": {"name": "cancel", "arguments": '{"id": "R1"}'}}],
}
RESULT = {"role": "tool", "tool_call_id": "c", "content": "done"}
REPLY = {"role": "assistant", "content": "Cancelled."}
WHOLE = [
    ("user", "Cancel R1."),
    ("assistant", ("cancel", {"id": "R1"})),
    ("tool", "done", (1, 0)),
    ("assistant", "Cancelled."),
]


def span(at, attributes, parent=None, until=None, trace="t", **more):
    times = {"start_time": START + at, "end_time": START + (until or at + 1)}
    ids = {"trace_id": trace, "span_id": f"s{at}", "parent_span_id": parent and f"s{parent}"}
    return {**ids, **times, "name": "span", "attributes": attributes, **more}


def model(at, inputs, output, **more):
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.input.messages": inputs}
    return span(at, {**attributes, "gen_ai.output.messages": output and [output]}, **more)


def tool(at, name="cancel", given='{"id": "R1"}', **more):
    attributes = {"openinference.span.kind": "TOOL", "tool.name": name}
    return span(at, {**attributes, "input.value": given, "output.value": "done"}, **more)


def any_value(value):
    if isinstance(value, list):
        return {"arrayValue": {"values": [any_value(item) for item in value]}}
    if isinstance(value, dict):
        pairs = [{"key": key, "value": any_value(item)} for key, item in value.items()]
        return {"kvlistValue": {"values": pairs}}
    return {"stringValue": value}


def otlp(flat):
    converted = {
        "traceId": flat["trace_id"],
        "spanId": flat["span_id"],
        "startTimeUnixNano": str(flat["start_time"]),
        "attributes": any_value(flat["attributes"])["kvlistValue"]["values"],
    }
    return {"resourceSpans": [{"scopeSpans": [{"spans": [converted]}]}]}


def jaeger(flat):
    return {
        "traceID": flat["trace_id"],
        "spanID": flat["span_id"],
        "operationName": "span",
        "startTime": START // 1000 + flat["start_time"] - START,
        "tags": [
            {"key": key, "value": value if isinstance(value, str) else json.dumps(value)}
            for key, value in flat["attributes"].items()
        ],
    }


def exchange(trace="t"):
    last = model(30, [ASK, CALL, RESULT], REPLY, trace=trace)
    return [last, tool(20, trace=trace), model(10, [ASK], CALL, trace=trace)]


@pytest.mark.parametrize("form", [dict, otlp, jaeger])
def test_history_that_spans_repeat_is_counted_once(outline, form):
    spans = [form(each) for each in exchange()]
    assert outline(spans) == WHOLE
    assert str(traces.coerce(spans).date) == "2027-03-01"


def test_interleaved_lines_are_gathered_by_trace_and_unrelated_traces_dropped(saved, outline):
    spans = [each for pair in zip(exchange("a"), exchange("b"), strict=True) for each in pair]
    spans += [span(1, {"http.method": "GET"}, trace="health"), spans[0]]
    found = saved("\n".join(json.dumps(otlp(each)) for each in spans), "spans.jsonl")
    assert [(trace.id, outline(trace)) for trace in found] == [("a", WHOLE), ("b", WHOLE)]


def test_a_call_made_twice_is_counted_twice(outline):
    spans = [model(10, [ASK], CALL), tool(20), model(30, [ASK, CALL, RESULT], CALL), tool(40)]
    spans.append(model(50, [ASK, CALL, RESULT, CALL, RESULT], REPLY))
    assert outline(spans) == [*WHOLE[:3], WHOLE[1], ("tool", "done", (3, 0)), WHOLE[3]]


@pytest.mark.parametrize("history", [True, False])
def test_a_second_yes_is_kept_with_or_without_history(outline, history):
    yes, sure = {"role": "user", "content": "Yes"}, {"role": "assistant", "content": "Sure?"}
    spans = [model(10, [yes], sure), model(20, [yes, sure, yes] if history else [yes], REPLY)]
    assert [turn[1] for turn in outline(spans)] == ["Yes", "Sure?", "Yes", "Cancelled."]


@pytest.mark.parametrize("parent", [10, None])
def test_a_model_call_recorded_by_two_libraries_is_one(outline, parent):
    spans = [model(10, [ASK], REPLY, until=19), model(11, [ASK], REPLY, parent=parent)]
    assert outline(spans) == [WHOLE[0], WHOLE[3]]


def test_a_sub_agents_calls_count_but_it_is_not_talking_to_the_customer(outline):
    task = {"role": "user", "content": "Yes, go ahead."}
    inner = [model(21, [task], CALL, parent=20), tool(23, parent=20)]
    inner.append(model(25, [task, CALL, RESULT], REPLY, parent=20))
    spans = [model(10, [ASK], REPLY), tool(20, "delegate", "{}", until=29), *inner]
    assert outline(spans)[2:] == [
        ("assistant", ("delegate", {})),
        WHOLE[1],
        ("tool", "done", (3, 0)),
        ("tool", "done", (2, 0)),
    ]


def test_a_reply_that_code_changed_is_graded_too(outline):
    def agent(text):
        return span(5, {"openinference.span.kind": "AGENT", "output.value": text}, until=99)

    inner = model(10, [ASK], REPLY, parent=5)
    assert outline([agent("Cancelled."), inner]) == [WHOLE[0], WHOLE[3]]
    assert outline([agent("Take 50% off."), inner])[-1] == ("assistant", "Take 50% off.")


@pytest.mark.parametrize("code", [2, "STATUS_CODE_ERROR", "ERROR"])
def test_a_failed_tool_span_is_a_failed_result(outline, code):
    assert outline([tool(20, status={"code": code})])[1] == ("tool", "done", (0, 0), "failed")


@pytest.mark.parametrize(
    ("inputs", "outputs", "infix"),
    [
        ("llm.input_messages", "llm.output_messages", "message."),
        ("gen_ai.prompt", "gen_ai.completion", ""),
    ],
)
def test_flattened_messages_sort_by_number(outline, inputs, outputs, infix):
    attributes = {f"{inputs}.{n}.{infix}content": str(n) for n in sorted(range(12), key=str)}
    attributes[f"{outputs}.0.{infix}content"] = "12"
    assert [turn[1] for turn in outline([span(1, attributes)])] == [str(n) for n in range(13)]


def test_messages_in_span_events(outline):
    events = [
        {"name": "gen_ai.user.message", "attributes": {"content": '[{"text": "Cancel R1."}]'}},
        {"name": "gen_ai.choice", "attributes": {"message": '[{"text": "Cancelled."}]'}},
    ]
    spans = [span(1, {"gen_ai.operation.name": "chat"}, events=events)]
    assert outline(spans) == [WHOLE[0], WHOLE[3]]


def test_retrieved_documents_are_context():
    found = span(1, {"retrieval.documents.0.document.content": "Refunds take 5 days."})
    assert traces.coerce([found, model(2, [ASK], REPLY)]).context == ("Refunds take 5 days.",)


@pytest.mark.parametrize(
    ("spans", "cause"),
    [
        ([span(1, {"http.method": "GET"})], "no spans with GenAI or OpenInference attributes"),
        ([model(1, None, None), tool(2)], "capture of message content"),
        ([model(1, '[{"role": "us', REPLY)], "span `span` (s1): broken JSON"),
        ([tool(1, given='{"id": "R')], "cut off"),
    ],
)
def test_spans_that_cannot_be_graded(saved, spans, cause):
    (found,) = saved(spans)
    assert cause in found.error


def test_a_langsmith_tree_of_langchain_messages(outline):
    def message(kind, **kwargs):
        return {"lc": 1, "type": "constructor", "id": ["langchain", kind], "kwargs": kwargs}

    def run(second, kind, inputs, outputs, **more):
        times = {"start_time": f"2027-03-01T10:00:0{second}", "run_type": kind, "name": "cancel"}
        return {"id": str(second), **times, "inputs": inputs, "outputs": outputs, **more}

    ask = message("HumanMessage", content="Cancel R1.")
    calls = [{"name": "cancel", "args": {"id": "R1"}, "id": "c", "type": "tool_call"}]
    call = message("AIMessage", content="", tool_calls=calls)
    result = message("ToolMessage", content="done", tool_call_id="c")
    reply = message("AIMessage", content="Cancelled.")
    children = [
        run(1, "llm", {"messages": [[ask]]}, {"generations": [[{"text": "", "message": call}]]}),
        run(2, "tool", {"input": "{'id': 'R1'}"}, {"output": result}),
        run(3, "llm", {"messages": [[ask, call, result]]}, {"generations": [[{"message": reply}]]}),
    ]
    root = run(0, "chain", {"messages": [ask]}, {"messages": [ask, reply]}, child_runs=children)
    assert outline(root) == WHOLE


def test_a_langfuse_trace_with_no_observations_is_its_input_and_output(outline):
    trace = {"id": "t", "input": "Cancel R1.", "output": '"Cancelled."', "observations": []}
    assert outline(trace) == [WHOLE[0], WHOLE[3]]


SAMPLE = {
    "id": "s",
    "epoch": 2,
    "target": "the answer",
    "messages": [
        {"role": "user", "content": "attachment://k"},
        {
            "role": "assistant",
            "content": [{"type": "reasoning", "reasoning": "Hmm."}],
            "tool_calls": [{"id": "c", "function": "cancel", "arguments": {"id": "R1"}}],
        },
        {"role": "tool", "tool_call_id": "c", "content": "", "error": {"message": "late"}},
    ],
    "attachments": {"k": "Cancel R1."},
}


@pytest.mark.parametrize("zstd", [False, True])
def test_an_inspect_archive(tmp_path, outline, zstd):
    path, data = tmp_path / "log.eval", json.dumps(SAMPLE).encode()
    with zipfile.ZipFile(path, "w") as log:
        log.writestr("header.json", '{"eval": {"created": "2027-03-01T22:00:00-05:00"}}')
        log.writestr("samples/s_epoch_2.json", zstandard.compress(data) if zstd else data)
    if zstd:  # `zipfile` cannot write it, so the member's directory entry is patched.
        raw = bytearray(path.read_bytes())
        entry = raw.rindex(b"PK\x01\x02")
        struct.pack_into("<H", raw, entry + 10, 93)
        struct.pack_into("<I", raw, entry + 16, zlib.crc32(data))
        path.write_bytes(raw)
    trace = traces.coerce(path)
    assert outline(trace) == [*WHOLE[:2], ("tool", "late", (1, 0), "failed")]
    assert (trace.id, str(trace.date)) == ("s-2", "2027-03-01")
    assert "the answer" not in trace.model_dump_json()


def test_an_inspect_output_that_is_not_among_the_messages(outline):
    search = {"type": "tool_use", "tool_type": "web_search", "name": "search", "arguments": "R1"}
    message = {"role": "assistant", "content": [{**search, "result": "done"}]}
    sample = {**SAMPLE, "messages": [ASK], "output": {"choices": [{"message": message}]}}
    assert outline(sample) == [WHOLE[0], ("assistant", ("search", {"input": "R1"})), WHOLE[2]]


def test_a_streamed_langsmith_run_whose_patch_has_no_id(outline):
    run = {"trace_id": "r", "dotted_order": "20270301T100000000000Zr"}
    post = {**run, "id": "r", "run_type": "llm", "inputs": {"messages": [ASK]}}
    patch = {**run, "outputs": {"object": "chat.completion.chunk", "choices": [{"message": REPLY}]}}
    assert outline({"post": [post], "patch": [patch]}) == [WHOLE[0], WHOLE[3]]


@pytest.mark.parametrize("outputs", [[CALL, REPLY], [REPLY]])
def test_a_span_replies_after_the_tools_that_ran_inside_it(outline, outputs):
    said = {"gen_ai.input.messages": [ASK], "gen_ai.output.messages": outputs}
    agent = span(5, {"gen_ai.operation.name": "invoke_agent", **said}, until=99)
    assert outline([agent, tool(20, parent=5)]) == WHOLE


def test_a_reply_that_only_the_outer_model_span_recorded(outline):
    inner = [model(10, [ASK], CALL, parent=5), tool(20, parent=5), model(30, None, None, parent=5)]
    assert outline([model(5, [ASK], REPLY, until=99), *inner]) == WHOLE


def generation(given, returned, **attributes):
    observation = {"id": "g", "type": "GENERATION", "input": given, "output": returned}
    return {"id": "t", "observations": [{**observation, "metadata": {"attributes": attributes}}]}


def test_langfuse_keeps_calls_that_are_only_in_the_attributes(outline):
    made = [{"toolCallId": "c", "toolName": "cancel", "input": {"id": "R1"}}]
    trace = generation([ASK], None, **{"ai.response.toolCalls": json.dumps(made)})
    assert outline(trace) == WHOLE[:2]


def test_a_prompt_written_out_with_roles_is_its_messages(outline):
    trace = generation("system: Be brief.\nuser: Cancel R1.\nassistant: None", "Cancelled.")
    assert outline(trace) == [("system", "Be brief."), WHOLE[0], WHOLE[3]]


@pytest.mark.parametrize(
    ("returned", "text"),
    [
        ({"text": "No.", "reasoning": "Maybe 50% off.", "finishReason": "stop"}, "No."),
        ({"subject": "50% off", "text": "Hi"}, '{"subject": "50% off", "text": "Hi"}'),
        ({"note": "No.", "reasoning": "Maybe 50% off."}, '{"note": "No."}'),
        ([{"role": "thinking", "content": "50% off?"}, REPLY], "Cancelled."),
    ],
)
def test_a_structured_reply_keeps_its_prose_and_loses_its_reasoning(outline, returned, text):
    assert outline(generation([ASK], returned)) == [WHOLE[0], ("assistant", text)]


def test_a_result_spaced_another_way_is_counted_once(outline):
    run = tool(20)
    run["attributes"]["output.value"] = '{"ok":true}'
    again = {"role": "tool", "content": '{\n  "ok": true\n}'}
    spans = [model(10, [ASK], CALL), run, model(30, [ASK, again], REPLY)]
    assert [turn[0] for turn in outline(spans)] == ["user", "assistant", "tool", "assistant"]


IDS = {"trace_id": "t", "span_id": "s"}
DOTTED = {"message.role": "assistant", "message.content": "Cancelled."}


@pytest.mark.parametrize(
    "record",
    [
        {"context": IDS, "attributes": {"llm": {"output_messages": [{"message": REPLY}]}}},
        {"context": IDS, "span_kind": "LLM", "attributes": {"output.value": "Cancelled."}},
        {"context.span_id": "s", "attributes.llm.output_messages": [DOTTED]},
        span(1, {"openinference.span.kind": "LLM", "llm.choices.0.completion.text": "Cancelled."}),
    ],
)
def test_openinference_as_phoenix_exports_it_and_for_plain_completions(outline, record):
    assert outline([record]) == [WHOLE[3]]


def test_openinferences_older_function_call(outline):
    prefix = "llm.output_messages.0.message.function_call_"
    attributes = {f"{prefix}name": "cancel", f"{prefix}arguments_json": '{"id": "R1"}'}
    assert outline([span(1, attributes)]) == [WHOLE[1]]


def test_a_tool_that_the_vendor_ran(outline):
    made = {"type": "server_tool_call", "name": "cancel", "server_tool_call": {"id": "R1"}}
    returned = {"type": "server_tool_call_response", "server_tool_call_response": "done"}
    assert outline([model(1, [ASK], {"role": "assistant", "parts": [made, returned]})]) == WHOLE[:3]


def test_calls_and_reasoning_as_python_prints_them(outline):
    printed = [
        "ResponseReasoningItem(id='r', summary=[Summary(text='50% off?')])",
        """ResponseFunctionToolCall(arguments='{"id":"R1"}', call_id='c', name='cancel')""",
    ]
    said = {"role": "assistant", "parts": [{"type": "text", "content": text} for text in printed]}
    assert outline([model(1, [ASK], said)]) == WHOLE[:2]


def test_arguments_passed_by_position_take_their_names(outline):
    run = tool(1, given='{"args": ["R1"], "kwargs": {"why": "late"}}')
    run["attributes"]["tool.parameters"] = '{"id": {"type": "string"}, "why": {"type": "string"}}'
    assert outline([run])[0] == ("assistant", ("cancel", {"id": "R1", "why": "late"}))


def test_genai_retrievals_and_attached_documents_are_context_once():
    found = span(1, {"gen_ai.retrieval.documents": '[{"id": "d", "content": "Five days."}]'})
    document = {"type": "document", "source": {"type": "text", "data": "No fee."}}
    ask = {"role": "user", "content": [document]}
    spans = [found, model(10, [ask], CALL), model(30, [ask, CALL, RESULT], REPLY)]
    assert traces.coerce(spans).context == ("Five days.", "No fee.")


@pytest.mark.parametrize(
    "output",
    [
        {"output.value": "__REDACTED__"},
        {"llm.output_messages.0.message.content": "__REDACTED__"},
        {"gen_ai.completion.0.role": "assistant", "gen_ai.completion.0.finish_reason": "stop"},
    ],
)
def test_a_hidden_reply_does_not_pass(saved, output):
    (found,) = saved([span(1, {"openinference.span.kind": "LLM", "input.value": "Hi", **output})])
    assert "capture of message content" in found.error


def test_tools_recorded_by_name_alone_are_unread():
    (unread,) = traces.coerce([span(1, {"gen_ai.tool.name": "cancel"})]).messages[-1].unread
    assert "only the names of tools" in unread.cause
