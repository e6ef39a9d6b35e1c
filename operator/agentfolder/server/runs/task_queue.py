"""The durable queue of tasks, as the HTTP handlers use it."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from a2a.types import Message, Task
from a2a.utils.constants import INTERRUPTED_TASK_STATES, TERMINAL_TASK_STATES
from google.protobuf.json_format import MessageToDict, ParseDict

from agentfolder.server import conversation
from agentfolder.server.a2a_messages import new_task
from agentfolder.server.conversation import encode_conversation
from agentfolder.server.redaction import Redactor
from agentfolder.server.runs.broadcaster import Chunk, TaskBroadcaster
from agentfolder.server.runs.workers import RunWorkers
from agentfolder.server.store import tasks
from agentfolder.server.store.database import Database
from agentfolder.server.store.records import Owner, StoredTask
from agentfolder.server.telemetry import Telemetry

TERMINAL_OR_INTERRUPTED = TERMINAL_TASK_STATES | INTERRUPTED_TASK_STATES


class TaskQueue:
    """Submits, cancels and follows tasks. It wakes this process's workers, if there are any."""

    def __init__(
        self,
        database: Database,
        broadcaster: TaskBroadcaster,
        workers: RunWorkers | None,
        telemetry: Telemetry,
        redact: Redactor,
    ) -> None:
        self.database = database
        self._broadcaster = broadcaster
        self._workers = workers
        self._telemetry = telemetry
        self._redact = redact

    async def send(
        self,
        caller: Owner,
        message: Message,
        *,
        history: Sequence[conversation.Message] = (),
        traceparent: str = "",
    ) -> StoredTask:
        """Start a task, or answer the one that the message names."""
        message = self._redacted(message)
        if message.task_id:
            stored = await self.database.transact(tasks.answer, caller, message)
        else:
            earlier = [m.model_copy(update={"text": self._redact(m.text)}) for m in history]
            stored = await self.database.transact(
                tasks.submit, caller, new_task(message), encode_conversation(earlier), traceparent
            )
        self._broadcaster.publish(stored)
        if self._workers:
            self._workers.wake()
        return stored

    async def cancel(self, caller: Owner, task_id: str) -> Task:
        stored = await self.database.transact(tasks.cancel, caller, task_id)
        self._broadcaster.publish(stored)
        self._telemetry.runs.labels("canceled").inc()
        if self._workers:
            self._workers.interrupt(task_id)
        return stored.task

    async def follow(self, since: StoredTask, *, chunks: bool) -> AsyncGenerator[Task | Chunk]:
        """Yield the task's changes until it ends or waits for input, or the server stops."""
        async with aclosing(self._broadcaster.watch(since, chunks=chunks)) as changes:
            async for change in changes:
                yield change
                if isinstance(change, Task) and change.status.state in TERMINAL_OR_INTERRUPTED:
                    return

    def _redacted(self, message: Message) -> Message:
        fields = MessageToDict(message)
        content = {name: fields[name] for name in fields.keys() & {"parts", "metadata"}}
        redacted = self._redact.within(content)
        return message if redacted == content else ParseDict(fields | redacted, Message())
