"""Periodic background jobs, which go on through outages of the database."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from agentfolder.api.guards import BudgetSpec
from agentfolder.server.runs.rules import budget_use
from agentfolder.server.store import conversations, files, runs, spending
from agentfolder.server.store.database import (
    Database,
    DatabaseError,
    DatabaseFullError,
    WritesRefusedError,
)
from agentfolder.server.store.records import DAY_MS, now_ms
from agentfolder.server.telemetry import Telemetry

EXPIRY_BATCH = 200
FILE_EXPIRY_BATCH = 20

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
    before = max(0, now_ms() - days * DAY_MS)
    for expire in (runs.expire, conversations.expire):
        await _in_batches(database, EXPIRY_BATCH, expire, agent, before)
    await _in_batches(database, EXPIRY_BATCH, files.forget_expired_runs, agent)
    await _in_batches(database, FILE_EXPIRY_BATCH, files.expire, agent)
    await database.transact(spending.expire, agent, before)


async def _in_batches(
    database: Database, size: int, delete: Callable[..., int], *arguments: object
) -> None:
    """Delete until nothing is left. A deletion needs room too, so a full database gets less."""
    while True:
        try:
            if not await database.transact(delete, *arguments, size):
                return
        except DatabaseFullError:
            if not (size := size // 2):
                raise


class WriteMonitor:
    """Tells the log and a gauge when the database refuses messages, and when it takes them."""

    def __init__(self, database: Database, telemetry: Telemetry) -> None:
        self.refused = asyncio.Event()
        """Set each time that the refusals begin."""
        self._database = database
        self._gauge = telemetry.writes_refused
        self._is_refusing = False

    async def check(self) -> None:
        try:
            await self._database.ping()
        except WritesRefusedError as problem:
            if not self._is_refusing:
                fields = {"cause": problem.cause, "error": str(problem)}
                log.error("the database refuses messages", extra=fields)
                self.refused.set()
            self._is_refusing = True
        else:
            if self._is_refusing:
                log.info("the database takes messages again")
            self._is_refusing = False
        self._gauge.set(self._is_refusing)


async def measure_queue(database: Database, agent: str, telemetry: Telemetry) -> None:
    queued, approvals = await database.transact(runs.count_waiting, agent)
    telemetry.queued.set(queued)
    telemetry.approvals.set(approvals)


async def measure_budget(
    database: Database, agent: str, budget: BudgetSpec, telemetry: Telemetry
) -> None:
    """Read today's use into the gauges, so that a scrape needs no query."""
    day, uses = now_ms() // DAY_MS, []
    if budget.as_json():
        uses = budget_use(budget, await database.transact(spending.of_all_callers, agent, day))
    # A reload can take a limit away.
    telemetry.budget_limit.clear()
    telemetry.budget_used.clear()
    for use in uses:
        telemetry.budget_limit.labels(use.field).set(use.limit)
        telemetry.budget_used.labels(use.field).set_function(partial(_during, day, use.used))


def _during(day: int, used: float) -> float:
    """A day's use ends at midnight, even if the database cannot be asked then."""
    return used if now_ms() // DAY_MS == day else 0
