"""Read runs for a request: only what it will show, and no more than it has room for."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from itertools import accumulate
from typing import Concatenate, NamedTuple, ParamSpec, TypeVar

from sqlalchemy import Connection

from agentfolder.server.memory.request import Stage, request_memory
from agentfolder.server.memory.weights import SMALL_BYTES, weight_of
from agentfolder.server.runs.events import (
    EVENT_TYPES,
    ApprovalRequested,
    Attached,
    Ended,
    MessageReceived,
    QuestionAsked,
    RunEvent,
    TextWritten,
    decode_event,
)
from agentfolder.server.runs.record import RunRecord, outline_of
from agentfolder.server.store import events
from agentfolder.server.store.events import EventRow, ListedEvent
from agentfolder.server.store.records import RunRow, RunState

P = ParamSpec("P")
T = TypeVar("T")

PAGE_BYTES = 4 << 20
PAGE_EVENTS = 2500
"""A page ends before the run that would take it past either, unless that is its first."""

_HISTORY = {each.kind for each in (MessageReceived, TextWritten, QuestionAsked, ApprovalRequested)}


class RoomNeededError(Exception):
    """The transaction can be run again once the request may hold this weight."""

    def __init__(self, weight: int) -> None:
        self.weight = weight


class EventSelection(NamedTuple):
    """The events of a run that a reply needs."""

    history: int | None = None
    """How many of the latest messages, from either side. None is all."""
    artifacts: bool = True
    without: Collection[type[RunEvent]] = ()

    @classmethod
    def only(cls, *wanted: type[RunEvent]) -> "EventSelection":
        return cls(without=[each for each in EVENT_TYPES.values() if each not in wanted])

    def kinds(self, row: RunRow) -> set[str]:
        unread = [*self.without]
        if self.history == 0:
            unread += [MessageReceived, TextWritten]
        if not self.artifacts:  # The end of a completed run has nothing but its answer.
            unread += [Attached, Ended] if row.state is RunState.COMPLETED else [Attached]
        return EVENT_TYPES.keys() - {each.kind for each in unread}

    def among(self, row: RunRow, listed: Sequence[ListedEvent]) -> list[ListedEvent]:
        kinds = self.kinds(row)
        wanted = [event for event in listed if event.kind in kinds]
        if self.history is None:
            return wanted
        # The last message may be the request that the run waits for, and who sees the run depends
        # on its approvals.
        older = [event for event in wanted if event.kind in _HISTORY][: -max(self.history, 1)]
        unread = {event.position for event in older if event.kind != ApprovalRequested.kind}
        return [event for event in wanted if event.position not in unread]


WHOLE_RUN = EventSelection()


class RunReader(NamedTuple):
    """A transaction of a request. Its methods raise RoomNeededError."""

    connection: Connection
    room: int
    """The weight that the request may hold."""

    def require(self, weight: int) -> None:
        if weight > self.room:
            raise RoomNeededError(weight)

    def record(self, row: RunRow, selection: EventSelection) -> RunRecord:
        return self.page([row], lambda _: selection)[0]

    def page(
        self, rows: Sequence[RunRow], select: Callable[[RunRow], EventSelection]
    ) -> list[RunRecord]:
        """The records of as many of the first rows as a page holds."""
        rows = rows[: _fitting([row.event_count for row in rows], PAGE_EVENTS)]
        kinds = {kind for row in rows for kind in select(row).kinds(row)}
        listed = events.listing(self.connection, rows, kinds)
        wanted = [select(row).among(row, listed[row.id]) for row in rows]
        return [
            RunRecord(row, tuple(map(decode_event, stored)))
            for row, stored in zip(rows, self._read(wanted), strict=False)
        ]

    def outline(self, row: RunRow) -> RunRecord:
        """The run without the content of large messages, of which it holds one at a time."""
        listed = events.listing(self.connection, [row], EVENT_TYPES)[row.id]
        large = {e.position for e in listed if e.kind == MessageReceived.kind and e.body is None}
        self.require(max((e.size for e in listed), default=0))
        rest = iter(self._read([[e for e in listed if e.position not in large]])[0])
        stored = (self._stored(e) if e.position in large else next(rest) for e in listed)
        return RunRecord(row, tuple(outline_of(decode_event(each)) for each in stored))

    def weight_of_messages(self, row: RunRow) -> int:
        listed = events.listing(self.connection, [row], [MessageReceived.kind])[row.id]
        return sum(weight_of(self._stored(event).body.encode()) for event in listed)

    def _stored(self, event: ListedEvent) -> EventRow:
        return events.complete(self.connection, [[event]])[0][0]

    def _read(self, runs: Sequence[Sequence[ListedEvent]]) -> list[list[EventRow]]:
        """The events of the first runs. Their weight is known only once they are read."""
        sizes = [sum(event.size for event in run) for run in runs]
        stored = events.complete(self.connection, runs[: self._admitted(sizes)])
        weights = [sum(weight_of(event.body.encode()) for event in run) for run in stored]
        return stored[: self._admitted(weights)]

    def _admitted(self, weights: Sequence[int]) -> int:
        count = _fitting(weights, PAGE_BYTES)
        self.require(sum(weights[:count]))
        return count


async def read_in_turn(
    transact: Callable[[Callable[[Connection], T]], Awaitable[T]],
    work: Callable[Concatenate[RunReader, P], T],
    *args: P.args,
    **kwargs: P.kwargs,
) -> T:
    """Run a transaction for the current request, which first waits for room if it reads much."""
    memory = request_memory()

    def with_reader(connection: Connection) -> T:
        return work(RunReader(connection, memory.room(Stage.REPLY)), *args, **kwargs)

    while True:
        try:
            result = await transact(with_reader)
        except RoomNeededError as needed:
            weight = needed.weight
        else:
            await memory.wait_to_compute(Stage.REPLY)
            return result
        # With some to spare, since weight exceeds size, and a run grows while the request waits.
        await memory.reserve(Stage.REPLY, weight + weight // 8 + SMALL_BYTES)


def _fitting(amounts: Sequence[int], limit: int) -> int:
    """How many of the first amounts stay within the limit together: at least one."""
    return max(1, sum(total <= limit for total in accumulate(amounts)))
