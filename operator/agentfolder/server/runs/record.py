"""The record of a run: its row and its events, as the store holds them."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, TypeVar

from sqlalchemy import Connection

from agentfolder.server.runs.events import (
    EVENT_TYPES,
    Ended,
    InputRequest,
    RunEvent,
    Usage,
    decode_event,
)
from agentfolder.server.store import events, spending
from agentfolder.server.store.records import RunRow, RunState

Event = TypeVar("Event", bound=RunEvent)


class RunRecord(NamedTuple):
    row: RunRow
    events: tuple[RunEvent, ...]

    def all(self, event_type: type[Event]) -> list[Event]:
        return [event for event in self.events if isinstance(event, event_type)]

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
        last = self.events[-1] if self.row.state is RunState.INPUT_REQUIRED else None
        return last if isinstance(last, InputRequest) else None

    @property
    def end(self) -> Ended | None:
        last = self.events[-1] if self.row.state.is_finished else None
        return last if isinstance(last, Ended) else None


def read_record(connection: Connection, row: RunRow) -> RunRecord:
    return read_records(connection, [row])[0]


def read_records(
    connection: Connection, rows: Sequence[RunRow], without: Collection[type[RunEvent]] = ()
) -> list[RunRecord]:
    """Read the events of runs in one query, but for the types that the reader has no use for."""
    kinds = [kind for kind, event_type in EVENT_TYPES.items() if event_type not in without]
    found = events.read(connection, rows, kinds)
    return [RunRecord(row, _decoded(found.pop(row.id))) for row in rows]


def read_newer(connection: Connection, known: RunRecord, row: RunRow) -> RunRecord:
    """Bring a whole record up to its row, reading only the events that it lacks."""
    newer = events.read(connection, [row], EVENT_TYPES, start=len(known.events))[row.id]
    return RunRecord(row, known.events + _decoded(newer))


def write_events(connection: Connection, row: RunRow, latest: Sequence[RunEvent]) -> None:
    """Store the last events that the row counts, and add what they spent to the day's total."""
    for position, event in enumerate(latest, row.event_count - len(latest)):
        is_new = events.append(connection, row.id, position, event.as_row())
        if is_new and isinstance(event, Usage) and event.tokens:
            spending.add(connection, row.owner, event.tokens, event.cost)


def _decoded(rows: Iterable[events.EventRow]) -> tuple[RunEvent, ...]:
    return tuple(map(decode_event, rows))
