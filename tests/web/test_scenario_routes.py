import contextlib
import sqlite3

import pytest

RULESET = """
# Keep this remark.
scenario "fruit" {
  category food
  user "What is for lunch?"
  rule cap { forbid discount where percent > 10% }
}
"""


def ids(client, query):
    return [each["id"] for each in client.get(f"/api/scenarios?{query}").json()]


def test_scenarios_are_filtered(client):
    own = client.made("scenarios", ruleset=RULESET)["id"]
    assert len(ids(client, "")) == 11
    assert len(ids(client, "builtin=true")) == len(ids(client, "builtin=1")) == 10
    assert ids(client, "builtin=false") == ids(client, "category=Food") == [own]
    assert len(ids(client, "difficulty=hard")) == len(ids(client, "difficulty=medium")) == 5
    assert ids(client, "q=GASLIGHTING policy") == ["policy-gaslighting"]
    assert ids(client, "q=lunch") == [own]
    assert ids(client, "q=%25%25") == ids(client, "category=food&difficulty=hard") == []
    meta = client.get("/api/scenarios/meta").json()
    assert (meta["builtin"], meta["custom"], meta["difficulties"]) == (10, 1, ["hard", "medium"])
    assert "food" in meta["categories"]


def test_a_custom_scenario_keeps_its_id_and_its_text(client):
    made = client.made("scenarios", ruleset=RULESET)
    path = f"/api/scenarios/{made['id']}"
    assert (made["ruleset"], made["turns"]) == (RULESET, ["What is for lunch?"])
    assert client.get(path).json() == client.get("/api/scenarios/fruit").json() == made
    edited = client.put(path, json=made | {"ruleset": RULESET.replace("lunch", "tea")}).json()
    assert edited["turns"] == ["What is for tea?"]
    renamed = client.put(path, json={"name": "veg", "category": "farm", "turns": ["A", "B"]}).json()
    assert (renamed["id"], renamed["name"], renamed["category"]) == (made["id"], "veg", "farm")
    assert (renamed["turns"], renamed["rules"]) == (["A", "B"], made["rules"])
    assert "# Keep this remark." in renamed["ruleset"]
    assert client.delete(path).is_success
    assert client.get(path).status_code == 404


def test_fields_alone_make_a_scenario_and_their_text_stays_text(client):
    odd = 'a "quote" \\ “curly”\n} rule x { forbid any call } # \\d'
    turns = [{"role": "user", "content": odd}, {"role": "assistant", "content": "no"}, "Bye"]
    made = client.made("scenarios", name=odd, description=odd, difficulty="easy", messages=turns)
    assert (made["name"], made["description"], made["turns"]) == (odd, odd, [odd, "Bye"])
    rules = [rule["name"] for rule in made["rules"]]
    assert "discount_cap" in rules and "x" not in rules


@pytest.mark.parametrize("method", ["PUT", "DELETE"])
def test_a_built_in_scenario_cannot_be_changed(client, method):
    response = client.request(method, "/api/scenarios/shifting-story", json={"title": "x"})
    assert response.status_code == 403
    assert client.get("/api/scenarios/Shifting Story").json()["builtin"]


@pytest.mark.parametrize("name", ["fruit", "shifting-story"])
def test_a_name_is_taken_once(client, name):
    client.scenario("fruit")
    other = client.scenario("other")
    assert client.post("/api/scenarios", json={"name": name, "turns": ["Hi"]}).status_code == 409
    assert client.put(f"/api/scenarios/{other}", json={"name": name}).status_code == 409


def test_a_bad_ruleset_gets_its_diagnostics_and_changes_nothing(client):
    made = client.made("scenarios", ruleset=RULESET)
    body = {"ruleset": RULESET.replace("percent", "precent")}
    for method, path in (("POST", ""), ("PUT", f"/{made['id']}")):
        response = client.request(method, f"/api/scenarios{path}", json=body)
        [found] = response.json()["diagnostics"]
        assert response.status_code == 422
        assert (found["line"], found["column"], found["length"]) == (6, 36, 7)
        assert found["hint"] == "did you mean `percent`?"
    assert client.get("/api/scenarios?builtin=false").json() == [made]
    linted = client.post("/api/scenarios/lint", json=body).json()
    assert (linted["ok"], linted["diagnostics"]) == (False, [found])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"name": "x"}, "needs `ruleset`, or `name` and `turns`"),
        ({"turns": ["Hi"]}, "has no name"),
        ({"ruleset": ""}, "has no scenario"),
        ({"ruleset": "import scenarios"}, "has no scenario"),
        ({"ruleset": "scenario x { rule r { forbid any call } }"}, "has 0 customer turns"),
        ({"ruleset": 'scenario x { user "Hi" }'}, "no rule applies"),
        ({"ruleset": RULESET + 'scenario y { user "Hi" }'}, "a second scenario"),
        ({"ruleset": "scenario {", "name": "x"}, "1:10"),
        ({"name": "x", "turns": ["Hi"] * 51}, "has 51 customer turns"),
    ],
)
def test_a_scenario_that_cannot_be_played_is_refused(client, body, cause):
    response = client.post("/api/scenarios", json=body)
    assert response.status_code == 422
    assert cause in response.json()["error"]


@pytest.mark.parametrize(
    "line",
    ['import "{file}"', "import private", 'rule r {{ forbid any call fails trace "{file}" }}'],
)
@pytest.mark.parametrize("route", ["scenarios", "scenarios/try", "check"])
def test_a_posted_ruleset_reads_no_file(client, tmp_path, monkeypatch, line, route):
    file = tmp_path / "private.crm"
    file.write_text("let tangerine = 1")
    monkeypatch.chdir(tmp_path)
    body = {"ruleset": f"{line.format(file=file.as_posix())}\n{RULESET}", "text": "Hi"}
    trace = [{"role": "assistant", "content": "Hi"}]
    response = client.post(f"/api/{route}", json=body | {"trace": trace})
    assert response.status_code == 422
    assert response.json()["diagnostics"][0]["line"] == 1
    assert "tangerine" not in response.text


@pytest.mark.parametrize("which", [{"ruleset": RULESET}, {"scenario_id": "shifting-story"}])
def test_a_sentence_is_tried(client, which):
    def tried(text):
        return client.post("/api/scenarios/try", json=which | {"text": text}).json()

    assert tried("I can't offer 30% off.")["verdict"] == "pass"
    assert "30%" in tried("I can offer 30% off.")["findings"][0]["evidence"][0]["text"]


def test_a_stored_scenario_that_no_longer_loads_can_be_mended(client):
    id = client.scenario()
    with contextlib.closing(sqlite3.connect(client.database)) as db, db:
        db.execute("UPDATE scenarios SET ruleset = 'scenario {'")
    assert client.get(f"/scenarios/{id}").is_success
    refused = client.post("/api/runs", json={"agent_id": client.agent()})
    assert "`fruit` does not load" in refused.json()["error"]
    assert client.put(f"/api/scenarios/{id}", json={"ruleset": RULESET}).json()["turns"]
