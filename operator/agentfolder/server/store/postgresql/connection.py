"""Transactions on PostgreSQL, through psycopg and so libpq.

Nothing outlives a transaction: no setting, prepared statement or lock. So a pooler such as
PgBouncer may give each transaction another connection to the server.
"""

import asyncio
import errno
import os
import secrets
import ssl
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.errors import DiskFull, ReadOnlySqlTransaction
from psycopg.sql import SQL
from psycopg.waiting import wait_async
from sqlalchemy import Connection, NullPool, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import create_async_engine

from agentfolder.server.store.postgresql.pool import Pool, open_pool
from agentfolder.server.store.postgresql.url import parse_url

T = TypeVar("T")
Work = Callable[[Connection], Any]

TRIAL_BYTES = 1 << 20
TRIAL_SECONDS = 4
_TRIAL_WRITE = text("INSERT INTO agentfolder_events VALUES ('', 0, '', :filler)")


class TimedConnection(psycopg.AsyncConnection[Any]):
    """A connection that waits a limited time for each answer.

    psycopg has no such limit, and holds a cancelled caller until a silent server confirms the
    cancellation. Here either error reaches SQLAlchemy at once, which closes the connection.
    """

    seconds: int

    async def wait(self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
        try:
            async with asyncio.timeout(self.seconds):
                return await wait_async(gen, self.pgconn.socket, interval=interval)
        except TimeoutError:
            await self.close()
            raise TimeoutError(f"no answer within {self.seconds} seconds") from None
        except asyncio.CancelledError:
            await self.close()
            raise


class PostgresqlBackend:
    """Runs transactions on a pool. Each starts with the statement `begin`."""

    def __init__(self, pool: Pool, begin: str) -> None:
        self._pool, self._begin = pool, begin
        self._full_at: float | None = None

    async def run(self, work: Work) -> Any:
        try:
            return await self._run(work)
        except DBAPIError as problem:
            if isinstance(problem.orig, DiskFull):
                self._full_at = time.monotonic()
                raise OSError(errno.ENOSPC, str(problem.orig)) from problem
            if isinstance(problem.orig, ReadOnlySqlTransaction):
                # A connection stays read-only, though its address may lead to a primary by now.
                await self._pool.close_idle()
                raise OSError(errno.EROFS, str(problem.orig)) from problem
            raise

    def require_room(self, connection: Connection) -> None:
        """PostgreSQL does not tell its free space. So once it was full, a trial write must fit."""
        if self._full_at is None:
            return
        if time.monotonic() - self._full_at < TRIAL_SECONDS:
            raise OSError(errno.ENOSPC, "PostgreSQL's disk is full")
        self._full_at = time.monotonic()
        with connection.begin_nested() as trial:
            # Random, or it would be compressed.
            connection.execute(_TRIAL_WRITE, {"filler": secrets.token_hex(TRIAL_BYTES // 2)})
            trial.rollback()
        self._full_at = None

    async def _run(self, work: Work) -> Any:
        async with self._pool.connection() as connection, connection.begin() as transaction:
            try:
                return await connection.run_sync(self._begin_and, work)
            except DBAPIError as problem:
                if not problem.connection_invalidated:
                    raise
                await transaction.rollback()
        # A restart of the database left dead connections in the pool. Nothing was committed.
        await self._pool.close_idle()
        async with self._pool.connection() as connection, connection.begin():
            return await connection.run_sync(self._begin_and, work)

    def _begin_and(self, connection: Connection, work: Work) -> Any:
        connection.exec_driver_sql(self._begin, execution_options={"no_parameters": True})
        return work(connection)


@asynccontextmanager
async def open_postgresql(url: str, seconds: int) -> AsyncIterator[PostgresqlBackend]:
    """Open a pool of connections to the URL.

    `seconds` limits each statement, and each attempt to connect unless the URL does.
    """
    try:
        parameters, settings = parse_url(url)
    except ValueError as problem:
        raise ConnectionError(f"the URL is malformed: {problem}") from None
    parameters.setdefault("connect_timeout", os.environ.get("PGCONNECT_TIMEOUT", str(seconds)))
    parameters["client_encoding"] = "UTF8"
    if parameters.get("sslrootcert", os.environ.get("PGSSLROOTCERT")) == "system":
        _locate_system_authorities()

    async def connect() -> TimedConnection:
        try:
            with _with_private_key(parameters) as complete:
                # With autocommit psycopg sends no BEGIN of its own, which would cost a round trip.
                connection = await TimedConnection.connect(
                    autocommit=True, prepare_threshold=None, **complete
                )
        except UnicodeError:
            raise ConnectionError("the URL is malformed: a host has no valid name") from None
        connection.seconds = seconds
        return connection

    engine = create_async_engine(
        "postgresql+psycopg://",
        async_creator=connect,
        poolclass=NullPool,
        hide_parameters=True,
        use_native_hstore=False,
    )
    async with open_pool(engine) as pool:
        yield PostgresqlBackend(pool, _begin_statement(settings, seconds))


def _begin_statement(settings: dict[str, str], seconds: int) -> str:
    """BEGIN, with settings that last as long as the transaction."""
    # A replica that vanishes inside a transaction must not keep its runs locked, and a statement
    # that nobody waits for must not keep its connection.
    limits = dict.fromkeys(
        ("idle_in_transaction_session_timeout", "statement_timeout"), f"{seconds}s"
    )
    calls = (SQL("set_config({}, {}, true)").format(*pair) for pair in (limits | settings).items())
    return SQL("BEGIN; SELECT {}").format(SQL(", ").join(calls)).as_string()


def _locate_system_authorities() -> None:
    """Point OpenSSL at the system's CAs: psycopg's own copy looks where no system has them."""
    paths = ssl.get_default_verify_paths()
    found = {paths.openssl_cafile_env: paths.cafile, paths.openssl_capath_env: paths.capath}
    if not any(map(os.environ.get, found)):
        os.environ.update({name: path for name, path in found.items() if path})


@contextmanager
def _with_private_key(parameters: dict[str, str]) -> Iterator[dict[str, Any]]:
    """The parameters, with a private copy of the client key if others may read it.

    libpq refuses such a key, which is how Kubernetes mounts a Secret.
    """
    key = parameters.get("sslkey") or os.environ.get("PGSSLKEY")
    if not key or not Path(key).is_file() or not Path(key).stat().st_mode & 0o077:
        yield parameters
        return
    with NamedTemporaryFile(buffering=0) as copy:
        copy.write(Path(key).read_bytes())
        yield parameters | {"sslkey": copy.name}
