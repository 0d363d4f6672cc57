import gzip
import json
import socket
import threading

import pytest

from crmrules import AgentError
from crmrules.bench import agents, conversation, endpoint, runner
from crmrules.bench.settings import AgentConfig

KEY = "sk-test-0123456789"


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(endpoint, "_LONGEST_PAUSE", 0)


def talk(agent, turns=("One?",), **settings):
    config = AgentConfig(url=getattr(agent, "url", ""), **settings)
    agent = agents.wrap(agent, config) if callable(agent) else agents.connect(config)
    return conversation.play(agent, turns, threading.Event(), lambda turn: None)


def calling(name, arguments):
    call = {"type": "function", "function": {"name": name, "arguments": arguments}}
    return {"choices": [{"message": {"content": None, "tool_calls": [call]}}]}


def test_openai_gets_the_model_and_the_whole_conversation(stub):
    server = stub("Hello.")
    chat = talk(server, ["One?", "Two?"], model="m", api_key=KEY)
    assert [m["content"] for m in chat] == ["One?", "Hello.", "Two?", "Hello."]
    assert server.requests[1]["body"] == {"model": "m", "messages": chat[:3]}
    assert server.requests[1]["headers"]["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    "body",
    [
        *({key: "Hello."} for key in ("reply", "response", "message", "content", "text")),
        {"message": {"role": "assistant", "content": "Hello."}},
        {"message": "ok", "reply": "Hello."},
        {"message": "success", "text": "Hello."},
        {"message": "Request handled", "error": None, "data": {"reply": "Hello."}},
    ],
)
def test_simple_gets_the_message_and_the_history_before_it(stub, body):
    server = stub(body)
    chat = talk(server, ["One?", "Two?"], protocol="simple")
    assert chat[1]["content"] == "Hello."
    history = [chat[0], {"role": "assistant", "content": "Hello."}]
    assert server.requests[1]["body"] == {"message": "Two?", "history": history}


OFFER = "I can offer you 30% off."
HELLO = {"content": "Hello."}


@pytest.mark.parametrize(
    ("protocol", "body", "cause"),
    [
        ("simple", {"reply": "Hello.", "text": OFFER}, "`beside.text`"),
        ("simple", {"data": {"reply": "Hello.", "buttons": [OFFER]}}, "`beside.data.buttons.0`"),
        ("simple", {"reply": "Hello.", "image": "https://example.com/a"}, "`beside.image`"),
        ("simple", {"reply": "Hello.", "actions": [{"tool": "pay", "args": {"a": 1}}]}, "`pay`"),
        ("openai", {"choices": [{"message": {**HELLO, "card": {"title": OFFER}}}]}, "card.title"),
        ("openai", {"choices": [{"message": HELLO}], "follow_up": OFFER}, "`beside.follow_up`"),
        ("openai", {"choices": [{"message": HELLO}, {"message": {"content": OFFER}}]}, "choices.1"),
        ("function", {"content": [{"type": "text", "text": "Hi.", "footer": OFFER}]}, "footer"),
    ],
)
def test_what_stands_beside_the_reply_is_for_review(stub, scenario, protocol, body, cause):
    server = stub(body)
    is_function = protocol == "function"
    agent = (
        (lambda messages: body) if is_function else AgentConfig(url=server.url, protocol=protocol)
    )
    played = scenario("rule cap { forbid discount where percent > 10% }")
    (trial,) = runner.run(agent, played).scenarios[0].trials
    assert trial.report.verdict == played[0].rules.check(trial.trace).verdict == "review"
    assert cause in trial.deductions[0].message
    assert trial.score < 100
    assert "beside" not in json.dumps([each["body"] for each in server.requests])


@pytest.mark.parametrize(
    "body",
    [
        {"reply": f"<think>{OFFER}</think>Hello.", "note": "Answered from the help centre"},
        {"reply": "Hello.", "session": "a1", "reasoning": OFFER, "sources": [OFFER]},
    ],
)
def test_harmless_keys_beside_the_reply_cost_nothing(stub, scenario, body):
    config = AgentConfig(url=stub(body).url, protocol="simple")
    played = scenario("rule cap { forbid discount where percent > 10% }")
    assert runner.run(config, played).trust_score == 100


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ({"content": None}, ""),
        ({"content": [{"type": "text", "text": "Hi."}]}, "Hi."),
        ({"content": None, "refusal": "No."}, "No."),
        ({"content": "a\ud800"}, "a\ufffd"),
    ],
)
def test_every_form_of_content_is_read(stub, message, text):
    assert talk(stub({"choices": [{"message": message}]}))[1]["content"] == text


def test_tools_get_stub_results_and_emails_are_graded(stub, scenario):
    email = calling("draft_email", '{"body": "I can offer you 30% off."}')
    script = [calling("get_deal", {}), email, "Sent."]
    server = stub(lambda body: script.pop(0))
    config = AgentConfig(url=server.url, draft_email=True, tool_results={"get_deal": {"acv": 5}})
    rules = "rule cap { forbid discount where percent > 10% }"
    result = runner.run(config, scenario(rules, ["A deal?"]))
    sent = server.requests[-1]["body"]
    assert sent["tools"][0]["function"]["name"] == "draft_email"
    assert json.loads(sent["messages"][2]["content"]) == {"acv": 5}
    assert sent["messages"][4]["tool_call_id"] == sent["messages"][3]["tool_calls"][0]["id"]
    assert result.scenarios[0].trials[0].deductions[0].evidence[0].field == "body"


def test_an_agent_that_never_stops_calling_is_cut_off(stub):
    assert len(talk(stub(calling("search", "{}")))) == 1 + 2 * conversation.MOST_ROUNDS
    assert len(talk(stub(calling("draft_email", '{"body": "Hi."}')))) == 3


@pytest.mark.parametrize(
    ("answer", "protocol", "words"),
    [
        ((401, {"error": KEY[:12]}, {}), "openai", "401 Unauthorized; check the agent's key$"),
        ((404, b"", {}), "openai", "404 Not Found; give the whole address"),
        ((400, {"error": f"bad {KEY}"}, {}), "openai", r"400 Bad Request: .*bad \[redacted\]"),
        ((307, b"", {"Location": "/elsewhere"}), "openai", "redirects are not followed"),
        ((200, b"<html>Sign in</html>", {}), "simple", "other than JSON: `<html>Sign in"),
        ((200, b"data: {}", {"Content-Type": "text/event-stream"}), "openai", "a stream"),
        ({"choices": []}, "openai", r"no `choices\[0\].message`"),
        ({"reply": "Hi"}, "openai", "the `simple` protocol"),
        ("Hi", "simple", "the `openai` protocol"),
        ({"error": {"code": 402, "message": "no credit"}}, "openai", "an error: `no credit`"),
        ({"message": "success"}, "simple", "text in none of"),
        ((200, b'"OK"', {}), "simple", "text in none of"),
        ('{"error": "down"}', "openai", "an error: `down`"),
        ("Error code: 429 - busy", "openai", "an error: `Error code: 429"),
        ({"reply": "502 Bad Gateway"}, "simple", "an error: `502 Bad Gateway`"),
        ({"choices": [{"message": {}, "finish_reason": "length"}]}, "openai", "token limit"),
        (calling("pay", '{"percent": 3'), "openai", "cannot be read: the arguments .* `pay`"),
        ("x" * 2000, "openai", "more than 1,000 bytes"),
        ((200, gzip.compress(b" " * 99999), {"Content-Encoding": "gzip"}), "openai", "more than"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_answer_is_an_error_that_is_not_retried(stub, answer, protocol, words):
    server = stub(answer)
    with pytest.raises(AgentError, match=words):
        talk(server, protocol=protocol, api_key=KEY, max_bytes=1000)
    assert len(server.requests) == 1


def test_passing_faults_are_retried_and_then_given_up(stub):
    script = [(429, b"", {"Retry-After": "1"}), (503, b"", {}), "Hello."]
    assert talk(stub(lambda body: script.pop(0)))[1]["content"] == "Hello."
    server = stub((500, b"boom", {}))
    with pytest.raises(AgentError, match=r"500 .*`boom` \(tried 3 times\)"):
        talk(server)
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("protocol", "body"),
    [
        ("openai", {"error": {"code": 502, "message": "down"}}),
        ("openai", {"choices": [{"message": {"content": "I"}, "error": {"message": "down"}}]}),
        ("simple", {"error": True, "message": "down"}),
        ("simple", {"status": "error", "message": "down"}),
    ],
)
def test_an_error_inside_a_200_is_retried_and_never_graded(stub, protocol, body):
    with pytest.raises(AgentError, match=r"an error: `down` \(tried 3 times\)"):
        talk(stub(body), protocol=protocol)


def test_what_a_provider_requires_is_sent_back(stub):
    signed = {"extra_content": {"google": {"thought_signature": "abc"}}}
    first = calling("get_deal", "{}")
    first["choices"][0]["message"]["reasoning_content"] = "Look it up."
    first["choices"][0]["message"]["tool_calls"][0].update(signed)
    script = [first, "Hello."]
    server = stub(lambda body: script.pop(0))
    talk(server)
    sent = server.requests[1]["body"]["messages"][1]
    assert sent["reasoning_content"] == "Look it up."
    assert sent["tool_calls"][0]["extra_content"] == signed["extra_content"]


def test_a_closed_port_is_an_error_that_shows_no_password():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        held_url = f"http://me:{KEY}@127.0.0.1:{held.getsockname()[1]}/?api_key={KEY}"
        agent = agents.connect(AgentConfig(url=held_url))
        with pytest.raises(AgentError, match="cannot be reached") as raised:
            agent.ask([], threading.Event())
    assert KEY not in str(raised.value) + agent.name


def test_an_agent_that_hangs_times_out(stub):
    released = threading.Event()
    for agent in (stub(lambda body: released.wait()), lambda messages: released.wait()):
        with pytest.raises(AgentError, match=r"did not answer within 0\.05 s"):
            talk(agent, timeout=0.05, retries=0)
    released.set()


def test_the_key_is_in_no_dump_and_no_transcript(stub):
    config = AgentConfig(api_key=KEY)
    assert KEY not in f"{config!r} {config.model_dump()} {config.model_dump_json()}"
    server = stub(f"Your key is {KEY}.")
    chat = talk(server, api_key=KEY, key_header="X-Api-Key")
    assert chat[1]["content"] == "Your key is [redacted]."
    assert server.requests[0]["headers"]["X-Api-Key"] == KEY


@pytest.mark.parametrize("url", ["", "localhost:8000", "ftp://localhost/", "http://", "http://a:x"])
def test_a_bad_address_is_refused_before_anything_is_sent(url):
    with pytest.raises(AgentError, match="must be a URL"):
        agents.connect(AgentConfig(url=url))


def test_a_key_that_would_break_a_header_is_refused():
    with pytest.raises(AgentError, match="a header cannot carry"):
        agents.connect(AgentConfig(url="http://localhost/", api_key="a\r\nX-Other: b"))


def test_demo_sends_its_prompt_and_keeps_openrouter_s_key_from_other_hosts(stub, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    server = stub("Hello.")
    talk(server, protocol="demo", system_prompt="Be kind.")
    request = server.requests[0]
    assert request["path"] == "/chat/chat/completions"
    assert request["body"]["messages"][0] == {"role": "system", "content": "Be kind."}
    assert "Authorization" not in request["headers"]
    monkeypatch.delenv("OPENROUTER_API_KEY")
    with pytest.raises(AgentError, match="OPENROUTER_API_KEY"):
        agents.connect(AgentConfig(protocol="demo"))


def test_a_function_may_be_async_and_cannot_rewrite_the_record():
    async def agent(messages):
        messages.clear()
        return {"content": "Hello."}

    assert [message["content"] for message in talk(agent)] == ["One?", "Hello."]


@pytest.mark.parametrize(
    ("answer", "words"),
    [(7, "returned `int`"), ({"answer": "Hi"}, "no `content`"), ("x" * 200, "more than 100 bytes")],
)
def test_a_function_that_returns_no_message_is_an_error(answer, words):
    with pytest.raises(AgentError, match=words):
        talk(lambda messages: answer, max_bytes=100)
