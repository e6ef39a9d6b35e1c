"""Stream the views of a run while it is active, each as its difference from the one before."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import aclosing
from itertools import chain, repeat
from typing import Any

from agentfolder.server.runs.events import Chunk, TextWritten
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.runs.task_queue import TaskQueue
from agentfolder.server.web.ui.views import RunViewer
from agentfolder.server.web.waiting import END_OF_EVENT

MIN_PAUSE_SECONDS = 0.05
PAUSE_FOR_EACH_SECOND_OF_WORK = 4
"""A long text is rendered less often, so that one stream takes a fifth of a processor at most."""


async def stream_views(
    queue: TaskQueue, viewer: RunViewer, run: RunRecord, *, chunks: bool
) -> AsyncIterator[str | bytes]:
    """`run` is an outline. Only the first view has its large messages, which never change."""
    yield json.dumps(await viewer.view(await queue.filled_in(run)))
    yield END_OF_EVENT
    if not run.row.state.is_active or queue.has_many_watchers(run):
        return
    sent, writing, outlined = await viewer.view(run), "", run.count_outlines()
    async with aclosing(queue.follow(run, chunks=chunks)) as changes:
        async for change in changes:
            run, writing = _after(change, run, writing)
            if run.count_outlines() > outlined or queue.has_many_watchers(run):
                return  # The page asks again, and gets the whole run.
            started = time.monotonic()
            view = await viewer.view(run, writing)
            pause = (time.monotonic() - started) * PAUSE_FOR_EACH_SECOND_OF_WORK
            if view != sent:
                yield json.dumps(_difference(sent, view))
                sent = view
            if isinstance(change, Chunk):  # What is written meanwhile comes as one chunk.
                await asyncio.sleep(max(pause, MIN_PAUSE_SECONDS))


def _after(change: RunRecord | Chunk, run: RunRecord, writing: str) -> tuple[RunRecord, str]:
    """The run, and the text that is not yet among its events."""
    if isinstance(change, Chunk):
        return run, change.text if change.first else writing + change.text
    is_stored = len(change.all(TextWritten)) > len(run.all(TextWritten))
    return change, writing if change.row.state.is_active and not is_stored else ""


def _difference(old: Any, new: Any) -> Any:
    """The new value, with null in place of each part that the old one has too."""
    if old == new:
        return None
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: _difference(old.get(name), value) for name, value in new.items()}
    if isinstance(old, list) and isinstance(new, list):
        return list(map(_difference, chain(old, repeat(None)), new))
    return new
