"""The row of a run, with its owner and its states."""

import time
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Row

DAY_MS = 86_400_000


class RunState(StrEnum):
    SUBMITTED = "submitted"
    WORKING = "working"
    INPUT_REQUIRED = "input_required"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELED = "canceled"
    REJECTED = "rejected"

    @property
    def is_active(self) -> bool:
        return self in (RunState.SUBMITTED, RunState.WORKING)

    @property
    def is_finished(self) -> bool:
        return not self.is_active and self is not RunState.INPUT_REQUIRED


ACTIVE = "('submitted', 'working')"
FINISHED = "('completed', 'failed', 'canceled', 'rejected')"
WAITS_FOR_APPROVAL = "state = 'input_required' AND waits_for = 'approval'"
OWNED = "agent = :agent AND owner = :owner"


class Owner(NamedTuple):
    """The owner of runs and conversations: one caller of one agent."""

    agent: str
    owner: str


class RunRow(NamedTuple):
    """A run as its table holds it. What happened in it is in its events."""

    id: str
    owner: Owner
    caller: str
    """The owner's name, for people."""
    context_id: str
    schedule: str
    """The name of the schedule that started it, if one did."""
    state: RunState
    event_count: int
    revision: int
    """Grows with every change of the run."""
    created_at: int
    updated_at: int


def as_run_row(row: Row[*tuple[Any, ...]]) -> RunRow:
    return RunRow(
        row.id,
        Owner(row.agent, row.owner),
        row.caller,
        row.context_id,
        row.schedule,
        RunState(row.state),
        row.event_count,
        row.revision,
        row.created_at,
        row.updated_at,
    )


def now_ms() -> int:
    return time.time_ns() // 1_000_000
