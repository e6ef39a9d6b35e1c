"""Transactions of schedules. A tick's unique row lets only one replica fire it."""

from a2a.types import Task
from sqlalchemy import Connection

from agentfolder.server.store.database import execute
from agentfolder.server.store.records import ACTIVE, Owner, now_ms
from agentfolder.server.store.tasks import submit

OF_SCHEDULE = "ticks.agent = :agent AND ticks.schedule = :schedule"
# Far longer than any replica is late for a tick.
RETENTION_MS = 3_600_000


def first_stored(connection: Connection, agent: str, schedule: str) -> int:
    """When the schedule was first stored. The first call stores it."""
    created_at: int = execute(
        connection,
        """INSERT INTO agentfolder_schedules AS old (agent, name, created_at)
        VALUES (:agent, :name, :now)
        ON CONFLICT (agent, name) DO UPDATE SET created_at = old.created_at RETURNING created_at""",
        agent=agent,
        name=schedule,
        now=now_ms(),
    ).scalar_one()
    return created_at


def fire(connection: Connection, caller: Owner, schedule: str, tick: int, task: Task) -> bool:
    """Queue the task, unless the tick has been seen or an earlier one's run is still going."""
    values = {"agent": caller.agent, "schedule": schedule, "tick": tick}
    first = execute(
        connection,
        """INSERT INTO agentfolder_ticks (agent, schedule, tick, run_id)
        VALUES (:agent, :schedule, :tick, :run) ON CONFLICT DO NOTHING""",
        **values,
        run=task.id,
    ).rowcount
    running = f"""SELECT 1 FROM agentfolder_ticks AS ticks JOIN agentfolder_runs ON id = run_id
        WHERE {OF_SCHEDULE} AND state IN {ACTIVE}"""
    if not first or execute(connection, running, **values).first():
        return False
    submit(connection, caller, task)
    execute(
        connection,
        f"DELETE FROM agentfolder_ticks AS ticks WHERE {OF_SCHEDULE} AND tick < :before",
        **values,
        before=tick - RETENTION_MS,
    )
    return True
