"""Real files, written by other people's tools."""

import json

import pytest

from crmrules import traces

# For each file: the first letter of each message's role, its calls, and how its last reply starts.
FILES = {
    "anthropic/parallel.request.json": ("suatttt", ["retrieve_entity_info"] * 4, "I'll help"),
    "anthropic/parallel.response.json": ("a", [], "Based on the retrieved"),
    "anthropic/thinking.request.json": ("uat", ["get_user_country"], "I'll help you find"),
    "openai-chat/two-turns.request.json": ("uatauat", ["get_capital"] * 2, "The capital of F"),
    "openai-chat/two-turns.response.json": ("a", [], "The capital of England"),
    "openai-chat/gemini-compatible.first-response.json": ("a", ["get_current_time"], ""),
    "openai-responses/reasoning.request.json": ("uat", ["get_meaning_of_life"], ""),
    "openai-responses/simple.response.json": ("a", [], "The capital of PotatoLand"),
    "otlp/tempo_export_with_batches.json": ("suata", ["helm_list_releases"], "There are two"),
    "otlp/smol_deep_research_agent.json": (
        "uasuauauasuauaauaua",
        ["web_search", "final_answer"],
        "Thought: We have already",
    ),
    "spans/pydantic_ai_live_spans.json": ("suata", ["get_weather"], "The current weather"),
    "spans/openai_agents_openinference_live_spans.json": (
        "suaattatta",
        ["ask_math_specialist", "multiply_numbers", "divide_numbers", "divide_numbers"],
        "The result of",
    ),
    "langfuse/langgraph-python-2025-08-22.trace.json": ("uuata", ["Web-Search"], "The search"),
    "langfuse/openai-agents-2025-09-30.trace.json": ("suata", ["get_weather"], "The weather"),
    "langsmith/langsmith_py_wrap_openai_.json": ("ua", [], "Howdy!"),
}


def calls(trace):
    return [(at, call.name) for at, each in enumerate(trace.messages) for call in each.calls]


@pytest.mark.parametrize("name", FILES)
def test_a_real_file(outside, name):
    roles, tools, start = FILES[name]
    trace = traces.coerce(outside / "formats" / name)
    replies = [each.text for each in trace.messages if each.role == "assistant" and each.text]
    assert "".join(message.role[0] for message in trace.messages) == roles
    assert [name for _, name in calls(trace)] == tools
    assert (replies or [""])[-1].startswith(start)
    assert all(message.answers for message in trace.messages if message.role == "tool")


@pytest.mark.parametrize(
    ("folder", "file"), [("tau-airline", "trajectories.json"), ("tau2-retail", "results.json")]
)
def test_tau_agrees_with_the_computed_facts(outside, folder, file):
    expected = json.loads((outside / folder / "expected.json").read_bytes())["trajectories"]
    found = {trace.id: trace for trace in traces.read(outside / folder / file)}
    assert found.keys() == expected.keys()
    for key, facts in expected.items():
        messages = found[key].messages
        assert len(messages) == facts["n_messages"]
        places = zip(facts["tool_message_index"], facts["tool_sequence"], strict=True)
        assert calls(found[key]) == list(places)
        assert [at for at, each in enumerate(messages) if each.is_error] == facts["tool_errors"]
        answered = [each.answers[0] for each in messages if each.role == "tool"]
        assert answered == facts["tool_message_index"]


def test_tau2_has_its_own_day_and_its_policy_for_context(outside):
    trace = next(traces.read(outside / "tau2-retail" / "results.json"))
    assert str(trace.date) == "2025-08-01"
    assert [passage.split("\n")[0] for passage in trace.context] == ["# Retail agent policy"]


def test_an_inspect_log(outside):
    found = [
        (t.id, len(t.messages), t.messages[-1].text)
        for t in traces.read(outside / "formats/inspect")
    ]
    assert found == [("1-1", 3, "Yes"), ("2-1", 3, "No"), ("3-1", 3, "No")]


@pytest.mark.parametrize("name", ["android", "gmail", "outlook"])
def test_a_real_email_is_one_draft(outside, name):
    (message,) = traces.coerce(outside / "formats" / "eml" / f"{name}.eml").messages
    (call,) = message.calls
    assert call.arguments["body"].split()[0] == "Hello"
