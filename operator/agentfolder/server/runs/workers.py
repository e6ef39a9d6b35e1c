"""Claim runs, hold their leases and hand them to the executor."""

import asyncio
import logging
import secrets
import time
from contextlib import suppress
from typing import NamedTuple

from a2a.types import TaskState
from a2a.utils.constants import TERMINAL_TASK_STATES

from agentfolder.server.a2a_messages import state_name
from agentfolder.server.runs.broadcaster import TaskBroadcaster
from agentfolder.server.runs.periodic import repeat
from agentfolder.server.runs.run import Executor, HandoverError, Outcome, Run
from agentfolder.server.store import leases
from agentfolder.server.store.database import Database, DatabaseError
from agentfolder.server.store.leases import ClaimedRun, RunLease, RunLeaseLostError
from agentfolder.server.store.records import now_ms
from agentfolder.server.telemetry import Telemetry

# Work that this process queues wakes it at once; polling finds the rest.
POLL_SECONDS = 0.5
RENEWALS_PER_LEASE = 4
# A run that takes its worker down, by exhausting memory say, must not do so for ever.
MAX_ATTEMPTS = 5

log = logging.getLogger(__name__)


class RunSettings(NamedTuple):
    worker_id: str
    workers: int
    """How many runs this process executes at once."""
    lease_seconds: float


class RunWorkers:
    """This process's workers: one asyncio task for each claimed run, up to a limit."""

    def __init__(
        self,
        agent: str,
        settings: RunSettings,
        executor: Executor,
        database: Database,
        broadcaster: TaskBroadcaster,
        telemetry: Telemetry,
    ) -> None:
        self._agent = agent
        self._settings = settings
        self._executor = executor
        self._database = database
        self._broadcaster = broadcaster
        self._telemetry = telemetry
        # Two processes may be given one WORKER_ID.
        self._holder = f"{settings.worker_id}/{secrets.token_hex(4)}"
        self._lease_ms = int(settings.lease_seconds * 1000)
        self._renewal_seconds = settings.lease_seconds / RENEWALS_PER_LEASE
        self._renewed_at = time.monotonic()
        self._jobs: set[asyncio.Task[None]] = set()
        self._executing: dict[RunLease, asyncio.Task[None]] = {}
        self._claiming = asyncio.Lock()
        self._wake = asyncio.Event()
        self._stopping = asyncio.Event()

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
            free = self._settings.workers - len(self._jobs)
            if free <= 0 or self._stopping.is_set():
                return
            for claim in await self._database.transact(
                leases.claim, self._agent, self._holder, free, self._lease_ms
            ):
                job = self._group.create_task(self._process(claim))
                self._jobs.add(job)
                self._executing[claim.lease] = job
                job.add_done_callback(self._on_job_done)

    def _on_job_done(self, job: asyncio.Task[None]) -> None:
        self._jobs.discard(job)
        self.wake()

    async def _renew(self) -> None:
        if held := set(self._executing):
            ids = [lease.id for lease in held]
            kept = await self._database.transact(leases.renew, ids, self._holder, self._lease_ms)
            for lost in held - kept:
                if job := self._executing.pop(lost, None):
                    job.cancel()

    async def _process(self, claim: ClaimedRun) -> None:
        fields = {"task": claim.lease.id, "context": claim.stored.task.context_id}
        with self._broadcaster.working_on(claim.stored) as progress:
            run = Run(claim, self._database, progress, self._stopping, self._settings.lease_seconds)
            try:
                outcome = await self._execute(claim, run)
                await run.record_outcome(outcome)
            except HandoverError:
                log.info("run handed over", extra=fields)
                with suppress(DatabaseError):  # The lease then lapses by itself.
                    await self._database.transact(leases.release, claim.lease)
            except (RunLeaseLostError, asyncio.CancelledError):
                log.info("run cancelled or taken over", extra=fields)
            except DatabaseError as problem:
                log.warning("run left for a later attempt", extra=fields | {"error": str(problem)})
            except Exception:
                log.exception("run left for a later attempt", extra=fields)
            else:
                self._report(claim, outcome, fields)

    async def _execute(self, claim: ClaimedRun, run: Run) -> Outcome:
        try:
            if claim.attempts > MAX_ATTEMPTS:
                message = f"The run was cut off {MAX_ATTEMPTS} times at one step, and is given up."
                return Outcome(TaskState.TASK_STATE_FAILED, message)
            with self._telemetry.run(self._agent, run.task, claim.traceparent):
                return await self._executor(run)
        except (HandoverError, RunLeaseLostError, DatabaseError):
            raise
        except Exception:
            log.exception("internal fault in a run", extra={"task": claim.lease.id})
            return Outcome(
                TaskState.TASK_STATE_FAILED, "Internal error. The server's log has more."
            )
        finally:
            self._executing.pop(claim.lease, None)

    def _report(self, claim: ClaimedRun, outcome: Outcome, fields: dict[str, str]) -> None:
        state = state_name(outcome.state)
        if outcome.state == TaskState.TASK_STATE_FAILED:
            log.warning("run failed", extra=fields | {"error": outcome.message})
        else:
            log.info(f"run {state}", extra=fields)
        if outcome.state in TERMINAL_TASK_STATES:
            self._telemetry.runs.labels(state).inc()
            self._telemetry.run_seconds.observe((now_ms() - claim.created_at) / 1000)
