"""Transactions on behalf of callers: queue, answer, cancel, read and expire tasks."""

from typing import Any

from a2a.types import ListTasksRequest, Message, Task, TaskState
from a2a.utils.constants import INTERRUPTED_TASK_STATES, TERMINAL_TASK_STATES
from a2a.utils.errors import (
    InvalidParamsError,
    TaskNotCancelableError,
    TaskNotFoundError,
    UnsupportedOperationError,
)
from a2a.utils.task import ListTasksCursor
from sqlalchemy import Connection

from agentfolder.server.a2a_messages import state_name
from agentfolder.server.store.database import execute
from agentfolder.server.store.records import (
    FINISHED,
    STATUS,
    Owner,
    StoredTask,
    as_stored,
    decode,
    encode,
    now_ms,
)

OWNED = "agent = :agent AND owner = :owner"
EXPIRY_BATCH = 1000


def submit(
    connection: Connection, caller: Owner, task: Task, history: str = "[]", traceparent: str = ""
) -> StoredTask:
    """Queue a new task. `history` starts its conversation, if that is new too."""
    place = _next_place(connection, caller, task.context_id, history)
    row = execute(
        connection,
        f"""INSERT INTO agentfolder_runs
            (id, agent, owner, context_id, place, state, task, traceparent, created_at, updated_at)
        VALUES (:id, :agent, :owner, :context, :place, 'submitted', :task, :trace, :now, :now)
        RETURNING {STATUS}""",
        **caller._asdict(),
        id=task.id,
        context=task.context_id,
        place=place,
        task=encode(task),
        trace=traceparent,
        now=now_ms(),
    ).one()
    return as_stored(task, row)


def _next_place(connection: Connection, caller: Owner, context: str, history: str = "[]") -> int:
    """The next position in a conversation's queue of runs.

    The row stays locked until the commit, so places become visible in order.
    """
    place: int = execute(
        connection,
        """INSERT INTO agentfolder_conversations AS old
            (agent, owner, context_id, messages, last_place, updated_at)
        VALUES (:agent, :owner, :context, :history, 1, :now)
        ON CONFLICT (agent, owner, context_id)
        DO UPDATE SET last_place = old.last_place + 1, updated_at = :now
        RETURNING last_place""",
        **caller._asdict(),
        context=context,
        history=history,
        now=now_ms(),
    ).scalar_one()
    return place


def answer(connection: Connection, caller: Owner, message: Message) -> StoredTask:
    """Add the caller's message to a task that waits for input, and queue it again."""
    task = _lock(connection, caller, message.task_id)
    if message.context_id not in ("", task.context_id):
        raise InvalidParamsError("The task belongs to another context. Leave contextId out.")
    if task.status.state not in INTERRUPTED_TASK_STATES:
        raise UnsupportedOperationError(
            f"The task is {state_name(task.status.state)} and waits for no answer. "
            "To go on with the conversation, send its contextId without a taskId."
        )
    task.history.append(message)
    task.history[-1].context_id = task.context_id
    execute(
        connection,
        "UPDATE agentfolder_runs SET place = :place WHERE id = :id",
        place=_next_place(connection, caller, task.context_id),
        id=task.id,
    )
    return _change_state(connection, task, TaskState.TASK_STATE_SUBMITTED)


def cancel(connection: Connection, caller: Owner, task_id: str) -> StoredTask:
    task = _lock(connection, caller, task_id)
    if task.status.state in TERMINAL_TASK_STATES:
        raise TaskNotCancelableError(f"The task is already {state_name(task.status.state)}.")
    drop_journal(connection, task_id)
    return _change_state(connection, task, TaskState.TASK_STATE_CANCELED)


def drop_journal(connection: Connection, task_id: str) -> None:
    execute(connection, "DELETE FROM agentfolder_steps WHERE run_id = :id", id=task_id)


def _lock(connection: Connection, caller: Owner, task_id: str) -> Task:
    sql = f"UPDATE agentfolder_runs SET fence = fence + 1 WHERE id = :id AND {OWNED} RETURNING *"
    return _one(connection, sql, caller, task_id).task


def _change_state(connection: Connection, task: Task, state: int) -> StoredTask:
    task.ClearField("status")
    row = execute(
        connection,
        f"""UPDATE agentfolder_runs
        SET state = :state, task = :task, revision = revision + 1, updated_at = :now
        WHERE id = :id RETURNING {STATUS}""",
        state=state_name(state),
        task=encode(task),
        now=now_ms(),
        id=task.id,
    ).one()
    return as_stored(task, row)


def get(connection: Connection, caller: Owner, task_id: str) -> StoredTask:
    sql = f"SELECT * FROM agentfolder_runs WHERE id = :id AND {OWNED}"
    return _one(connection, sql, caller, task_id)


def _one(connection: Connection, sql: str, caller: Owner, task_id: str) -> StoredTask:
    row = execute(connection, sql, **caller._asdict(), id=task_id).one_or_none()
    if row is None:
        raise TaskNotFoundError
    return decode(row)


def list_page(
    connection: Connection,
    caller: Owner,
    query: ListTasksRequest,
    after: ListTasksCursor | None,
    size: int,
) -> tuple[list[Task], int]:
    """The latest tasks past a cursor, and how many match in all."""
    where = OWNED
    values: dict[str, Any] = caller._asdict()
    if query.context_id:
        where += " AND context_id = :context"
        values["context"] = query.context_id
    if query.status:
        where += " AND state = :state"
        values["state"] = state_name(query.status)
    if query.HasField("status_timestamp_after"):
        where += " AND updated_at >= :since"
        values["since"] = query.status_timestamp_after.ToMilliseconds()
    count = f"SELECT count(*) FROM agentfolder_runs WHERE {where}"
    total = execute(connection, count, **values).scalar_one()
    if after:
        where += " AND (updated_at < :time OR updated_at = :time AND id < :id)"
        values |= {"time": (after.timestamp_ns or 0) // 1_000_000, "id": after.task_id}
    sql = f"SELECT * FROM agentfolder_runs WHERE {where} ORDER BY updated_at DESC, id DESC LIMIT :n"
    return [decode(row).task for row in execute(connection, sql, **values, n=size)], total


def changed(connection: Connection, revisions: dict[str, int]) -> list[StoredTask]:
    """Those of the given tasks that have moved past the given revision."""
    sql = "SELECT id, revision FROM agentfolder_runs WHERE id IN :ids"
    rows = execute(connection, sql, ids=list(revisions))
    ids = [row.id for row in rows if row.revision > revisions[row.id]]
    if not ids:
        return []
    sql = "SELECT * FROM agentfolder_runs WHERE id IN :ids"
    return [decode(row) for row in execute(connection, sql, ids=ids)]


def expire(connection: Connection, agent: str, before: int) -> int:
    """Delete a batch of finished runs and of idle conversations. Returns how many rows went."""
    values = {"agent": agent, "before": before, "batch": EXPIRY_BATCH}
    runs = execute(
        connection,
        f"""DELETE FROM agentfolder_runs WHERE id IN (
            SELECT id FROM agentfolder_runs
            WHERE agent = :agent AND state IN {FINISHED} AND updated_at < :before LIMIT :batch)""",
        **values,
    )
    conversations = execute(
        connection,
        """DELETE FROM agentfolder_conversations
        WHERE agent = :agent AND updated_at < :before AND (owner, context_id) IN (
            SELECT owner, context_id FROM agentfolder_conversations AS idle
            WHERE agent = :agent AND updated_at < :before AND NOT EXISTS (
                SELECT 1 FROM agentfolder_runs AS run WHERE run.agent = idle.agent
                AND run.owner = idle.owner AND run.context_id = idle.context_id)
            LIMIT :batch)""",
        **values,
    )
    return runs.rowcount + conversations.rowcount
