"""Transactions on a SQLite file, in one thread that runs each of them whole.

SQLite has one writer, and a switch of threads for each statement is slow.
"""

import asyncio
import errno
import fcntl
import logging
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path
from typing import IO, Any

from sqlalchemy import Connection, StaticPool, create_engine, event
from sqlalchemy.exc import DBAPIError

from agentfolder.server.store.sqlite.volume import DatabaseVolume

Work = Callable[[Connection], Any]

_ERRNOS = {
    sqlite3.SQLITE_FULL: errno.ENOSPC,
    sqlite3.SQLITE_IOERR_SHMSIZE: errno.ENOSPC,
    sqlite3.SQLITE_READONLY: errno.EROFS,
}

log = logging.getLogger(__name__)


class FileInUseError(Exception):
    """Another server holds the file."""


class SqliteBackend:
    """An open SQLite file. `seconds` limits the wait for another program's lock on it."""

    def __init__(self, path: Path, seconds: int) -> None:
        self._path, self._seconds = path, seconds
        self._volume = DatabaseVolume(path)
        self._thread = ThreadPoolExecutor(1, "sqlite")
        self._link: sqlite3.Connection | None = None
        self._engine = create_engine(
            "sqlite://", creator=self._connection, poolclass=StaticPool, hide_parameters=True
        )
        event.listen(self._engine, "begin", lambda link: link.exec_driver_sql("BEGIN IMMEDIATE"))

    async def run(self, work: Work) -> Any:
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._run, work)

    def require_room(self, _: Connection) -> None:
        self._volume.require_room()

    def close(self) -> None:
        self._thread.shutdown()
        self._engine.dispose()

    def _run(self, work: Work) -> Any:
        with _as_os_errors():
            try:
                return self._attempt(work)
            except (DBAPIError, sqlite3.Error) as problem:
                if _errno_of(problem) != errno.ENOSPC:
                    raise
            with self._volume.reserve_lent(), _short_log(self._connection()):
                return self._attempt(work)

    def _attempt(self, work: Work) -> Any:
        self._volume.measure(self._connection())
        with self._engine.begin() as connection:
            return work(connection)

    def _connection(self) -> sqlite3.Connection:
        self._link = self._link or self._open()
        return self._link

    def _open(self) -> sqlite3.Connection:
        with _unless_full():
            return self._connect("NORMAL")
        with _unless_full(), self._volume.reserve_lent():
            return self._connect("NORMAL")
        # This mode keeps the log's index in memory, and other programs out of the file.
        return self._connect("EXCLUSIVE")

    def _connect(self, locking: str) -> sqlite3.Connection:
        link = sqlite3.connect(
            self._path, isolation_level=None, check_same_thread=False, timeout=self._seconds
        )
        reserve = self._volume.reserve_bytes
        try:
            link.executescript(f"PRAGMA locking_mode = {locking}; PRAGMA journal_mode = WAL")
            link.execute("PRAGMA synchronous = NORMAL")
            link.execute("PRAGMA schema_version")  # A first read makes the log's index.
            # A large transaction makes the log as large, and it would stay so.
            link.execute(f"PRAGMA journal_size_limit = {reserve}")
            # The reserve must hold all that a checkpoint adds to the file.
            [page] = link.execute("PRAGMA page_size").fetchone()
            link.execute(f"PRAGMA wal_autocheckpoint = {reserve // 2 // page}")
        except sqlite3.Error:
            link.close()
            raise
        return link


@asynccontextmanager
async def open_sqlite(
    path: Path, seconds: int, lock_seconds: float
) -> AsyncIterator[SqliteBackend]:
    """Open the file, which another server may hold for `lock_seconds` more."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with path.with_name(f"{path.name}.lock").open("a") as lock:
        await _acquire(lock, lock_seconds)
        with closing(SqliteBackend(path, seconds)) as backend:
            yield backend


async def _acquire(lock: IO[str], seconds: float) -> None:
    """Lock the file, waiting for it because a deleted pod overlaps its replacement."""
    for attempt in range(int(seconds * 10) + 1):
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if attempt == 0:
                log.warning("waiting for another server to let go of the database")
            await asyncio.sleep(0.1)
    raise FileInUseError


@contextmanager
def _short_log(link: sqlite3.Connection) -> Iterator[None]:
    """Empty the log before and after the block, and keep what the block deletes out of it."""

    def checkpoint() -> None:
        with _unless_full():
            link.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    checkpoint()
    # Some builds write zeros over each freed page, which takes as much log as is deleted.
    [overwrites] = link.execute("PRAGMA secure_delete").fetchone()
    link.execute("PRAGMA secure_delete = OFF")
    try:
        yield
    finally:
        link.execute(f"PRAGMA secure_delete = {overwrites}")
        checkpoint()


@contextmanager
def _unless_full() -> Iterator[None]:
    """Leave the block quietly if it finds no room."""
    try:
        yield
    except sqlite3.Error as problem:
        if _errno_of(problem) != errno.ENOSPC:
            raise


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except (DBAPIError, sqlite3.Error) as problem:
        raise OSError(_errno_of(problem), str(getattr(problem, "orig", problem))) from problem


def _errno_of(problem: Exception) -> int:
    code = getattr(getattr(problem, "orig", problem), "sqlite_errorcode", 0)
    return _ERRNOS.get(code, errno.EIO)
