"""Transactions on SQLite or PostgreSQL. A transaction is a plain function of a connection."""

import asyncio
import fcntl
import logging
import sqlite3
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import (
    Connection,
    CursorResult,
    StaticPool,
    TextClause,
    bindparam,
    create_engine,
    event,
    text,
)
from sqlalchemy.exc import SQLAlchemyError

from agentfolder.folder.findings import error
from agentfolder.server.codes import ExitCode, ServerCode, StartupError
from agentfolder.server.store.schema import migrate

P = ParamSpec("P")
T = TypeVar("T")
Runner = Callable[[Callable[[Connection], Any]], Awaitable[Any]]

TIMEOUT_SECONDS = 10
# A migration makes SQLite's write-ahead log as large as the database, and it would stay so.
KEPT_LOG_BYTES = 8 << 20

log = logging.getLogger(__name__)


class DatabaseError(Exception):
    """A transaction failed, and may succeed later. The text is for the log, not for callers."""


class Database:
    """An open SQLite or PostgreSQL database, which runs functions as transactions."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    async def transact(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        try:
            result: T = await self._runner(lambda connection: work(connection, *args, **kwargs))
        except (SQLAlchemyError, OSError) as problem:
            cause = getattr(problem, "orig", None) or problem
            raise DatabaseError(" ".join(str(cause).split()) or type(cause).__name__) from problem
        return result

    async def ping(self) -> None:
        await self.transact(lambda connection: execute(connection, "SELECT 1").one())


def execute(connection: Connection, sql: str, /, **values: Any) -> CursorResult[*tuple[Any, ...]]:
    """Execute a statement. A list among the values fills an `IN :name`."""
    lists = tuple(name for name, value in values.items() if isinstance(value, list))
    return connection.execute(_statement(sql, lists), values)


@cache
def _statement(sql: str, lists: tuple[str, ...]) -> TextClause:
    return text(sql).bindparams(*(bindparam(name, expanding=True) for name in lists))


@asynccontextmanager
async def open_database(address: Path | str, *, lock_seconds: float) -> AsyncIterator[Database]:
    """Open and migrate a SQLite file, which may be locked for a while, or a PostgreSQL URL."""
    opening = _sqlite(address, lock_seconds) if isinstance(address, Path) else _postgresql(address)
    async with AsyncExitStack() as stack:
        try:
            database = Database(await stack.enter_async_context(opening))
            await database.transact(migrate)
        except (DatabaseError, OSError) as problem:
            message = f"cannot open the database ({problem}); check that it is up and the URL right"
            raise _unavailable(ServerCode.DATABASE_UNAVAILABLE, message) from problem
        yield database


def _unavailable(code: ServerCode, message: str) -> StartupError:
    return StartupError(ExitCode.UNAVAILABLE, error(code, "DATABASE_URL", None, message))


@asynccontextmanager
async def _sqlite(path: Path, lock_seconds: float) -> AsyncIterator[Runner]:
    """Open a SQLite file, with one thread that runs whole transactions.

    SQLite has one writer, and a switch of threads for each statement is slow.
    """

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(
            path, isolation_level=None, check_same_thread=False, timeout=TIMEOUT_SECONDS
        )
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        connection.execute(f"PRAGMA journal_size_limit = {KEPT_LOG_BYTES}")
        return connection

    def run(work: Callable[[Connection], Any]) -> Any:
        with engine.begin() as connection:
            return work(connection)

    engine = create_engine("sqlite://", creator=connect, poolclass=StaticPool, hide_parameters=True)
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with path.with_name(f"{path.name}.lock").open("a") as lock:
        await _acquire(lock, lock_seconds)
        try:
            with ThreadPoolExecutor(1, "sqlite") as thread:
                yield lambda work: asyncio.get_running_loop().run_in_executor(thread, run, work)
        finally:
            engine.dispose()


async def _acquire(lock: IO[str], seconds: float) -> None:
    """Lock the file, waiting for it because a deleted pod overlaps its replacement."""
    for attempt in range(int(seconds * 10) + 1):
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if attempt == 0:
                log.warning("waiting for another server to let go of the database")
            await asyncio.sleep(0.1)
    message = "another server is using this SQLite file; stop it, or share a PostgreSQL database"
    raise _unavailable(ServerCode.DATABASE_IN_USE, message)


def _postgresql(url: str) -> AbstractAsyncContextManager[Runner]:
    # Imported here, so that a server on SQLite does not hold libpq in its memory.
    from agentfolder.server.store.postgresql.connection import open_postgresql

    return open_postgresql(url, TIMEOUT_SECONDS)
