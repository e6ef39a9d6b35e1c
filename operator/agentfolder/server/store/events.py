"""The events of runs. Each is written once, at the next position of its run."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from agentfolder.server.store.database import execute, insert_rows
from agentfolder.server.store.records import RunRow

LISTED_BODY_BYTES = 2048


class EventRow(NamedTuple):
    kind: str
    body: str


class ListedEvent(NamedTuple):
    """An event as a listing has it: with its size, and with its body only if that is small."""

    run_id: str
    position: int
    kind: str
    size: int
    body: str | None


def append(connection: Connection, run_id: str, start: int, events: Sequence[EventRow]) -> set[int]:
    """Store events, and return the positions that are new: a lost commit may be tried again."""
    sql = """INSERT INTO agentfolder_events (run_id, position, kind, body)
        VALUES :rows ON CONFLICT DO NOTHING RETURNING position"""
    rows = [(run_id, position, *event) for position, event in enumerate(events, start)]
    return {row.position for row in insert_rows(connection, sql, rows)}


def read(
    connection: Connection, runs: Sequence[RunRow], start: int = 0
) -> dict[str, list[EventRow]]:
    """Each run's events, from a position up to where the run's row stands."""
    ends = {run.id: run.event_count for run in runs}
    found: dict[str, list[EventRow]] = {run.id: [] for run in runs}
    if runs:
        sql = """SELECT run_id, position, kind, body FROM agentfolder_events
            WHERE run_id IN :ids AND position >= :start ORDER BY 1, 2"""
        rows = execute(connection, sql, ids=list(ends), start=start)
        for run_id, position, kind, body in rows:
            if position < ends[run_id]:
                found[run_id].append(EventRow(kind, body))
    return found


def listing(
    connection: Connection, runs: Sequence[RunRow], kinds: Collection[str]
) -> dict[str, list[ListedEvent]]:
    """Each run's events of these kinds, up to where the run's row stands."""
    ends = {run.id: run.event_count for run in runs}
    found: dict[str, list[ListedEvent]] = {run.id: [] for run in runs}
    if runs:
        # PostgreSQL knows a body's bytes without reading it. SQLite would count its characters.
        is_postgresql = connection.dialect.name == "postgresql"
        size = "octet_length(body)" if is_postgresql else "length(CAST(body AS BLOB))"
        sql = f"""SELECT run_id, position, kind, {size},
                CASE WHEN {size} <= {LISTED_BODY_BYTES} THEN body END
            FROM agentfolder_events WHERE run_id IN :ids AND kind IN :kinds ORDER BY 1, 2"""
        rows = execute(connection, sql, ids=list(ends), kinds=list(kinds))
        for event in map(ListedEvent._make, rows):
            if event.position < ends[event.run_id]:
                found[event.run_id].append(event)
    return found


def complete(connection: Connection, runs: Sequence[Sequence[ListedEvent]]) -> list[list[EventRow]]:
    """The listed events of each run with their bodies, unless they have expired meanwhile."""
    bodies = {(event.run_id, event.position): event.body for run in runs for event in run}
    if large := [key for key, body in bodies.items() if body is None]:
        sql = """SELECT run_id, position, body FROM agentfolder_events
            WHERE run_id IN :ids AND run_id || '/' || position IN :keys"""
        ids, keys = list({id for id, _ in large}), [f"{id}/{position}" for id, position in large]
        for run_id, position, body in execute(connection, sql, ids=ids, keys=keys):
            bodies[run_id, position] = body
    return [
        [EventRow(e.kind, body) for e in run if (body := bodies[e.run_id, e.position])]
        for run in runs
    ]
