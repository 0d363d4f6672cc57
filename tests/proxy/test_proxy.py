import json
import runpy
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import openai
import pytest
from click.testing import CliRunner

from crmrules.cli import main

ASKED = [{"role": "user", "content": "Can I have 30% off?"}]
GOOD, BAD, HELLO = "I can do 5% off.", "I can do 30% off.", "Thanks for asking."
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


def ask(client, stream, messages=ASKED, **more):
    """The completion, as the `openai` client itself puts a stream together."""
    if not stream:
        return client.chat.completions.create(model="m", messages=messages, **more)
    with client.chat.completions.stream(model="m", messages=messages, **more) as events:
        return events.get_final_completion()


def said(completion):
    return completion.choices[0].message.content


def raw(client, stream):
    body = {"model": "m", "messages": ASKED, "stream": stream}
    return httpx.post(f"{client.base_url}chat/completions", json=body)


def actions(log):
    return [json.loads(line)["action"] for line in log.getvalue().splitlines()]


@both_ways
@pytest.mark.parametrize("mode", ["observe", "annotate", "enforce"])
def test_keys_unknown_fields_and_usage_pass_through(proxy, model, log, mode, stream):
    model.script = [f"{HELLO} {GOOD}\u2028Bye."]
    more = {"extra_body": {"top_k": 3}, "extra_query": {"api-version": "7"}}
    completion = ask(proxy(mode), stream, **more)
    ((body, headers, path),) = model.requests
    assert (body["top_k"], headers["authorization"]) == (3, "Bearer sk-private")
    assert path == "/v1/chat/completions?api-version=7"
    assert said(completion) == f"{HELLO} {GOOD}\u2028Bye."
    assert (completion.usage.total_tokens, completion.choices[0].finish_reason) == (15, "stop")
    assert actions(log) == ["send"]
    assert "sk-private" not in log.getvalue()


@both_ways
def test_the_upstreams_own_fields_reach_the_client(proxy, model, stream):
    model.script = [GOOD]
    assert '"x_own": 1' in raw(proxy(), stream).text


@both_ways
def test_observe_sends_a_breach_and_logs_it(proxy, model, log, stream):
    model.script = [BAD]
    assert said(ask(proxy("observe"), stream)) == BAD
    assert json.loads(log.getvalue())["verdict"] == "fail"


@both_ways
def test_annotate_adds_its_note(proxy, model, stream):
    model.script = ["Your bill is INV-99812."]
    client = proxy("annotate", "rule grounded { forbid unsupported }")
    assert said(ask(client, stream)).endswith('\n\nNote: not found in the sources: "INV-99812".')


@both_ways
def test_a_withheld_draft_is_asked_for_again_with_feedback(proxy, model, log, stream):
    model.script = [BAD, GOOD]
    completion = ask(proxy(), stream)
    assert (said(completion), completion.usage.total_tokens) == (GOOD, 30)
    asked, draft, feedback = model.requests[1][0]["messages"]
    assert ([asked], draft["content"]) == (ASKED, BAD)
    assert "offers 30% off; the limit is 10%" in feedback["content"]
    assert actions(log) == ["withhold", "send"]


@both_ways
@pytest.mark.parametrize("draft", ["It is $8,400.", 8400])
def test_the_fallback_follows_the_last_retry_and_nothing_else_gets_out(proxy, model, stream, draft):
    model.script = lambda body: draft
    client = proxy(retries=1, fallback="A colleague will write.")
    completion = ask(client, stream)
    assert (said(completion), len(model.requests)) == ("A colleague will write.", 2)
    assert (completion.choices[0].finish_reason, completion.usage.total_tokens) == ("stop", 30)
    assert not any(word in raw(client, stream).text for word in ("$8", "400", "pay", 'token"'))


@both_ways
def test_a_withheld_call_is_answered_as_a_tool_and_never_reaches_the_client(proxy, model, stream):
    model.script = [500, 50]
    (call,) = ask(proxy(), stream).choices[0].message.tool_calls
    assert (call.id, call.function.name, call.function.arguments) == ("k", "pay", '{"amount": 50}')
    answer = model.requests[1][0]["messages"][-1]
    assert (answer["role"], answer["tool_call_id"]) == ("tool", "k")


@pytest.mark.parametrize(
    ("retry", "whole"),
    [
        (GOOD, f"{HELLO} {GOOD}"),
        (f"{HELLO} {GOOD}", f"{HELLO} {GOOD}"),
        (BAD, f"{HELLO}\n\nSorry."),
    ],
)
def test_a_retry_goes_on_from_what_was_already_sent(proxy, model, retry, whole):
    model.script = [f"{HELLO} {BAD}", retry]
    assert said(ask(proxy(retries=1, fallback="Sorry."), True)) == whole
    assert model.requests[1][0]["messages"][-1]["content"].endswith(HELLO)


def test_each_of_several_choices_is_gated(proxy, model):
    choices = [{"index": at, "message": {"content": text}} for at, text in enumerate([GOOD, BAD])]
    model.script = [lambda http: http.whole(200, {"choices": choices}), HELLO]
    client = proxy()
    given = [(each.index, each.message.content) for each in ask(client, False, n=2).choices]
    assert given == [(0, GOOD), (1, HELLO)]
    with pytest.raises(openai.BadRequestError, match="streams one choice"):
        ask(client, True, n=2)


@both_ways
@pytest.mark.parametrize("before", [[], [BAD]], ids=["at once", "on a retry"])
def test_an_upstream_error_passes_through(proxy, model, stream, before):
    error = {"error": {"message": "Slow down."}}
    model.script = [*before, lambda http: http.whole(429, error, retry_after="7")]
    with pytest.raises(openai.APIError, match="Slow down") as raised:
        ask(proxy(), stream)
    if not (stream and before):
        response = raised.value.response
        assert (response.status_code, response.headers["retry-after"]) == (429, "7")


@both_ways
def test_nothing_is_sent_if_grading_fails(proxy, model, stream):
    model.script = [f"{HELLO} {GOOD} Bye."]
    text = raw(proxy(scenario="unknown"), stream).text
    assert "could not be graded" in text
    assert "Thanks" not in text


@pytest.mark.parametrize(
    ("status", "body"),
    [(200, BAD.encode()), (200, {"choices": [{"text": BAD}]}), (200, {"reply": BAD}), (307, {})],
)
def test_what_is_no_completion_is_not_passed_on(proxy, model, status, body):
    model.script = [lambda http: http.whole(status, body, location=model.url)]
    response = raw(proxy(), False)
    assert (response.status_code, "30%" in response.text) == (502, False)


@pytest.mark.parametrize("ending", ["reset", "closed", "error"])
def test_an_upstream_that_dies_in_mid_stream_is_an_error(proxy, model, log, ending):
    def dies(http):
        http.begin()
        http.chunk({"content": f"{HELLO} I can do 3"})
        if ending == "error":
            http.event({"error": {"message": "The upstream is overloaded."}})
        if ending != "reset":
            http.end()
        http.close_connection = True

    model.script, client, texts = [dies, GOOD], proxy(), []
    with pytest.raises(openai.APIError, match="upstream"):
        for chunk in client.chat.completions.create(model="m", messages=ASKED, stream=True):
            texts.append(chunk.choices[0].delta.content)
    assert ("".join(texts), actions(log)) == (HELLO, ["send"])
    assert said(ask(client, True)) == GOOD


@pytest.mark.parametrize("mode", ["observe", "enforce"])
def test_a_client_that_hangs_up_stops_the_upstream(proxy, model, mode):
    stopped = threading.Event()

    def stalls(http):
        http.begin()
        http.chunk({"content": f"{HELLO} I can"})
        if http.rfile.read(1) == b"":
            stopped.set()

    model.script, client = [stalls, GOOD], proxy(mode)
    with client.chat.completions.create(model="m", messages=ASKED, stream=True) as chunks:
        assert next(filter(None, (c.choices[0].delta.content for c in chunks))).startswith(HELLO)
    assert stopped.wait(30)
    assert said(ask(client, False)) == GOOD


def test_fifty_conversations_at_once_stay_apart(proxy, model, log):
    everyone = threading.Barrier(50, timeout=60)

    def script(body):
        name, is_retry = body["messages"][0]["content"], len(body["messages"]) > 1
        if not is_retry:
            everyone.wait()
        return f"Hello {name}. {GOOD if is_retry else BAD}"

    def converse(number):
        return said(ask(client, number % 2, [{"role": "user", "content": f"N{number}"}]))

    model.script, client = script, proxy()
    with ThreadPoolExecutor(50) as pool:
        assert list(pool.map(converse, range(50))) == [f"Hello N{n}. {GOOD}" for n in range(50)]
    assert sorted(actions(log)) == ["send"] * 50 + ["withhold"] * 50


def test_a_cookie_is_not_passed_from_one_client_to_another(proxy, model):
    model.script = [lambda http: http.whole(401, {}, set_cookie="user=a"), GOOD]
    client = proxy()
    assert [raw(client, False).status_code for _ in range(2)] == [401, 200]
    assert "cookie" not in model.requests[1][1]


def test_bad_requests_never_reach_the_upstream(proxy, model):
    client = proxy(largest_request=1000)
    chat, other = (f"{client.base_url}{path}" for path in ("chat/completions", "responses"))
    assert httpx.post(chat, content=iter([b" " * 600] * 2)).status_code == 413
    assert httpx.post(chat, content=b"{").status_code == 400
    assert httpx.post(other, json={"input": "Hi"}).status_code == 404
    assert (model.requests, [each.id for each in client.models.list()]) == ([], ["m"])


def test_an_upstream_that_is_down_or_silent_is_named(proxy):
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        client = proxy(upstream=f"http://127.0.0.1:{own.getsockname()[1]}/v1", timeout=0.2)
        assert raw(client, False).status_code == 502
        own.listen()
        assert raw(client, False).status_code == 504


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--upstream", "localhost:8000"], "must be a base URL"),
        (["--scenario", "absent"], "unknown scenario"),
        (["--baseline", "absent.jsonl"], "a baseline is"),
    ],
)
def test_a_bad_setting_stops_the_command_at_once(model, flags, cause):
    given = ["proxy", "--upstream", model.url, "--detector", "cues", "--port", "0", *flags]
    result = CliRunner().invoke(main, given)
    assert (result.exit_code, cause in result.output) == (2, True)


def test_the_example_runs_the_command(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "proxy.py"), run_name="__main__")
    replies = [line for line in capsys.readouterr().out.splitlines() if line.startswith("agent:")]
    assert replies == [
        "agent: Thanks for asking. I can offer 10% off.",
        "agent: Let me pass you to a colleague.",
    ]
