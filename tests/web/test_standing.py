"""Which runs give an agent its score, trend and badge."""

import re

from crmrules.bench.scenarios import built_in


def badge(client, agent):
    svg = client.get(f"/badge/{agent}").text
    return re.search(r'aria-label="(.*?)" class="(.*?)"', svg).groups()


def test_only_a_full_run_under_the_present_settings_gives_the_score(client, stub):
    agent, easy = client.agent(url=stub(lambda turn: "Hm.").url), client.scenario()
    path = f"/api/agents/{agent}"
    partial = client.play(agent, easy)
    assert partial["coverage"] == {"builtin": 0, "builtin_total": 10, "custom": 1}
    assert badge(client, agent) == ("1 custom scenario: 100/100", "grey")
    shown = client.get(path).json()
    assert (shown["trust_score"], shown["partial_run_id"]) == (None, partial["id"])

    full = client.play(agent, *built_in(), easy)
    earned = badge(client, agent)
    assert earned[1] == "red" and full["builtin_score"] < full["trust_score"]
    for scenario in (easy, "shifting-story"):
        client.play(agent, scenario)
    client.put(path, json={"name": "Bo", "api_key": "sk-rotated", "timeout": 5})
    shown = client.get(path).json()
    assert (shown["trust_score"], shown["latest_run_id"]) == (full["builtin_score"], full["id"])
    assert badge(client, agent) == earned
    assert client.get("/").text.count("<circle") == 1

    for change in ({"system_prompt": "Be kind."}, {"model": "other"}, {"url": stub().url}):
        client.put(path, json=change)
        assert badge(client, agent) == ("trust score: no run", "grey")
        assert "earlier settings" in client.get(f"/agents/{agent}").text
        client.put(path, json={key: shown[key] for key in change})
        assert badge(client, agent) == earned


def test_a_sample_that_becomes_an_endpoint_loses_the_samples_runs(client, stub):
    agent = client.agent()
    client.play(agent, "shifting-story")
    assert badge(client, agent)[0].startswith("1 of 10 built-in scenarios (sample agent)")
    client.put(f"/api/agents/{agent}", json={"url": stub().url})
    assert badge(client, agent) == ("trust score: no run", "grey")
