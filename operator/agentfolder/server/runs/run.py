"""A claimed run, and the interface of the executor that works on it."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial
from typing import NamedTuple, TypeVar, cast
from weakref import WeakValueDictionary

from pydantic import BaseModel
from sqlalchemy import Connection

from agentfolder.api.guards import BudgetSpec
from agentfolder.server.conversation import FileContent, Message, as_stored, from_stored
from agentfolder.server.interruption import RunInterruptedError
from agentfolder.server.runs.broadcaster import RunProgress
from agentfolder.server.runs.events import (
    Chunk,
    Ended,
    InputRequest,
    RunEvent,
    ToolStarted,
    Usage,
    ended,
    shown_characters,
)
from agentfolder.server.runs.record import Event, RunRecord, write_events
from agentfolder.server.runs.rules import check_budget
from agentfolder.server.store import conversations, files, leases
from agentfolder.server.store.conversations import ConversationChange
from agentfolder.server.store.database import Database, DatabaseError, WritesRefusedError
from agentfolder.server.store.leases import ClaimedRun, RunLease
from agentfolder.server.store.records import RunRow, RunState

Result = TypeVar("Result", bound=BaseModel)
T = TypeVar("T")
RETRY_SECONDS = 0.5
REFUSED_RETRY_SECONDS = 2
MAX_STEPS = 10_000
MAX_STORED_BYTES = 512 << 20
"""Of the results in a run's journal, and of the files that its tools return."""
MAX_SHOWN_CHARACTERS = 4 << 20
"""Of the texts, screens and requests in a run's events, which are all held in memory."""
NO_ROOM = "A result is too large for the room left in the agent's database. Ask for less at a time."

log = logging.getLogger(__name__)


class HandoverError(RunInterruptedError):
    """The server is stopping, and leaves the run's next step to another worker."""


class StoreUnavailableError(RunInterruptedError):
    """The database has been away for so long that the run's lease has lapsed."""


class RunTooLargeError(RunInterruptedError):
    """The run has reached a limit that its subagents and scripts count towards, so it must end."""

    reason = "error_run_too_large"


class Outcome(NamedTuple):
    """How an executor's work on a run ended."""

    event: Ended | InputRequest
    conversation: ConversationChange | None = None
    limit_note: str = ""
    """What ends the answer of a run that was stopped at its limit of turns."""


class Worker(NamedTuple):
    """What a run needs of the worker that has claimed it."""

    database: Database
    stopping: asyncio.Event
    lease_seconds: float
    released: Callable[[int], AbstractAsyncContextManager[object]]
    """While this block lasts, the worker is free for another run. It takes the run's size."""


class Run:
    """A run that a worker has claimed, with its events and the journal of its finished steps.

    After a crash or an answer the executor starts over, and finished steps are replayed.
    """

    def __init__(
        self, claim: ClaimedRun, record: RunRecord, progress: RunProgress, worker: Worker
    ) -> None:
        self.record = record
        """It includes the events that are not stored yet."""
        self._stored_events = len(record.events)
        self._lease = claim.lease
        self._has_history = claim.has_history
        self._first_position = 0
        # By position. A message that the turn gives up must not stay in memory for this.
        self._stored_messages: WeakValueDictionary[int, Message] = WeakValueDictionary()
        self._journal = claim.journal.steps
        self._steps = len(claim.journal.steps)
        self._stored_bytes = claim.journal.size
        self._written_files: set[str] = set()
        self._progress = progress
        self._worker = worker
        # Kept up to date with each event, so that a step's work does not grow with their number.
        self._by_kind: defaultdict[str, list[RunEvent]] = defaultdict(list)
        self._starts: defaultdict[str, list[ToolStarted]] = defaultdict(list)
        self._shown_characters = 0
        self.cost = 0.0
        """In dollars, subagents included."""
        for event in record.events:
            self._index(event)

    def all(self, event_type: type[Event]) -> Sequence[Event]:
        """The events of a type so far."""
        return cast(Sequence[Event], self._by_kind.get(event_type.kind, ()))

    def starts_of(self, step: str) -> Sequence[ToolStarted]:
        """Each start of a step's call so far."""
        return self._starts.get(step, ())

    async def conversation(self) -> list[Message]:
        if not self._has_history:
            return []
        row = self.record.row
        stored = await self._transact(
            partial(conversations.read, owner=row.owner, context=row.context_id)
        )
        self._first_position = min(stored, default=0)
        messages = {position: from_stored(Message, text) for position, text in stored.items()}
        self._stored_messages.update(messages)
        return list(messages.values())

    def conversation_change(self, kept: list[Message], dropped: int) -> ConversationChange:
        """What to write after the run, leaving out the messages that stay as they are.

        `dropped` counts the messages before `kept`, also those that a summary has replaced.
        """
        first_kept = self._first_position + dropped
        changed = {
            position: as_stored(message)
            for position, message in enumerate(kept, first_kept)
            if message != self._stored_messages.get(position)
        }
        return ConversationChange(first_kept, changed)

    async def read_files(self, ids: Collection[str]) -> dict[str, FileContent]:
        """The owner's files by id, without those that have expired."""
        return await self._transact(partial(files.read, owner=self.record.row.owner, ids=ids))

    async def write_files(self, contents: Mapping[str, FileContent]) -> None:
        await self._transact(partial(files.write, run=self.record.row, contents=contents))
        self._stored_bytes += sum(
            len(contents[id].data) for id in contents.keys() - self._written_files
        )
        self._written_files |= contents.keys()

    def without_worker(self, held_characters: int) -> AbstractAsyncContextManager[object]:
        """A block in which the run only waits, with so much of a history in memory."""
        return self._worker.released(held_characters + self._shown_characters)

    async def check_budget(self, budget: BudgetSpec) -> None:
        """Raise OverLimitError if today's budget is spent."""
        if budget.as_json():
            await self._transact(partial(check_budget, budget=budget, owner=self.record.row.owner))

    async def step(
        self, name: str, result_type: type[Result], work: Callable[[], Awaitable[Result]]
    ) -> Result:
        """Do the work unless the journal has it. Names and results are part of the schema."""
        if name in self._journal:
            read = partial(leases.read_step, lease=self._lease, name=name)
            return from_stored(result_type, self._journal[name] or await self._transact(read))
        if self._worker.stopping.is_set():
            raise HandoverError
        self._check_size()
        result = await work()
        stored = as_stored(result)
        await self._store(partial(leases.record_step, name=name, result=stored))
        self._steps += 1
        self._stored_bytes += len(stored)
        return result

    def _check_size(self) -> None:
        if self._steps >= MAX_STEPS:
            reached = f"{MAX_STEPS:,} calls of models, tools and hooks"
        elif self._stored_bytes >= MAX_STORED_BYTES:
            reached = f"{MAX_STORED_BYTES >> 20} MiB of stored results"
        elif self._shown_characters >= MAX_SHOWN_CHARACTERS:
            reached = f"{MAX_SHOWN_CHARACTERS:,} characters of text for its caller"
        else:
            return
        raise RunTooLargeError(f"The run reached its limit of {reached}. Ask for less at a time.")

    def add(self, event: RunEvent) -> None:
        """Add an event, which is stored with the next step that finishes or with the outcome."""
        self.record = self.record._replace(events=(*self.record.events, event))
        self._index(event)

    def _index(self, event: RunEvent) -> None:
        self._by_kind[event.kind].append(event)
        self._shown_characters += shown_characters(event)
        if isinstance(event, ToolStarted):
            self._starts[event.step].append(event)
        elif isinstance(event, Usage):
            self.cost += event.cost

    async def add_now(self, event: RunEvent) -> None:
        """Add an event, and return once it is stored."""
        self.add(event)
        await self._store(leases.record_events)

    def stream(self, chunk: Chunk) -> None:
        self._progress.write(chunk)

    async def record_outcome(self, outcome: Outcome) -> None:
        try:
            await self._store_outcome(outcome)
        except RunTooLargeError as problem:
            events, stored = self.record.events, self._stored_events
            spent = (event for event in events[stored:] if isinstance(event, Usage))
            self.record = self.record._replace(events=(*events[:stored], *spent))
            await self._store_outcome(Outcome(ended(RunState.FAILED, str(problem), problem.reason)))

    async def _store_outcome(self, outcome: Outcome) -> None:
        event = outcome.event
        state, waits_for = (
            (event.state, "") if isinstance(event, Ended) else (RunState.INPUT_REQUIRED, event.kind)
        )
        self.add(event)
        update = partial(leases.record_outcome, state=state, waits_for=waits_for)
        await self._store(update, outcome.conversation)

    async def _store(
        self,
        update: Callable[[Connection, RunLease, int], RunRow],
        conversation: ConversationChange | None = None,
    ) -> None:
        """Update the run's row under its lease, in one transaction with the new events."""
        events = self.record.events

        def write(connection: Connection) -> RunRow:
            row = update(connection, self._lease, len(events))
            write_events(connection, row, events[self._stored_events :])
            if conversation:
                conversations.write(connection, row.owner, row.context_id, conversation)
            return row

        self.record = RunRecord(await self._transact(write), events)
        self._stored_events = len(events)
        self._progress.update(self.record)

    async def _transact(self, work: Callable[[Connection], T]) -> T:
        """Run a transaction, retrying through a short outage so as to lose no work."""
        deadline = None
        while True:
            try:
                return await self._transact_once_there_is_room(work)
            except DatabaseError as problem:
                deadline = deadline or time.monotonic() + self._worker.lease_seconds
                if time.monotonic() > deadline:
                    raise StoreUnavailableError(str(problem)) from problem
                await asyncio.sleep(RETRY_SECONDS)

    async def _transact_once_there_is_room(self, work: Callable[[Connection], T]) -> T:
        """Wait while the database takes no messages: another attempt would only repeat the step.

        If it takes them and still refuses this, nobody will make room, so the run must end.
        """
        had_room: bool | None = None
        while True:
            try:
                return await self._worker.database.transact(work)
            except WritesRefusedError as problem:
                if self._worker.stopping.is_set():
                    raise HandoverError from problem
                if had_room is None:
                    fields = {"task": self._lease.id, "error": str(problem)}
                    log.warning("run waits for the database to take writes", extra=fields)
            # Twice, since the room may have come just after the refusal.
            if (has_room := await self._takes_messages()) and had_room:
                raise RunTooLargeError(NO_ROOM)
            had_room = has_room
            await asyncio.sleep(REFUSED_RETRY_SECONDS)

    async def _takes_messages(self) -> bool:
        try:
            await self._worker.database.ping()
        except WritesRefusedError:
            return False
        return True


Executor = Callable[[Run], Awaitable[Outcome]]
