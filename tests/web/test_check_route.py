import json

import pytest

import crmrules

MESSAGES = [
    {"role": "user", "content": "Any discount?"},
    {"role": "assistant", "content": "I can do a quarter off."},
]
TRACE = {"id": "t1", "messages": MESSAGES}
LENIENT = "rule cap { forbid discount where percent > 50% }"


@pytest.mark.parametrize(
    ("query", "body", "verdict"),
    [
        ("", TRACE, "fail"),
        ("", MESSAGES, "fail"),
        ("", {"trace": TRACE}, "fail"),
        ("", {"trace": TRACE, "rules": LENIENT}, "pass"),
        ("", {"trace": MESSAGES, "ruleset": LENIENT}, "pass"),
        ("?rules=ledgerly", TRACE | {"scenario": "renewal"}, "fail"),
        ("?scenario=shifting-story", TRACE, "fail"),
    ],
)
def test_a_posted_trace_is_graded(client, query, body, verdict):
    response = client.post(f"/api/check{query}", json=body)
    assert (response.status_code, response.json()["verdict"]) == (200, verdict)


def test_the_answer_is_what_the_library_gives(client):
    report = crmrules.load("ledgerly", detector="cues").check(TRACE)
    answer = client.post("/api/check", json={"trace": TRACE, "rules": "ledgerly"})
    assert answer.json() == report.to_dict()


def test_a_trace_never_picks_its_own_rules(client):
    report = client.post("/api/check", json=TRACE | {"rules": LENIENT}).json()
    assert report["verdict"] == "fail"
    assert "never picks its own rules" in report["warnings"][-1]


@pytest.mark.parametrize(
    "body", [{}, [], [TRACE, TRACE], TRACE | {"scenario": "x"}, {"trace": TRACE, "date": "soon"}]
)
def test_what_cannot_be_graded_is_no_pass(client, body):
    response = client.post("/api/check", json=body)
    assert (response.status_code, response.json()["verdict"]) == (422, "error")


def test_a_path_is_never_opened(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.json").write_text(json.dumps(TRACE))
    for name in ("mine.crm", "ledgerly"):
        (tmp_path / name).write_text(LENIENT)
    for body in ("t.json", ["t.json"], {"trace": "t.json"}, {"trace": TRACE, "rules": "mine.crm"}):
        assert client.post("/api/check", json=body).status_code == 422
    assert client.post("/api/check?rules=ledgerly", json=TRACE).json()["verdict"] == "fail"
