"""The record of a run: its row and its events, as the store holds them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar, cast

from sqlalchemy import Connection

from agentfolder.server.runs.events import (
    Ended,
    InputRequest,
    MessageReceived,
    RunEvent,
    Usage,
    decode_event,
)
from agentfolder.server.store import events, spending
from agentfolder.server.store.records import RunRow, RunState

Event = TypeVar("Event", bound=RunEvent)
SMALL_TEXT_CHARACTERS = 4096


class MessageOutline(MessageReceived, frozen=True):
    """A caller's message without its text and data, which stay in the database."""


def outline_of(event: RunEvent) -> RunEvent:
    """The event itself, unless it is a message that may be large."""
    if not isinstance(event, MessageReceived):
        return event
    if len(event.text) <= SMALL_TEXT_CHARACTERS and not (event.metadata or event.sent):
        return event
    return MessageOutline.model_validate(vars(event) | {"text": "", "metadata": {}, "sent": {}})


class RunRecord(NamedTuple):
    row: RunRow
    events: tuple[RunEvent, ...]

    def all(self, event_type: type[Event]) -> list[Event]:
        """The events of a type. Outlines are messages too. `isinstance` is slow on models."""
        return cast(list[Event], [event for event in self.events if event.kind == event_type.kind])

    def count_outlines(self) -> int:
        return sum(type(event) is MessageOutline for event in self.events)

    def outline(self) -> "RunRecord":
        """The record as those who wait for the run keep it."""
        return RunRecord(self.row, tuple(map(outline_of, self.events)))

    def extended(self, row: RunRow, newer: Iterable[RunEvent]) -> "RunRecord":
        """This outline, brought up to a later row. Only the newer events are looked at."""
        return RunRecord(row, self.events + tuple(map(outline_of, newer)))

    @property
    def usage(self) -> Usage:
        """What the run has used so far, subagents included."""
        used = self.all(Usage)
        return Usage(
            tokens=sum(each.tokens for each in used),
            output_tokens=sum(each.output_tokens for each in used),
            cost=sum(each.cost for each in used),
            files_read=tuple(path for each in used for path in each.files_read),
        )

    @property
    def waits_for(self) -> InputRequest | None:
        last = (
            self.events[-1] if self.events and self.row.state is RunState.INPUT_REQUIRED else None
        )
        return last if isinstance(last, InputRequest) else None

    @property
    def end(self) -> Ended | None:
        last = self.events[-1] if self.events and self.row.state.is_finished else None
        return last if isinstance(last, Ended) else None


def read_record(connection: Connection, row: RunRow) -> RunRecord:
    return read_records(connection, [row])[0]


def read_records(connection: Connection, rows: Sequence[RunRow]) -> list[RunRecord]:
    """Read the events of runs in one query."""
    found = events.read(connection, rows)
    return [RunRecord(row, _decoded(found.pop(row.id))) for row in rows]


def read_newer(connection: Connection, known: RunRecord, row: RunRow) -> RunRecord:
    """Bring an outline up to its row, reading only the events that it lacks."""
    newer = events.read(connection, [row], start=len(known.events))[row.id]
    return known.extended(row, _decoded(newer))


def write_events(connection: Connection, row: RunRow, latest: Sequence[RunEvent]) -> None:
    """Store the last events that the row counts, and add what they spent to the day's total."""
    start = row.event_count - len(latest)
    new = events.append(connection, row.id, start, [event.as_row() for event in latest])
    for position, event in enumerate(latest, start):
        if position in new and isinstance(event, Usage) and event.tokens:
            spending.add(connection, row.owner, event.tokens, event.cost)


def _decoded(rows: Iterable[events.EventRow]) -> tuple[RunEvent, ...]:
    return tuple(map(decode_event, rows))
