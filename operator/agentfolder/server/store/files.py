"""The content of files, which events and messages only refer to.

An owner's file is stored once, and kept for as long as the latest run that carried it.
"""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection

from agentfolder.server.conversation import FileContent
from agentfolder.server.store.database import execute
from agentfolder.server.store.records import OWNED, Owner, RunRow


def write(connection: Connection, run: RunRow, contents: Mapping[str, FileContent]) -> None:
    for file_id in sorted(contents):  # Two transactions then lock their rows in the same order.
        execute(
            connection,
            """INSERT INTO agentfolder_files (agent, owner, id, run_id, pdf_text, data)
            VALUES (:agent, :owner, :id, :run_id, :pdf_text, :data)
            ON CONFLICT (agent, owner, id) DO UPDATE SET run_id = excluded.run_id""",
            **run.owner._asdict(),
            **contents[file_id]._asdict(),
            id=file_id,
            run_id=run.id,
        )


def read(connection: Connection, owner: Owner, ids: Collection[str]) -> dict[str, FileContent]:
    """The files by id, without those that have expired."""
    sql = f"SELECT id, data, pdf_text FROM agentfolder_files WHERE {OWNED} AND id IN :ids"
    rows = execute(connection, sql, **owner._asdict(), ids=list(ids))
    return {row.id: FileContent(row.data, row.pdf_text) for row in rows}


def expire(connection: Connection, agent: str, limit: int) -> int:
    """Delete files whose run has expired, and return how many."""
    return execute(
        connection,
        """DELETE FROM agentfolder_files WHERE agent = :agent AND (owner, id, run_id) IN (
            SELECT owner, id, run_id FROM agentfolder_files AS file
            WHERE agent = :agent AND NOT EXISTS (
                SELECT 1 FROM agentfolder_runs AS run WHERE run.id = file.run_id)
            LIMIT :most)""",
        agent=agent,
        most=limit,
    ).rowcount
