"""The durable queue of runs, as every way in uses it."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from agentfolder.server.attachments import AttachedFile, MessageLimits, UnusableFileError
from agentfolder.server.attachments.messages import checked_files, checked_history
from agentfolder.server.caller import Caller
from agentfolder.server.redaction import Redactor
from agentfolder.server.runs.errors import (
    AttachmentRefusedError,
    MessageTooLargeError,
    OverLimitError,
)
from agentfolder.server.runs.events import Chunk
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.runs.requests import CheckedMessage, IncomingMessage, RunRequests
from agentfolder.server.runs.rules import BUDGET_CAUSES, CallerRules
from agentfolder.server.runs.workers import RunServices, RunWorkers
from agentfolder.server.store.runs import PageCursor, RunFilter
from agentfolder.server.telemetry import start_at_zero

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
        limits: MessageLimits,
    ) -> None:
        self.rules = rules
        self._services = services
        self.database = services.database
        self._workers = workers
        self._redact = redact
        self._limits = limits
        start_at_zero(services.telemetry.refusals, (*BUDGET_CAUSES, "MAX_QUEUED_RUNS"))

    async def send(self, caller: Caller, incoming: IncomingMessage) -> RunRecord:
        """Start a run, or answer the one that the message names."""
        checked = await self._checked(incoming)
        try:
            run = await self.database.admit(self._of(caller).send, checked)
        except OverLimitError as limit:
            self._services.telemetry.refusals.labels(limit.cause).inc()
            raise
        self._services.broadcaster.publish(run)
        if self._workers:
            self._workers.wake()
        return run

    async def get(self, caller: Caller, run_id: str) -> RunRecord:
        return await self.database.transact(self._of(caller).get, run_id)

    async def file(self, caller: Caller, run_id: str, file_id: str) -> AttachedFile:
        """A file of one of the run's messages, with its true type, for who may see its content."""
        return await self.database.transact(self._of(caller).file, run_id, file_id)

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

    async def _checked(self, incoming: IncomingMessage) -> CheckedMessage:
        limits = self._limits
        if (size := len(incoming.message.text.encode())) > limits.text_bytes:
            cause = "A2A_MAX_REQUEST_BYTES"
            problem = (
                f"The message's text has {size:,} bytes, and the limit is {limits.text_bytes:,}"
            )
            raise MessageTooLargeError(f"{problem} ({cause}).", cause)
        try:
            own = await checked_files(incoming.files, limits.file_bytes, self._redact)
        except UnusableFileError as refusal:
            raise AttachmentRefusedError(str(refusal)) from None
        history, earlier = await checked_history(incoming.history, limits.file_bytes, self._redact)
        message = incoming.message.model_copy(update={"files": tuple(f.reference for f in own)})
        contents = {file.reference.id: file.content for file in (*earlier, *own)}
        return CheckedMessage(self._redacted(incoming._replace(message=message)), history, contents)

    def _redacted(self, incoming: IncomingMessage) -> IncomingMessage:
        redact, message, decision = self._redact, incoming.message, incoming.decision
        content = {name: redact.within(getattr(message, name)) for name in _CONTENT}
        return incoming._replace(
            message=message.model_copy(update=content),
            decision=decision and decision.model_copy(update={"reason": redact(decision.reason)}),
        )
