"""The content of files, which events and messages only refer to.

An owner's file is stored once, and kept for as long as any run that carried it.
"""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection

from agentfolder.server.conversation import FileContent
from agentfolder.server.store.database import execute
from agentfolder.server.store.records import OWNED, Owner, RunRow


def write(connection: Connection, run: RunRow, contents: Mapping[str, FileContent]) -> None:
    for file_id in sorted(contents):  # Two transactions then lock their rows in the same order.
        keys = {**run.owner._asdict(), "id": file_id, "run_id": run.id}
        execute(
            connection,
            """INSERT INTO agentfolder_files (agent, owner, id, run_id, pdf_text, data)
            VALUES (:agent, :owner, :id, :run_id, :pdf_text, :data)
            ON CONFLICT (agent, owner, id) DO UPDATE SET run_id = excluded.run_id""",
            **keys,
            **contents[file_id]._asdict(),
        )
        execute(
            connection,
            """INSERT INTO agentfolder_file_runs (agent, owner, file_id, run_id)
            VALUES (:agent, :owner, :id, :run_id) ON CONFLICT DO NOTHING""",
            **keys,
        )


def read(connection: Connection, owner: Owner, ids: Collection[str]) -> dict[str, FileContent]:
    """The files by id, without those that have expired."""
    sql = f"SELECT id, data, pdf_text FROM agentfolder_files WHERE {OWNED} AND id IN :ids"
    rows = execute(connection, sql, **owner._asdict(), ids=list(ids))
    return {row.id: FileContent(row.data, row.pdf_text) for row in rows}


def forget_expired_runs(connection: Connection, agent: str, limit: int) -> int:
    """Delete the records that expired runs carried files, and return how many."""
    return execute(
        connection,
        """DELETE FROM agentfolder_file_runs WHERE (run_id, file_id) IN (
            SELECT run_id, file_id FROM agentfolder_file_runs AS carrier
            WHERE agent = :agent AND NOT EXISTS (
                SELECT 1 FROM agentfolder_runs AS run WHERE run.id = carrier.run_id)
            LIMIT :most)""",
        agent=agent,
        most=limit,
    ).rowcount


def expire(connection: Connection, agent: str, limit: int) -> int:
    """Delete files whose runs have all expired, and return how many.

    A file that is sent again meanwhile gets another `run_id`, so the DELETE passes it by.
    """
    return execute(
        connection,
        """DELETE FROM agentfolder_files WHERE agent = :agent AND (owner, id, run_id) IN (
            SELECT owner, id, run_id FROM agentfolder_files AS file
            WHERE agent = :agent AND NOT EXISTS (
                SELECT 1 FROM agentfolder_file_runs AS carrier WHERE carrier.agent = file.agent
                AND carrier.owner = file.owner AND carrier.file_id = file.id)
            LIMIT :most)""",
        agent=agent,
        most=limit,
    ).rowcount
