"""The workers that take Agents from the queue and reconcile them, with retries."""

import asyncio
import logging
import random
from collections import Counter
from collections.abc import Collection
from datetime import UTC, datetime
from functools import partial

from agentfolder.controller.kinds import AGENT, DEPLOYMENT
from agentfolder.controller.kube.cache import Cache, Change
from agentfolder.controller.kube.client import (
    UNREACHABLE,
    ApiError,
    Client,
    ConflictError,
    NotFoundError,
    describe,
)
from agentfolder.controller.kube.lease import LeaseLostError
from agentfolder.controller.kube.resources import Key, Kind
from agentfolder.controller.metrics import ACTIVE_WORKERS, PASS_SECONDS, PASSES, QUEUE_DEPTH
from agentfolder.controller.progress import WORKLOAD_KINDS, RolloutProgress
from agentfolder.controller.queue import WorkQueue
from agentfolder.controller.reconcile.limiter import LimitReachedError
from agentfolder.controller.reconcile.reconciler import PassResult, Reconciler
from agentfolder.plan.agent import OperatorSettings

logger = logging.getLogger(__name__)

_RESYNC_SECONDS = 600
_FIRST_RETRY_SECONDS = 0.05
_LONGEST_RETRY_SECONDS = 30
_FAILED = PassResult(must_poll=True)


class ReconcileWorkers:
    """The queue and its workers. A pass that fails is retried, and holds up no other Agent."""

    def __init__(
        self,
        client: Client,
        cache: Cache,
        settings: OperatorSettings,
        watched: Collection[Kind],
        count: int,
    ) -> None:
        self._cache, self._count = cache, count
        self._queue = WorkQueue(count)
        self._reconciler = Reconciler(client, cache, settings, watched, enqueue=self._queue.add)
        self._progress = RolloutProgress(
            cache,
            now=partial(self._queue.add, cause=DEPLOYMENT),
            later=partial(self._queue.add, urgent=False),
        )
        self._retries: Counter[Key] = Counter()
        self._running = self._was_standby = False
        self._reconciled: set[Key] = set()
        QUEUE_DEPTH.set_function(self._queue.__len__)

    def on_change(self, change: Change) -> None:
        if not self._running:
            return
        if change.key.kind in WORKLOAD_KINDS:
            self._progress.on_change(change)
            return
        # An edited object is a cause by itself, so an Agent's own edit waits for no crowd. New
        # Agents, and the objects that Agents own, are one cause for each kind.
        is_edit = change.key in self._reconciled
        for agent in change.owners:
            self._queue.add(agent, cause=change.key if is_edit else change.key.kind)
        for agent in self._reconciler.references.agents(change.key):
            self._queue.add(agent, cause=change.key)

    def resync(self) -> None:
        if self._running:
            for agent in self._cache.keys(AGENT):
                self._queue.add(agent, urgent=False)

    async def run(self, *, was_standby: bool) -> None:
        self._running, self._was_standby = True, was_standby
        self._reconciler.run_stores.expect(self._cache.keys(AGENT))
        self.resync()
        for agent in self._cache.keys(AGENT):
            self._reconciler.prepare(agent)
            await asyncio.sleep(0)
        async with asyncio.TaskGroup() as group:
            group.create_task(self._reconciler.issuer.run())
            for _ in range(self._count):
                group.create_task(self._work())
            while True:
                await asyncio.sleep(_RESYNC_SECONDS)
                self.resync()

    async def _work(self) -> None:
        while True:
            key = await self._queue.take()
            try:
                with ACTIVE_WORKERS.track_inprogress(), PASS_SECONDS.time():
                    result, raced = await self._attempt(key)
            except LimitReachedError:
                PASSES.labels("deferred").inc()
                self._queue.done(key)
            else:
                self._reconciler.run_stores.seen(key)
                self._queue.done(key, again_after=self._delay(key, result), urgent=raced)
            # A pass that needs no API call never yields, and a thousand may wait in a row.
            await asyncio.sleep(0)

    async def _attempt(self, key: Key) -> tuple[PassResult, bool]:
        """Run a pass. Returns its result, and whether it failed only because it lost a race."""
        about = {"agent": str(key)}
        try:
            result = await self._reconcile(key)
        except (LeaseLostError, LimitReachedError):
            raise
        except (ConflictError, NotFoundError) as conflict:
            logger.debug("the cluster changed during the pass: %s", conflict, extra=about)
            PASSES.labels("conflict").inc()
            return _FAILED, True
        except (ApiError, *UNREACHABLE) as failure:
            logger.warning(
                "the pass failed and will be retried: %s", describe(failure), extra=about
            )
        except Exception:
            logger.exception("the pass failed and will be retried", extra=about)
        else:
            PASSES.labels("success").inc()
            return result, False
        PASSES.labels("error").inc()
        return _FAILED, False

    async def _reconcile(self, key: Key) -> PassResult:
        # A standby's watch may be behind what the last leader acted on, and must not undo that.
        # A failed pass may be the only sign that the Agent has changed or is gone.
        reread = key in self._retries or (self._was_standby and key not in self._reconciled)
        with self._progress.during_pass(key):
            result = await self._reconciler.reconcile(key, reread=reread)
            self._progress.record(key, result.settled)
        if self._cache.entry(key):
            self._reconciled.add(key)
        else:
            self._reconciled.discard(key)
        return result

    def _delay(self, key: Key, result: PassResult) -> float | None:
        if not result.must_poll:
            del self._retries[key]
            return (
                (result.again_at - datetime.now(UTC)).total_seconds() if result.again_at else None
            )
        self._retries[key] = min(self._retries[key] + 1, 20)
        delay = min(_FIRST_RETRY_SECONDS * 2.0 ** self._retries[key], _LONGEST_RETRY_SECONDS)
        return delay * random.uniform(0.5, 1)
