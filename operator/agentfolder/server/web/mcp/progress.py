"""Wait for a run, and send the progress notifications that keep a client waiting too."""

import itertools
from contextlib import aclosing

import anyio
from mcp.server.session import ServerSession

from agentfolder.server.runs.events import ToolStarted
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.runs.task_queue import TaskQueue

HEARTBEAT_SECONDS = 10


async def follow_with_progress(
    queue: TaskQueue, run: RunRecord, session: ServerSession, *, names: bool, seconds: float | None
) -> RunRecord:
    """The run once it ends or waits for input, the server stops, or the seconds have passed."""
    count = itertools.count(1)

    async def report(activity: str) -> None:
        await session.report_progress(next(count), message=activity)

    async def heartbeat() -> None:
        while True:
            await anyio.sleep(HEARTBEAT_SECONDS)
            await report("Still working")

    # This sends the response's headers, and names the conversation in case the stream is cut.
    await report(f"Working in conversation {run.row.context_id}")
    async with anyio.create_task_group() as group:
        group.start_soon(heartbeat)
        with anyio.move_on_after(seconds):
            async with aclosing(queue.follow(run, chunks=False)) as changes:
                async for change in changes:
                    if isinstance(change, RunRecord):
                        events, run = change.events[len(run.events) :], change
                        for event in events:
                            if names and isinstance(event, ToolStarted):
                                await report(f"Calling {event.tool}")
        group.cancel_scope.cancel()
    return run
