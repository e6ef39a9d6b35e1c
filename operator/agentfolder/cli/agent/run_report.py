"""What a task tells about its run. Other servers' metadata may use the same keys differently."""

import math
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple, Self

from agentfolder.a2a_client.reply import A2aReply, WaitingCall, from_protobuf
from agentfolder.typedefs import Json


class StepReport(NamedTuple):
    """One tool call. What has not happened yet, or the caller may not see, is None."""

    id: str
    tool: str
    ok: bool | None
    ms: int | None
    arguments: Any
    result: str | None
    approved_by: str | None


class RunReport(NamedTuple):
    id: str
    context_id: str | None
    caller: str | None
    schedule: str | None
    state: str
    """A2A's name, such as TASK_STATE_WORKING."""
    updated: datetime | None
    message: str | None
    """The question or the request for approval, or why the run failed."""
    error: str | None
    approval: WaitingCall | None
    tokens: int
    cost: float
    steps: list[StepReport]
    """Empty also if the caller may not see them."""
    steps_omitted: int
    hides_steps: bool

    @classmethod
    def of(cls, task: Json) -> Self:
        """Read a task, or a status update, which holds only the steps that have changed."""
        reply = A2aReply()
        reply.add_event({"task": task})
        metadata = from_protobuf(task.get("metadata") or {})
        return cls(
            id=str(reply.task_id or ""),
            context_id=reply.context_id,
            caller=_text(metadata, "caller"),
            schedule=_text(metadata, "schedule"),
            state=reply.state,
            updated=_time((task.get("status") or {}).get("timestamp")),
            message=reply.status_text or None,
            error=_text(metadata, "error"),
            approval=reply.approval,
            tokens=int(_number(metadata, "tokens")),
            cost=_number(metadata, "cost"),
            steps=_steps(metadata.get("steps")),
            steps_omitted=int(_number(metadata, "stepsOmitted")),
            hides_steps="steps" not in metadata,
        )

    @property
    def tools(self) -> list[str]:
        """The tool that waits for approval, then those that were called, each once."""
        waiting = [self.approval.tool] if self.approval else []
        return list(dict.fromkeys([*waiting, *(step.tool for step in self.steps)]))


def state_word(state: str) -> str:
    return state.removeprefix("TASK_STATE_").lower().replace("_", "-")


def _steps(listed: object) -> list[StepReport]:
    if not isinstance(listed, list):
        return []
    return [
        StepReport(
            id=step["id"],
            tool=step["tool"],
            ok=bool(step["ok"]) if "ok" in step else None,
            ms=int(_number(step, "ms")) if "ms" in step else None,
            arguments=step.get("arguments"),
            result=_text(step, "result"),
            approved_by=_text(step, "approvedBy"),
        )
        for step in listed
        if isinstance(step, dict) and _text(step, "id") and _text(step, "tool") is not None
    ]


def _text(fields: Json, key: str) -> str | None:
    return value if isinstance(value := fields.get(key), str) else None


def _number(fields: Json, key: str) -> float:
    value = fields.get(key)
    return value if isinstance(value, int | float) and 0 < value < math.inf else 0


def _time(timestamp: Any) -> datetime | None:
    with suppress(TypeError, ValueError, OverflowError):
        return datetime.fromisoformat(timestamp).astimezone(UTC)
    return None
