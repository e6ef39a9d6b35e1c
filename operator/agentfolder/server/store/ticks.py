"""Transactions of schedules. A tick's unique row lets only one replica fire it."""

from sqlalchemy import Connection

from agentfolder.server.store.database import execute
from agentfolder.server.store.records import now_ms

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


def take(connection: Connection, agent: str, schedule: str, tick: int, run_id: str) -> bool:
    """Whether the tick is to start a run: it is new, and the schedule's earlier runs have ended."""
    values = {"agent": agent, "schedule": schedule, "tick": tick}
    is_new = execute(
        connection,
        """INSERT INTO agentfolder_ticks (agent, schedule, tick, run_id)
        VALUES (:agent, :schedule, :tick, :run) ON CONFLICT DO NOTHING""",
        **values,
        run=run_id,
    ).rowcount
    unfinished = """SELECT 1 FROM agentfolder_runs WHERE agent = :agent AND schedule = :schedule
        AND state IN ('submitted', 'working', 'input_required') LIMIT 1"""
    if not is_new or execute(connection, unfinished, **values).first():
        return False
    execute(
        connection,
        """DELETE FROM agentfolder_ticks
        WHERE agent = :agent AND schedule = :schedule AND tick < :before""",
        **values,
        before=tick - RETENTION_MS,
    )
    return True
