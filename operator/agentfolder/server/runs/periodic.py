"""Periodic background jobs, which go on through outages of the database."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from agentfolder.api.guards import BudgetSpec
from agentfolder.server.runs.rules import budget_use
from agentfolder.server.store import conversations, files, runs, spending
from agentfolder.server.store.database import Database, DatabaseError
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
        while await database.transact(expire, agent, before, EXPIRY_BATCH):
            pass
    while await database.transact(files.forget_expired_runs, agent, EXPIRY_BATCH):
        pass
    while await database.transact(files.expire, agent, FILE_EXPIRY_BATCH):
        pass
    await database.transact(spending.expire, agent, before)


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
