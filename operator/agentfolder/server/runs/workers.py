"""Claim runs, hold their leases and hand them to the executor."""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from sqlalchemy import Connection

from agentfolder.server.interruption import RunInterruptedError
from agentfolder.server.runs.audit import Audit
from agentfolder.server.runs.broadcaster import RunBroadcaster
from agentfolder.server.runs.events import Ended, ended
from agentfolder.server.runs.record import RunRecord, read_records
from agentfolder.server.runs.run import Executor, HandoverError, Outcome, Run, Worker
from agentfolder.server.runs.timers.periodic import repeat
from agentfolder.server.store import leases
from agentfolder.server.store.database import Database, DatabaseError
from agentfolder.server.store.leases import ClaimedRun, RunLease, RunLeaseLostError
from agentfolder.server.store.records import RunState
from agentfolder.server.telemetry import Telemetry

# Work that this process queues wakes it at once; polling finds the rest.
POLL_SECONDS = 0.5
RENEWALS_PER_LEASE = 4
# Runs that start together reach the model together, so the first waits for the last.
CLAIM_BATCH = 16
# A run that takes its worker down, by exhausting memory say, must not do so for ever.
MAX_ATTEMPTS = 5
# Runs that wait without a worker stay in memory. Past this sum, one that waits keeps its worker.
MAX_RELEASED_CHARACTERS = 32 << 20
RUN_CHARACTERS = 64 << 10
"""What a run counts for besides its text."""

log = logging.getLogger(__name__)


class RunSettings(NamedTuple):
    worker_id: str
    workers: int
    """How many runs this process executes at once."""
    lease_seconds: float


class RunServices(NamedTuple):
    """What the queue, the workers and the schedules of one process share."""

    agent: str
    database: Database
    broadcaster: RunBroadcaster
    telemetry: Telemetry
    audit: Audit


class _WorkerSlots:
    """The limit on runs at a time. Each run's asyncio task holds one slot, or waits for one."""

    def __init__(self, count: int, on_free: Callable[[], None]) -> None:
        self._count = count
        self._on_free = on_free
        self._semaphore = asyncio.Semaphore(count)
        self._holds: dict[object, bool] = {}
        self._released_size = 0

    @property
    def free(self) -> int:
        return self._count - len(self._holds)

    def reserve(self, job: object) -> None:
        self._holds[job] = False

    async def take(self) -> None:
        self.reserve(job := asyncio.current_task())
        self._holds[job] = await self._semaphore.acquire()

    def give_back(self, job: object) -> None:
        if self._holds.pop(job, False):
            self._semaphore.release()
        self._on_free()

    @asynccontextmanager
    async def released(self, characters: int) -> AsyncIterator[None]:
        size = RUN_CHARACTERS + characters
        if self._released_size + size > MAX_RELEASED_CHARACTERS:
            yield
            return
        self._released_size += size
        self.give_back(asyncio.current_task())
        try:
            yield
        finally:
            self._released_size -= size
            await self.take()


class RunWorkers:
    """This process's workers: one asyncio task for each claimed run, up to a limit."""

    def __init__(self, services: RunServices, settings: RunSettings, executor: Executor) -> None:
        self.audit = services.audit
        """It names the folder's revision, so a reload replaces it."""
        self._services = services
        self._database = services.database
        self._executor = executor
        # Two processes may be given one WORKER_ID.
        self._holder = f"{settings.worker_id}/{secrets.token_hex(4)}"
        self._lease_ms = int(settings.lease_seconds * 1000)
        self._renewal_seconds = settings.lease_seconds / RENEWALS_PER_LEASE
        self._renewed_at = time.monotonic()
        self._jobs: dict[asyncio.Task[None], RunLease] = {}
        self._executing: dict[RunLease, asyncio.Task[None]] = {}
        self._claiming = asyncio.Lock()
        self._wake = asyncio.Event()
        self._stopping = asyncio.Event()
        self._slots = _WorkerSlots(settings.workers, self.wake)
        self._worker = Worker(
            self._database, self._stopping, settings.lease_seconds, self._slots.released
        )

    async def work(self) -> None:
        """Claim and execute runs until cancelled. That abandons steps in flight: `drain` first."""
        async with asyncio.TaskGroup() as self._group:
            await repeat(
                self._renew_and_claim, min(POLL_SECONDS, self._renewal_seconds), self._wake
            )

    async def drain(self) -> None:
        """Let each run finish its step, and leave the rest of it to another worker."""
        async with self._claiming:
            self._stopping.set()
        if self._jobs:
            log.info("draining", extra={"runs": len(self._jobs)})
            await asyncio.wait(self._jobs)

    def wake(self) -> None:
        self._wake.set()

    def interrupt(self, task_id: str) -> None:
        for lease, job in self._executing.items():
            if lease.id == task_id:
                job.cancel()
        self.wake()

    async def _renew_and_claim(self) -> None:
        """Renewing comes first, or after an outage this worker would take over its own runs."""
        if (moment := time.monotonic()) - self._renewed_at >= self._renewal_seconds:
            await self._renew()
            self._renewed_at = moment
        await self._claim()

    async def _claim(self) -> None:
        async with self._claiming:
            if (free := self._slots.free) <= 0 or self._stopping.is_set():
                return
            claimed = await self._database.transact(self._claim_and_read, min(free, CLAIM_BATCH))
            if len(claimed) == CLAIM_BATCH:
                self.wake()
            for claim, record in claimed:
                job = self._group.create_task(self._process(claim, record))
                self._jobs[job] = claim.lease
                self._slots.reserve(job)
                self._executing[claim.lease] = job
                job.add_done_callback(self._jobs.pop)
                job.add_done_callback(self._slots.give_back)

    def _claim_and_read(
        self, connection: Connection, limit: int
    ) -> list[tuple[ClaimedRun, RunRecord]]:
        claims = leases.claim(connection, self._services.agent, self._holder, limit, self._lease_ms)
        records = read_records(connection, [claim.row for claim in claims])
        return list(zip(claims, records, strict=True))

    async def _renew(self) -> None:
        """Renew the lease of each job, also of one that only waits to store its outcome."""
        if held := set(self._jobs.values()):
            ids = [lease.id for lease in held]
            kept = await self._database.transact(leases.renew, ids, self._holder, self._lease_ms)
            for lost in held - kept:
                if job := self._executing.pop(lost, None):
                    job.cancel()

    async def _process(self, claim: ClaimedRun, record: RunRecord) -> None:
        fields = {"task": claim.row.id, "context": claim.row.context_id}
        audit = self.audit
        with self._services.broadcaster.working_on(record) as progress:
            run = Run(claim, record, progress, self._worker)
            try:
                await run.record_outcome(await self._execute(claim, run))
            except HandoverError:
                log.info("run handed over", extra=fields)
                with suppress(DatabaseError):  # The lease then lapses by itself.
                    await self._database.transact(leases.release, claim.lease)
            except (RunLeaseLostError, asyncio.CancelledError):
                log.info("run cancelled or taken over", extra=fields)
            except RunInterruptedError as problem:
                log.warning("run left for a later attempt", extra=fields | {"error": str(problem)})
            except Exception:
                log.exception("run left for a later attempt", extra=fields)
            else:
                _report(run.record, fields, audit)

    async def _execute(self, claim: ClaimedRun, run: Run) -> Outcome:
        row = claim.row
        try:
            if claim.attempts > MAX_ATTEMPTS:
                message = f"The run was cut off {MAX_ATTEMPTS} times at one step, and is given up."
                return Outcome(_failure(message))
            await self._slots.take()
            telemetry = self._services.telemetry
            with telemetry.run(self._services.agent, row.id, row.context_id, claim.traceparent):
                return await self._executor(run)
        except RunInterruptedError:
            raise
        except Exception:
            log.exception("internal fault in a run", extra={"task": row.id})
            return Outcome(_failure("Internal error. The server's log has more."))
        finally:
            self._executing.pop(claim.lease, None)


def _report(run: RunRecord, fields: dict[str, str], audit: Audit) -> None:
    if run.end and run.end.state is RunState.FAILED:
        log.warning("run failed", extra=fields | {"error": run.end.message})
    else:
        log.info(f"run {run.row.state}", extra=fields)
    if run.end:
        audit.report(run)


def _failure(message: str) -> Ended:
    return ended(RunState.FAILED, message, "failed")
