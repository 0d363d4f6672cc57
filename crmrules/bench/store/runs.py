"""Stored runs. Each scenario's result is committed as it finishes, so a crash loses no other."""

import json
import sqlite3
from collections.abc import Sequence
from typing import Any, get_args

from crmrules.bench import totals
from crmrules.bench.results import RunResult, ScenarioResult
from crmrules.bench.scenarios import built_in
from crmrules.bench.store import agents
from crmrules.bench.store.database import Database, now
from crmrules.bench.store.errors import ConflictError, MissingError
from crmrules.bench.store.owners import Owner
from crmrules.bench.store.records import Run, RunScenario, Stats, Status, StatusFilter, Totals

_LIVE = "status IN ('pending', 'running')"
_PLAYS_ALL = """NOT EXISTS (
    SELECT value FROM json_each(:names)
    EXCEPT SELECT json_extract(value, '$.id') FROM json_each(plan)
)"""
_SELECT = """
    SELECT runs.*, json_extract(agents.config, '$.name') AS agent_name,
        (SELECT json_group_object(CAST(position AS TEXT), json(summary))
         FROM results WHERE run_id = runs.id) AS summaries
    FROM runs JOIN agents ON agents.id = runs.agent_id
"""


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._owner = Owner(database.path)

    def find(
        self,
        *,
        agent_id: int | None = None,
        status: StatusFilter | None = None,
        fingerprint: str | None = None,
        full: bool = False,
        before: int | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> list[Run]:
        """The newest first. With `full`, only runs of all the built-in scenarios."""
        conditions = {
            "agent_id = :agent": agent_id is not None,
            _LIVE if status == "unfinished" else "status = :status": status,
            "fingerprint = :fingerprint": fingerprint,
            "runs.id < :before": before,
            _PLAYS_ALL: full,
        }
        where = " AND ".join(sql for sql, wanted in conditions.items() if wanted) or "1"
        query = f"{_SELECT} WHERE {where} ORDER BY runs.id DESC LIMIT :limit OFFSET :offset"
        values = {
            "agent": str(agent_id),
            "status": status,
            "fingerprint": fingerprint,
            "before": before,
            "names": json.dumps(list(built_in())),
            "limit": limit,
            "offset": offset,
        }
        with self._database.read() as db:
            return list(map(_run, db.execute(query, values).fetchall()))

    def get(self, id: int) -> Run:
        with self._database.read() as db:
            return _find(db, id)

    def results(self, id: int, position: int | None = None) -> dict[int, ScenarioResult]:
        """The finished scenarios, by their positions in the run."""
        with self._database.read() as db:
            rows = db.execute(
                "SELECT position, result FROM results"
                " WHERE run_id = ? AND position = coalesce(?, position) ORDER BY position",
                (_find(db, id).id, position),
            ).fetchall()
        return {at: ScenarioResult.model_validate_json(result) for at, result in rows}

    def redacted_traces(self, id: int, position: int) -> list[dict[str, Any]] | None:
        """A scenario's traces as `save` was given them. Version 1 of the schema kept none."""
        with self._database.read() as db:
            query = "SELECT redacted_traces FROM results WHERE run_id = ? AND position = ?"
            row = db.execute(query, (id, position)).fetchone()
        return json.loads(row[0]) if row and row[0] else None

    def stats(self) -> Stats:
        with self._database.read() as db:
            [total_agents] = db.execute("SELECT count(*) FROM agents").fetchone()
            counts = dict(db.execute("SELECT status, count(*) FROM runs GROUP BY 1").fetchall())
            average, best = db.execute(
                "SELECT round(avg(trust_score), 1), max(trust_score) FROM runs"
            ).fetchone()
        return Stats(
            total_agents=total_agents,
            total_runs=sum(counts.values()),
            by_status={status: counts.get(status, 0) for status in get_args(Status)},
            average_trust_score=average,
            best_trust_score=best,
        )

    def add(
        self,
        agent_id: int,
        plan: Sequence[RunScenario],
        *,
        turns: int,
        trials: int,
        sample: bool,
        fingerprint: str | None = None,
    ) -> Run:
        """A pending run, which is this process's to play."""
        planned = json.dumps([each.model_dump(exclude_unset=True) for each in plan])
        with self._database.write() as db:
            agent = agents.find(db, agent_id)["id"]
            added = db.execute(
                "INSERT INTO runs (agent_id, status, owner, sample, fingerprint, trials, plan,"
                " turns_total, created_at) VALUES (?, 'pending', ?, ?, ?, ?, ?, ?, ?)",
                (agent, self._owner.claim(), sample, fingerprint, trials, planned, turns, now()),
            )
            return _find(db, added.lastrowid or 0)

    def advance(self, id: int, turns_done: int) -> bool:
        """Notes progress. False if the run has been cancelled or deleted meanwhile."""
        with self._database.write() as db:
            query = f"UPDATE runs SET status = 'running', turns_done = ? WHERE id = ? AND {_LIVE}"
            return db.execute(query, (turns_done, id)).rowcount > 0

    def save(
        self, id: int, position: int, result: ScenarioResult, redacted: Sequence[dict[str, Any]]
    ) -> bool:
        """Keeps a finished scenario. False if the run has been cancelled or deleted meanwhile."""
        summary = result.model_dump(mode="json", include={"score", "scores"})
        summary |= {"finished": True, "passed": sum(trial.passed for trial in result.trials)}
        columns = position, json.dumps(summary), result.model_dump_json(), json.dumps(redacted), id
        with self._database.write() as db:
            query = f"INSERT INTO results SELECT id, ?, ?, ?, ? FROM runs WHERE id = ? AND {_LIVE}"
            return db.execute(query, columns).rowcount > 0

    def complete(self, id: int, result: RunResult) -> None:
        figures = result.model_dump_json(include=set(Totals.model_fields))
        with self._database.write() as db:
            db.execute(
                "UPDATE runs SET status = 'completed', turns_done = turns_total, trust_score = ?,"
                f" totals = ?, finished_at = ? WHERE id = ? AND {_LIVE}",
                (result.trust_score, figures, now(), id),
            )

    def fail(self, id: int, error: str) -> None:
        with self._database.write() as db:
            _end(db, "id", id, "failed", error)

    def cancel(self, id: int) -> Run:
        with self._database.write() as db:
            if not (run := _find(db, id)).live:
                raise ConflictError(f"run {id} has already ended as `{run.status}`")
            _end(db, "id", id, "cancelled", None)
            return _find(db, id)

    def delete(self, id: int) -> None:
        with self._database.write() as db:
            db.execute("DELETE FROM runs WHERE id = ?", (_find(db, id).id,))

    def unfinished(self) -> set[int]:
        with self._database.read() as db:
            return {id for [id] in db.execute(f"SELECT id FROM runs WHERE {_LIVE}")}

    def recover(self) -> None:
        """Marks as interrupted the runs whose process has died, and leaves those of a live one."""
        with self._database.read() as db:
            owners = db.execute(f"SELECT DISTINCT owner FROM runs WHERE {_LIVE}").fetchall()
        for [owner] in owners:
            if not self._owner.is_alive(owner):
                with self._database.write() as db:
                    _end(db, "owner", owner, "interrupted", "the server stopped during this run")

    def tidy(self) -> None:
        """Removes the lock files of processes that died with no run unfinished."""
        with self._database.read() as db:
            owners = db.execute("SELECT DISTINCT owner FROM runs").fetchall()
        for [owner] in owners:
            self._owner.is_alive(owner)

    def close(self) -> None:
        self._owner.release()
        self._owner = Owner(self._database.path)
        self.recover()


def _end(db: sqlite3.Connection, key: str, value: object, status: Status, why: str | None) -> None:
    db.execute(
        f"UPDATE runs SET status = ?, error = ?, finished_at = ? WHERE {key} = ? AND {_LIVE}",
        (status, why, now(), value),
    )


def _find(db: sqlite3.Connection, id: int) -> Run:
    row = db.execute(f"{_SELECT} WHERE runs.id = ?", (str(id),)).fetchone()
    if row is None:
        raise MissingError(f"there is no run {id}")
    return _run(row)


def _run(row: sqlite3.Row) -> Run:
    plan, summaries = json.loads(row["plan"]), json.loads(row["summaries"])
    scenarios = [each | summaries.get(str(at), {}) for at, each in enumerate(plan)]
    counted = scenarios if row["status"] == "completed" else []
    figures = json.loads(row["totals"] or "{}")
    scores = {each["id"]: each["scores"] for each in counted}
    builtin = totals.of_built_in(scores, figures.get("scripted", False))
    derived = {
        "scenarios": scenarios,
        "scenarios_done": len(summaries),
        "scenarios_total": len(plan),
        "coverage": totals.coverage([each["id"] for each in plan]),
        "builtin_score": totals.weighted(builtin),
        "builtin_scores": builtin,
    }
    return Run.model_validate(dict(row) | figures | derived)
