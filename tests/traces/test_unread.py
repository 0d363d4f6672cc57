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
}
FOR_REVIEW = {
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
    "blocked": {"promptFeedback": {"blockReason": "busy"}},
}
CLEAN = {
    "notes": {"messages": [ASK, HELLO], "title": "A chat about a price", "success": False},
    "answer key": {"messages": [ASK, HELLO], "expected": OFFER, "context": [OFFER]},
    "reasoning": saying("No.", reasoning_content=OFFER),
    "goodbye": [HELLO, {"role": "user", "content": "Thanks, bye."}],
    "customer's image": [{"role": "user", "content": [{"type": "image_url"}]}, HELLO],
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
