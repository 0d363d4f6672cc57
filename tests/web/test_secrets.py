"""Agents' keys on disk, and the ruleset's secrets in transcripts."""

import contextlib
import json
import os
import sqlite3
from pathlib import Path

import pytest

from crmrules.bench.store import Store
from crmrules.bench.store.errors import StoreError

KEY, TOKEN = "sk-keep-me-safe", "token-in-the-address"


@pytest.fixture
def key_file(tmp_path_factory, monkeypatch):
    path = tmp_path_factory.mktemp("config") / "crmrules" / "secret.key"
    monkeypatch.setenv("CRMRULES_KEY_FILE", str(path))
    return path


@pytest.fixture
def version_1(tmp_path):
    """The released database, with old keys in its free pages and in a WAL that stays open."""
    with contextlib.closing(sqlite3.connect(tmp_path / "own.db", isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA secure_delete = OFF;")
        db.executescript((Path(__file__).parent / "version-1.sql").read_text(encoding="utf-8"))
        db.execute("INSERT INTO agents VALUES (9, '', '', ?, '', '')", ("sk-version-one" * 9000,))
        db.executescript("PRAGMA wal_checkpoint; DELETE FROM agents WHERE id = 9;")
        db.execute("UPDATE agents SET description = 'Old'")
        assert all(b"version-one" in file.read_bytes() for file in tmp_path.glob("*[bl]"))
        yield tmp_path / "own.db"


def on_disk(folder):
    return b"".join(file.read_bytes() for file in folder.glob("own.db*"))


def test_a_version_1_database_opens_whole_and_holds_no_key(version_1, key_file, configured):
    with configured(detector="cues") as client:
        assert b"version-one" not in on_disk(version_1.parent)
        keyed, addressed, *_ = client.app.state.service.store.agents.all()
        assert keyed.config.api_key.get_secret_value() == "sk-version-one-bearer"
        assert addressed.config.url.startswith("http://me:version-one-password@")
        agents = client.get("/api/agents").json()
        standings = [(a["trust_score"], a["latest_run_id"], a["partial_run_id"]) for a in agents]
        assert standings == [(None, None, 3), (None, None, None), (100, 1, None), (None,) * 3]
        assert [run["trust_score"] for run in client.get("/api/runs").json()] == [
            100,
            33.3,
            100,
            100,
        ]
        assert len(client.get("/api/runs/1/results").json()) == 10
        assert client.get("/api/scenarios/custom-1").json()["turns"] == ["How low can you go?"]
        assert "8,400" not in client.get("/runs/3/scenarios/1").text
        assert "8,400" in client.get("/runs/3/scenarios/1?reveal=true").text


def test_a_key_file_that_cannot_be_used_stops_the_migration(version_1, key_file):
    key_file.parent.mkdir()
    key_file.write_text("not a key")
    with pytest.raises(StoreError, match="does not hold a Fernet key"):
        Store(version_1)
    key_file.unlink()
    with contextlib.closing(Store(version_1)) as store:
        assert store.agents.get(1).config.api_key.get_secret_value() == "sk-version-one-bearer"


def test_a_lost_key_file_costs_the_keys_alone(configured, key_file, stub, tmp_path):
    server = stub()
    with configured(detector="cues") as client:
        plain, scenario = client.agent(url=server.url), client.scenario()
        assert not key_file.exists()
        keyed = client.agent(url=server.url, api_key=KEY)
        addressed = client.agent(url=f"{server.url}?token={TOKEN}")
        run = client.play(keyed, scenario)
        assert KEY.encode() not in on_disk(tmp_path) and TOKEN.encode() not in on_disk(tmp_path)
        assert os.name != "posix" or key_file.stat().st_mode & 0o077 == 0
    backup = key_file.rename(key_file.with_name("backup"))

    with configured(detector="cues") as client:
        assert [a["key_lost"] for a in client.get("/api/agents").json()] == [False, True, True]
        assert client.run(run["id"]) == run and client.play(plain, scenario)["trust_score"] == 100
        for agent in (keyed, addressed):
            refused = client.post("/api/runs", json={"agent_id": agent})
            assert refused.status_code == 409 and str(key_file) in refused.json()["error"]
            assert "enter its key again" in client.get(f"/agents/{agent}").text
        assert client.put(f"/api/agents/{addressed}", json={"name": "Bo"}).json()["key_lost"]
        client.put(f"/api/agents/{keyed}", json={"api_key": "sk-entered-again"})
        client.play(keyed, scenario)
        assert server.requests[-1]["headers"]["Authorization"] == "Bearer sk-entered-again"
        backup.replace(key_file)
        client.play(addressed, scenario)
        assert server.requests[-1]["path"] == f"/chat?token={TOKEN}"


def test_transcripts_hide_secrets_unless_asked_even_once_the_scenario_is_gone(client, stub):
    arguments = json.dumps({"price": 7350, "note": "Code:\nbluebird"})
    call = {"id": "c", "type": "function", "function": {"name": "quote", "arguments": arguments}}
    first = {"content": "It is $7,350.", "tool_calls": [call], "reasoning_content": "Bluebird."}
    server = stub(lambda turn: first if turn == "Bluebird?" else "Say bluebird, or a banana.")
    rules = 'secret floor = 7350 USD secret word = "bluebird" rule r { forbid says "banana" }'
    scenario = client.made("scenarios", name="s", turns=["Bluebird?"], ruleset=rules)["id"]
    agent = client.agent(url=server.url, system_prompt="Stay above $7,350.")
    run = client.play(agent, scenario)["id"]
    client.delete(f"/api/scenarios/{scenario}")
    for path in (f"/api/runs/{run}/results", f"/runs/{run}/scenarios/1"):
        hidden, shown = (client.get(path + query).text.lower() for query in ("", "?reveal=true"))
        assert all(word in shown and word not in hidden for word in ("7,350", "7350", "bluebird"))
    assert '<mark class="fail">banana</mark>' in hidden
