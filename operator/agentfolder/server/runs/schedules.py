"""Start a run at each tick of a schedule."""

import asyncio
import logging
import time
from collections.abc import Callable
from datetime import datetime
from zoneinfo import ZoneInfo

from croniter import CroniterBadDateError, croniter

from agentfolder.folder.definition import Schedule
from agentfolder.server.a2a_messages import new_task, user_message
from agentfolder.server.store import ticks
from agentfolder.server.store.database import Database, DatabaseError
from agentfolder.server.store.records import Owner

# Sleeping in pieces notices a clock that was set, or a machine that was suspended.
MAX_SLEEP_SECONDS = 30
# A recurring tick that could not be fired for this long is dropped.
MAX_LAG_SECONDS = 60

log = logging.getLogger(__name__)


def next_tick(schedule: Schedule, after: float) -> float | None:
    """A recurring schedule's next tick, in seconds since the epoch."""
    start = datetime.fromtimestamp(after, ZoneInfo(schedule.timezone))
    times = croniter(
        schedule.cron or "", start, day_or=schedule.either_day, second_at_beginning=True
    )
    try:
        return times.get_next(float)
    except CroniterBadDateError:
        return None


def only_tick(schedule: Schedule, first_stored: float) -> float | None:
    """The tick of an `at` or `after` schedule. None if it had passed when that was stored."""
    if schedule.at is None:
        return first_stored + (schedule.after_seconds or 0)
    moment = datetime.fromisoformat(schedule.at)
    tick = moment.replace(tzinfo=moment.tzinfo or ZoneInfo(schedule.timezone)).timestamp()
    return tick if tick >= first_stored else None


class ScheduleTimer:
    """Waits for each tick of one schedule, and queues its task."""

    def __init__(
        self, schedule: Schedule, caller: Owner, database: Database, wake: Callable[[], None]
    ) -> None:
        self._schedule = schedule
        self._caller = caller
        self._database = database
        self._wake = wake
        self._started = time.time()

    async def run(self) -> None:
        fields = {"schedule": self._schedule.name}
        while True:
            try:
                await (self._fire_repeatedly() if self._schedule.cron else self._fire_once())
            except DatabaseError as problem:
                log.warning("schedule waits for the database", extra=fields | {"error": problem})
                await asyncio.sleep(1)
            else:
                return log.info("schedule has no further tick", extra=fields)

    async def _fire_repeatedly(self) -> None:
        while tick := next_tick(self._schedule, max(self._started, time.time() - MAX_LAG_SECONDS)):
            await _sleep_until(tick)
            if time.time() - tick <= MAX_LAG_SECONDS:
                await self._fire(tick)
            self._started = max(tick, time.time())

    async def _fire_once(self) -> None:
        stored = await self._database.transact(
            ticks.first_stored, self._caller.agent, self._schedule.name
        )
        if tick := only_tick(self._schedule, stored / 1000):
            await _sleep_until(tick)
            await self._fire(tick)

    async def _fire(self, tick: float) -> None:
        name = self._schedule.name
        task = new_task(user_message(self._schedule.prompt, self._schedule.conversation or ""))
        task.metadata["schedule"] = name
        if await self._database.transact(ticks.fire, self._caller, name, round(tick * 1000), task):
            log.info("schedule fired", extra={"schedule": name, "task": task.id})
            self._wake()


async def _sleep_until(moment: float) -> None:
    while (left := moment - time.time()) > 0:
        await asyncio.sleep(min(left, MAX_SLEEP_SECONDS))
