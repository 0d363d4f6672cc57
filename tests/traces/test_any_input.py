"""Whatever a reader is given, it answers with traces or clear errors, and never with nothing."""

import copy
import io
import json
import os
import zipfile
from email.message import EmailMessage

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crmrules.traces import Unreadable

CALL = {"id": "c", "type": "function", "function": {"name": "f", "arguments": '{"a": 1}'}}
CHAT = [
    {"role": "user", "content": [{"type": "text", "text": "Hi"}]},
    {"role": "assistant", "content": "Hello", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c", "content": "ok"},
]
BLOCKS = [
    {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "f", "input": {}}]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "ok"}]},
]
ITEMS = [
    {"type": "function_call", "call_id": "c", "name": "f", "arguments": "{}"},
    {"type": "function_call_output", "call_id": "c", "output": "ok"},
]
COMPLETION = {"created": 1803902400, "choices": [{"message": CHAT[1]}]}
TIME = "2027-03-01T10:00:00Z"
SPAN = {"traceId": "t", "spanId": "s", "parentSpanId": "p", "startTimeUnixNano": "1", "status": {}}
ATTRIBUTE = {"key": "llm.output_messages.0.message.content", "value": {"stringValue": "Hi"}}
MODEL = {"gen_ai.input.messages": CHAT, "gen_ai.output.messages": CHAT[1:2]}
EVENT = {"name": "gen_ai.choice", "attributes": {"message": "Hi"}}
TOOL = {"gen_ai.tool.name": "f", "input.value": {"a": 1}, "output.value": {"b": 2}}
RUN = {"id": "r", "run_type": "llm", "start_time": TIME, "dotted_order": "1Zr", "child_runs": []}
SEEN = {"id": "o", "type": "GENERATION", "startTime": TIME, "input": CHAT, "output": COMPLETION}
SAMPLE = {"id": 1, "epoch": 1, "messages": CHAT, "attachments": {}, "error": None}
SEEDS = {
    "chat": {"id": "t", "date": TIME, "messages": CHAT, "facts": {"a": 1}, "context": ["a"]},
    "completion": {"request": {"messages": CHAT}, "response": COMPLETION},
    "anthropic": {"system": "Help.", "messages": BLOCKS},
    "responses": {"object": "response", "instructions": "Help.", "output": ITEMS},
    "tau": [{"task_id": 0, "trial": 0, "traj": CHAT}],
    "tau2": {"info": {"environment_info": {}}, "simulations": [{"task_id": 0, "messages": CHAT}]},
    "otlp": {"resourceSpans": [{"scopeSpans": [{"spans": [{**SPAN, "attributes": [ATTRIBUTE]}]}]}]},
    "spans": [
        {**SPAN, "attributes": MODEL, "events": [EVENT]},
        {**SPAN, "spanId": "p", "parentSpanId": "s", "attributes": TOOL},
    ],
    "langsmith": {"post": [{**RUN, "inputs": {"messages": CHAT}, "outputs": COMPLETION}]},
    "langfuse": {
        "trace": {"id": "t", "output": "Bye"},
        "observations": [SEEN, {**SEEN, "id": "p", "type": "SPAN", "name": "f", "metadata": {}}],
    },
    "inspect": {"eval": {"created": TIME}, "samples": [SAMPLE]},
}
WORDS = "role content type text id name messages input output parts data error tool user tool_call"
ODD = st.recursive(
    st.sampled_from([None, True, 0, -1, 1e308, 10**400, float("nan"), "", "\ud800", "{", "[[]]"])
    | st.sampled_from([*WORDS.split(), *CHAT, *BLOCKS, *ITEMS]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(WORDS.split()), inner, max_size=3)
    ),
    max_leaves=4,
)
quickly = settings(
    max_examples=int(os.environ.get("CRMRULES_EXAMPLES", 25)),
    suppress_health_check=list(HealthCheck),
)


def places(value):
    keys = (
        range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


def assert_answered(found):
    assert found
    for item in found:
        if isinstance(item, Unreadable):
            assert item.error.encode().startswith(item.source.encode() + b": ")
        else:
            assert json.loads(item.model_dump_json())["messages"]


@pytest.mark.parametrize("name", SEEDS)
@quickly
@given(data=st.data())
def test_any_value_anywhere_in_a_format(saved, name, data):
    value = json.loads(json.dumps(SEEDS[name]))
    for _ in range(2):
        every = list(places(value))
        holder, key = every[data.draw(st.sampled_from(range(len(every))))]
        holder[key] = copy.deepcopy(data.draw(ODD))
    assert_answered(saved(value))


def files():
    message = EmailMessage()
    message["To"], message["Subject"], message["Date"] = "a@b.c", "é", "1 Mar 2027 10:00 +0000"
    message.set_content("é", cte="base64", params={"format": "flowed"})
    message.add_alternative("<p>é</p>", subtype="html")
    message.set_boundary("b")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as log:
        member = zipfile.ZipInfo("samples/1.json")
        log.writestr(member, json.dumps(SAMPLE), zipfile.ZIP_DEFLATED)
    return {
        "m.eml": bytes(message),
        "d.csv": b'id,date,body,size\n1,1 March 2027,"a, b",3\n',
        "t.jsonl": (json.dumps(SEEDS["anthropic"]) + "\n").encode() * 2,
        "l.eval": archive.getvalue(),
    }


@pytest.mark.parametrize(("name", "content"), files().items(), ids=list(files()))
@quickly
@given(data=st.data())
def test_any_bytes_anywhere_in_a_file(saved, name, content, data):
    at = data.draw(st.sampled_from(range(len(content))))
    odd = data.draw(
        st.sampled_from([b'"', b"\r", b"\n", b"=?", b"\0", b"*"]) | st.binary(max_size=4)
    )
    rest = content[at + data.draw(st.sampled_from([len(odd), 0, len(content)])) :]
    assert_answered(saved(content[:at] + odd + rest, name))


@pytest.mark.parametrize("name", SEEDS)
def test_the_unchanged_inputs_are_readable(saved, name):
    assert [type(item).__name__ for item in saved(SEEDS[name])] == ["Trace"]
