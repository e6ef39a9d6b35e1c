"""Broadcast the changes of runs, and the model's text, to the requests that watch them."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy import Connection

from agentfolder.server.memory.request import Stage, request_memory
from agentfolder.server.memory.weights import SMALL_BYTES
from agentfolder.server.runs.events import Chunk
from agentfolder.server.runs.record import RunRecord, read_newer
from agentfolder.server.store import runs
from agentfolder.server.store.database import Database


@dataclass
class RunProgress:
    """The latest state of one run. Watchers read it at their own pace, so none can block it."""

    stored: RunRecord
    """An outline, so that no message is held while its run waits."""
    streamed: list[str] = field(default_factory=list)
    """The chunks of the response that the model is writing."""
    streamed_after: RunRecord | None = None
    """The run as it stood when that response began."""
    workers: int = 0
    watchers: dict[asyncio.Event, bool] = field(default_factory=dict)
    """Each with whether it wants chunks."""

    def update(self, stored: RunRecord) -> None:
        if stored.row.revision > self.stored.row.revision:
            self.stored = self.stored.extended(stored.row, stored.events[len(self.stored.events) :])
            for watcher in self.watchers:
                watcher.set()

    def write(self, chunk: Chunk) -> None:
        if chunk.first:
            self.streamed, self.streamed_after = [], self.stored
        self.streamed.append(chunk.text)
        for watcher, wants_chunks in self.watchers.items():
            if wants_chunks:
                watcher.set()


class RunBroadcaster:
    """Tells watchers of a run's changes: at once if it runs in this process, else by polling."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._runs: dict[str, RunProgress] = {}
        self._open = True

    def publish(self, stored: RunRecord) -> None:
        if progress := self._runs.get(stored.row.id):
            progress.update(stored)

    def shared(self, outline: RunRecord) -> RunRecord:
        """The same outline, as the run's watchers have it, so that they need no copy each."""
        progress = self._runs.get(outline.row.id)
        return progress.stored if progress and progress.stored.row == outline.row else outline

    def count_watchers(self, run_id: str) -> int:
        return len(progress.watchers) if (progress := self._runs.get(run_id)) else 0

    @contextmanager
    def working_on(self, stored: RunRecord) -> Iterator[RunProgress]:
        progress = self._progress(stored)
        progress.workers += 1
        try:
            yield progress
        finally:
            progress.workers -= 1
            self._forget_if_unused(progress)

    async def watch(self, since: RunRecord, *, chunks: bool) -> AsyncGenerator[RunRecord | Chunk]:
        """Yield the run's later states until `close`. A slow reader skips to the latest.

        The request gets each change once it has room for a copy.
        """
        progress, memory = self._progress(since), request_memory()
        changed = asyncio.Event()
        progress.watchers[changed] = chunks
        seen, streamed, sent = since, progress.streamed, 0
        try:
            while True:
                memory.release(Stage.REPLY)
                changed.clear()
                if streamed is not progress.streamed:
                    streamed, sent = progress.streamed, 0
                earlier, revision = progress.streamed_after, seen.row.revision
                if chunks and earlier and revision < earlier.row.revision:
                    await memory.reserve(Stage.REPLY, _copied_characters(earlier, seen))
                    yield (seen := earlier)
                elif chunks and sent < len(streamed):
                    start, sent = sent, len(streamed)
                    await memory.reserve(Stage.REPLY, size := sum(map(len, streamed[start:])))
                    yield Chunk("".join(streamed[start:sent]), first=start == 0)
                    if size > SMALL_BYTES:  # Whoever iterates keeps the last item.
                        yield Chunk("", first=False)
                elif revision < (latest := progress.stored).row.revision:
                    await memory.reserve(Stage.REPLY, _copied_characters(latest, seen))
                    yield (seen := latest)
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
        if known := {id: run.stored for id, run in self._runs.items() if not run.workers}:
            for stored in await self._database.transact(_read_changed, known):
                self.publish(stored)

    def _progress(self, stored: RunRecord) -> RunProgress:
        if (progress := self._runs.get(stored.row.id)) is None:
            progress = self._runs[stored.row.id] = RunProgress(stored.outline())
        progress.update(stored)
        return progress

    def _forget_if_unused(self, progress: RunProgress) -> None:
        if not progress.workers and not progress.watchers:
            del self._runs[progress.stored.row.id]


def _copied_characters(run: RunRecord, seen: RunRecord) -> int:
    """Of the texts that a reply may copy: the new ones, or at the run's end all."""
    events = run.events[len(seen.events) :] if run.row.state.is_active else run.events
    return sum(len(field) for each in events for field in vars(each).values() if type(field) is str)


def _read_changed(connection: Connection, known: dict[str, RunRecord]) -> list[RunRecord]:
    rows = runs.changed(connection, {id: run.row.revision for id, run in known.items()})
    return [read_newer(connection, known[row.id], row) for row in rows]
