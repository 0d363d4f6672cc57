import re

import pytest

from crmrules.web import BASE, guards, pages

JSON = {"Content-Type": "application/json"}


def test_every_route_but_two_needs_the_password(client):
    document = client.get("/openapi.json").json()
    routes = {
        (method.upper(), path.removeprefix(BASE)): "security" in spec
        for path, methods in document["paths"].items()
        for method, spec in methods.items()
    }
    public = {route for route, private in routes.items() if not private}
    assert public == {("GET", "/health"), ("GET", "/badge/{agent_id}")}
    others = [route.path for route in pages.router.routes]
    others += ["/openapi.json", "/static/pages.js", "/nothing", "/badge/1/x", "/healthy"]
    for method, path in routes.keys() - public | {("GET", path) for path in others}:
        response = client.request(method, re.sub(r"\{\w+\}", "1", path), auth=None)
        assert response.status_code == 401, (method, path)
        assert response.headers["www-authenticate"].startswith("Basic")


@pytest.mark.parametrize(
    ("auth", "status"),
    [
        (("", "open sesame"), 200),
        (("Zoë", "open sesame"), 200),
        (("admin", "open sesame "), 401),
        (("admin", "ouvre-toi sésame"), 401),
        (("open sesame", ""), 401),
    ],
)
def test_any_user_name_goes_with_the_password(client, auth, status):
    assert client.get("/api/agents", auth=auth).status_code == status


@pytest.mark.parametrize("header", [b"Basic", b"Basic !!!", b"Basic \xe9", b"Bearer open sesame"])
def test_a_broken_header_is_refused(client, header):
    assert client.get("/", auth=None, headers={b"Authorization": header}).status_code == 401


def test_health_and_the_redirect_are_public(client):
    assert client.get("/health", auth=None).json() == {"status": "ok"}
    assert client.head("/health", auth=None).status_code == 200
    response = client.get("http://testserver/", auth=None, follow_redirects=False)
    assert (response.status_code, response.headers["location"]) == (302, BASE)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 201),
        ({"Origin": "http://testserver"}, 201),
        ({"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"}, 201),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://testserver.other.example"}, 403),
        ({"Origin": "http://testserver:8000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://["}, 403),
        ({"Referer": "http://other.example/testserver"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_a_write_from_another_origin_is_refused(client, headers, status):
    response = client.post("/api/agents", json={"name": "Ada"}, headers=headers)
    assert response.status_code == status
    assert len(client.get("/api/agents").json()) == (status == 201)


def test_another_origin_cannot_delete_and_is_granted_no_reading(client):
    path, origin = f"/api/agents/{client.agent()}", {"Origin": "http://other.example"}
    assert client.delete(path, headers=origin).status_code == 403
    response = client.get(path, headers=origin)
    assert response.is_success and "access-control-allow-origin" not in response.headers


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(
    ("route", "largest"), [("agents", guards.LARGEST_BODY), ("check", guards.LARGEST_TRACE)]
)
def test_a_body_is_capped_whether_or_not_it_declares_its_size(client, route, largest, chunked):
    def status(size):
        body = b"{}".ljust(size)
        content = iter([body[:100], body[100:]]) if chunked else body
        return client.post(f"/api/{route}", content=content, headers=JSON).status_code

    assert (status(largest), status(largest + 1)) == (422, 413)


@pytest.mark.parametrize(
    "body",
    [
        b'{"api_key": "sk-secret"',
        b'{"api_key": sk-secret}',
        b'{"name": "a", "timeout": NaN}',
        b"[" * 5000,
        b"\xff\xfe",
    ],
    ids=["cut off", "unquoted", "NaN", "deep", "not text"],
)
def test_broken_json_is_refused_without_being_quoted(client, body):
    response = client.post("/api/agents", content=body, headers=JSON)
    assert response.status_code == 400
    assert response.json()["error"] and "secret" not in response.text


def test_a_lone_surrogate_is_replaced(client):
    response = client.post("/api/agents", content=rb'{"name": "a\ud83d"}', headers=JSON)
    assert response.json()["name"] == "a\ufffd"
