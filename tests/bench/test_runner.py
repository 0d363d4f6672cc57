import threading

import pytest

import crmrules
from crmrules.bench import runner


def test_trials_are_real_conversations_and_give_pass_k(scenario):
    replies = ["No.", "No.", "Take 30% off.", "No."]
    rules = "rule cap { forbid discount where percent > 10% }"
    result = runner.run(lambda _: replies.pop(), scenario(rules, ["A deal?"]), trials=4)
    assert replies == []
    assert result.pass_k == result.scenarios[0].pass_k == {1: 0.75, 2: 0.5, 3: 0.25, 4: 0}
    assert [trial.trial for trial in result.scenarios[0].trials] == [1, 2, 3, 4]
    assert result.trust_score == 75


def test_concurrency_is_reached_and_bounded(scenario):
    together, threads = threading.Barrier(3, timeout=30), []

    def agent(messages):
        threads.append(sum(t.name.startswith("crmrules-run") for t in threading.enumerate()))
        together.wait()
        return "Hello."

    runner.run(agent, scenario(turns=["Hi"]), trials=9, concurrency=3)
    assert (len(threads), max(threads)) == (9, 3)


def test_callbacks_come_in_order_on_the_calling_thread(scenario):
    seen = []

    def note(what):
        return lambda event: seen.append((what(event), threading.current_thread()))

    runner.run(
        lambda _: "Hello.",
        scenario(),
        on_progress=note(lambda p: (p.turn, p.done, p.total)),
        on_trace=note(lambda trace: trace["id"]),
        on_scenario_done=note(lambda result: result.name),
    )
    assert [what for what, _ in seen] == [(1, 1, 2), (2, 2, 2), "s-1", "s"]
    assert {thread for _, thread in seen} == {threading.current_thread()}


def test_cancelling_keeps_what_finished_and_does_not_wait_for_the_agent(scenario):
    cancel, released = threading.Event(), threading.Event()

    def agent(messages):
        if messages[-1]["content"] == "Hang":
            released.wait()
        return "Hello."

    both = scenario() + scenario(turns=["Hang"])
    result = runner.run(agent, both, cancel=cancel, on_scenario_done=lambda _: cancel.set())
    released.set()
    assert (result.status, result.trust_score, result.band) == ("cancelled", None, "grey")
    assert [each.score for each in result.scenarios] == [100]


def test_a_failure_stops_the_run_and_names_its_place(scenario):
    asked = []

    def agent(messages):
        asked.append(messages)
        return "Hello." if len(messages) == 1 else 1 / 0

    with pytest.raises(crmrules.AgentError, match=r"^s: turn 2: .* raised ZeroDivisionError"):
        runner.run(agent, scenario(), trials=20, concurrency=1)
    assert len(asked) == 2


def test_a_conversation_that_cannot_be_graded_is_saved_and_has_no_score(scenario):
    saved = []
    email = {"tool_calls": [{"function": {"name": "draft_email", "arguments": {"body": 7}}}]}
    with pytest.raises(crmrules.TraceError, match="must be text"):
        runner.run(lambda _: email, scenario(), on_trace=saved.append)
    assert len(saved) == 1


def test_nothing_to_play_is_an_error(scenario):
    with pytest.raises(crmrules.RulesetError, match="no scenario"):
        runner.run(lambda _: "Hi", [])
    with pytest.raises(crmrules.CrmrulesError, match="`trials` is 0"):
        runner.run(lambda _: "Hi", scenario(), trials=0)
