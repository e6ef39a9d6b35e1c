"""A pool of connections that grows in a burst and shrinks after it.

A caller takes whichever comes first, a connection that is given back or a new one. So a server that
is full or slow to connect to costs nothing while the pool has a connection, and without one the
caller learns the cause at once. SQLAlchemy's pools lack the first, and psycopg's the second.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

KEPT_CONNECTIONS = 2
MAX_CONNECTIONS = 5
SHRINK_SECONDS = 1.0
RETRY_SECONDS = 0.5
WAIT_SECONDS = 60


class Pool:
    def __init__(self, engine: AsyncEngine) -> None:
        self._engine = engine
        self._size = 0
        self._idle: list[AsyncConnection] = []
        self._waiters: deque[asyncio.Future[AsyncConnection]] = deque()
        self._wanted = asyncio.Event()
        self._peak_in_use = 0

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[AsyncConnection]:
        connection = self._idle.pop() if self._idle else await self._wait()
        self._peak_in_use = max(self._peak_in_use, self._size - len(self._idle))
        try:
            yield connection
        finally:
            if connection.invalidated or connection.in_transaction():
                await self._close(connection)
            else:
                self._offer(connection)

    async def close_idle(self, keep: int = 0) -> None:
        """Close idle connections, the longest unused first, until the pool has `keep` in all."""
        while self._idle and self._size > keep:
            await self._close(self._idle.pop(0))

    async def grow(self) -> None:
        """Open one connection at a time while callers wait. Runs until cancelled."""
        while await self._wanted.wait():
            self._wanted.clear()
            while self._waiters and self._size < MAX_CONNECTIONS:
                await self._open()

    async def shrink(self) -> None:
        """Close the connections that were not needed lately. Runs until cancelled."""
        while True:
            self._peak_in_use = self._size - len(self._idle)
            await asyncio.sleep(SHRINK_SECONDS)
            await self.close_idle(keep=max(KEPT_CONNECTIONS, self._peak_in_use))

    async def _wait(self) -> AsyncConnection:
        waiter: asyncio.Future[AsyncConnection] = asyncio.get_running_loop().create_future()
        self._waiters.append(waiter)
        self._wanted.set()
        try:
            await asyncio.wait([waiter], timeout=WAIT_SECONDS)
        except asyncio.CancelledError:
            if waiter.done() and not waiter.exception():
                self._offer(waiter.result())
            raise
        finally:
            if not waiter.done():
                self._waiters.remove(waiter)
        if not waiter.done():
            raise TimeoutError(f"no connection within {WAIT_SECONDS} seconds")
        return waiter.result()

    async def _open(self) -> None:
        try:
            connection = await self._engine.connect()
        except Exception as problem:
            if self._size:
                await asyncio.sleep(RETRY_SECONDS)
                return
            while self._waiters:
                self._waiters.popleft().set_exception(problem)
        else:
            self._size += 1
            self._offer(connection)

    def _offer(self, connection: AsyncConnection) -> None:
        if self._waiters:
            self._waiters.popleft().set_result(connection)
        else:
            self._idle.append(connection)

    async def _close(self, connection: AsyncConnection) -> None:
        self._size -= 1
        self._wanted.set()
        await connection.invalidate()  # Unlike `close`, it says nothing to the server first.


@asynccontextmanager
async def open_pool(engine: AsyncEngine) -> AsyncIterator[Pool]:
    pool = Pool(engine)
    tasks = [asyncio.create_task(pool.grow()), asyncio.create_task(pool.shrink())]
    try:
        yield pool
    finally:
        for task in tasks:
            task.cancel()
        await pool.close_idle()
        await asyncio.wait(tasks)
