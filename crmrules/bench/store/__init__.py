"""The server's SQLite file: agents, custom scenarios, runs and their results."""

from pathlib import Path

from crmrules.bench.store.agents import Agents
from crmrules.bench.store.database import Database
from crmrules.bench.store.runs import Runs
from crmrules.bench.store.scenarios import Scenarios


class Store:
    """Safe to share between threads, and to open in several processes at once."""

    def __init__(self, path: Path) -> None:
        self.database = Database(path)
        self.agents = Agents(self.database)
        self.scenarios = Scenarios(self.database)
        self.runs = Runs(self.database)

    def close(self) -> None:
        """Marks the runs that this store left unfinished as interrupted."""
        try:
            self.runs.close()
        finally:
            self.database.close()
