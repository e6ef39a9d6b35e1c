"""The durable queue of runs, as every way in uses it."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from agentfolder.server.caller import Caller
from agentfolder.server.redaction import Redactor
from agentfolder.server.runs.errors import OverLimitError
from agentfolder.server.runs.events import Chunk
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.runs.requests import IncomingMessage, RunRequests
from agentfolder.server.runs.rules import CallerRules
from agentfolder.server.runs.workers import RunServices, RunWorkers
from agentfolder.server.store.runs import PageCursor, RunFilter

_CONTENT = ("text", "metadata", "sent")


class TaskQueue:
    """Starts, answers, cancels and follows runs. It wakes this process's workers, if it has any.

    Its methods raise CallerRefusedError and DatabaseError.
    """

    def __init__(
        self,
        services: RunServices,
        rules: CallerRules,
        workers: RunWorkers | None,
        redact: Redactor,
    ) -> None:
        self.rules = rules
        self._services = services
        self.database = services.database
        self._workers = workers
        self._redact = redact

    async def send(self, caller: Caller, incoming: IncomingMessage) -> RunRecord:
        """Start a run, or answer the one that the message names."""
        try:
            run = await self.database.transact(self._of(caller).send, self._redacted(incoming))
        except OverLimitError as limit:
            self._services.telemetry.refusals.labels(limit.cause).inc()
            raise
        self._services.broadcaster.publish(run)
        if self._workers:
            self._workers.wake()
        return run

    async def get(self, caller: Caller, run_id: str) -> RunRecord:
        return await self.database.transact(self._of(caller).get, run_id)

    async def list_page(
        self,
        caller: Caller,
        wanted: RunFilter,
        after: PageCursor | None,
        size: int,
        *,
        with_messages: bool,
    ) -> tuple[list[RunRecord], int]:
        return await self.database.transact(
            self._of(caller).list_page, wanted, after, size, with_messages=with_messages
        )

    async def cancel(self, caller: Caller, run_id: str) -> RunRecord:
        run = await self.database.transact(self._of(caller).cancel, run_id)
        self._services.broadcaster.publish(run)
        self._services.audit.report(run)
        if self._workers:
            self._workers.interrupt(run_id)
        return run

    async def follow(self, since: RunRecord, *, chunks: bool) -> AsyncGenerator[RunRecord | Chunk]:
        """Yield the run's changes until it ends or waits for input, or the server stops."""
        async with aclosing(self._services.broadcaster.watch(since, chunks=chunks)) as changes:
            async for change in changes:
                yield change
                if isinstance(change, RunRecord) and not change.row.state.is_active:
                    return

    def _of(self, caller: Caller) -> RunRequests:
        return RunRequests(self._services.agent, self.rules, caller)

    def _redacted(self, incoming: IncomingMessage) -> IncomingMessage:
        redact, message, decision = self._redact, incoming.message, incoming.decision
        content = {name: redact.within(getattr(message, name)) for name in _CONTENT}
        return incoming._replace(
            message=message.model_copy(update=content),
            decision=decision and decision.model_copy(update={"reason": redact(decision.reason)}),
            history=[m.model_copy(update={"text": redact(m.text)}) for m in incoming.history],
        )
