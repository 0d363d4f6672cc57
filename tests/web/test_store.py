import contextlib
import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from crmrules.bench.settings import AgentConfig
from crmrules.bench.store import Store, database, schema
from crmrules.bench.store.errors import BusyError, StoreError

LATER = ("ALTER TABLE agents ADD COLUMN team TEXT DEFAULT 'sales'",)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new folder" / "bench.db"


def opened(path):
    return contextlib.closing(Store(path))


def query(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        return db.execute(sql).fetchall()


def add_agent(path):
    with opened(path) as store:
        return store.agents.add(AgentConfig(name="Ada", api_key="sk-forget-me")).id


def test_a_migration_keeps_the_rows_and_runs_once(path, monkeypatch):
    add_agent(path)
    assert query(path, "PRAGMA user_version") == [(len(schema.MIGRATIONS),)]
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, LATER))
    add_agent(path)
    add_agent(path)
    assert query(path, "SELECT id, team FROM agents") == [(1, "sales"), (2, "sales"), (3, "sales")]
    monkeypatch.undo()
    with pytest.raises(StoreError, match="upgrade crmrules"):
        Store(path)


def test_a_migration_that_fails_changes_nothing(path, monkeypatch):
    add_agent(path)
    before = query(path, "SELECT * FROM agents"), query(path, "PRAGMA user_version")
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, LATER, ("NOT SQL",)))
    with pytest.raises(StoreError):
        Store(path)
    assert (query(path, "SELECT * FROM agents"), query(path, "PRAGMA user_version")) == before


def test_a_new_file_can_be_opened_by_many_at_once(path):
    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(add_agent, [path] * 8)) == list(range(1, 9))


def test_another_file_is_refused_and_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("Not a database. " * 20)
    query(tmp_path / "other.db", "CREATE TABLE agents (name)")
    for name, cause in (("notes.txt", "not a database"), ("other.db", "another program's")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(StoreError, match=cause):
            Store(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


@pytest.mark.skipif(os.name != "posix", reason="file modes are POSIX's")
def test_keys_are_private_on_disk_and_gone_once_deleted(path):
    id = add_agent(path)
    assert path.stat().st_mode & 0o077 == 0
    with opened(path) as store:
        assert store.agents.get(id).config.api_key.get_secret_value() == "sk-forget-me"
        store.agents.delete(id)
    assert list(path.parent.iterdir()) == [path]
    assert b"sk-forget-me" not in path.read_bytes()


def test_a_lock_that_is_never_freed_is_named(path, monkeypatch):
    monkeypatch.setattr(database, "PATIENCE", 0.05)
    with opened(path) as store, opened(path) as other, other.database.write():
        assert store.agents.all() == []
        with pytest.raises(BusyError, match="kept the database locked"):
            store.agents.add(AgentConfig())


def test_only_the_runs_of_a_store_that_has_gone_are_interrupted(path):
    agent = add_agent(path)
    with opened(path) as staying:
        with opened(path) as leaving:
            for store in (staying, leaving):
                store.runs.add(agent, [], turns=1, trials=1, sample=False)
            staying.runs.recover()
            leaving.runs.recover()
            assert staying.runs.unfinished() == {1, 2}
        assert [run.status for run in staying.runs.find()] == ["interrupted", "pending"]
    assert list(path.parent.iterdir()) == [path]
