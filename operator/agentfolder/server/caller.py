"""The caller: who sent a request, once its token has been checked."""

from typing import NamedTuple


class Caller(NamedTuple):
    id: str
    """The stored owner of the caller's runs and conversations. No other caller ever has it."""
    name: str
    """For people: in the audit line, and in an admin's list of runs."""
    entries: frozenset[str] = frozenset()
    """The names in `a2a.callers` that let it in, which `tools.approvers` refers to."""
    admin: bool = False
