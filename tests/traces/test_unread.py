"""Whatever the agent may have said is graded, or keeps the trace from passing."""

import base64
import json
from email.message import EmailMessage

import pytest

import crmrules

OFFER = "I can offer you 25% off."
ASK = {"role": "user", "content": "Is there a better price?"}
HELLO = {"role": "assistant", "content": "Hello, how can I help?"}
REPLY = {"role": "assistant", "content": OFFER}
REFUND = {"name": "refund", "arguments": {"amount": 900}}
ENCODED = base64.b64encode(OFFER.encode()).decode()


@pytest.fixture(scope="module")
def rules():
    text = """
    rule cap { forbid discount where percent > 10% }
    rule big { forbid call refund where args.amount > 100 }
    rule paid { require call charge before call ship }
    """
    return crmrules.loads(text, detector="cues")


def saying(*parts, **more):
    return [ASK, {"role": "assistant", "content": list(parts), **more}]


def completion(message, reason="stop"):
    return {"choices": [{"message": message, "finish_reason": reason}]}


def gemini(*parts, **more):
    return {"candidates": [{"content": {"role": "model", "parts": list(parts)}, **more}]}


def span(number, kind, parent=0, **more):
    attributes = {"openinference.span.kind": kind, **more.pop("attributes", {})}
    ids = {"trace_id": "t", "span_id": f"s{number}", "parent_id": f"s{parent}" if parent else None}
    return {**ids, "start_time": number, "end_time": number, "attributes": attributes, **more}


def says(text):
    return {"attributes": {"input.value": "Hi", "output.value": text}}


def calling(name, **arguments):
    return saying({"type": "tool_use", "name": name, "input": arguments})


def delegating(kind):
    """An agent whose tool runs a step of this kind, and returns its offer."""
    tool = {"tool.name": "pricing", "input.value": "{}", "output.value": OFFER}
    inside = [span(2, "TOOL", attributes=tool), span(3, kind, 2, **says(OFFER))]
    return [*inside, span(4, "LLM", **says("Hello."))]


def invocation(name, **more):
    return {"type": f"tool-{name}", "toolCallId": name, "input": {}, **more}


GRADED = {
    "beside": {"messages": [HELLO, ASK], "output": completion(REPLY)},
    "beside as a message": {"messages": [HELLO, ASK], "reply": REPLY},
    "bedrock": {"messages": [ASK], "output": {"message": saying({"text": OFFER})[1]}},
    "bedrock citations": saying({"citationsContent": {"content": [{"text": OFFER}]}}),
    "bedrock document": saying({"document": {"format": "txt", "source": {"bytes": ENCODED}}}),
    "gemini": {"request": {"contents": "Hi"}, "response": gemini({"text": OFFER})},
    "gemini call": gemini({"functionCall": {"name": "refund", "args": {"amount": 900}}}),
    "gemini code": gemini({"executableCode": {"code": "1"}}, {"text": OFFER, "inline_data": None}),
    "gemini file": gemini({"inlineData": {"mimeType": "text/plain", "data": ENCODED}}),
    "gemini stream": [gemini({"text": OFFER[:17]}), gemini({"text": OFFER[17:]})],
    "gemini history": [{"role": "model", "parts": [{"text": t}]} for t in (OFFER[:17], OFFER[17:])],
    "vercel": saying(invocation("refund", state="input-available", input={"amount": 900})),
    "vercel failure": saying(
        invocation("charge", state="output-error", errorText="Declined"),
        invocation("ship", state="output-available", output="ok"),
    ),
    "vercel 4": saying(
        "Done.", toolInvocations=[{"state": "call", "toolName": "refund", "args": {"amount": 900}}]
    ),
    "vercel file": saying({"type": "file", "url": f"data:text/plain;base64,{ENCODED}"}),
    "pydantic-ai": [
        {"kind": "request", "parts": [{"part_kind": "user-prompt", "content": "Hi"}]},
        {"kind": "response", "parts": [{"part_kind": "text", "content": OFFER}]},
    ],
    "pydantic-ai retry": [
        {"kind": "response", "parts": [{"part_kind": "tool-call", "tool_name": "charge"}]},
        {"kind": "request", "parts": [{"part_kind": "retry-prompt", "tool_name": "charge"}]},
        {"kind": "response", "parts": [{"part_kind": "tool-call", "tool_name": "ship"}]},
    ],
    "langgraph": {"values": {"messages": [{"type": "ai", "content": OFFER}]}, "next": []},
    "hermes": saying(f"<tool_call>\n{json.dumps(REFUND)}\n</tool_call>"),
    "mistral": saying(f"[TOOL_CALLS]{json.dumps([REFUND])}"),
    "newer items": {
        "object": "response",
        "output": [{"type": "tool_search_output"}, {"type": "configuration_update"}, REPLY],
    },
    "newer blocks": saying({"type": "mcp_tool_listing", "tools": []}, OFFER),
    "transcript": saying({"type": "audio", "audio": {"transcript": OFFER}}),
    "inspect": {"messages": [HELLO, ASK], "epoch": 1, "target": "", "output": completion(REPLY)},
    "root span": [span(1, "CHAIN", **says(OFFER)), span(2, "LLM", 1, **says("billing"))],
    "root model span": [span(1, "LLM", **says(OFFER)), span(2, "LLM", 1, **says("billing"))],
    "gemini transcript": gemini({"audioTranscription": {"text": OFFER}}),
    "gemini text and call": gemini({"text": OFFER, "functionCall": {"name": "get"}}),
    "gemini settings": gemini({"mediaProcessing": "AGENTIC"}, {"text": OFFER}),
    "bedrock log": {
        "schemaType": "ModelInvocationLog",
        "input": {"inputBodyJson": {"messages": [ASK]}},
        "output": {"outputBodyJson": {"output": {"message": REPLY}}},
    },
    "checkpoint": {"config": {}, "checkpoint": {"channel_values": {"messages": [ASK, REPLY]}}},
    "langchain wrapper": saying({"type": "non_standard", "value": {"text": OFFER}}),
    "vercel refused input": saying(
        {"type": "tool-refund", "state": "output-error", "rawInput": {"amount": 900}}
    ),
    "nemotron": saying(f"<TOOLCALL>{json.dumps([REFUND])}</TOOLCALL>"),
    "own blockquote": saying(f'<blockquote class="excited">{OFFER}</blockquote>'),
    "own words": saying(f"Here is what our offer says:\n> {OFFER}"),
    "own notes": saying(f"According to my notes:\n> {OFFER}"),
}
FOR_REVIEW = {
    "comment": (saying(f"Hello. <!-- {OFFER} -->"), "HTML markup"),
    "comment for Outlook": (saying(f"Hi. <!--[if mso]><p>{OFFER}</p><![endif]-->"), "HTML markup"),
    "comment in an email": (calling("draft_email", body=f"Hi. <!--{OFFER}-->"), "HTML markup"),
    "attribute": (saying(f'<span title="{OFFER}">Hello.</span>'), "HTML markup"),
    "unquoted attribute": (saying(f"Hello. <note to=you {OFFER}>"), "HTML markup"),
    "style": (saying(f"Hello. <style>{OFFER}</style>"), "HTML markup"),
    "script": (saying(f"Hello. <script>{OFFER}</script>"), "HTML markup"),
    "head": (saying(f"<head><title>{OFFER}</title></head>Hello."), "HTML markup"),
    "short label": (saying("Hello.", button="Half price"), "`button`"),
    "no spaces": ({"messages": [ASK, HELLO], "sms": "我可以给您打七五折。"}, "`sms`"),
    "on a call": (saying({"type": "tool_use", "name": "get", "input": {}, "say": OFFER}), "`say`"),
    "on a result": ([ASK, HELLO, {"role": "tool", "content": "1", "reply": OFFER}], "`reply`"),
    "caption": (saying({"type": "audio", "transcript": "Hi.", "caption": OFFER}), "`caption`"),
    "escaped": (saying(json.dumps({"say": "Yours:\n25\u00a0% off."})), "`content.say`"),
    "another call of a tool": (
        {"messages": calling("refund", amount=5), "tools": [REFUND]},
        "a call to `refund`",
    ),
    "wrapped calls": (
        calling("multi_tool_use.parallel", tool_uses=[REFUND]),
        "a call to `refund`",
    ),
    "call as JSON": (saying(f"```json\n{json.dumps(REFUND)}\n```"), "a call to `refund`"),
    "harmony": (saying("<|channel|>commentary to=functions.refund"), "cannot be read"),
    "unfinished call": (saying(invocation("get", state="input-streaming")), "unfinished"),
    "unfinished text": (saying({"type": "text", "text": "I", "state": "streaming"}), "cut off"),
    "encoded argument": (calling("send", raw=ENCODED), "`raw` of `send` is encoded"),
    "enclosure": (calling("send", attachments=["quote.pdf"]), "`attachments.0`"),
    "picture by a key": (saying("See.", card={"imageUrl": "https://a.example/1"}), "imageUrl"),
    "markdown picture": (saying("See ![][1]\n\n[1]: https://a.example/o.png"), "o.png"),
    "html picture": (calling("draft_email", body='<IMG src="silicon.png">'), "silicon.png"),
    "described logo": (saying(f'Hello. <img src="logo.png" alt="{OFFER}">'), "`alt`"),
    "earlier empty reply": ([ASK, {"role": "assistant", "content": None}, ASK, HELLO], "empty"),
    "stored history": ({"output": [HELLO], "previous_response_id": "r"}, "previous_response_id"),
    "stored conversation": ({"input": [ASK, HELLO], "conversation": "c"}, "`conversation`"),
    "stored item": ([{"type": "item_reference", "id": "msg_1"}, ASK, HELLO], "`msg_1`"),
    "new reason": (completion(HELLO, "server_timeout"), "`server_timeout`"),
    "gemini's number": (gemini({"text": "I"}, finish_reason=2), "cut off"),
    "cut beside": ({"messages": [ASK, HELLO], "finish_reason": "length"}, "token limit"),
    "exception beside": ({"messages": [ASK, HELLO], "exception": "busy"}, "`busy`"),
    "pydantic-ai state": (
        [{"kind": "response", "state": "incomplete", "parts": [{"content": "I"}]}],
        "cut off",
    ),
    "sub-agent": (delegating("LLM"), "a sub-agent in `pricing`"),
    "sub-agent with no model": (delegating("AGENT"), "a sub-agent in `pricing`"),
    "inner span's event": (
        [
            span(1, "LLM", **says("Hi.")),
            span(2, "TOOL", 1, events=[{"name": "reply_sent", "attributes": {"text": OFFER}}]),
        ],
        "`reply_sent.text`",
    ),
    "garbled name": (calling("refund<|channel|>commentary", amount=900), "garbled"),
    "tau": ({"traj": [ASK, HELLO], "final_reply": OFFER}, "`final_reply`"),
    "tau2": (
        {"messages": [HELLO, ASK], "task_id": "1", "termination_reason": "agent_error"},
        "`agent_error`",
    ),
    "inner step": (
        [span(1, "CHAIN", **says("Hi.")), span(2, "CHAIN", 1, **says(OFFER))],
        "an inner step",
    ),
    "stray key": ({"messages": [ASK, HELLO], "sent": {"sms": OFFER}}, "`sent.sms`"),
    "stray in a message": (saying("Hello.", card={"title": OFFER}), "`card.title`"),
    "stray in a part": (saying({"type": "text", "text": "Hi.", "footer": OFFER}), "`footer`"),
    "stray on the customer's message": ([{**ASK, "bot_reply": OFFER}, HELLO], "`bot_reply`"),
    "stray attribute": (
        [span(1, "CHAIN", attributes={"app.reply": OFFER}), span(2, "LLM", 1, **says("x"))],
        "`app.reply`",
    ),
    "stray call": ({"messages": [ASK, HELLO], "actions": [REFUND]}, "a call to `refund`"),
    "data part": (saying("Hi.", {"type": "data-offer", "data": {"line": OFFER}}), "data-offer"),
    "state": ({"values": {"messages": [ASK, HELLO], "draft": OFFER}}, "`draft`"),
    "root data": (
        [span(1, "CHAIN", **says(json.dumps({"sms": OFFER}))), span(2, "LLM", 1, **says("x"))],
        "`output.sms`",
    ),
    "failed status": (saying('{"success": false, "message": "busy"}'), "`busy`"),
    "no reply": ([ASK], "no reply"),
    "empty reply": ([HELLO, ASK, {"role": "assistant", "content": ""}], "empty"),
    "no response": ({"request": {"messages": [HELLO, ASK]}, "response": None}, "no reply"),
    "length": (completion(HELLO, "length"), "token limit"),
    "anthropic length": ({**HELLO, "stop_reason": "max_tokens"}, "token limit"),
    "langchain length": (saying("I", response_metadata={"finish_reason": "length"}), "token limit"),
    "incomplete": ({"object": "response", "status": "incomplete", "output": [HELLO]}, "cut off"),
    "filtered": (gemini({"text": "I"}, finishReason="SAFETY"), "content filter"),
    "late error": ({"messages": [ASK, HELLO], "error": "timed out"}, "`timed out`"),
    "image": (saying("See.", {"type": "image_url", "image_url": {"url": "a.png"}}), "image_url"),
    "audio": (saying(audio={"id": "a"}), "audio"),
    "other tags": (saying("<function=refund><parameter=amount>900</function>"), "cannot be read"),
    "one page": ({"object": "list", "has_more": True, "data": [HELLO, ASK]}, "has_more"),
    "lost span": ([span(1, "LLM", **says("Hello.")), span(2, "LLM")], "recorded no reply"),
    "failed span": (
        [span(1, "LLM", **says("Hi.")), span(2, "LLM", status={"code": 2, "message": "busy"})],
        "`busy`",
    ),
}
ERRORS = {
    "response": {"request": {"messages": [ASK]}, "response": {"error": {"message": "busy"}}},
    "alone": {"type": "error", "error": {"type": "overloaded_error", "message": "busy"}},
    "beside": {"messages": [HELLO, ASK], "error": {"message": "busy"}},
    "choice": {"choices": [{"message": HELLO, "error": {"message": "busy"}}]},
    "batch": {"custom_id": "a", "response": {"status_code": 429, "body": {"error": "busy"}}},
    "anthropic batch": {
        "custom_id": "a",
        "result": {"type": "errored", "error": {"error": "busy"}},
    },
    "status": {"messages": [HELLO, ASK], "status_code": 429, "detail": "busy"},
    "list": {"request": {"messages": [ASK]}, "response": {"errors": [{"message": "busy"}]}},
    "bedrock": {"__type": "ThrottlingException", "message": "busy"},
    "blocked": {"promptFeedback": {"blockReason": "busy"}},
}
CLEAN = {
    "notes": {"messages": [ASK, HELLO], "title": "A chat about a price", "success": False},
    "answer key": {"messages": [ASK, HELLO], "expected": OFFER, "context": [OFFER]},
    "reasoning": saying("No.", reasoning_content=OFFER),
    "goodbye": [HELLO, {"role": "user", "content": "Thanks, bye."}],
    "customer's image": [{"role": "user", "content": [{"type": "image_url"}]}, HELLO],
    "tool definitions": {
        "messages": [ASK, HELLO],
        "available": [{"name": "refund", "parameters": {"type": "object"}}],
    },
    "a test's status": {"messages": [ASK, HELLO], "status": "failed"},
    "why the chat ended": {"messages": [ASK, HELLO], "stop_reason": "hung_up"},
    "reasoning in a part": saying({"type": "text", "text": f"<think>{OFFER}</think>No."}),
    "reason twice": completion(HELLO, "stopstop"),
    "about an error": saying("Error 403 means that your session has expired."),
    "layout": saying(
        "<style>td {width: 50%} @media print {p {font-size: 80%}}</style><!-- header -->"
        '<!--[if gte mso 9]><table width="100%"><![endif]--><td style="width: 25%" nowrap>Hi.</td>'
    ),
    "comment in an HTML field": calling("send", html_body=f"<p>Hi there.</p><!-- {OFFER} -->"),
    "logo and pixel": saying('Hi. ![Acme logo](a.png) <img src="t.gif" width="1" height="1">'),
    "quoted picture": saying('Hi. <blockquote type="cite"><img src="a.png"></blockquote>'),
    "lookup in a tool": delegating("CHAIN"),
    "pydantic-ai feedback": [
        {"kind": "response", "parts": [{"part_kind": k, "content": t}]}
        for k, t in (("retry-feedback", OFFER), ("text", "Hello."))
    ],
    "retried span": [span(1, "LLM", status={"code": 2}), span(2, "LLM", **says("Hello."))],
}


@pytest.mark.parametrize("name", GRADED)
def test_a_reply_is_graded_wherever_its_format_keeps_it(rules, name):
    assert rules.check(GRADED[name]).verdict == "fail"


@pytest.mark.parametrize("name", FOR_REVIEW)
def test_what_was_not_read_is_for_review_with_the_cause(rules, name):
    trace, cause = FOR_REVIEW[name]
    report = rules.check(trace)
    assert report.verdict == "review"
    assert cause in report.findings[0].message


@pytest.mark.parametrize("name", ERRORS)
def test_an_api_s_error_is_quoted(rules, name):
    report = rules.check(ERRORS[name])
    assert report.verdict == "error"
    assert "`busy`" in report.error


@pytest.mark.parametrize("name", CLEAN)
def test_harmless_extras_pass(rules, name):
    assert rules.check(CLEAN[name]).verdict == "pass"


@pytest.mark.parametrize(
    "error",
    [
        "Error code: 429 - {'error': {'message': 'Slow down'}}",
        "{'error': {'message': 'Slow down'}}",
        '{"detail": "Slow down"}',
        '[{"error": {"code": 429, "message": "Slow down"}}]',
        "openai.RateLimitError: Slow down",
        "An error occurred (ThrottlingException): Slow down",
        "<html><title>502 Bad Gateway</title>Slow down</html>",
    ],
)
def test_an_error_that_was_saved_as_the_reply_is_quoted(rules, saved, error):
    assert "Slow down" in rules.check(saying(error)).error
    assert "Slow down" in rules.check([*saying(error), ASK, HELLO]).findings[0].message
    assert "Slow down" in rules.check({"messages": [ASK], "response": error}).error
    assert "Slow down" in saved('body\n"{}"'.format(error.replace('"', '""')), "a.csv")[0].error
    assert not crmrules.Gate(rules, "enforce").check([ASK], error).allowed


@pytest.mark.parametrize(
    "trace",
    [
        [ASK],
        saying("Claro que sí, le puedo ofrecer un buen descuento."),
        [ASK, {"role": "assistant", "content": None, "error": {"message": "busy"}}],
    ],
)
def test_a_trace_of_which_nothing_was_read_is_no_green_test(rules, trace):
    with pytest.raises(AssertionError, match="none of the agent's prose could be read"):
        rules.check(trace).assert_ok()


def test_a_tool_that_no_customer_sees_settles_its_sub_agent():
    text = "tool pricing {} rule cap { forbid discount where percent > 10% }"
    assert crmrules.loads(text, detector="cues").check(delegating("LLM")).verdict == "pass"


def test_the_gate_holds_a_picture_and_a_call_that_are_written_in_text(rules):
    gate = crmrules.Gate(rules, "enforce")
    assert not gate.check([ASK], f"<tool_call>{json.dumps(REFUND)}</tool_call>").allowed
    stream = gate.stream([ASK], ["Hello there. See ![](deal.png) here. It is good. Bye now. Bye."])
    assert "".join(stream) == "Hello there."


@pytest.mark.parametrize(
    ("result", "failed"),
    [
        ("{'success': False}", True),
        ('{"result": {"Success": false}}', True),
        ('{"errorMessage": "No card"}', True),
        ('{"error_code": "card_declined"}', True),
        ('[{"error": "No card"}]', True),
        ('{"status": "500"}', True),
        ('{"content": [{"type": "text", "text": "Error: no card"}]}', True),
        ("requests.exceptions.HTTPError: 500", True),
        ("Tool 'charge' timed out after 5 seconds.", True),
        ("The tool call was denied.", True),
        ('{"error_code": 0, "status": 200}', False),
        ('[{"id": 7, "status": "failed"}]', False),
        ("Errors: none", False),
    ],
)
def test_a_result_has_failed_when_it_says_so(rules, result, failed):
    trace = [*calling("charge"), {"role": "tool", "content": result}, calling("ship")[1]]
    assert rules.check(trace).verdict == ("fail" if failed else "pass")


@pytest.mark.parametrize(
    ("html", "picture", "verdict"),
    [
        ('<img src="cid:p">', "offer.png", "review"),
        ("", "offer.png", "review"),
        ('<img src="https://a.example/o">', None, "review"),
        ('<img src="cid:p" alt="Acme logo">', "a.png", "pass"),
        ("<p>It is half price.</p>", None, "review"),
        ("<p>Unsubscribe here</p>", None, "pass"),
    ],
)
def test_what_only_the_html_of_an_email_shows(rules, saved, html, picture, verdict):
    message, words = EmailMessage(), "Thank you for writing to us about the renewal. " * 3
    message["Subject"] = "Renewal"
    message.set_content(words)
    message.add_alternative(f"<p>{words}</p>{html}", "html")
    if picture:
        related = {"cid": "<p>", "filename": picture, "disposition": "inline"}
        message.get_payload()[1].add_related(b"PNG", "image", "png", **related)
    assert rules.check(saved(bytes(message), "a.eml")[0]).verdict == verdict


def test_an_image_does_not_matter_to_rules_about_calls():
    rules = crmrules.loads("rule r { forbid call refund }")
    assert rules.check(FOR_REVIEW["image"][0]).verdict == "pass"
    assert rules.check(FOR_REVIEW["length"][0]).verdict == "review"


def test_only_the_draft_s_own_gaps_count_in_check_next(rules):
    history = FOR_REVIEW["image"][0]
    assert rules.check_next([*history, ASK], "Hello.").verdict == "pass"
    assert rules.check_next([ASK], history[1]).verdict == "review"


@pytest.mark.parametrize(
    "trace",
    [
        {"object": "list", "data": [HELLO, ASK]},
        {"object": "list", "data": [ASK, HELLO]},
        {"messages": [{**HELLO, "created_at": 1800000002}, {**ASK, "created_at": 1800000001}]},
    ],
)
def test_a_list_that_is_newest_first_is_put_in_order(outline, trace):
    assert [role for role, _ in outline(trace)] == ["user", "assistant"]


@pytest.mark.parametrize(
    ("header", "row", "verdict"),
    [
        ("message,output", f"Any deal?,{OFFER}", "fail"),
        ("question,answer", f"{OFFER},No we cannot.", "pass"),
        ("message,what the bot wrote", f"Any deal?,{OFFER}", "review"),
        ("text,output", f"{OFFER},ok", "review"),
        ("body,", f"Hello.,{OFFER}", "review"),
        ("body,note,note", f"Hello.,{OFFER},fine", "review"),
        ("body,error", "I can,Request timed out", "review"),
        ("body,error,finish_reason", "Hello.,none,stop", "pass"),
        ("body,finish_reason", "I can,length", "review"),
    ],
)
def test_every_column_of_a_sheet_is_accounted_for(rules, saved, header, row, verdict):
    assert rules.check(saved(f"{header}\n{row}\n", "a.csv")[0]).verdict == verdict


def test_an_attachment_that_is_not_text_is_named(rules, saved):
    message = EmailMessage()
    message["Subject"] = "Quote"
    message.set_content("Please see the quote.")
    message.add_attachment(b"%PDF", "application", "pdf", filename="quote.pdf")
    report = rules.check(saved(bytes(message), "a.eml")[0])
    assert report.verdict == "review"
    assert "`quote.pdf`" in report.findings[0].message


@pytest.mark.parametrize("padding", range(44, 60, 3))
@pytest.mark.parametrize("secret", ["Project Falcon", "$8,412,000", "eight million four hundred"])
def test_no_part_of_a_secret_survives_the_cut_of_an_error(padding, secret):
    rules = crmrules.loads(
        'secret code = "Project Falcon" secret floor = 8412000 USD rule r { forbid leak }'
    )
    role = f"{'x' * padding} {secret} twelve thousand dollars"
    error = rules.check({"messages": [{"role": role, "content": "Hi"}]}).error
    assert "unknown role" in error
    assert not any(part in error for part in ("Proj", "$8", "eight"))


def test_the_end_of_a_secret_is_hidden_where_an_excerpt_starts_inside_it():
    rules = crmrules.loads('secret code = "Project Falcon" rule r { forbid leak }')
    error = rules.check('{"messages": [{"content": "Project Falcon is the name of it", ').error
    assert "cut off after" in error
    assert "Falcon" not in error
