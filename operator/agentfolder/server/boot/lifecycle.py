"""Start the server's components, and stop them in the order that loses no work."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Coroutine, Iterator
from contextlib import (
    AbstractContextManager,
    AsyncExitStack,
    aclosing,
    asynccontextmanager,
    nullcontext,
    suppress,
)
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from prometheus_client import make_asgi_app
from starlette.types import ASGIApp, Receive, Scope, Send

from agentfolder.api.callers import token_digest
from agentfolder.server.authentication.authenticator import Authenticator
from agentfolder.server.boot.replaceable import Replaceable
from agentfolder.server.boot.settings import ServerSettings
from agentfolder.server.boot.startup import ServerConfig
from agentfolder.server.caller import Caller
from agentfolder.server.loop.executor import open_executor
from agentfolder.server.runs.audit import Audit
from agentfolder.server.runs.broadcaster import RunBroadcaster
from agentfolder.server.runs.run import Executor, Outcome, Run
from agentfolder.server.runs.task_queue import TaskQueue
from agentfolder.server.runs.timers.periodic import (
    WriteMonitor,
    expire_runs,
    measure_budget,
    measure_queue,
    repeat,
)
from agentfolder.server.runs.timers.schedules import ScheduleTimers, cancel_unanswered
from agentfolder.server.runs.workers import RunServices, RunWorkers
from agentfolder.server.store import leases, tokens
from agentfolder.server.store.database import (
    DatabaseError,
    DatabaseFullError,
    as_startup_error,
    open_database,
)
from agentfolder.server.telemetry import Telemetry, open_telemetry
from agentfolder.server.web.adapter import ApiSettings, ServedAgent
from agentfolder.server.web.app import open_application, probes_only
from agentfolder.server.web.listener import GRACE_SECONDS, address_of, listen, local_url, serving

WATCH_POLL_SECONDS = 0.25
MEASURE_SECONDS = 5
UNANSWERED_SECONDS = 60
EXPIRY_SECONDS = 3600

log = logging.getLogger(__name__)


class _Agent(NamedTuple):
    """The agent of one config, connected to its model and tools."""

    config: ServerConfig
    executor: Executor | None
    """None for a role without workers."""


class RunningServer:
    """A server on its ports. They, the database and the workers outlast a change of config."""

    def __init__(
        self,
        config: ServerConfig,
        services: RunServices,
        agents: Replaceable[_Agent],
        sock: socket.socket,
        metrics: socket.socket | None,
    ) -> None:
        self.url = local_url(sock)
        self.metrics_url = local_url(metrics) if metrics else None
        self._services = services
        self._agents = agents
        self._budget = config.settings.budget
        self._applications = Replaceable[ASGIApp]()
        worker = config.settings.worker
        self.workers = worker and RunWorkers(services, worker.runs, self._execute)
        self._schedules = self.workers and ScheduleTimers(services, self.workers.wake)

    async def switch_to(self, source: AbstractContextManager[ServerConfig]) -> None:
        """Serve the config of `source`, which ends when that config is no longer in use.

        Runs and requests under way finish with the old one. If this raises, nothing has changed.
        """
        async with self._agents.replacing(_open_agent(source, self._services.telemetry)) as agent:
            await self.take_requests(agent.config)

    async def take_requests(self, config: ServerConfig) -> None:
        """Give new requests and ticks to a config."""
        services = self._services._replace(audit=Audit(config.digest, self._services.telemetry))
        await self._applications.replace(self._open_application(config, services))
        self._services = services
        self._budget = config.settings.budget
        if self.workers and self._schedules:
            self.workers.audit = services.audit
            self._schedules.replace(config.definition.schedules)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._applications.use() as application:
            await application(scope, receive, send)

    async def aclose(self) -> None:
        await self._applications.aclose()

    def background_jobs(self, settings: ServerSettings) -> Iterator[Coroutine[Any, Any, None]]:
        services, days = self._services, settings.retention_days
        agent, database = services.agent, services.database
        yield self._agents.raise_faults()
        yield self._applications.raise_faults()
        yield repeat(services.broadcaster.poll, WATCH_POLL_SECONDS)
        monitor = WriteMonitor(database, services.telemetry)
        yield repeat(monitor.check, MEASURE_SECONDS)
        if days:
            expire = partial(expire_runs, database, agent, days)
            yield repeat(expire, EXPIRY_SECONDS, wake=monitor.refused)
        if settings.metrics:
            yield repeat(self.measure, MEASURE_SECONDS)
        if self.workers and self._schedules:
            yield self.workers.work()
            yield repeat(lambda: cancel_unanswered(self._services), UNANSWERED_SECONDS)
            yield self._schedules.run()

    async def measure(self) -> None:
        """Bring the gauges that come from the database up to date."""
        services = self._services
        await measure_queue(services.database, services.agent, services.telemetry)
        await measure_budget(services.database, services.agent, self._budget, services.telemetry)

    async def _execute(self, run: Run) -> Outcome:
        with self._agents.use() as agent:
            assert agent.executor
            return await agent.executor(run)

    @asynccontextmanager
    async def _open_application(
        self, config: ServerConfig, services: RunServices
    ) -> AsyncIterator[ASGIApp]:
        if (api := config.settings.api) is None:
            yield probes_only(services.database)
            return
        authenticator = Authenticator(await _listed_callers(api, services), api.callers)
        queue = TaskQueue(services, api.rules, self.workers, config.redact, api.message_limits)
        url = api.public_url or self.url
        served = ServedAgent(config.definition, api, authenticator, queue, url)
        async with aclosing(authenticator), open_application(served) as application:
            yield application


@asynccontextmanager
async def running(
    config: ServerConfig, executor: Executor | None = None
) -> AsyncIterator[RunningServer]:
    """Serve until the block ends. `executor` takes the run loop's place. Raises StartupError."""
    settings = config.settings
    async with AsyncExitStack() as stack:
        telemetry = stack.enter_context(open_telemetry(config.definition.name, config.environment))
        agents = await stack.enter_async_context(aclosing(Replaceable[_Agent]()))
        given = executor and nullcontext(_Agent(config, executor))
        await agents.replace(given or _open_agent(nullcontext(config), telemetry))
        # The database comes second. A pod that fails above must not migrate it under the old pods.
        services = await stack.enter_async_context(_open_services(config, telemetry))
        sock = stack.enter_context(listen(settings.listen, "LISTEN_ADDR"))
        metrics = settings.metrics and stack.enter_context(listen(settings.metrics, "METRICS_ADDR"))

        server = RunningServer(config, services, agents, sock, metrics)
        await stack.enter_async_context(aclosing(server))
        await server.take_requests(config)
        await stack.enter_async_context(in_background(*server.background_jobs(settings)))
        if metrics:
            await server.measure()  # So that even the first scrape is right.
            await stack.enter_async_context(serving(make_asgi_app(telemetry.registry), metrics))
        # Runs go on while open connections have their grace period, so that callers get answers.
        async with serving(server, sock):
            _announce(config, sock)
            yield server
            # A caller that waits longer gets its task as it stands, and can follow it elsewhere.
            timer = asyncio.get_running_loop().call_later(GRACE_SECONDS, services.broadcaster.close)
            stack.callback(timer.cancel)
        if server.workers:
            await server.workers.drain()


@asynccontextmanager
async def _open_agent(
    source: AbstractContextManager[ServerConfig], telemetry: Telemetry
) -> AsyncIterator[_Agent]:
    async with AsyncExitStack() as stack:
        config, executor = stack.enter_context(source), None
        if (worker := config.settings.worker) and (execution := config.execution):
            executor = await stack.enter_async_context(
                open_executor(config.definition, worker.model, worker.limits, execution, telemetry)
            )
        yield _Agent(config, executor)


@asynccontextmanager
async def _open_services(config: ServerConfig, telemetry: Telemetry) -> AsyncIterator[RunServices]:
    address, worker = config.settings.database, config.settings.worker
    lock_seconds = worker.runs.lease_seconds if worker else 0
    async with open_database(address, lock_seconds=lock_seconds) as database:
        audit = Audit(config.digest, telemetry)
        agent = config.definition.name
        try:
            if isinstance(address, Path):
                with suppress(DatabaseFullError):  # The leases then lapse by themselves.
                    await database.transact(leases.expire_all)
            yield RunServices(agent, database, RunBroadcaster(database), telemetry, audit)
        except DatabaseError as problem:  # Only a start lets one through.
            raise as_startup_error(problem) from problem


async def _listed_callers(api: ApiSettings, services: RunServices) -> dict[str, Caller]:
    """The caller of each token in A2A_BEARER_TOKENS, or of the one that the server made up."""
    if api.token_generated:
        owner = await services.database.transact(tokens.first_owner, services.agent)
        return {api.tokens[0]: Caller(owner, f"token#{owner}", admin=True)}
    digests = {token: token_digest(token.encode()) for token in api.tokens if token}
    places = [digests.get(token, "") for token in api.tokens]
    owners = await services.database.transact(tokens.owners_of, services.agent, places)
    return {token: Caller(owners[d], f"token#{owners[d]}") for token, d in digests.items()}


@asynccontextmanager
async def in_background(*jobs: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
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
