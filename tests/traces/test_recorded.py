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
