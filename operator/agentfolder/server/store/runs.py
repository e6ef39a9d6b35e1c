"""The rows of runs, as callers see them: queue, find, list, cancel and expire runs."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection

from agentfolder.server.store.conversations import next_place
from agentfolder.server.store.database import execute
from agentfolder.server.store.records import (
    ACTIVE,
    FINISHED,
    OWNED,
    WAITS_FOR_APPROVAL,
    Owner,
    RunRow,
    as_run_row,
    now_ms,
)


class NewRun(NamedTuple):
    id: str
    owner: Owner
    caller: str
    context_id: str
    schedule: str = ""
    traceparent: str = ""


class QueuePlace(NamedTuple):
    """Where a caller's next run would stand in the agent's queue."""

    order: int
    ahead: int
    """How many of the caller's own runs are queued or under way."""


class RunFilter(NamedTuple):
    """Which runs to list. None matches all."""

    owner: str | None = None
    or_approvals: bool = False
    """Beside the owner's, the runs of others that wait for an approval."""
    context_id: str | None = None
    state: str | None = None
    since: int | None = None


class PageCursor(NamedTuple):
    """The last run of a page."""

    updated_at: int
    id: str


def queue_place(connection: Connection, owner: Owner) -> QueuePlace:
    """The place behind the caller's own runs, and just behind the runs that are under way.

    Workers take the lowest order first. So callers take turns, however much one has queued.
    """
    if connection.dialect.name == "postgresql":
        # Messages that arrive together would otherwise share one place, and pass the limit.
        sql = "SELECT pg_advisory_xact_lock(hashtext(:agent), hashtext(:owner))"
        execute(connection, sql, **owner._asdict())
    ahead, own, working, lowest = execute(
        connection,
        f"""SELECT count(*) FILTER (WHERE owner = :owner),
            max(queue_order) FILTER (WHERE owner = :owner),
            max(queue_order) FILTER (WHERE state = 'working'), min(queue_order)
        FROM agentfolder_runs WHERE agent = :agent AND state IN {ACTIVE}""",
        **owner._asdict(),
    ).one()
    return QueuePlace(max(own or 0, working or 0, lowest or 0) + 1, ahead)


def insert(connection: Connection, run: NewRun, order: int, event_count: int) -> RunRow:
    row = execute(
        connection,
        """INSERT INTO agentfolder_runs (id, agent, owner, caller, context_id, schedule, place,
            queue_order, state, event_count, traceparent, created_at, updated_at)
        VALUES (:id, :agent, :owner, :caller, :context_id, :schedule, :place,
            :order, 'submitted', :event_count, :traceparent, :now, :now)
        RETURNING *""",
        **run._asdict() | run.owner._asdict(),
        place=next_place(connection, run.owner, run.context_id),
        order=order,
        event_count=event_count,
        now=now_ms(),
    ).one()
    return as_run_row(row)


def requeue(connection: Connection, run: RunRow, order: int, event_count: int) -> RunRow:
    """Queue a locked run again, which has been given its answer."""
    row = execute(
        connection,
        """UPDATE agentfolder_runs
        SET state = 'submitted', place = :place, queue_order = :order, event_count = :event_count,
            fence = fence + 1, revision = revision + 1, updated_at = :now
        WHERE id = :id RETURNING *""",
        id=run.id,
        place=next_place(connection, run.owner, run.context_id),
        order=order,
        event_count=event_count,
        now=now_ms(),
    ).one()
    return as_run_row(row)


def cancel(connection: Connection, run: RunRow, event_count: int) -> RunRow:
    drop_journal(connection, run.id)
    row = execute(
        connection,
        """UPDATE agentfolder_runs
        SET state = 'canceled', event_count = :event_count,
            fence = fence + 1, revision = revision + 1, updated_at = :now
        WHERE id = :id RETURNING *""",
        id=run.id,
        event_count=event_count,
        now=now_ms(),
    ).one()
    return as_run_row(row)


def drop_journal(connection: Connection, run_id: str) -> None:
    execute(connection, "DELETE FROM agentfolder_journal WHERE run_id = :id", id=run_id)


def earlier_receipt(connection: Connection, sender: Owner, digest: str, run_id: str) -> str | None:
    """Note that a message goes to this run. If it came before, return the run that it went to."""
    values = {**sender._asdict(), "digest": digest}
    sql = """INSERT INTO agentfolder_receipts (agent, owner, digest, run_id)
        VALUES (:agent, :owner, :digest, :id) ON CONFLICT DO NOTHING"""
    if execute(connection, sql, **values, id=run_id).rowcount:
        return None
    sql = f"SELECT run_id FROM agentfolder_receipts WHERE {OWNED} AND digest = :digest"
    return str(execute(connection, sql, **values).scalar_one())


def find(connection: Connection, agent: str, run_id: str, *, lock: bool = False) -> RunRow | None:
    sql = "SELECT * FROM agentfolder_runs WHERE id = :id AND agent = :agent"
    # A transaction on SQLite holds the whole file.
    locking = " FOR UPDATE" if lock and connection.dialect.name == "postgresql" else ""
    row = execute(connection, sql + locking, agent=agent, id=run_id).one_or_none()
    return None if row is None else as_run_row(row)


def list_page(
    connection: Connection, agent: str, wanted: RunFilter, after: PageCursor | None, size: int
) -> tuple[list[RunRow], int]:
    """The latest runs past a cursor, and how many match in all."""
    others = f" OR {WAITS_FOR_APPROVAL}" if wanted.or_approvals else ""
    conditions = {
        "owner": f"(owner = :owner{others})",
        "context_id": "context_id = :context_id",
        "state": "state = :state",
        "since": "updated_at >= :since",
    }
    values: dict[str, Any] = {"agent": agent, **wanted._asdict()}
    given = (condition for name, condition in conditions.items() if values[name] is not None)
    where = " AND ".join(["agent = :agent", *given])
    count = f"SELECT count(*) FROM agentfolder_runs WHERE {where}"
    total = execute(connection, count, **values).scalar_one()
    if after:
        where += " AND (updated_at < :updated_at OR updated_at = :updated_at AND id < :id)"
        values |= after._asdict()
    sql = f"SELECT * FROM agentfolder_runs WHERE {where} ORDER BY updated_at DESC, id DESC LIMIT :n"
    return [as_run_row(row) for row in execute(connection, sql, **values, n=size)], total


def changed(connection: Connection, revisions: Mapping[str, int]) -> list[RunRow]:
    """Those of the given runs that have moved past the given revision."""
    sql = "SELECT * FROM agentfolder_runs WHERE id IN :ids"
    rows = execute(connection, sql, ids=list(revisions))
    return [as_run_row(row) for row in rows if row.revision > revisions[row.id]]


def count_waiting(connection: Connection, agent: str) -> tuple[int, int]:
    """How many runs wait for a worker, and how many for an approval."""
    queued, approvals = execute(
        connection,
        f"""SELECT count(*) FILTER (WHERE state = 'submitted'),
            count(*) FILTER (WHERE {WAITS_FOR_APPROVAL})
        FROM agentfolder_runs WHERE agent = :agent AND state IN ('submitted', 'input_required')""",
        agent=agent,
    ).one()
    return queued, approvals


def unanswered_scheduled(connection: Connection, agent: str, before: int) -> Collection[str]:
    """The ids of the scheduled runs that have waited for input since before a time."""
    sql = """SELECT id FROM agentfolder_runs WHERE agent = :agent AND state = 'input_required'
        AND updated_at < :before AND schedule <> ''"""
    return execute(connection, sql, agent=agent, before=before).scalars().all()


def expire(connection: Connection, agent: str, before: int, limit: int) -> int:
    """Delete finished runs with all that belongs to them, and return how many."""
    gone = execute(
        connection,
        f"""DELETE FROM agentfolder_runs WHERE id IN (
            SELECT id FROM agentfolder_runs
            WHERE agent = :agent AND state IN {FINISHED} AND updated_at < :before LIMIT :most)
        RETURNING id""",
        agent=agent,
        before=before,
        most=limit,
    )
    if ids := list(gone.scalars()):
        execute(connection, "DELETE FROM agentfolder_events WHERE run_id IN :ids", ids=ids)
        execute(connection, "DELETE FROM agentfolder_receipts WHERE run_id IN :ids", ids=ids)
    return len(ids)
