"""A claimed run, as an executor sees it."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple, TypeVar

from a2a.types import Task, TaskState
from pydantic import BaseModel

from agentfolder.server.a2a_messages import agent_message
from agentfolder.server.conversation import Message, decode_conversation, encode_conversation
from agentfolder.server.runs.feed import Chunk, Progress
from agentfolder.server.runs.usage import RunUsage
from agentfolder.server.store import leases
from agentfolder.server.store.database import Database, DatabaseError
from agentfolder.server.store.leases import ClaimedRun
from agentfolder.server.store.records import StoredTask

Result = TypeVar("Result", bound=BaseModel)
RETRY_SECONDS = 0.5


class HandoverError(Exception):
    """The server is stopping, and leaves the next step to another."""


class Outcome(NamedTuple):
    state: TaskState
    """Terminal, or one that parks the task until its caller sends another message."""
    message: str = ""
    conversation: Sequence[Message] | None = None
    """What the conversation's next run starts from. None leaves it as it was."""
    error: str = "failed"
    """Why a run failed, as a word for programs."""


class Run:
    """After a crash or an answer, an executor starts over and finished steps give their results."""

    def __init__(
        self,
        claim: ClaimedRun,
        database: Database,
        progress: Progress,
        stopping: asyncio.Event,
        lease_seconds: float,
    ) -> None:
        self.task = Task()
        """Changes are stored with the next step that finishes, or with the outcome."""
        self.task.CopyFrom(claim.snapshot.task)
        self._claim = claim
        self._database = database
        self._progress = progress
        self._stopping = stopping
        self._lease_seconds = lease_seconds

    def conversation(self) -> list[Message]:
        return decode_conversation(self._claim.conversation)

    async def step(
        self, name: str, kind: type[Result], work: Callable[[], Awaitable[Result]]
    ) -> Result:
        """Do the work unless the journal has it. Names and results are part of the schema."""
        if (recorded := self._claim.steps.get(name)) is not None:
            return kind.model_validate(json.loads(recorded))
        if self._stopping.is_set():
            raise HandoverError
        result = await work()
        values = name, json.dumps(result.model_dump(exclude_defaults=True)), self.task
        await self._store(
            lambda: self._database.transact(leases.record, self._claim.lease, *values)
        )
        return result

    def stream(self, chunk: Chunk) -> None:
        self._progress.write(chunk)

    async def settle(self, outcome: Outcome) -> None:
        self.task.status.state = outcome.state
        if outcome.state == TaskState.TASK_STATE_FAILED:
            RunUsage(error=outcome.error).write_to(self.task)
        if outcome.message:
            self.task.status.message.CopyFrom(agent_message(self.task, outcome.message))
            if outcome.state == TaskState.TASK_STATE_INPUT_REQUIRED:
                self.task.history.append(self.task.status.message)
        stored = None if outcome.conversation is None else encode_conversation(outcome.conversation)
        await self._store(
            lambda: self._database.transact(leases.settle, self._claim, self.task, stored)
        )

    async def _store(self, write: Callable[[], Awaitable[StoredTask]]) -> None:
        """Outlast a short outage of the database, so that finished work is not lost to it."""
        deadline = time.monotonic() + self._lease_seconds
        while True:
            try:
                return self._progress.update(await write())
            except DatabaseError:
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(RETRY_SECONDS)


Executor = Callable[[Run], Awaitable[Outcome]]
