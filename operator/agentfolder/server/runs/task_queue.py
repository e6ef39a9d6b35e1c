"""The durable queue of runs, as every way in uses it."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from sqlalchemy import Connection

from agentfolder.server.attachments import AttachedFile, MessageLimits, UnusableFileError
from agentfolder.server.attachments.messages import checked_files, checked_history
from agentfolder.server.caller import Caller
from agentfolder.server.memory.pool import FairPool
from agentfolder.server.memory.request import Stage, request_memory
from agentfolder.server.redaction import Redactor
from agentfolder.server.runs.errors import (
    AttachmentRefusedError,
    MessageTooLargeError,
    OverLimitError,
)
from agentfolder.server.runs.events import Chunk
from agentfolder.server.runs.reader import WHOLE_RUN, EventSelection, RunReader, read_in_turn
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.runs.requests import (
    CheckedMessage,
    IncomingMessage,
    ListedRuns,
    RunRequests,
)
from agentfolder.server.runs.rules import BUDGET_CAUSES, CallerRules
from agentfolder.server.runs.workers import RunServices, RunWorkers
from agentfolder.server.store.runs import PageCursor, RunFilter
from agentfolder.server.telemetry import start_at_zero

MAX_COPYING_WATCHERS = 16
MAX_LISTS_AT_ONCE = 2
"""SQLite reads every message of a page to learn its size, and all other work waits for that."""
_CONTENT = ("text", "metadata", "sent")


class TaskQueue:
    """Starts, answers, cancels and follows runs. It wakes this process's workers, if it has any.

    Its methods raise CallerRefusedError and DatabaseError. Those that change or follow a run give
    its outline, which `filled_in` completes.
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
        self._list_turns = FairPool(MAX_LISTS_AT_ONCE, largest=1)
        start_at_zero(services.telemetry.refusals, (*BUDGET_CAUSES, "MAX_QUEUED_RUNS"))

    async def send(self, caller: Caller, incoming: IncomingMessage) -> RunRecord:
        """Start a run, or answer the one that the message names."""
        checked = await self._checked(incoming)
        try:
            run = await read_in_turn(self.database.admit, self._of(caller).send, checked)
        except OverLimitError as limit:
            self._services.telemetry.refusals.labels(limit.cause).inc()
            raise
        self._services.broadcaster.publish(run)
        if self._workers:
            self._workers.wake()
        return self._services.broadcaster.shared(run)

    async def get(
        self, caller: Caller, run_id: str, selection: EventSelection = WHOLE_RUN
    ) -> RunRecord:
        """The run for a reply, without the events that the caller may not see."""
        return await read_in_turn(self.database.transact, self._of(caller).get, run_id, selection)

    async def outline(self, caller: Caller, run_id: str) -> RunRecord:
        """The run as one keeps it who is going to follow it."""
        run = await read_in_turn(self.database.transact, self._of(caller).outline, run_id)
        return self._services.broadcaster.shared(run)

    async def filled_in(self, run: RunRecord, selection: EventSelection = WHOLE_RUN) -> RunRecord:
        """An outline's run as it stood then, with at least the selected messages whole."""
        if not run.count_outlines():
            return run
        return await read_in_turn(self.database.transact, RunReader.record, run.row, selection)

    async def file(self, caller: Caller, run_id: str, file_id: str) -> AttachedFile:
        """A file of one of the run's messages, with its true type, for who may see its content."""
        return await read_in_turn(self.database.transact, self._of(caller).file, run_id, file_id)

    async def list_page(
        self,
        caller: Caller,
        wanted: RunFilter,
        after: PageCursor | None,
        size: int,
        selection: EventSelection,
    ) -> ListedRuns:
        async def transact(work: Callable[[Connection], ListedRuns]) -> ListedRuns:
            async with request_memory().turn_at(self._list_turns):
                return await self.database.transact(work)

        list_page = self._of(caller).list_page
        return await read_in_turn(transact, list_page, wanted, after, size, selection)

    async def cancel(self, caller: Caller, run_id: str) -> RunRecord:
        run = await read_in_turn(self.database.transact, self._of(caller).cancel, run_id)
        self._services.broadcaster.publish(run)
        self._services.audit.report(run)
        if self._workers:
            self._workers.interrupt(run_id)
        return run

    async def follow(self, since: RunRecord, *, chunks: bool) -> AsyncGenerator[RunRecord | Chunk]:
        """Yield the run's changes until it ends or waits for input, or the server stops.

        The request gives up its memory, so by then it must hold no more than the outline.
        """
        request_memory().release(*Stage)
        async with aclosing(self._services.broadcaster.watch(since, chunks=chunks)) as changes:
            async for change in changes:
                yield change
                if isinstance(change, RunRecord) and not change.row.state.is_active:
                    return

    def has_many_watchers(self, run: RunRecord) -> bool:
        """Whether too many follow the run for each to keep a copy of the text that it has sent."""
        return self._services.broadcaster.count_watchers(run.row.id) > MAX_COPYING_WATCHERS

    async def settled(self, run: RunRecord) -> RunRecord:
        """The run's outline once `follow` has ended."""
        if run.row.state.is_active:
            async for change in self.follow(run, chunks=False):
                if isinstance(change, RunRecord):
                    run = change
        return run

    def _of(self, caller: Caller) -> RunRequests:
        return RunRequests(self._services.agent, self.rules, caller, self._limits.text_bytes)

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
