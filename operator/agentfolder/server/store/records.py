"""A run's row as the rest of the server sees it."""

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
DEEPEST = 200


class Caller(NamedTuple):
    """Whose tasks and conversations these are."""

    agent: str
    owner: str


class StoredTask(NamedTuple):
    task: Task
    revision: int
    """Grows with every change of the task."""


def now() -> int:
    return time.time_ns() // 1_000_000


def encode(task: Task) -> str:
    return json.dumps(MessageToDict(task), separators=(",", ":"))


def decode(row: Row[Any]) -> StoredTask:
    task = Parse(row.task, Task(), ignore_unknown_fields=True, max_recursion_depth=DEEPEST)
    return as_stored(task, row)


def as_stored(task: Task, row: Row[Any]) -> StoredTask:
    """The STATUS columns rule over the task's own, so that a claim need not rewrite the task."""
    stored = Task()
    stored.CopyFrom(task)
    stored.status.state = TaskState.Value(f"TASK_STATE_{row.state.upper()}")
    stored.status.timestamp.FromMilliseconds(row.updated_at)
    return StoredTask(stored, row.revision)
