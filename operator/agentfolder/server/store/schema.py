"""The tables, as the migrations that make them. Times are milliseconds since the epoch."""

from collections.abc import Callable

from sqlalchemy import Connection, text

from agentfolder.folder.findings import error
from agentfolder.server.codes import ExitCode, ServerCode, StartupError
from agentfolder.server.store.from_schema_1 import convert_rows

_SCHEMA_1 = """
    CREATE TABLE agentfolder_conversations (
        agent TEXT NOT NULL,
        owner TEXT NOT NULL,
        context_id TEXT NOT NULL,
        messages TEXT NOT NULL,
        last_place BIGINT NOT NULL,
        updated_at BIGINT NOT NULL,
        PRIMARY KEY (agent, owner, context_id)
    );
    CREATE TABLE agentfolder_runs (
        id TEXT PRIMARY KEY,
        agent TEXT NOT NULL,
        owner TEXT NOT NULL,
        context_id TEXT NOT NULL,
        place BIGINT NOT NULL,
        state TEXT NOT NULL,
        task TEXT NOT NULL,
        revision BIGINT NOT NULL DEFAULT 0,
        traceparent TEXT NOT NULL DEFAULT '',
        holder TEXT NOT NULL DEFAULT '',
        fence BIGINT NOT NULL DEFAULT 0,
        lease_until BIGINT NOT NULL DEFAULT 0,
        attempts BIGINT NOT NULL DEFAULT 0,
        created_at BIGINT NOT NULL,
        updated_at BIGINT NOT NULL
    );
    CREATE INDEX agentfolder_runs_by_state ON agentfolder_runs (agent, state, updated_at);
    CREATE INDEX agentfolder_runs_by_owner ON agentfolder_runs (agent, owner, updated_at);
    CREATE INDEX agentfolder_runs_by_context ON agentfolder_runs (agent, owner, context_id, state);
    CREATE TABLE agentfolder_steps (
        run_id TEXT NOT NULL,
        name TEXT NOT NULL,
        result TEXT NOT NULL,
        PRIMARY KEY (run_id, name)
    );
    CREATE TABLE agentfolder_schedules (
        agent TEXT NOT NULL,
        name TEXT NOT NULL,
        created_at BIGINT NOT NULL,
        PRIMARY KEY (agent, name)
    );
    CREATE TABLE agentfolder_ticks (
        agent TEXT NOT NULL,
        schedule TEXT NOT NULL,
        tick BIGINT NOT NULL,
        run_id TEXT NOT NULL,
        PRIMARY KEY (agent, schedule, tick)
    )
    """
# A running server of schema 1 takes these two in either order, so no order avoids a deadlock.
_LOCK_SCHEMA_1 = """DO $$ BEGIN LOOP
    BEGIN
        LOCK TABLE agentfolder_runs, agentfolder_conversations;
        EXIT;
    EXCEPTION WHEN deadlock_detected THEN NULL;
    END;
END LOOP; END $$"""
_ADDED_IN_2 = """
    ALTER TABLE agentfolder_conversations RENAME COLUMN messages TO old_messages;
    ALTER TABLE agentfolder_runs ADD COLUMN caller TEXT NOT NULL DEFAULT '';
    ALTER TABLE agentfolder_runs ADD COLUMN schedule TEXT NOT NULL DEFAULT '';
    ALTER TABLE agentfolder_runs ADD COLUMN waits_for TEXT NOT NULL DEFAULT '';
    ALTER TABLE agentfolder_runs ADD COLUMN event_count BIGINT NOT NULL DEFAULT 0;
    ALTER TABLE agentfolder_runs ADD COLUMN queue_order BIGINT NOT NULL DEFAULT 0;
    ALTER TABLE agentfolder_steps RENAME TO agentfolder_journal;
    CREATE TABLE agentfolder_events (
        run_id TEXT NOT NULL,
        position BIGINT NOT NULL,
        kind TEXT NOT NULL,
        body TEXT NOT NULL,
        PRIMARY KEY (run_id, position)
    );
    CREATE TABLE agentfolder_messages (
        agent TEXT NOT NULL,
        owner TEXT NOT NULL,
        context_id TEXT NOT NULL,
        position BIGINT NOT NULL,
        message TEXT NOT NULL,
        PRIMARY KEY (agent, owner, context_id, position)
    );
    CREATE TABLE agentfolder_receipts (
        agent TEXT NOT NULL,
        owner TEXT NOT NULL,
        digest TEXT NOT NULL,
        run_id TEXT NOT NULL,
        PRIMARY KEY (agent, owner, digest)
    );
    CREATE INDEX agentfolder_receipts_by_run ON agentfolder_receipts (run_id);
    CREATE TABLE agentfolder_spending (
        agent TEXT NOT NULL,
        day BIGINT NOT NULL,
        owner TEXT NOT NULL,
        tokens BIGINT NOT NULL,
        cost DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (agent, day, owner)
    );
    CREATE TABLE agentfolder_tokens (agent TEXT PRIMARY KEY, tokens TEXT NOT NULL)
    """
# Without these a server of schema 1 that still runs can claim nothing, so it skips no approval.
# Nor can it expire runs and conversations, whose events and messages it would leave behind.
_DROPPED_IN_2 = """
    ALTER TABLE agentfolder_runs DROP COLUMN task;
    ALTER TABLE agentfolder_conversations DROP COLUMN old_messages;
    ALTER TABLE agentfolder_conversations RENAME COLUMN updated_at TO used_at
    """
# SQLite reads a row up to the column that it needs, so the large ones come last.
_ADDED_IN_3 = """
    CREATE TABLE agentfolder_files (
        agent TEXT NOT NULL,
        owner TEXT NOT NULL,
        id TEXT NOT NULL,
        run_id TEXT NOT NULL,
        pdf_text TEXT NOT NULL,
        data BYTEA NOT NULL,
        PRIMARY KEY (agent, owner, id)
    );
    CREATE TABLE agentfolder_file_runs (
        agent TEXT NOT NULL,
        owner TEXT NOT NULL,
        file_id TEXT NOT NULL,
        run_id TEXT NOT NULL,
        PRIMARY KEY (run_id, file_id)
    );
    CREATE INDEX agentfolder_file_runs_by_file ON agentfolder_file_runs (agent, owner, file_id)
    """


def _lock_schema_1(connection: Connection) -> None:
    """Keep a server of schema 1 from writing while its rows are converted."""
    if connection.dialect.name == "postgresql":
        connection.execute(text(_LOCK_SCHEMA_1))


# A released migration never changes: append another. The version is how many have been applied.
MIGRATIONS: tuple[tuple[str | Callable[[Connection], None], ...], ...] = (
    (_SCHEMA_1,),
    (_lock_schema_1, _ADDED_IN_2, convert_rows, _DROPPED_IN_2),
    (_ADDED_IN_3,),
)
MIGRATION_LOCK = 0x6167656E74


def migrate(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": MIGRATION_LOCK})
    connection.execute(
        text("CREATE TABLE IF NOT EXISTS agentfolder_schema (version BIGINT PRIMARY KEY)")
    )
    found = connection.scalar(text("SELECT max(version) FROM agentfolder_schema")) or 0
    if found > len(MIGRATIONS):
        message = (
            f"the database has schema version {found}, and this release knows up to "
            f"{len(MIGRATIONS)}; run the release that migrated it, or use another database"
        )
        raise StartupError(
            ExitCode.CONFIGURATION,
            error(ServerCode.DATABASE_TOO_NEW, "DATABASE_URL", None, message),
        )
    for version, migration in enumerate(MIGRATIONS[found:], start=found + 1):
        for part in migration:
            _apply(connection, part)
        connection.execute(text("INSERT INTO agentfolder_schema VALUES (:n)"), {"n": version})


def _apply(connection: Connection, part: str | Callable[[Connection], None]) -> None:
    if isinstance(part, str):
        for statement in part.split(";"):
            connection.execute(text(statement))
    else:
        part(connection)
