"""Put the server together, and take it down in the order that loses nothing."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Coroutine, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, NamedTuple

from prometheus_client import make_asgi_app

from agentfolder.server.boot.startup import Setup
from agentfolder.server.loop.assembly import open_executor
from agentfolder.server.runs.chores import expire_runs, repeat
from agentfolder.server.runs.feed import Feed
from agentfolder.server.runs.run import Executor
from agentfolder.server.runs.schedules import Clock
from agentfolder.server.runs.task_queue import TaskQueue
from agentfolder.server.runs.workers import RunWorkers
from agentfolder.server.store import leases
from agentfolder.server.store.database import Database, open_database
from agentfolder.server.store.records import Caller
from agentfolder.server.telemetry import open_telemetry
from agentfolder.server.web.app import application
from agentfolder.server.web.auth import FIRST_OWNER
from agentfolder.server.web.listener import GRACE_SECONDS, address_of, listen, local_url, serving

WATCH_SECONDS = 0.25
EXPIRY_SECONDS = 3600

log = logging.getLogger(__name__)


class Listening(NamedTuple):
    url: str
    metrics_url: str | None


@asynccontextmanager
async def running(setup: Setup, executor: Executor | None = None) -> AsyncIterator[Listening]:
    """Serve until the block ends. `executor` takes the run loop's place. Raises StartupError."""
    settings, definition = setup.settings, setup.definition
    agent, worker = definition.name, settings.worker
    async with AsyncExitStack() as stack:
        telemetry = stack.enter_context(open_telemetry(agent, setup.environment))
        patience = worker.runs.lease_seconds if worker else 0
        database = await stack.enter_async_context(
            open_database(settings.database, lock_seconds=patience)
        )
        if isinstance(settings.database, Path):
            await database.transact(leases.break_all)
        feed, workers = Feed(database), None
        if worker and setup.execution:
            executor = executor or await stack.enter_async_context(
                open_executor(definition, worker.model, worker.limits, setup.execution, telemetry)
            )
            workers = RunWorkers(agent, worker.runs, executor, database, feed, telemetry)
        port = stack.enter_context(listen(settings.listen, "LISTEN_ADDR"))
        metrics = settings.metrics and stack.enter_context(listen(settings.metrics, "METRICS_ADDR"))

        await stack.enter_async_context(_in_background(*_chores(setup, database, feed, workers)))
        if metrics:
            await stack.enter_async_context(serving(make_asgi_app(telemetry.registry), metrics))
        desk = TaskQueue(database, feed, workers, telemetry, setup.redact)
        # Runs go on while open connections get their grace, so that their callers get answers.
        async with serving(application(definition, settings.api, desk, local_url(port)), port):
            _announce(setup, port)
            yield Listening(local_url(port), local_url(metrics) if metrics else None)
            # Those that still wait then get their task as it stands, and can follow it elsewhere.
            stack.callback(asyncio.get_running_loop().call_later(GRACE_SECONDS, feed.close).cancel)
        if workers:
            await workers.drain()


def _chores(
    setup: Setup, database: Database, feed: Feed, workers: RunWorkers | None
) -> Iterator[Coroutine[Any, Any, None]]:
    agent, days = setup.definition.name, setup.settings.retention_days
    yield repeat(feed.poll, WATCH_SECONDS)
    if days:
        yield repeat(lambda: expire_runs(database, agent, days), EXPIRY_SECONDS)
    if workers:
        yield workers.work()
        for schedule in setup.definition.schedules:
            yield Clock(schedule, Caller(agent, FIRST_OWNER), database, workers.wake).keep()


@asynccontextmanager
async def _in_background(*jobs: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """A job that fails ends the block."""
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(job) for job in jobs]
        yield
        for task in tasks:
            task.cancel()


def _announce(setup: Setup, port: socket.socket) -> None:
    fields: dict[str, object] = {"addr": str(address_of(port)), "role": setup.settings.role.value}
    if worker := setup.settings.worker:
        fields |= {"workers": worker.runs.workers, "worker_id": worker.runs.worker_id}
    log.info("listening", extra=fields)
