"""The operator's process: connect, watch, win the election, reconcile, and stop."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any

from prometheus_client import REGISTRY

from agentfolder import __version__
from agentfolder.controller import kinds
from agentfolder.controller.caching import new_cache
from agentfolder.controller.kube.cache import Cache
from agentfolder.controller.kube.client import UNREACHABLE, ApiError, Client, describe
from agentfolder.controller.kube.connection import CannotStartError, connect
from agentfolder.controller.kube.lease import Lease
from agentfolder.controller.kube.probes import serving_probes
from agentfolder.controller.kube.resources import Kind
from agentfolder.controller.kube.watches import Watches
from agentfolder.controller.metrics import INVALID_PROFILES, LEADER, StatusCollector
from agentfolder.controller.workers import ReconcileWorkers
from agentfolder.plan.agent import OperatorSettings
from agentfolder.plan.drift import MANAGER

logger = logging.getLogger(__name__)

# An install applies the CRD, the rights and the operator together, and they take effect unevenly.
_START_ATTEMPTS = 5
# While a thread checks a folder, the event loop waits this long after each of its system calls.
_SWITCH_SECONDS = 0.0005


@dataclass(frozen=True)
class Election:
    """The settings of leader election: the Lease's namespace, name and duration."""

    namespace: str
    name: str
    seconds: int


@dataclass(frozen=True)
class Options:
    """The operator's settings, from its command line."""

    settings: OperatorSettings
    namespaces: tuple[str, ...]
    """Empty is the whole cluster."""
    election: Election | None
    listen: tuple[str, int] | None
    workers: int


async def operate(options: Options) -> int:
    """Runs until a signal or a fault, and returns the exit code.

    kopf's tasks are left running. They hold nothing worth saving and can outlive their
    cancellation, so the caller ends the process.
    """
    INVALID_PROFILES.set(options.settings.invalid_profiles.count)
    for fault in options.settings.invalid_profiles.faults:
        logger.error("a profile is invalid, so its Agents are stalled: %s", fault)
    async with AsyncExitStack() as stack:
        connection = await stack.enter_async_context(connect())
        session = await stack.enter_async_context(connection.session())
        client = Client(session, connection.server, MANAGER)
        watched = await _kinds_to_watch(client, connection.server, options.namespaces)

        lease = None
        if election := options.election:
            # In the workers' pool, each renewal could draw another connection that has gone dead.
            lease_session = await stack.enter_async_context(connection.session())
            lease_client = Client(lease_session, connection.server, MANAGER)
            lease = Lease(lease_client, election.namespace, election.name, election.seconds)
            stack.push_async_callback(lease.release)
            client = Client(session, connection.server, MANAGER, before_write=lease.check)
        cache = new_cache()
        workers = ReconcileWorkers(client, cache, options.settings, watched, options.workers)
        watches = Watches(
            connection,
            cache,
            watched,
            options.namespaces,
            on_change=workers.on_change,
            on_relist=workers.resync,
        )
        if options.listen:
            await stack.enter_async_context(serving_probes(options.listen, watches.synced.is_set))

        logger.info("started", extra={"version": __version__})
        # Everything loaded so far lives for good: spare the collector from walking it again.
        gc.freeze()
        sys.setswitchinterval(_SWITCH_SECONDS)
        return await _until_stopped(watches, _lead(lease, watches, workers, cache))


async def _kinds_to_watch(client: Client, server: str, namespaces: tuple[str, ...]) -> list[Kind]:
    for _ in range(_START_ATTEMPTS):
        try:
            if await client.serves(kinds.AGENT):
                for namespace in namespaces or ("",):
                    await client.list(kinds.AGENT, namespace, limit="1")
                has_routes = await client.serves(kinds.HTTP_ROUTE)
                return [*kinds.ALWAYS_WATCHED, *([kinds.HTTP_ROUTE] if has_routes else [])]
            problem = "the Agent CRD is not installed; install the chart, or kubectl apply -f crds/"
        except ApiError as refused:
            problem = f"{refused}; the chart's roles list the rights that the operator needs"
        except UNREACHABLE as failure:
            problem = f"cannot reach the API server at {server}: {str(failure) or 'timed out'}"
        await asyncio.sleep(1)
    raise CannotStartError(problem)


async def _lead(
    lease: Lease | None, watches: Watches, workers: ReconcileWorkers, cache: Cache
) -> None:
    """Wait for the Lease, then reconcile. A standby watches too, to take over without a list."""
    await watches.synced.wait()
    async with asyncio.TaskGroup() as group:
        was_standby = False
        if lease:
            logger.info("waiting for the Lease")
            was_standby = await lease.acquire()
            group.create_task(lease.renew_until_lost())
        logger.info("reconciling")
        LEADER.set(1)
        REGISTRY.register(StatusCollector(cache))
        group.create_task(workers.run(was_standby=was_standby))


async def _until_stopped(watches: Watches, lead: Coroutine[Any, Any, None]) -> int:
    watching = await watches.start()
    stopped = asyncio.Event()
    # After kopf has started, because it installs handlers of its own.
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    leading = asyncio.create_task(lead)
    tasks = [*watching, leading, asyncio.create_task(stopped.wait())]
    done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    leading.cancel()
    await asyncio.wait([leading])
    # Nothing will refer to kopf's tasks any more, and collecting them prints tracebacks.
    gc.disable()
    if stopped.is_set():
        logger.info("stopped")
        return 0
    for task in done:
        cause = None if task.cancelled() else task.exception()
        activity = "reconciling" if task is leading else "a watch"
        logger.error("exiting, because %s ended: %s", activity, _root_of(cause))
    return 1


def _root_of(cause: BaseException | None) -> str:
    while isinstance(cause, BaseExceptionGroup):
        cause = cause.exceptions[0]
    return describe(cause) if cause else "cancelled"
