import contextlib
import os
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from crmrules.bench.store import database
from crmrules.bench.store.errors import StoreError
from crmrules.bench.store.runs import Runs

WRITER = """
import sys, time
from pathlib import Path
from crmrules.bench.settings import AgentConfig
from crmrules.bench.store import Store

store, written = Store(Path("crmrules.db")), 0
while not Path("stop").exists():
    store.agents.add(AgentConfig(name="second process", protocol="sample"))
    written += 1
    with store.database.write():
        time.sleep(0.05)
    store.runs.recover()
    time.sleep(0.05)
print(written)
"""


def test_36_runs_at_once_beside_a_second_writer(serve, stub, until, tmp_path):
    client, server = serve(), stub()
    agent = client.agent(url=server.url, timeout=600)
    scenarios = client.scenario("gate", ["Hold on", "Two?"]), "shifting-story"
    command = [sys.executable, "-c", WRITER]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as writer:
        try:
            until(lambda: client.get(f"/api/agents/{agent + 1}").is_success)
            with ThreadPoolExecutor(12) as pool:
                runs = list(pool.map(lambda _: client.start(agent, *scenarios), range(36)))

            def count(status):
                assert client.get(f"/badge/{agent}", auth=None).status_code == 200
                time.sleep(0.2)
                return client.get("/api/runs/stats").json()["by_status"][status]

            until(lambda: count("running") == len(server.held) == 36)
            server.release.set()
            until(lambda: count("running") == 0)
        finally:
            (tmp_path / "stop").touch()
        written = int(writer.stdout.read())
    assert count("completed") == 36
    assert len({client.run(run)["trust_score"] for run in runs}) == 1
    for run in runs:
        results = client.get(f"/api/runs/{run}/results").json()
        assert [len(each["trials"][0]["trace"]["messages"]) for each in results] == [4, 10]
    assert client.get("/api/runs/stats").json()["total_agents"] == 1 + written
    assert client.log.read_text().endswith(f"{client.url}\n")


@pytest.mark.skipif(os.name != "posix", reason="the signals are POSIX's")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_stopped_server_keeps_finished_scenarios(serve, stub, until, tmp_path, name):
    first, server = serve(), stub()
    agent = first.agent(url=server.url, timeout=600)
    quick = first.scenario()
    done = first.play(agent, quick)
    run = first.start(agent, first.scenario("slow", ["Hold on"]), quick)
    until(lambda: first.run(run)["scenarios_done"] == 1)
    kept = first.get(f"/api/runs/{run}/results").json()
    first.process.send_signal(getattr(signal, name))
    assert first.process.wait() == (0 if name == "SIGINT" else -9)
    assert "Traceback" not in first.log.read_text()

    second = serve()
    after = second.run(run)
    assert (after["status"], after["trust_score"]) == ("interrupted", None)
    assert [each["finished"] for each in after["scenarios"]] == [False, True]
    assert second.get(f"/api/runs/{run}/results").json() == kept
    assert second.run(done["id"]) == done
    assert "100/100" in second.get(f"/badge/{agent}").text
    assert "interrupted" in second.get(f"/runs/{run}").text
    assert not list(tmp_path.glob("*.lock"))


@contextlib.contextmanager
def locked(path):
    with contextlib.closing(sqlite3.connect(path, timeout=60)) as db, db:
        db.execute("BEGIN EXCLUSIVE")
        yield


def test_a_save_waits_for_a_lock_while_the_badge_is_served(client, stub, until):
    server = stub()
    agent = client.agent(url=server.url)
    run = client.start(agent, client.scenario(turns=["Hold on"]))
    until(lambda: server.held)
    with ThreadPoolExecutor(1) as pool, locked(client.database):
        server.release.set()
        writing = pool.submit(client.agent)
        time.sleep(1)
        assert "no run" in client.get(f"/badge/{agent}").text
        assert client.run(run)["status"] == "running" and not writing.done()
    assert writing.result() == agent + 1
    assert client.ended(run)["trust_score"] == 100
    assert len(client.get(f"/api/runs/{run}/results").json()) == 1


def test_a_result_outwaits_a_lock_that_a_request_gives_up_on(client, stub, until, monkeypatch):
    server, store = stub(), client.app.state.service.store
    run = client.start(client.agent(url=server.url), client.scenario(turns=["Hold on"]))
    until(lambda: server.held)
    monkeypatch.setattr(database, "PATIENCE", 0.05)
    with store.database.write():
        server.release.set()
        time.sleep(0.3)
        assert client.post("/api/agents", json={"name": "Bo"}).status_code == 503
    monkeypatch.undo()
    assert client.ended(run)["trust_score"] == 100


def test_a_bug_in_a_run_fails_that_run(client, monkeypatch):
    monkeypatch.setattr(Runs, "save", lambda *arguments: 1 / 0)
    run = client.play(client.agent(), client.scenario())
    assert (run["status"], run["trust_score"]) == ("failed", None)
    assert "ZeroDivisionError" in run["error"]


def test_a_run_that_cannot_be_saved_fails_once_writing_works_again(
    client, stub, until, monkeypatch
):
    server, refused = stub(), []
    run = client.start(client.agent(url=server.url), client.scenario(turns=["Hold on"]))
    until(lambda: server.held)

    def full(self):
        refused.append(self)
        raise StoreError("database or disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(database.Database, "write", full)
        server.release.set()
        until(lambda: len(refused) > 2)
        assert client.run(run)["status"] == "running"
    ended = client.ended(run)
    assert (ended["status"], ended["trust_score"]) == ("failed", None)
    assert ended["error"] == "its results could not be saved: database or disk is full"
