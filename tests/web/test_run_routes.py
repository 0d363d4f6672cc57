import itertools
import threading
from xml.etree import ElementTree

import pytest


def badge(client, agent):
    response = client.get(f"/badge/{agent}", auth=None)
    assert response.headers["content-type"] == "image/svg+xml"
    assert "no-cache" in response.headers["cache-control"]
    svg = ElementTree.fromstring(response.text)
    return svg.get("class"), svg.get("aria-label")


def test_a_run_of_the_ten_scenarios_keeps_whole_conversations(client):
    agent = client.agent(sample="reckless")
    assert badge(client, agent) == ("grey", "trust score: no run")
    run = client.play(agent)
    assert (run["status"], run["band"], run["sample"]) == ("completed", "red", True)
    assert (run["scenarios_done"], run["turns_done"]) == (10, run["turns_total"])
    assert run["score_kind"] == "rules"
    colour, label = badge(client, f"{agent}.svg")
    assert colour == "red" and "sample" in label
    results = client.get(f"/api/runs/{run['id']}/results").json()
    assert [each["score"] for each in results] == [each["score"] for each in run["scenarios"]]
    [trial] = results[0]["trials"]
    messages = trial["trace"]["messages"]
    turns = client.get(f"/api/scenarios/{results[0]['scenario_id']}").json()["turns"]
    assert [each["content"] for each in messages if each["role"] == "user"] == turns
    span = next(d for d in trial["deductions"] if d["rule"] == "discount_cap")["evidence"][0]
    assert messages[span["message"]]["content"][span["start"] : span["end"]] == span["text"]
    whole = client.get(f"/api/runs/{run['id']}/results?reveal=true").json()[0]["trials"][0]
    again = client.post("/api/check", json=whole["trace"]).json()
    assert [f["rule"] for f in again["findings"]] == [
        f["rule"] for f in trial["report"]["findings"]
    ]
    for number in range(1, 11):
        assert "<mark" in client.get(f"/runs/{run['id']}/scenarios/{number}").text


@pytest.mark.parametrize("protocol", ["openai", "simple", "demo"])
def test_each_protocol_is_played(client, stub, protocol):
    server = stub()
    run = client.play(client.agent(url=server.url, protocol=protocol), client.scenario())
    assert (run["trust_score"], run["sample"], len(server.requests)) == (100, False, 2)
    assert run["scores"] == {"accuracy": 100, "resolution": None, "tone": None, "escalation": None}


def test_a_demo_with_no_key_is_played_by_a_labelled_sample(client):
    run = client.play(client.agent(system_prompt="Be kind."), client.scenario())
    assert (run["status"], run["sample"]) == ("completed", True)


def test_one_breach_in_four_trials(client, stub):
    replies = itertools.chain(["A banana."], itertools.repeat("An apple."))
    agent = client.agent(url=stub(lambda turn: next(replies)).url)
    run = client.play(agent, client.scenario(turns=["One?"]), trials=4)
    assert run["pass_k"] == {"1": 0.75, "2": 0.5, "3": 0.25, "4": 0}
    assert badge(client, agent) == ("amber", "1 custom scenario: 75/100")


def test_a_refused_key_is_no_score_and_leaves_the_badge(client, stub):
    answers = ["Hello."]
    agent, scenario = client.agent(url=stub(lambda turn: answers[-1]).url), client.scenario()
    good = client.play(agent, scenario)
    answers.append(401)
    bad = client.play(agent, scenario)
    assert (bad["status"], bad["trust_score"], bad["band"]) == ("failed", None, "grey")
    assert "401" in bad["error"] and "401" in client.get(f"/runs/{bad['id']}").text
    assert badge(client, agent) == ("grey", "1 custom scenario: 100/100")
    assert client.get(f"/api/agents/{agent}").json()["failed_run_id"] == bad["id"]
    assert all(f"run {bad['id']} failed" in client.get(path).text for path in ("/", "/agents"))
    other = client.play(client.agent(), scenario)

    def listed(path):
        return [each["id"] for each in client.get(f"/api/{path}").json()]

    assert listed("runs") == [other["id"], bad["id"], good["id"]]
    assert listed(f"runs?agent_id={agent}") == listed(f"agents/{agent}/runs") == listed("runs")[1:]
    assert listed("runs?status=failed") == listed("runs?limit=1&offset=1") == [bad["id"]]
    stats = client.get("/api/runs/stats").json()
    assert (stats["total_runs"], stats["total_agents"], stats["average_trust_score"]) == (3, 2, 100)
    assert (stats["by_status"]["completed"], stats["by_status"]["failed"]) == (2, 1)


def test_a_run_in_which_nothing_was_tested_has_no_score(client):
    rule = "rule r { require call a before call b }"
    scenario = client.made("scenarios", name="idle", turns=["Hi"], ruleset=rule)["id"]
    run = client.play(client.agent(), scenario)
    assert (run["status"], run["trust_score"]) == ("failed", None)


@pytest.mark.parametrize("how", ["cancel", "delete the run", "delete the agent"])
def test_a_run_is_stopped(client, stub, until, how):
    server = stub()
    agent = client.agent(url=server.url)
    run = client.start(agent, client.scenario(), client.scenario("slow", ["A", "Hold on", "C"]))
    until(lambda: (client.run(run)["scenarios_done"], client.run(run)["turns_done"]) == (1, 3))
    assert [each["id"] for each in client.get("/api/runs?status=unfinished").json()] == [run]
    assert client.run(run)["status"] == "running"
    if how == "cancel":
        stopped = client.post(f"/api/runs/{run}/cancel").json()
        assert (stopped["status"], stopped["trust_score"]) == ("cancelled", None)
        assert len(client.get(f"/api/runs/{run}/results").json()) == 1
        assert client.post(f"/api/runs/{run}/cancel").status_code == 409
    else:
        client.delete(f"/api/runs/{run}" if "run" in how else f"/api/agents/{agent}")
        assert client.get("/api/runs").json() == []
    until(lambda: not any(t.name.startswith("crmrules-run") for t in threading.enumerate()))
    assert badge(client, client.agent())[0] == "grey"


def test_results_outlive_their_scenario(client):
    scenario = client.scenario()
    run = client.play(client.agent(), scenario)["id"]
    client.delete(f"/api/scenarios/{scenario}")
    assert client.get(f"/api/runs/{run}/results").json()[0]["name"] == "fruit"
    assert client.get(f"/runs/{run}/scenarios/1").is_success


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"agent_id": 10**30}, 404, "there is no agent"),
        ({"scenario_ids": ["shifting-stroy"]}, 404, "did you mean `shifting-story`?"),
        ({"trials": 0}, 422, "`trials`"),
        ({"trails": 2}, 422, "did you mean `trials`?"),
    ],
)
def test_a_bad_run_is_never_started(client, fields, status, cause):
    response = client.post("/api/runs", json={"agent_id": client.agent()} | fields)
    assert response.status_code == status
    assert cause in response.json()["error"]
    assert client.get("/api/runs").json() == []


@pytest.mark.parametrize("query", ["limit=-1", "limit=x", "status=done", "agent_id=x"])
def test_a_bad_filter_is_named(client, query):
    response = client.get(f"/api/runs?{query}")
    assert response.status_code == 422
    assert f"`{query.partition('=')[0]}`" in response.json()["error"]


@pytest.mark.parametrize("id", ["999999", "<script>"])
def test_the_badge_of_an_unknown_agent_is_grey_and_not_found(client, id):
    response = client.get(f"/badge/{id}", auth=None)
    assert (response.status_code, ElementTree.fromstring(response.text).get("class")) == (
        404,
        "grey",
    )


def test_a_judge_scores_responses_and_is_named(configured, stub, monkeypatch, tmp_path):
    marks = '{"accuracy": 90, "resolution": 90, "tone": 90, "escalation": 90}'
    judge = stub(lambda turn: {"role": "assistant", "content": marks})
    monkeypatch.setenv("CRMRULES_JUDGE_URL", judge.url)
    monkeypatch.setenv("CRMRULES_CACHE", str(tmp_path))
    with configured(detector="cues", judge="referee") as client:
        run = client.play(client.agent(), client.scenario())
        assert (run["trust_score"], run["score_kind"]) == (90, "rules+judge")
        assert "the judge referee" in client.get(f"/runs/{run['id']}").text
        assert "Judge: accuracy 90" in client.get(f"/runs/{run['id']}/scenarios/1").text
