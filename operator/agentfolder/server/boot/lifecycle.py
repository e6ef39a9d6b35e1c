"""Start the server's components, and stop them in the order that loses no work."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Coroutine, Iterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from prometheus_client import make_asgi_app

from agentfolder.api.callers import token_digest
from agentfolder.server.authentication.authenticator import Authenticator
from agentfolder.server.boot.startup import ServerConfig
from agentfolder.server.caller import Caller
from agentfolder.server.loop.executor import open_executor
from agentfolder.server.runs.audit import Audit
from agentfolder.server.runs.broadcaster import RunBroadcaster
from agentfolder.server.runs.periodic import expire_runs, measure_queue, repeat
from agentfolder.server.runs.run import Executor
from agentfolder.server.runs.schedules import ScheduleTimer, cancel_unanswered
from agentfolder.server.runs.task_queue import TaskQueue
from agentfolder.server.runs.workers import RunServices, RunWorkers
from agentfolder.server.store import leases, tokens
from agentfolder.server.store.database import open_database
from agentfolder.server.telemetry import Telemetry, open_telemetry
from agentfolder.server.web.adapter import ApiSettings, ServedAgent
from agentfolder.server.web.app import open_application, probes_only
from agentfolder.server.web.listener import GRACE_SECONDS, address_of, listen, local_url, serving

WATCH_POLL_SECONDS = 0.25
QUEUE_METRICS_SECONDS = 5
UNANSWERED_SECONDS = 60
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
        # The database comes second. A pod that fails here must not migrate it under the old pods.
        if worker and config.execution:
            executor = executor or await stack.enter_async_context(
                open_executor(definition, worker.model, worker.limits, config.execution, telemetry)
            )
        services = await stack.enter_async_context(_open_services(config, telemetry))
        workers = RunWorkers(services, worker.runs, executor) if worker and executor else None
        sock = stack.enter_context(listen(settings.listen, "LISTEN_ADDR"))
        metrics = settings.metrics and stack.enter_context(listen(settings.metrics, "METRICS_ADDR"))

        app = probes_only(services.database)
        if api := settings.api:
            authenticator = Authenticator(await _listed_callers(api, services), api.callers)
            await stack.enter_async_context(aclosing(authenticator))
            queue = TaskQueue(services, api.rules, workers, config.redact, api.message_limits)
            url = api.public_url or local_url(sock)
            served = ServedAgent(definition, api, authenticator, queue, url)
            app = await stack.enter_async_context(open_application(served))
        jobs = _background_jobs(config, services, workers)
        await stack.enter_async_context(_in_background(*jobs))
        if metrics:
            await stack.enter_async_context(serving(make_asgi_app(telemetry.registry), metrics))
        # Runs go on while open connections have their grace period, so that callers get answers.
        async with serving(app, sock):
            _announce(config, sock)
            yield Listening(local_url(sock), local_url(metrics) if metrics else None)
            # A caller that waits longer gets its task as it stands, and can follow it elsewhere.
            timer = asyncio.get_running_loop().call_later(GRACE_SECONDS, services.broadcaster.close)
            stack.callback(timer.cancel)
        if workers:
            await workers.drain()


@asynccontextmanager
async def _open_services(config: ServerConfig, telemetry: Telemetry) -> AsyncIterator[RunServices]:
    address, worker = config.settings.database, config.settings.worker
    lock_seconds = worker.runs.lease_seconds if worker else 0
    async with open_database(address, lock_seconds=lock_seconds) as database:
        if isinstance(address, Path):
            await database.transact(leases.expire_all)
        audit = Audit(config.digest, telemetry)
        agent = config.definition.name
        yield RunServices(agent, database, RunBroadcaster(database), telemetry, audit)


async def _listed_callers(api: ApiSettings, services: RunServices) -> dict[str, Caller]:
    """The caller of each token in A2A_BEARER_TOKENS, or of the one that the server made up."""
    if api.token_generated:
        owner = await services.database.transact(tokens.first_owner, services.agent)
        return {api.tokens[0]: Caller(owner, f"token#{owner}", admin=True)}
    digests = {token: token_digest(token.encode()) for token in api.tokens if token}
    places = [digests.get(token, "") for token in api.tokens]
    owners = await services.database.transact(tokens.owners_of, services.agent, places)
    return {token: Caller(owners[d], f"token#{owners[d]}") for token, d in digests.items()}


def _background_jobs(
    config: ServerConfig, services: RunServices, workers: RunWorkers | None
) -> Iterator[Coroutine[Any, Any, None]]:
    agent, database, days = services.agent, services.database, config.settings.retention_days
    yield repeat(services.broadcaster.poll, WATCH_POLL_SECONDS)
    if days:
        yield repeat(partial(expire_runs, database, agent, days), EXPIRY_SECONDS)
    if config.settings.metrics:
        measure = partial(measure_queue, database, agent, services.telemetry)
        yield repeat(measure, QUEUE_METRICS_SECONDS)
    if workers:
        yield workers.work()
        yield repeat(partial(cancel_unanswered, services), UNANSWERED_SECONDS)
        for schedule in config.definition.schedules:
            yield ScheduleTimer(schedule, services, workers.wake).run()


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
