"""Start a run at each tick of a schedule."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from datetime import datetime
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from agentfolder.folder.definition import Schedule
from agentfolder.server.runs.events import MessageReceived, ended, new_id
from agentfolder.server.runs.record import RunRecord, read_record
from agentfolder.server.runs.requests import cancel_run, start_run
from agentfolder.server.runs.workers import RunServices
from agentfolder.server.store import runs, ticks, tokens
from agentfolder.server.store.database import DatabaseError, WritesRefusedError
from agentfolder.server.store.records import DAY_MS, Owner, RunState, now_ms

# Sleeping in pieces notices a clock that was set, or a machine that was suspended.
MAX_SLEEP_SECONDS = 30
# A recurring tick that could not be fired for this long is dropped.
MAX_LAG_SECONDS = 60
# A database may be full for days, and each attempt is logged.
REFUSED_SECONDS = 30

log = logging.getLogger(__name__)


def next_tick(schedule: Schedule, after: float) -> float | None:
    """A recurring schedule's next tick, in seconds since the epoch."""
    from croniter import CroniterBadDateError, croniter  # Most agents have no schedule.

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
    """Waits for each tick of one schedule, and queues its run."""

    def __init__(self, schedule: Schedule, services: RunServices, wake: Callable[[], None]) -> None:
        self._schedule = schedule
        self._agent = services.agent
        self._database = services.database
        self._wake = wake
        self._started = time.time()

    async def run(self) -> None:
        fields = {"schedule": self._schedule.name}
        while True:
            try:
                await (self._fire_repeatedly() if self._schedule.cron else self._fire_once())
            except DatabaseError as problem:
                log.warning("schedule waits for the database", extra=fields | {"error": problem})
                await asyncio.sleep(
                    REFUSED_SECONDS if isinstance(problem, WritesRefusedError) else 1
                )
            else:
                return log.info("schedule has no further tick", extra=fields)

    async def _fire_repeatedly(self) -> None:
        while tick := next_tick(self._schedule, max(self._started, time.time() - MAX_LAG_SECONDS)):
            await _sleep_until(tick)
            if time.time() - tick <= MAX_LAG_SECONDS:
                await self._fire(tick)
            self._started = max(tick, time.time())

    async def _fire_once(self) -> None:
        stored = await self._database.transact(ticks.first_stored, self._agent, self._schedule.name)
        if tick := only_tick(self._schedule, stored / 1000):
            await _sleep_until(tick)
            await self._fire(tick)

    async def _fire(self, tick: float) -> None:
        if run_id := await self._database.admit(self._start_run, round(tick * 1000)):
            log.info("schedule fired", extra={"schedule": self._schedule.name, "task": run_id})
            self._wake()

    def _start_run(self, connection: Connection, tick: int) -> str | None:
        schedule, run_id = self._schedule, new_id()
        if not ticks.take(connection, self._agent, schedule.name, tick, run_id):
            return None
        owner = Owner(self._agent, tokens.first_owner(connection, self._agent))
        context = schedule.conversation or new_id()
        run = runs.NewRun(run_id, owner, f"schedule#{schedule.name}", context, schedule.name)
        prompt = MessageReceived(id=new_id(), text=schedule.prompt)
        start_run(connection, run, runs.queue_place(connection, owner).order, prompt)
        return run_id


class ScheduleTimers:
    """A timer for each of the agent's schedules, which a reload may change."""

    def __init__(self, services: RunServices, wake: Callable[[], None]) -> None:
        self._services = services
        self._wake = wake
        self._wanted: asyncio.Queue[set[Schedule]] = asyncio.Queue()

    def replace(self, schedules: Iterable[Schedule]) -> None:
        self._wanted.put_nowait(set(schedules))

    async def run(self) -> None:
        """An unchanged schedule keeps its timer, so that it misses no tick."""
        timers: dict[Schedule, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as group:
            while True:
                wanted = await self._wanted.get()
                for schedule in timers.keys() - wanted:
                    timers.pop(schedule).cancel()
                for schedule in wanted - timers.keys():
                    timer = ScheduleTimer(schedule, self._services, self._wake)
                    timers[schedule] = group.create_task(timer.run())


async def cancel_unanswered(services: RunServices) -> None:
    """Cancel the scheduled runs that have waited a day for input, so that their schedules go on."""
    database, agent, before = services.database, services.agent, now_ms() - DAY_MS
    for run_id in await database.transact(runs.unanswered_scheduled, agent, before):
        if run := await database.transact(_cancel_if_unanswered, agent, run_id, before):
            services.audit.report(run)


def _cancel_if_unanswered(
    connection: Connection, agent: str, run_id: str, before: int
) -> RunRecord | None:
    row = runs.find(connection, agent, run_id, lock=True)
    if row is None or row.updated_at >= before:
        return None
    end = ended(RunState.CANCELED, "Nobody answered this scheduled run within a day.")
    return cancel_run(connection, read_record(connection, row), end)


async def _sleep_until(moment: float) -> None:
    while (left := moment - time.time()) > 0:
        await asyncio.sleep(min(left, MAX_SLEEP_SECONDS))
