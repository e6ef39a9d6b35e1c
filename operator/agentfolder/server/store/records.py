"""Convert between the rows of runs and A2A tasks."""

import json
import time
from typing import Any, NamedTuple

from a2a.types import Task, TaskState
from google.protobuf.json_format import MessageToDict, Parse
from sqlalchemy import Row

ACTIVE = "('submitted', 'working')"
FINISHED = "('completed', 'failed', 'canceled', 'rejected')"
STATUS = "state, updated_at, revision"
# More than protobuf can copy, so that whatever was stored can be read.
MAX_DEPTH = 200


class Owner(NamedTuple):
    """The owner of tasks and conversations: one bearer token of one agent."""

    agent: str
    owner: str


class StoredTask(NamedTuple):
    """An A2A task as the database holds it."""

    task: Task
    revision: int
    """Grows with every change of the task."""


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def encode(task: Task) -> str:
    return json.dumps(MessageToDict(task), separators=(",", ":"))


def decode(row: Row[Any]) -> StoredTask:
    task = Parse(row.task, Task(), ignore_unknown_fields=True, max_recursion_depth=MAX_DEPTH)
    return as_stored(task, row)


def as_stored(task: Task, row: Row[Any]) -> StoredTask:
    """A copy of the task with the row's STATUS columns, so that a claim need not rewrite it."""
    stored = Task()
    stored.CopyFrom(task)
    stored.status.state = TaskState.Value(f"TASK_STATE_{row.state.upper()}")
    stored.status.timestamp.FromMilliseconds(row.updated_at)
    return StoredTask(stored, row.revision)
