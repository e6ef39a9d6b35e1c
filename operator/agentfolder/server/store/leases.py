"""Transactions of workers: claim a run, renew its lease, journal its steps and release it.

Each claim, answer and cancellation raises the run's fence, which is a fencing token. A write names
the fence of its claim, so a worker that lost the run, and does not know it yet, changes nothing.
"""

from typing import Any, NamedTuple

from sqlalchemy import Connection

from agentfolder.server.interruption import RunInterruptedError
from agentfolder.server.store.database import execute
from agentfolder.server.store.records import ACTIVE, RunRow, RunState, as_run_row, now_ms
from agentfolder.server.store.runs import drop_journal

HELD = "id = :id AND fence = :fence AND state = 'working'"
SHORT_RESULT_BYTES = 1000


class RunLeaseLostError(RunInterruptedError):
    """The run was cancelled, or another worker has it."""


class RunLease(NamedTuple):
    """A worker's hold on one run."""

    id: str
    fence: int


class Journal(NamedTuple):
    """The steps that a run has finished."""

    steps: dict[str, str | None]
    """Each step's result by its name, if it is short. `read_step` gives the others."""
    size: int
    """The bytes of all results, and of the run's files."""


class ClaimedRun(NamedTuple):
    """A run as a worker claimed it, with the journal that it resumes from."""

    lease: RunLease
    row: RunRow
    journal: Journal
    attempts: int
    """Claims since the run last made progress, this one included."""
    traceparent: str
    has_history: bool
    """Its conversation has messages. Most have none, which saves a transaction to read them."""


def claim(
    connection: Connection, agent: str, holder: str, limit: int, lease_ms: int
) -> list[ClaimedRun]:
    """Take the queue's first runs that nobody holds and that are next in their conversation."""
    skip_locked = "FOR UPDATE OF run SKIP LOCKED" if connection.dialect.name == "postgresql" else ""
    due = execute(
        connection,
        f"""SELECT id FROM agentfolder_runs AS run
        WHERE agent = :agent AND state IN {ACTIVE} AND lease_until < :now AND NOT EXISTS (
            SELECT 1 FROM agentfolder_runs AS ahead
            WHERE ahead.agent = run.agent AND ahead.owner = run.owner
            AND ahead.context_id = run.context_id AND ahead.state IN {ACTIVE}
            AND ahead.place < run.place)
        ORDER BY queue_order, updated_at LIMIT :most {skip_locked}""",
        agent=agent,
        now=now_ms(),
        most=limit,
    )
    ids = list(due.scalars())
    return _take(connection, ids, holder, lease_ms) if ids else []


def _take(connection: Connection, ids: list[str], holder: str, lease_ms: int) -> list[ClaimedRun]:
    rows = execute(
        connection,
        """UPDATE agentfolder_runs
        SET state = 'working', holder = :holder, fence = fence + 1, lease_until = :until,
            attempts = attempts + 1, revision = revision + 1, updated_at = :now
        WHERE id IN :ids RETURNING *""",
        ids=ids,
        holder=holder,
        now=now_ms(),
        until=now_ms() + lease_ms,
    ).all()
    with_history = _with_history(connection, ids)
    return [
        ClaimedRun(
            RunLease(row.id, row.fence),
            as_run_row(row),
            _journal(connection, row.id) if row.fence > 1 else Journal({}, 0),
            row.attempts,
            row.traceparent,
            row.id in with_history,
        )
        for row in rows
    ]


def _with_history(connection: Connection, ids: list[str]) -> set[str]:
    sql = """SELECT id FROM agentfolder_runs AS run WHERE id IN :ids AND (
        SELECT min(position) FROM agentfolder_messages
        WHERE agent = run.agent AND owner = run.owner AND context_id = run.context_id) >= 0"""
    return set(execute(connection, sql, ids=ids).scalars())


def _journal(connection: Connection, run_id: str) -> Journal:
    # Results are ASCII, and PostgreSQL would unpack each to count its characters.
    length = "octet_length" if connection.dialect.name == "postgresql" else "length"
    steps = execute(
        connection,
        f"""SELECT name, {length}(result) AS size,
            CASE WHEN {length}(result) <= {SHORT_RESULT_BYTES} THEN result END AS result
        FROM agentfolder_journal WHERE run_id = :id""",
        id=run_id,
    ).all()
    files = execute(
        connection,
        """SELECT length(data) FROM agentfolder_file_runs AS carrier JOIN agentfolder_files AS file
        ON file.agent = carrier.agent AND file.owner = carrier.owner AND file.id = carrier.file_id
        WHERE carrier.run_id = :id""",
        id=run_id,
    )
    size = sum(step.size for step in steps) + sum(files.scalars())
    return Journal({step.name: step.result for step in steps}, size)


def read_step(connection: Connection, lease: RunLease, name: str) -> str:
    """A finished step's result. Only the end of its run deletes it."""
    sql = "SELECT result FROM agentfolder_journal WHERE run_id = :id AND name = :name"
    result: str | None = execute(connection, sql, id=lease.id, name=name).scalar()
    if result is None:
        raise RunLeaseLostError
    return result


def renew(connection: Connection, ids: list[str], holder: str, lease_ms: int) -> set[RunLease]:
    """Extend the holder's leases, and return those that it still has."""
    rows = execute(
        connection,
        """UPDATE agentfolder_runs SET lease_until = :until
        WHERE id IN :ids AND holder = :holder AND state = 'working' RETURNING id, fence""",
        ids=ids,
        holder=holder,
        until=now_ms() + lease_ms,
    )
    return {RunLease(row.id, row.fence) for row in rows}


def record_events(connection: Connection, lease: RunLease, event_count: int) -> RunRow:
    """Make more events part of the run. That is no progress: a step that starts may yet crash."""
    return _update(connection, lease, "event_count = :count", count=event_count)


def record_step(
    connection: Connection, lease: RunLease, event_count: int, name: str, result: str
) -> RunRow:
    """Journal a finished step."""
    row = _update(connection, lease, "event_count = :count, attempts = 0", count=event_count)
    execute(
        connection,
        """INSERT INTO agentfolder_journal (run_id, name, result) VALUES (:id, :name, :result)
        ON CONFLICT DO NOTHING""",
        id=lease.id,
        name=name,
        result=result,
    )
    return row


def record_outcome(
    connection: Connection, lease: RunLease, event_count: int, state: RunState, waits_for: str
) -> RunRow:
    """End the run, or leave it waiting for the answer to an event of the kind `waits_for`."""
    row = _update(
        connection,
        lease,
        """state = :state, waits_for = :waits_for, event_count = :count, updated_at = :now,
        holder = '', lease_until = 0, attempts = 0""",
        state=state.value,
        waits_for=waits_for,
        count=event_count,
        now=now_ms(),
    )
    if state.is_finished:
        drop_journal(connection, lease.id)
    return row


def _update(connection: Connection, lease: RunLease, changes: str, **values: Any) -> RunRow:
    sql = f"UPDATE agentfolder_runs SET {changes}, revision = revision + 1 WHERE {HELD} RETURNING *"
    if (row := execute(connection, sql, **lease._asdict(), **values).one_or_none()) is None:
        raise RunLeaseLostError
    return as_run_row(row)


def release(connection: Connection, lease: RunLease) -> None:
    sql = f"UPDATE agentfolder_runs SET holder = '', lease_until = 0, attempts = 0 WHERE {HELD}"
    execute(connection, sql, **lease._asdict())


def expire_all(connection: Connection) -> None:
    """Expire every lease. For a process that has the database to itself: all holders are dead."""
    execute(connection, "UPDATE agentfolder_runs SET lease_until = 0 WHERE state = 'working'")
