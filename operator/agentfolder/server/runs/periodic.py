"""Periodic background jobs, which go on through outages of the database."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from agentfolder.server.store import tasks
from agentfolder.server.store.database import Database, DatabaseError
from agentfolder.server.store.records import now_ms

DAY_MS = 86_400_000

log = logging.getLogger(__name__)


async def repeat(
    job: Callable[[], Awaitable[None]], seconds: float, wake: asyncio.Event | None = None
) -> None:
    """Run the job now, then every so many seconds and whenever woken."""
    wake = wake or asyncio.Event()
    failing = False
    while True:
        wake.clear()
        try:
            await job()
            failing = False
        except DatabaseError as problem:
            if not failing:
                log.warning("database unavailable", extra={"error": str(problem)})
            failing = True
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await wake.wait()


async def expire_runs(database: Database, agent: str, days: int) -> None:
    while await database.transact(tasks.expire, agent, max(0, now_ms() - days * DAY_MS)):
        pass
