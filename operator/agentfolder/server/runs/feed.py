"""Follow runs as they change: at once where this process runs them, else by asking the store."""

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
class Progress:
    """The latest of one run. Watchers read it at their own pace, so a slow one holds nothing up."""

    snapshot: StoredTask
    draft: list[str] = field(default_factory=list)
    workers: int = 0
    watchers: dict[asyncio.Event, bool] = field(default_factory=dict)
    """Each with whether it wants the draft."""

    def update(self, snapshot: StoredTask) -> None:
        if snapshot.revision > self.snapshot.revision:
            self.snapshot = snapshot
            for watcher in self.watchers:
                watcher.set()

    def write(self, chunk: Chunk) -> None:
        if chunk.first:
            self.draft = []
        self.draft.append(chunk.text)
        for watcher, wants_draft in self.watchers.items():
            if wants_draft:
                watcher.set()


class Feed:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._runs: dict[str, Progress] = {}
        self._open = True

    def publish(self, snapshot: StoredTask) -> None:
        if progress := self._runs.get(snapshot.task.id):
            progress.update(snapshot)

    @contextmanager
    def working_on(self, snapshot: StoredTask) -> Iterator[Progress]:
        progress = self._progress(snapshot)
        progress.workers += 1
        try:
            yield progress
        finally:
            progress.workers -= 1
            self._forget_if_unused(progress)

    async def watch(self, since: StoredTask, *, drafts: bool) -> AsyncGenerator[Task | Chunk]:
        """Every later state that the reader is in time for, until the feed is closed."""
        progress = self._progress(since)
        changed = asyncio.Event()
        progress.watchers[changed] = drafts
        revision, draft, sent = since.revision, progress.draft, 0
        try:
            while True:
                changed.clear()
                if draft is not progress.draft:
                    draft, sent = progress.draft, 0
                if drafts and sent < len(draft):
                    chunk, sent = Chunk("".join(draft[sent:]), first=sent == 0), len(draft)
                    yield chunk
                elif revision < progress.snapshot.revision:
                    revision = progress.snapshot.revision
                    yield progress.snapshot.task
                elif self._open:
                    await changed.wait()
                else:
                    return
        finally:
            del progress.watchers[changed]
            self._forget_if_unused(progress)

    def close(self) -> None:
        """Let every watcher go, however far its run has come."""
        self._open = False
        for progress in self._runs.values():
            for watcher in progress.watchers:
                watcher.set()

    async def poll(self) -> None:
        """One query for all the watched runs that are queued or on other replicas."""
        revisions = {id: run.snapshot.revision for id, run in self._runs.items() if not run.workers}
        if revisions:
            for snapshot in await self._database.transact(tasks.changed, revisions):
                self.publish(snapshot)

    def _progress(self, snapshot: StoredTask) -> Progress:
        progress = self._runs.setdefault(snapshot.task.id, Progress(snapshot))
        progress.update(snapshot)
        return progress

    def _forget_if_unused(self, progress: Progress) -> None:
        if not progress.workers and not progress.watchers:
            del self._runs[progress.snapshot.task.id]
