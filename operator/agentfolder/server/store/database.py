"""Transactions on SQLite or PostgreSQL. A transaction is a plain function of a connection."""

import errno
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from functools import cache
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from sqlalchemy import Connection, CursorResult, Row, TextClause, bindparam, text
from sqlalchemy.exc import SQLAlchemyError

from agentfolder.folder.findings import error
from agentfolder.server.codes import ExitCode, ServerCode, StartupError
from agentfolder.server.store.schema import migrate
from agentfolder.server.store.sqlite.connection import FileInUseError, open_sqlite

P = ParamSpec("P")
T = TypeVar("T")

TIMEOUT_SECONDS = 10
ROWS_A_STATEMENT = 16


class DatabaseError(Exception):
    """A transaction failed, and may succeed later. The text is for the log, not for callers."""

    cause = "unavailable"
    """For callers' programs."""
    for_callers = "The agent's database is unavailable. Try again."


class WritesRefusedError(DatabaseError):
    """The database answers, but stores nothing new."""


class DatabaseFullError(WritesRefusedError):
    cause = "database_full"
    for_callers = "The agent's database is full, so nothing was stored. Try again once it has room."


class DatabaseReadOnlyError(WritesRefusedError):
    cause = "database_read_only"
    for_callers = "The agent's database is read-only, so nothing was stored. Try again later."


_BY_ERRNO: dict[int | None, type[DatabaseError]] = {
    errno.ENOSPC: DatabaseFullError,
    errno.EDQUOT: DatabaseFullError,
    errno.EROFS: DatabaseReadOnlyError,
}


class DatabaseBackend(Protocol):
    """SQLite or PostgreSQL. One that is full raises ENOSPC, and one that is read-only EROFS."""

    async def run(self, work: Callable[[Connection], Any], /) -> Any:
        """Run a transaction."""

    def require_room(self, connection: Connection, /) -> None:
        """Raise unless there is room for new messages."""


class Database:
    """An open SQLite or PostgreSQL database, which runs functions as transactions."""

    def __init__(self, backend: DatabaseBackend) -> None:
        self._backend = backend

    async def transact(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        try:
            result: T = await self._backend.run(lambda link: work(link, *args, **kwargs))
        except (SQLAlchemyError, OSError) as problem:
            raise _as_database_error(problem) from problem
        return result

    async def admit(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """`transact` for new work, which leaves the last of the room to the runs that exist."""

        def if_room(connection: Connection) -> T:
            self._backend.require_room(connection)
            return work(connection, *args, **kwargs)

        return await self.transact(if_room)

    async def ping(self) -> None:
        """Raise DatabaseError unless a message could be stored."""
        await self.admit(lambda link: execute(link, "DELETE FROM agentfolder_runs WHERE 1 = 0"))


def _as_database_error(problem: Exception) -> DatabaseError:
    cause = getattr(problem, "orig", None) or problem
    kind = _BY_ERRNO.get(getattr(cause, "errno", None), DatabaseError)
    return kind(" ".join(str(cause).split()) or type(cause).__name__)


def execute(connection: Connection, sql: str, /, **values: Any) -> CursorResult[*tuple[Any, ...]]:
    """Execute a statement. A list among the values fills an `IN :name`."""
    lists = tuple(name for name, value in values.items() if isinstance(value, list))
    return connection.execute(_statement(sql, lists), values)


def insert_rows(
    connection: Connection, sql: str, rows: Sequence[tuple[object, ...]]
) -> list[Row[*tuple[Any, ...]]]:
    """Execute an INSERT for several rows at a time, which fill its `:rows`. Gives what it returns.

    A driver's `executemany` costs PostgreSQL a statement for each row, and returns nothing.
    """
    returned: list[Row[*tuple[Any, ...]]] = []
    for start in range(0, len(rows), ROWS_A_STATEMENT):
        named = [
            {f"r{number}_{column}": value for column, value in enumerate(row)}
            for number, row in enumerate(rows[start : start + ROWS_A_STATEMENT])
        ]
        places = ", ".join(f"(:{', :'.join(row)})" for row in named)
        values = {name: value for row in named for name, value in row.items()}
        result = execute(connection, sql.replace(":rows", places), **values)
        returned += result if result.returns_rows else ()
    return returned


@cache
def _statement(sql: str, lists: tuple[str, ...]) -> TextClause:
    return text(sql).bindparams(*(bindparam(name, expanding=True) for name in lists))


@asynccontextmanager
async def open_database(address: Path | str, *, lock_seconds: float) -> AsyncIterator[Database]:
    """Open and migrate a SQLite file, which may be locked for a while, or a PostgreSQL URL."""
    async with AsyncExitStack() as stack:
        try:
            database = Database(await stack.enter_async_context(_open(address, lock_seconds)))
            await database.transact(migrate)
        except FileInUseError:
            message = (
                "another server is using this SQLite file; stop it, or share a PostgreSQL database"
            )
            raise _unavailable(ServerCode.DATABASE_IN_USE, message) from None
        except OSError as problem:
            raise as_startup_error(_as_database_error(problem)) from problem
        except DatabaseError as problem:
            raise as_startup_error(problem) from problem
        yield database


def as_startup_error(problem: DatabaseError) -> StartupError:
    if isinstance(problem, DatabaseFullError):
        message = (
            f"the database has no room to be set up or migrated ({problem}); enlarge its volume,"
            " to over twice the database's size for a migration"
        )
        return _unavailable(ServerCode.DATABASE_FULL, message)
    is_read_only = isinstance(problem, DatabaseReadOnlyError)
    advice = "it takes writes" if is_read_only else "it is up and the URL right"
    message = f"cannot open the database ({problem}); check that {advice}"
    return _unavailable(ServerCode.DATABASE_UNAVAILABLE, message)


def _unavailable(code: ServerCode, message: str) -> StartupError:
    return StartupError(ExitCode.UNAVAILABLE, error(code, "DATABASE_URL", None, message))


def _open(address: Path | str, lock_seconds: float) -> AbstractAsyncContextManager[DatabaseBackend]:
    if isinstance(address, Path):
        return open_sqlite(address, TIMEOUT_SECONDS, lock_seconds)
    # Imported here, so that a server on SQLite does not hold libpq in its memory.
    from agentfolder.server.store.postgresql.connection import open_postgresql

    return open_postgresql(address, TIMEOUT_SECONDS)
