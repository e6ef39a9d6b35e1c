"""Record a tool call as the events of its run, within bounds."""

import re
import sys

from agentfolder.server.conversation import ToolResult
from agentfolder.server.runs.events import (
    Attached,
    ToolFinished,
    ToolStarted,
    Usage,
    is_portable,
    new_id,
)
from agentfolder.server.runs.run import Run
from agentfolder.server.store.records import now_ms
from agentfolder.server.tools import capped, storable

MAX_NAME_CHARACTERS = 128
MAX_DETAIL_CHARACTERS = 2000
DETAILED_STEPS = 200
"""Of later calls only the name, the outcome and the time are kept."""


async def record_start(
    run: Run, step: str, tool: str, arguments: str, approval: str, *, whole: bool
) -> ToolStarted:
    """Store that a call starts, before it can have any effect. Its texts are already redacted."""
    position = re.sub(r":[^/]*", "", step)
    attempt = len(run.starts_of(step)) + 1
    is_detailed = whole or len(run.all(ToolStarted)) < DETAILED_STEPS
    start = ToolStarted(
        id=position if attempt == 1 else f"{position}#{attempt}",
        step=step,
        tool=storable(tool[:MAX_NAME_CHARACTERS]),
        at=now_ms(),
        arguments=_cut(arguments, whole) if is_detailed else None,
        approval=approval,
    )
    await run.add_now(start)
    return start


def record_finish(run: Run, start: ToolStarted, result: ToolResult, *, whole: bool) -> ToolResult:
    """Add the events of a call's result, and return that result as the model gets it."""
    if result.ui is not None and not is_portable(result.ui, sys.float_info.max):
        text = "Nothing was shown: the data is nested too deeply, or a number is too large."
        result = ToolResult(text=text, is_error=True)
    if result.ui is not None:
        screen = {"data": result.ui, "mediaType": "application/a2ui+json"}
        run.add(Attached(id=new_id(), name="ui", content=screen))
    if result.files_read:
        run.add(Usage(files_read=result.files_read))
    detail = None if start.arguments is None else _cut(result.text, whole)
    ms = max(0, now_ms() - start.at)
    run.add(ToolFinished(id=start.id, ok=not result.is_error, ms=ms, result=detail))
    return result


def _cut(text: str, whole: bool) -> str:
    return storable(text if whole else capped(text, MAX_DETAIL_CHARACTERS))
