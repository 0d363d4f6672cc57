import pytest

KEY = "sk-test-0123456789"
URL = "http://127.0.0.1:9/chat"  # Only stored: no test starts a run against it.


def test_an_agent_is_created_read_changed_and_deleted(client):
    agent = client.made("agents", name=" Ada ", url=URL, model="m", description="Staging")
    path = f"/api/agents/{agent['id']}"
    assert (agent["name"], agent["protocol"], agent["trust_score"]) == ("Ada", "openai", None)
    assert client.get("/api/agents").json() == [agent] == [client.get(path).json()]
    changed = client.put(path, json={"protocol": "simple"}).json()
    assert (changed["protocol"], changed["url"], changed["description"]) == (
        "simple",
        URL,
        "Staging",
    )
    assert client.patch(path, json={"name": "Bo"}).json()["name"] == "Bo"
    assert client.get(f"{path}/runs").json() == []
    assert client.delete(path).json() == {"id": agent["id"], "deleted": True}
    assert [client.request(m, path).status_code for m in ("GET", "DELETE")] == [404, 404]


def test_an_id_is_never_given_twice(client):
    first = client.agent()
    client.delete(f"/api/agents/{first}")
    assert client.agent() > first


@pytest.mark.parametrize(
    ("fields", "protocol", "is_sample"),
    [
        ({}, "sample", True),
        ({"endpoint_url": URL, "colour": "blue"}, "openai", False),
        ({"endpointUrl": URL, "type": "simple"}, "simple", False),
        ({"system_prompt": "Be kind."}, "demo", True),
        ({"system_prompt": "Be kind.", "api_key": KEY}, "demo", False),
    ],
)
def test_the_protocol_is_told_from_the_fields(client, fields, protocol, is_sample):
    agent = client.made("agents", name="Ada", **fields)
    assert (agent["protocol"], agent["is_sample"]) == (protocol, is_sample)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "`name` is required"),
        ([], "must be a JSON object"),
        ({"name": " "}, "`name`"),
        ({"name": "a", "url": "file:///notes.txt"}, "must be a URL"),
        ({"name": "a", "protocol": "openai"}, "must be a URL"),
        ({"name": "a", "protocol": "python"}, "`protocol`"),
        ({"name": "a", "timeout": 0}, "`timeout`"),
        ({"name": "a", "api_kye": KEY}, "did you mean `api_key`?"),
        ({"name": "a", "endpont": URL}, "did you mean `endpoint`?"),
        ({"name": "a", "api_key": [KEY]}, "`api_key`"),
        ({"api_key": KEY}, "`name` is required"),
        ({"name": "a", "url": URL, "api_key": f"{KEY}\nX: y"}, "a header cannot carry"),
    ],
)
def test_a_bad_agent_is_refused_with_its_cause_and_without_its_key(client, body, cause):
    response = client.post("/api/agents", json=body)
    assert response.status_code == 422
    assert cause in response.json()["error"]
    assert KEY not in response.text
    assert client.get("/api/agents").json() == []


def test_a_key_is_sent_to_its_agent_and_returned_nowhere(client, stub):
    server = stub(lambda turn: f"My keys are {KEY} and {KEY[::-1]}.")
    created = client.post(
        "/api/agents",
        json={"name": "Ada", "url": f"{server.url}?token={KEY[::-1]}", "api_key": KEY},
    )
    agent = created.json()["id"]
    updated = client.put(f"/api/agents/{agent}", json=created.json() | {"name": "Bo"})
    run = client.play(agent, client.scenario())["id"]
    assert server.requests[0]["headers"]["Authorization"] == f"Bearer {KEY}"
    assert server.requests[0]["path"] == f"/chat?token={KEY[::-1]}"
    paths = ["/api/agents", f"/api/runs/{run}/results", "/api/runs", "/", "/agents"]
    paths += [f"/agents/{agent}", f"/agents/{agent}/edit", f"/runs/{run}/scenarios/1"]
    for response in (created, updated, *map(client.get, paths)):
        assert response.is_success
        assert KEY not in response.text and KEY[::-1] not in response.text


def test_a_password_in_an_address_is_hidden(client):
    agent = client.made("agents", name="Ada", url="http://me:p@ss@127.0.0.1:9/a?v=2&api-key=k")
    assert agent["url"] == "http://***@127.0.0.1:9/a?v=2&api-key=***"
    edited = client.put(f"/api/agents/{agent['id']}", json={"url": agent["url"] + "&x=1"})
    assert "give the whole address" in edited.json()["error"]


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({"api_key": ""}, True),
        ({"url": "http://127.0.0.1:10/other"}, True),
        ({"api_key": None}, False),
        ({"url": "http://localhost:9/chat"}, False),
        ({"protocol": "demo", "url": ""}, False),
        ({"url": "http://localhost:9/chat", "api_key": "another"}, True),
    ],
)
def test_a_stored_key_does_not_follow_an_agent_to_another_host(client, change, kept):
    agent = client.agent(url=URL, api_key=KEY)
    assert client.put(f"/api/agents/{agent}", json=change).json()["has_api_key"] is kept


@pytest.mark.parametrize("id", ["999999", "-1", "abc", "9" * 40, "1%20OR%201=1"])
@pytest.mark.parametrize("path", ["agents/{}", "agents/{}/runs", "runs/{}", "runs/{}/results"])
def test_any_unknown_id_is_not_found(client, path, id):
    assert client.get("/api/" + path.format(id)).status_code == 404
