"""What can go wrong in the store."""

from crmrules.errors import CrmrulesError


class StoreError(CrmrulesError):
    """The database cannot be opened, read or written."""


class BusyError(StoreError):
    """Another process has held the database's write lock for too long."""


class MissingError(CrmrulesError):
    """There is no such agent, scenario or run."""


class ConflictError(CrmrulesError):
    """A name is taken, or a run is in the wrong state."""
