"""Start the server's components, and stop them in the order that loses no work."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Coroutine, Iterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from pathlib import Path
from typing import Any, NamedTuple

from prometheus_client import make_asgi_app

from agentfolder.server.authentication.authenticator import Authenticator
from agentfolder.server.boot.startup import ServerConfig
from agentfolder.server.caller import Caller
from agentfolder.server.loop.executor import open_executor
from agentfolder.server.runs.broadcaster import TaskBroadcaster
from agentfolder.server.runs.periodic import expire_runs, repeat
from agentfolder.server.runs.run import Executor
from agentfolder.server.runs.schedules import ScheduleTimer
from agentfolder.server.runs.task_queue import TaskQueue
from agentfolder.server.runs.workers import RunWorkers
from agentfolder.server.store import leases
from agentfolder.server.store.database import Database, open_database
from agentfolder.server.store.records import Owner
from agentfolder.server.telemetry import open_telemetry
from agentfolder.server.web.app import ApiSettings, application
from agentfolder.server.web.auth import FIRST_OWNER
from agentfolder.server.web.listener import GRACE_SECONDS, address_of, listen, local_url, serving

WATCH_POLL_SECONDS = 0.25
EXPIRY_SECONDS = 3600

log = logging.getLogger(__name__)


class Listening(NamedTuple):
    """The URLs of a running server."""

    url: str
    metrics_url: str | None


@asynccontextmanager
async def running(
    config: ServerConfig, executor: Executor | None = None
) -> AsyncIterator[Listening]:
    """Serve until the block ends. `executor` takes the run loop's place. Raises StartupError."""
    settings, definition = config.settings, config.definition
    agent, worker = definition.name, settings.worker
    async with AsyncExitStack() as stack:
        telemetry = stack.enter_context(open_telemetry(agent, config.environment))
        lock_seconds = worker.runs.lease_seconds if worker else 0
        database = await stack.enter_async_context(
            open_database(settings.database, lock_seconds=lock_seconds)
        )
        if isinstance(settings.database, Path):
            await database.transact(leases.expire_all)
        broadcaster, workers = TaskBroadcaster(database), None
        if worker and config.execution:
            executor = executor or await stack.enter_async_context(
                open_executor(definition, worker.model, worker.limits, config.execution, telemetry)
            )
            workers = RunWorkers(agent, worker.runs, executor, database, broadcaster, telemetry)
        sock = stack.enter_context(listen(settings.listen, "LISTEN_ADDR"))
        metrics = settings.metrics and stack.enter_context(listen(settings.metrics, "METRICS_ADDR"))

        jobs = _background_jobs(config, database, broadcaster, workers)
        await stack.enter_async_context(_in_background(*jobs))
        if metrics:
            await stack.enter_async_context(serving(make_asgi_app(telemetry.registry), metrics))
        queue = TaskQueue(database, broadcaster, workers, telemetry, config.redact)
        api, authenticator = settings.api, None
        if api:
            authenticator = await stack.enter_async_context(aclosing(_authenticator(api)))
        app = application(definition, api, authenticator, queue, local_url(sock))
        # Runs go on while open connections have their grace period, so that callers get answers.
        async with serving(app, sock):
            _announce(config, sock)
            yield Listening(local_url(sock), local_url(metrics) if metrics else None)
            # A caller that waits longer gets its task as it stands, and can follow it elsewhere.
            timer = asyncio.get_running_loop().call_later(GRACE_SECONDS, broadcaster.close)
            stack.callback(timer.cancel)
        if workers:
            await workers.drain()


def _authenticator(api: ApiSettings) -> Authenticator:
    tokens: dict[str, Caller] = {}
    for index, token in enumerate(api.tokens):
        tokens.setdefault(token, Caller(str(index), f"token#{index}"))
    return Authenticator(tokens, api.callers)


def _background_jobs(
    config: ServerConfig,
    database: Database,
    broadcaster: TaskBroadcaster,
    workers: RunWorkers | None,
) -> Iterator[Coroutine[Any, Any, None]]:
    agent, days = config.definition.name, config.settings.retention_days
    yield repeat(broadcaster.poll, WATCH_POLL_SECONDS)
    if days:
        yield repeat(lambda: expire_runs(database, agent, days), EXPIRY_SECONDS)
    if workers:
        yield workers.work()
        for schedule in config.definition.schedules:
            yield ScheduleTimer(schedule, Owner(agent, FIRST_OWNER), database, workers.wake).run()


@asynccontextmanager
async def _in_background(*jobs: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """Run the jobs for as long as the block lasts. A job that fails ends the block."""
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(job) for job in jobs]
        yield
        for task in tasks:
            task.cancel()


def _announce(config: ServerConfig, sock: socket.socket) -> None:
    fields: dict[str, object] = {"addr": str(address_of(sock)), "role": config.settings.role.value}
    if worker := config.settings.worker:
        fields |= {"workers": worker.runs.workers, "worker_id": worker.runs.worker_id}
    log.info("listening", extra=fields)
