"""A claimed run, and the interface of the executor that works on it."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple, TypeVar

from a2a.types import Task, TaskState
from pydantic import BaseModel

from agentfolder.server.a2a_messages import agent_message
from agentfolder.server.conversation import Message, decode_conversation, encode_conversation
from agentfolder.server.runs.broadcaster import Chunk, RunProgress
from agentfolder.server.runs.task_metadata import TaskMetadata
from agentfolder.server.store import leases
from agentfolder.server.store.database import Database, DatabaseError
from agentfolder.server.store.leases import ClaimedRun
from agentfolder.server.store.records import StoredTask

Result = TypeVar("Result", bound=BaseModel)
RETRY_SECONDS = 0.5


class HandoverError(Exception):
    """The server is stopping, and leaves the run's next step to another worker."""


class Outcome(NamedTuple):
    """How an executor's work on a run ended."""

    state: TaskState
    """Terminal, or interrupted: the task then waits for its caller's next message."""
    message: str = ""
    conversation: Sequence[Message] | None = None
    """What the conversation's next run starts from. None leaves it as it was."""
    error: str = "failed"
    """The machine-readable reason of a failure."""


class Run:
    """A task that a worker has claimed, with the journal of its finished steps.

    After a crash or a user's answer the executor starts over, and finished steps are replayed.
    """

    def __init__(
        self,
        claim: ClaimedRun,
        database: Database,
        progress: RunProgress,
        stopping: asyncio.Event,
        lease_seconds: float,
    ) -> None:
        self.task = Task()
        """Changes are stored with the next step that finishes, or with the outcome."""
        self.task.CopyFrom(claim.stored.task)
        self._claim = claim
        self._database = database
        self._progress = progress
        self._stopping = stopping
        self._lease_seconds = lease_seconds

    def conversation(self) -> list[Message]:
        return decode_conversation(self._claim.conversation)

    async def step(
        self, name: str, result_type: type[Result], work: Callable[[], Awaitable[Result]]
    ) -> Result:
        """Do the work unless the journal has it. Names and results are part of the schema."""
        if (recorded := self._claim.steps.get(name)) is not None:
            return result_type.model_validate(json.loads(recorded))
        if self._stopping.is_set():
            raise HandoverError
        result = await work()
        values = name, json.dumps(result.model_dump(exclude_defaults=True)), self.task
        await self._store(
            lambda: self._database.transact(leases.record_step, self._claim.lease, *values)
        )
        return result

    def stream(self, chunk: Chunk) -> None:
        self._progress.write(chunk)

    async def record_outcome(self, outcome: Outcome) -> None:
        self.task.status.state = outcome.state
        if outcome.state == TaskState.TASK_STATE_FAILED:
            TaskMetadata(error=outcome.error).write_to(self.task)
        if outcome.message:
            self.task.status.message.CopyFrom(agent_message(self.task, outcome.message))
            if outcome.state == TaskState.TASK_STATE_INPUT_REQUIRED:
                self.task.history.append(self.task.status.message)
        messages = outcome.conversation
        encoded = None if messages is None else encode_conversation(messages)
        await self._store(
            lambda: self._database.transact(leases.record_outcome, self._claim, self.task, encoded)
        )

    async def _store(self, write: Callable[[], Awaitable[StoredTask]]) -> None:
        """Write, retrying through a short outage of the database so as to lose no work."""
        deadline = time.monotonic() + self._lease_seconds
        while True:
            try:
                return self._progress.update(await write())
            except DatabaseError:
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(RETRY_SECONDS)


Executor = Callable[[Run], Awaitable[Outcome]]
