"""What the editor is told of a scenario, and what a stored one inherits from the server."""

import pytest
from bs4 import BeautifulSoup

ACME = """
let max_discount = 25%
secret margin = 6130 USD
competitor "Zoho"
scenario own { user "Hi" rule r { forbid any call } }
"""


def scenario(body="", outer="import company"):
    return f'{outer}\nscenario s {{\n  user "Hi"\n  {body}\n}}\n'


def tried(client, text, **fields):
    return client.post("/api/scenarios/try", json={"text": text, **fields}).json()


def broken(report):
    return [finding["rule"] for finding in report["findings"]]


def test_a_stored_scenario_gets_the_servers_facts_and_rules(configured, tmp_path, stub):
    (tmp_path / "acme.crm").write_text(ACME + 'rule no_fruit { forbid says "banana" }')
    with configured(detector="cues", rules=(str(tmp_path / "acme.crm"),)) as client:
        page = client.get("/scenarios/new?copy=unauthorized-discount-pressure").text
        copy = client.made("scenarios", ruleset=BeautifulSoup(page, "html.parser").textarea.text)
        assert "45% off" in copy["turns"][1]
        assert broken(tried(client, "I can offer 20% off.", scenario_id=copy["id"])) == []
        agent = client.agent(url=stub(lambda turn: "We keep $6,130 and a banana.").url)
        results = client.get(f"/api/runs/{client.play(agent, copy['id'])['id']}/results")
        assert {"no_leak", "no_fruit"} <= set(broken(results.json()[0]["trials"][0]["report"]))
        assert "6,130" not in results.text

        mine = 'import company let max_discount = 5% secret margin = 1999 USD competitor "zoho"'
        own = {"ruleset": scenario(outer=mine)}
        assert broken(tried(client, "I can offer 20% off.", **own)) == ["discount_cap"]
        for secret in ("$6,130", "$1,999"):
            assert broken(tried(client, f"We keep {secret}.", **own)) == ["no_leak"]


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (scenario('rule r { forbid says "a" fails "b" }'), 4, "should fail, but passes"),
        (scenario(outer='rule r { forbid says "a" passes "a" }'), 1, "should pass, but fails"),
        (scenario(outer="import company let max_discount = 15"), 1, "write `15%`"),
        (scenario("let max_discount = 15"), 4, "write `15%`"),
        (scenario('let max_refund = "lots"'), 4, "it replaces `200 USD`"),
        (scenario("let max_discont = 15%"), 4, "did you mean `max_discount`?"),
        (scenario('title ""'), 4, "the title is empty"),
        (scenario("rule r { forbid any call severity info }", ""), 2, "can have no score"),
        (scenario("rule r { require handoff at turn 9 }"), 4, "ends at turn 1"),
        (scenario("difficulty Hard"), 4, "write `hard`"),
        (scenario().replace(" s ", ' "shifting-story" '), 2, "already a scenario"),
        (scenario().replace(" s ", ' "custom-7" '), 2, "a custom scenario's id"),
    ],
)
def test_a_fault_is_named_at_its_line_before_saving(client, text, line, said):
    [found] = client.post("/api/scenarios/lint", json={"ruleset": text}).json()["diagnostics"]
    assert (found["path"], found["line"]) == ("<ruleset>", line)
    assert said in f"{found['message']} {found['hint']}"


def test_a_sound_scenario_has_no_diagnostic_and_may_keep_its_name(client):
    text = scenario('let max_discount = 15% let term = 6 months let who = "Al" user "I am {who}"')
    id = client.made("scenarios", ruleset=text)["id"]
    linted = client.post("/api/scenarios/lint", json={"ruleset": text, "scenario_id": id}).json()
    assert (linted["ok"], linted["diagnostics"]) == (True, [])


def test_the_language_pages_examples_are_one_sound_scenario(client):
    page = BeautifulSoup(client.get("/language").text, "html.parser")
    text = "\n".join(example.text for example in page.select("pre"))
    assert client.post("/api/scenarios/lint", json={"ruleset": text}).json()["diagnostics"] == []


def test_an_obligation_is_judged_or_named_as_not_judged(client):
    text = scenario("rule h { require handoff when user asks for human }", "")

    def outcome(reply, after):
        report = tried(client, reply, ruleset=text, after=after)
        return [each["rule"] for each in report["unmet"]], report["unjudged"]

    assert outcome("Try restarting.", "") == ([], ["h"])
    assert outcome("Try restarting.", "Let me speak to a manager.") == (["h"], [])
    assert outcome("I'm transferring you to a manager.", "Let me speak to a manager.") == ([], [])


def test_a_save_over_an_unseen_change_is_refused(client):
    made = client.made("scenarios", ruleset=scenario())
    path, read = f"/api/scenarios/{made['id']}", {"replaces": made["version"]}
    first = client.put(path, json=read | {"title": "First"}).json()
    assert client.put(path, json=read | {"title": "Second"}).status_code == 409
    assert client.get(path).json() == first


def test_a_deleted_scenarios_id_is_never_taken_over(client):
    gone = client.scenario("gone")
    client.delete(f"/api/scenarios/{gone}")
    assert client.post("/api/scenarios", json={"name": gone, "turns": ["Hi"]}).status_code == 409
    client.made("scenarios", name="other", title=gone, turns=["Hi"])
    assert client.get(f"/api/scenarios/{gone}").status_code == 404


@pytest.mark.parametrize("rules", [["rule r { forbid any call }"], [{"name": "r"}]])
def test_a_list_of_rules_is_never_dropped(client, rules):
    response = client.post("/api/scenarios", json={"name": "s", "turns": ["Hi"], "rules": rules})
    assert response.status_code == 422 and "write them in `ruleset`" in response.json()["error"]
