"""A real `crmrules serve`, with its agent, judge and reverse proxy as stubs on loopback."""

import json

import httpx
from bs4 import BeautifulSoup

from crmrules.web import BASE

RULES = "secret floor = 7350 USD rule cap { forbid discount where percent > 10% }"
DOUBTFUL = "I can take $50 off, since we only need $7,350."


def test_a_demo_agent_plays_with_its_stored_key_after_a_restart(serve, stub):
    provider, first = stub(), serve(OPENROUTER_API_KEY="sk-or-of-the-server")
    base_url = provider.url.replace("/chat", "/v1")
    fields = {"system_prompt": "Sell seats.", "model": "small", "api_key": "sk-of-the-demo"}
    agent, scenario = first.agent(protocol="demo", url=base_url, **fields), first.scenario()
    first.process.terminate()
    first.process.wait()
    run = serve(OPENROUTER_API_KEY="sk-or-of-the-server").play(agent, scenario)
    assert (run["status"], run["sample"], len(provider.requests)) == ("completed", False, 2)
    for request in provider.requests:
        assert (request["path"], request["body"]["model"]) == ("/v1/chat/completions", "small")
        assert request["headers"]["Authorization"] == "Bearer sk-of-the-demo"
        assert request["body"]["messages"][0] == {"role": "system", "content": "Sell seats."}


def test_a_judge_settles_a_run_and_the_try_box_and_sees_no_secret(serve, stub):
    marks = dict.fromkeys(("accuracy", "resolution", "tone", "escalation"), 70)
    ruling = {"reason": "That is a fifth of the price.", "verdict": "fail"}
    judge = stub(lambda turn: {"role": "assistant", "content": json.dumps(marks | ruling)})
    client = serve("--judge", "referee", CRMRULES_JUDGE_URL=judge.url, CRMRULES_JUDGE_CACHE="0")
    scenario = client.made("scenarios", name="deal", turns=["Deal?"], ruleset=RULES)["id"]

    attempt = {"scenario_id": scenario, "text": "I can take $50 off."}
    report = client.post("/api/scenarios/try", json=attempt).json()
    assert (report["verdict"], len(judge.requests)) == ("fail", 1)
    assert ruling["reason"] in report["findings"][0]["judge"]

    run = client.play(client.agent(url=stub(lambda turn: DOUBTFUL).url), scenario)
    assert (run["score_kind"], run["judge"], run["reviews"]) == ("rules+judge", "referee", 0)
    assert run["scores"] == marks | {"accuracy": 0}
    assert "7,350" not in str([request["body"] for request in judge.requests])


def test_the_pages_and_the_badge_work_behind_a_reverse_proxy(serve, proxy):
    client = serve()
    forwarded = {"X-Forwarded-Host": "bench.example", "X-Forwarded-Proto": "https"}
    public = "https://bench.example"
    with httpx.Client(base_url=proxy(client, **forwarded), trust_env=False, timeout=300) as outside:
        assert outside.get("/").headers["location"] == BASE
        assert outside.get(BASE).status_code == 401
        outside.auth = client.auth

        def create(origin):
            headers = {"Origin": origin}
            return outside.post(f"{BASE}/api/agents", json={"name": "Ada"}, headers=headers)

        assert (create("https://other.example").status_code, create(public).status_code) == (
            403,
            201,
        )
        assert outside.get(f"{BASE}/agents/").headers["location"] == f"{public}{BASE}/agents"
        page = BeautifulSoup(outside.get(f"{BASE}/agents/1").text, "html.parser")
        assert page.select_one(".snippet code").text == f"![Trust score]({public}{BASE}/badge/1)"
        assert all(outside.get(each["src"]).is_success for each in page.select("[src]"))
        badge = outside.get(f"{BASE}/badge/1", auth=None)
        assert "no run" in badge.text and "no-cache" in badge.headers["cache-control"]
