"""Transactions of workers: claim a run, renew its lease, journal its steps and release it.

Each claim, answer and cancellation raises the run's fence, which is a fencing token. A write names
the fence of its claim, so a worker that lost the run, and does not know it yet, changes nothing.
"""

from collections import defaultdict
from typing import NamedTuple

from a2a.types import Task
from a2a.utils.constants import TERMINAL_TASK_STATES
from sqlalchemy import Connection

from agentfolder.server.a2a_messages import state_name
from agentfolder.server.store.database import execute
from agentfolder.server.store.records import (
    ACTIVE,
    STATUS,
    Owner,
    StoredTask,
    as_stored,
    decode,
    encode,
    now_ms,
)
from agentfolder.server.store.tasks import drop_journal

HELD = "id = :id AND fence = :fence AND state = 'working'"


class RunLeaseLostError(Exception):
    """The run was cancelled, or another worker has it."""


class RunLease(NamedTuple):
    """A worker's hold on one run."""

    id: str
    fence: int


class ClaimedRun(NamedTuple):
    """A run as a worker claimed it, with all that it needs to resume."""

    lease: RunLease
    caller: Owner
    stored: StoredTask
    conversation: str
    steps: dict[str, str]
    """The journal: each finished step's result, by the step's name."""
    attempts: int
    """Claims since the run last made progress, this one included."""
    created_at: int
    traceparent: str


def claim(
    connection: Connection, agent: str, holder: str, limit: int, lease_ms: int
) -> list[ClaimedRun]:
    """Take the oldest runs that nobody holds and that are next in their conversation."""
    skip_locked = "FOR UPDATE OF run SKIP LOCKED" if connection.dialect.name == "postgresql" else ""
    due = execute(
        connection,
        f"""SELECT id FROM agentfolder_runs AS run
        WHERE agent = :agent AND state IN {ACTIVE} AND lease_until < :now AND NOT EXISTS (
            SELECT 1 FROM agentfolder_runs AS ahead
            WHERE ahead.agent = run.agent AND ahead.owner = run.owner
            AND ahead.context_id = run.context_id AND ahead.state IN {ACTIVE}
            AND ahead.place < run.place)
        ORDER BY updated_at LIMIT :most {skip_locked}""",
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
        WHERE id IN :ids RETURNING *, (
            SELECT messages FROM agentfolder_conversations AS its
            WHERE its.agent = agentfolder_runs.agent AND its.owner = agentfolder_runs.owner
            AND its.context_id = agentfolder_runs.context_id) AS messages""",
        ids=ids,
        holder=holder,
        now=now_ms(),
        until=now_ms() + lease_ms,
    ).all()
    steps: dict[str, dict[str, str]] = defaultdict(dict)
    if resumed := [row.id for row in rows if row.fence > 1]:
        sql = "SELECT * FROM agentfolder_steps WHERE run_id IN :ids"
        for step in execute(connection, sql, ids=resumed):
            steps[step.run_id][step.name] = step.result
    return [
        ClaimedRun(
            RunLease(row.id, row.fence),
            Owner(row.agent, row.owner),
            decode(row),
            row.messages,
            steps[row.id],
            row.attempts,
            row.created_at,
            row.traceparent,
        )
        for row in rows
    ]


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


def record_step(
    connection: Connection, lease: RunLease, name: str, result: str, task: Task
) -> StoredTask:
    """Journal a finished step, together with what it did to the task."""
    row = execute(
        connection,
        f"""UPDATE agentfolder_runs SET task = :task, revision = revision + 1, attempts = 0
        WHERE {HELD} RETURNING {STATUS}""",
        **lease._asdict(),
        task=encode(task),
    ).one_or_none()
    if row is None:
        raise RunLeaseLostError
    execute(
        connection,
        """INSERT INTO agentfolder_steps (run_id, name, result) VALUES (:id, :name, :result)
        ON CONFLICT DO NOTHING""",
        id=lease.id,
        name=name,
        result=result,
    )
    return as_stored(task, row)


def record_outcome(
    connection: Connection, claim: ClaimedRun, task: Task, conversation: str | None
) -> StoredTask:
    """End the run or leave it waiting for input, as its task's status says."""
    row = execute(
        connection,
        f"""UPDATE agentfolder_runs
        SET state = :state, task = :task, revision = revision + 1, updated_at = :now,
            holder = '', lease_until = 0, attempts = 0
        WHERE {HELD} RETURNING {STATUS}""",
        **claim.lease._asdict(),
        state=state_name(task.status.state),
        task=encode(task),
        now=now_ms(),
    ).one_or_none()
    if row is None:
        raise RunLeaseLostError
    if task.status.state in TERMINAL_TASK_STATES:
        drop_journal(connection, task.id)
    if conversation is not None:
        execute(
            connection,
            """UPDATE agentfolder_conversations SET messages = :messages, updated_at = :now
            WHERE agent = :agent AND owner = :owner AND context_id = :context""",
            **claim.caller._asdict(),
            context=task.context_id,
            messages=conversation,
            now=now_ms(),
        )
    return as_stored(task, row)


def release(connection: Connection, lease: RunLease) -> None:
    sql = f"UPDATE agentfolder_runs SET holder = '', lease_until = 0, attempts = 0 WHERE {HELD}"
    execute(connection, sql, **lease._asdict())


def expire_all(connection: Connection) -> None:
    """Expire every lease. For a process that has the database to itself: all holders are dead."""
    execute(connection, "UPDATE agentfolder_runs SET lease_until = 0 WHERE state = 'working'")
