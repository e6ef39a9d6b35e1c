"""The answer in an A2A reply, read from the JSON of A2A 1.0."""

import json
import re
from typing import Any, NamedTuple

from agentfolder.typedefs import Json

COMPLETED = "TASK_STATE_COMPLETED"
INPUT_REQUIRED = "TASK_STATE_INPUT_REQUIRED"
ACTIVE_STATES = ("TASK_STATE_SUBMITTED", "TASK_STATE_WORKING")
USER = "ROLE_USER"

# A2A has no part for thoughts or tool calls, so frameworks mark them in metadata. Google's ADK
# writes `adk_thought: true` and `adk_type: function_call`, kagent the same under its own prefixes,
# and pydantic-ai `type: thinking`.
THOUGHTS = frozenset({"thought", "thinking", "reasoning"})
TOOL_CALLS = frozenset({"function_call", "function_response"})
# Not any prefix: `enable_thinking: true` marks no thought.
KEY_PREFIX = re.compile(r"^(adk_|kagent_|is_|.*[./])")


class WaitingCall(NamedTuple):
    """A tool call that waits for approval."""

    id: str
    """The approval's id, which an answer must name."""
    tool: str
    arguments: Any
    """An object, or its JSON as a string where protobuf could not hold it exactly."""
    notice: str = ""
    """What the request says besides, such as that the call may already have taken effect."""


class A2aReply:
    """An agent's reply to one message, built up from events or polled tasks."""

    def __init__(self, earlier: dict[str, str] | None = None) -> None:
        """`earlier` are the artifacts that the task had when it asked a question."""
        self._earlier = earlier or {}
        self.state = ACTIVE_STATES[0]
        self.task_id: str | None = None
        self.context_id: str | None = None
        self.artifacts = dict(self._earlier)
        """The text of each artifact, by its id."""
        self.status_text = ""
        """The text of the latest status, or of a message that came without a task."""
        self.approval: WaitingCall | None = None
        """The call that the task waits with, if it waits for an approval."""
        self._last_message = ""
        self._last_tool_call = ""
        self._thought_artifacts: set[str] = set()

    @property
    def answer(self) -> str:
        texts = (text.rstrip("\n") for text in [*self._new_texts(), self.final_text])
        return "\n\n".join(filter(None, dict.fromkeys(texts)))

    @property
    def final_text(self) -> str:
        """What the agent says beyond its artifacts: a remark, a question or the whole answer."""
        texts = self._new_texts()
        if self.status_text:
            repeated = self.status_text.strip() in map(str.strip, [*texts, "".join(texts)])
            return "" if repeated else self.status_text
        if self.state == COMPLETED and any(map(str.strip, texts)):
            return ""
        if self.state == COMPLETED:
            return self._last_message or self._last_tool_call
        # ADK asks for approval with a tool call and no text.
        return self._last_tool_call or self._last_message

    def add_event(self, event: Json) -> None:
        """Add an event. Raises AttributeError or TypeError if it is not in the form of A2A."""
        if message := event.get("message"):
            self.context_id = message.get("contextId") or self.context_id
            self._add_status({"state": COMPLETED, "message": message})
        elif update := event.get("artifactUpdate"):
            self._add_artifact(update.get("artifact") or {}, append=bool(update.get("append")))
        elif task := event.get("task") or event.get("statusUpdate"):
            self.context_id = task.get("contextId") or self.context_id
            self.task_id = task.get("taskId") or task.get("id")
            for message in _latest_exchange(task.get("history") or []):
                self._add_message(message)
            for number, artifact in enumerate(task.get("artifacts") or []):
                self._add_artifact({"artifactId": f"#{number}"} | artifact, append=False)
            self._add_status(task.get("status") or {})

    def _new_texts(self) -> list[str]:
        return [text for key, text in self.artifacts.items() if text != self._earlier.get(key)]

    def _add_status(self, status: Json) -> None:
        self.state = str(status.get("state", self.state))
        message = status.get("message") or {}
        self.status_text = self._add_message(message)
        self.approval = None
        for part in message.get("parts") or []:
            if self.state == INPUT_REQUIRED and (call := _waiting_call(part)):
                self.approval = call

    def _add_message(self, message: Json) -> str:
        if message.get("role") == USER or _metadata_flags(message) & THOUGHTS:
            return ""
        if (text := self._extend("", message)).strip():
            self._last_message, self._last_tool_call = text, ""
            return text
        return ""

    def _add_artifact(self, artifact: Json, *, append: bool) -> None:
        key = artifact.get("artifactId", "")
        if _metadata_flags(artifact) & THOUGHTS:
            self._thought_artifacts.add(key)
        elif not append:
            self._thought_artifacts.discard(key)
        if key not in self._thought_artifacts:
            before = self.artifacts.get(key, "") if append else ""
            self.artifacts[key] = self._extend(before, artifact)

    def _extend(self, text: str, holder: Json) -> str:
        """Add the parts of a message or an artifact. Text may arrive cut at any character."""
        parts = holder.get("parts") or []
        has_text = any("text" in part for part in parts)
        for part in parts:
            flags = _metadata_flags(part)
            # The text beside a request for approval already shows its call.
            if flags & THOUGHTS or (has_text and _waiting_call(part)):
                continue
            if "text" in part:
                text += part["text"]
            elif flags & TOOL_CALLS:
                self._last_tool_call = _describe(part)
            else:
                text += "\n" if text and not text.endswith("\n") else ""
                text += f"{_describe(part)}\n"
        return text


def data_as_json(data: Any) -> str:
    """A data part as JSON, with whole numbers written as integers.

    Protobuf knows only floats, and a model would take order 7.0 for a fraction.
    """
    return json.dumps(from_protobuf(data), ensure_ascii=False)


def from_protobuf(data: Any) -> Any:
    """JSON data with whole numbers as integers, and sorted keys, since protobuf shuffles them."""
    return json.loads(json.dumps(data, sort_keys=True), parse_float=_whole_if_exact)


def _whole_if_exact(text: str) -> float:
    return int(text.removesuffix(".0")) if text.endswith(".0") else float(text)


def _waiting_call(part: Json) -> WaitingCall | None:
    match part.get("data"):
        case {"approval": {"id": str(id), "tool": str(tool)} as approval}:
            arguments = from_protobuf(approval.get("arguments", {}))
            return WaitingCall(id, tool, arguments, str(approval.get("notice", "")))
    return None


def _latest_exchange(history: list[Json]) -> list[Json]:
    """A history without the answers to earlier messages, if the user wrote more than one."""
    asked = [number for number, message in enumerate(history) if message.get("role") == USER]
    return history[asked[-1] :] if len(asked) > 1 else history


def _describe(part: Json) -> str:
    if "data" in part:
        return data_as_json(part["data"])
    return f"[file: {part.get('url') or part.get('filename') or 'unnamed'}]"


def _metadata_flags(item: Json) -> set[str]:
    """The flags that are set in an item's metadata, and the type that it gives."""
    flags = set()
    for key, value in (item.get("metadata") or {}).items():
        name = KEY_PREFIX.sub("", key)
        if value is True or value == "true":
            flags.add(name)
        elif name in ("type", "kind") and isinstance(value, str):
            flags.add(value)
    return flags
