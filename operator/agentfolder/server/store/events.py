"""The events of runs. Each is written once, at the next position of its run."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from agentfolder.server.store.database import execute
from agentfolder.server.store.records import RunRow


class EventRow(NamedTuple):
    kind: str
    body: str


def append(connection: Connection, run_id: str, position: int, event: EventRow) -> bool:
    """Store an event. False if it was there already, as when a lost commit is tried again."""
    sql = """INSERT INTO agentfolder_events (run_id, position, kind, body)
        VALUES (:id, :position, :kind, :body) ON CONFLICT DO NOTHING"""
    return bool(execute(connection, sql, id=run_id, position=position, **event._asdict()).rowcount)


def read(
    connection: Connection, runs: Sequence[RunRow], kinds: Collection[str], start: int = 0
) -> dict[str, list[EventRow]]:
    """Each run's events of these kinds, from a position up to where the run's row stands."""
    ends = {run.id: run.event_count for run in runs}
    found: dict[str, list[EventRow]] = {run.id: [] for run in runs}
    if runs:
        sql = """SELECT run_id, position, kind, body FROM agentfolder_events
            WHERE run_id IN :ids AND position >= :start AND kind IN :kinds ORDER BY 1, 2"""
        rows = execute(connection, sql, ids=list(ends), start=start, kinds=list(kinds))
        for run_id, position, kind, body in rows:
            if position < ends[run_id]:
                found[run_id].append(EventRow(kind, body))
    return found
