"""A run's tool calls, in the JSON in which callers see them."""

import json
from typing import Any

from agentfolder.api.agent import StepDetail
from agentfolder.server.runs.events import ApprovalAnswered, ToolFinished, ToolStarted, is_portable
from agentfolder.server.runs.record import RunRecord
from agentfolder.typedefs import Json

MAX_LISTED_STEPS = 1000
# Many clients read every number as a float, which holds no larger integer exactly.
LARGEST_EXACT = 2**53


def steps_of(run: RunRecord, detail: StepDetail) -> list[Json]:
    if detail == "none":
        return []
    finished = {event.id: event for event in run.all(ToolFinished)}
    approvers = {event.id: event.by for event in run.all(ApprovalAnswered)}
    latest = {event.step: event for event in run.all(ToolStarted)}
    steps = []
    for start in run.all(ToolStarted):
        end = finished.get(start.id)
        if end is None and (run.row.state.is_finished or latest[start.step] is not start):
            end = ToolFinished(id=start.id, ok=False, ms=0, result="The call was cut off.")
        step: Json = {"id": start.id, "tool": start.tool}
        if end:
            step |= {"ok": end.ok, "ms": end.ms}
        if detail == "full":
            step |= _details(start, end, approvers.get(start.approval))
        steps.append(step)
    return steps


def exact_arguments(text: str) -> Any:
    """A call's arguments as an object, or as their text if a client might read them otherwise."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return value if isinstance(value, dict) and is_portable(value, LARGEST_EXACT) else text


def _details(start: ToolStarted, end: ToolFinished | None, approver: str | None) -> Json:
    details = {
        "arguments": start.arguments and exact_arguments(start.arguments),
        "result": end.result if end else None,
        "approvedBy": approver,
    }
    return {name: value for name, value in details.items() if value is not None}
