"""What a retry without an id needs: the runs of equal requests, and notes on their replies.

A note is a receipt whose digest names the run, so it expires with the run.
"""

from sqlalchemy import Connection

from agentfolder.server.store.database import execute
from agentfolder.server.store.records import ACTIVE, OWNED, Owner, RunRow, as_run_row
from agentfolder.server.store.runs import earlier_receipt


def context_in(group: str, suffix: str) -> str:
    """The id of a conversation that `runs_in` finds by its group."""
    return f"{group}0{suffix}"


def runs_in(
    connection: Connection,
    owner: Owner,
    group: str,
    *,
    limit: int,
    since: int = 0,
    note: str = "",
) -> list[RunRow]:
    """The group's newest runs, of those that are under way or have changed since a time."""
    noted = f"""AND EXISTS (
        SELECT 1 FROM agentfolder_receipts WHERE {OWNED} AND digest = :note || run.id)"""
    # Unlike LIKE, a range uses the index whatever the database's collation.
    sql = f"""SELECT * FROM agentfolder_runs AS run
        WHERE {OWNED} AND context_id > :low AND context_id < :high
        AND (state IN {ACTIVE} OR updated_at >= :since) {noted if note else ""}
        ORDER BY created_at DESC LIMIT :most"""
    bounds = {"low": f"{group}0", "high": f"{group}1", "since": since, "most": limit}
    rows = execute(connection, sql, **owner._asdict(), **bounds, note=note)
    return [as_run_row(row) for row in rows]


def add_note(connection: Connection, run: RunRow, note: str) -> None:
    earlier_receipt(connection, run.owner, note + run.id, run.id)


def has_note(connection: Connection, run: RunRow, note: str) -> bool:
    sql = f"SELECT 1 FROM agentfolder_receipts WHERE {OWNED} AND digest = :digest"
    return bool(execute(connection, sql, **run.owner._asdict(), digest=note + run.id).first())


def take_note(connection: Connection, run: RunRow, note: str) -> bool:
    """Delete a note. Of several who try at once, one gets True."""
    sql = f"DELETE FROM agentfolder_receipts WHERE {OWNED} AND digest = :digest"
    return bool(execute(connection, sql, **run.owner._asdict(), digest=note + run.id).rowcount)
