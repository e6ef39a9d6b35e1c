"""Broadcast the changes of tasks, and the model's text, to the requests that watch them."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from a2a.types import Task

from agentfolder.server.store import tasks
from agentfolder.server.store.database import Database
from agentfolder.server.store.records import StoredTask


class Chunk(NamedTuple):
    """Text that the model is still writing. It is never stored."""

    text: str
    first: bool
    """It starts a new response, which replaces the text so far."""


@dataclass
class RunProgress:
    """The latest state of one run. Watchers read it at their own pace, so none can block it."""

    stored: StoredTask
    streamed: list[str] = field(default_factory=list)
    """The chunks of the response that the model is writing."""
    workers: int = 0
    watchers: dict[asyncio.Event, bool] = field(default_factory=dict)
    """Each with whether it wants chunks."""

    def update(self, stored: StoredTask) -> None:
        if stored.revision > self.stored.revision:
            self.stored = stored
            for watcher in self.watchers:
                watcher.set()

    def write(self, chunk: Chunk) -> None:
        if chunk.first:
            self.streamed = []
        self.streamed.append(chunk.text)
        for watcher, wants_chunks in self.watchers.items():
            if wants_chunks:
                watcher.set()


class TaskBroadcaster:
    """Tells watchers of a task's changes: at once if it runs in this process, else by polling."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._runs: dict[str, RunProgress] = {}
        self._open = True

    def publish(self, stored: StoredTask) -> None:
        if progress := self._runs.get(stored.task.id):
            progress.update(stored)

    @contextmanager
    def working_on(self, stored: StoredTask) -> Iterator[RunProgress]:
        progress = self._progress(stored)
        progress.workers += 1
        try:
            yield progress
        finally:
            progress.workers -= 1
            self._forget_if_unused(progress)

    async def watch(self, since: StoredTask, *, chunks: bool) -> AsyncGenerator[Task | Chunk]:
        """Yield the task's later states until `close`. A slow reader skips to the latest."""
        progress = self._progress(since)
        changed = asyncio.Event()
        progress.watchers[changed] = chunks
        revision, streamed, sent = since.revision, progress.streamed, 0
        try:
            while True:
                changed.clear()
                if streamed is not progress.streamed:
                    streamed, sent = progress.streamed, 0
                if chunks and sent < len(streamed):
                    chunk, sent = Chunk("".join(streamed[sent:]), first=sent == 0), len(streamed)
                    yield chunk
                elif revision < progress.stored.revision:
                    revision = progress.stored.revision
                    yield progress.stored.task
                elif self._open:
                    await changed.wait()
                else:
                    return
        finally:
            del progress.watchers[changed]
            self._forget_if_unused(progress)

    def close(self) -> None:
        """End every watch, however far its run has come."""
        self._open = False
        for progress in self._runs.values():
            for watcher in progress.watchers:
                watcher.set()

    async def poll(self) -> None:
        """Read the changes of the watched runs that are queued or on other replicas, together."""
        revisions = {id: run.stored.revision for id, run in self._runs.items() if not run.workers}
        if revisions:
            for stored in await self._database.transact(tasks.changed, revisions):
                self.publish(stored)

    def _progress(self, stored: StoredTask) -> RunProgress:
        progress = self._runs.setdefault(stored.task.id, RunProgress(stored))
        progress.update(stored)
        return progress

    def _forget_if_unused(self, progress: RunProgress) -> None:
        if not progress.workers and not progress.watchers:
            del self._runs[progress.stored.task.id]
