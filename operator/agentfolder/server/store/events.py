"""The events of runs. Each is written once, at the next position of its run."""

from collections.abc import Collection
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
    connection: Connection, run: RunRow, kinds: Collection[str], start: int = 0
) -> list[EventRow]:
    """A run's events of these kinds, from a position up to where the run's row stands."""
    rows = execute(
        connection,
        """SELECT kind, body FROM agentfolder_events
        WHERE run_id = :id AND position >= :start AND position < :end AND kind IN :kinds
        ORDER BY position""",
        id=run.id,
        start=start,
        end=run.event_count,
        kinds=list(kinds),
    )
    return [EventRow(*row) for row in rows]
