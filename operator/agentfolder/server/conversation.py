"""What passes between the run loop, a model and the tools, free of any provider's wire format."""

import json
from typing import Any, Literal

from pydantic import BaseModel

Json = dict[str, Any]


class ToolSpec(BaseModel, frozen=True):
    name: str
    description: str
    parameters: Json
    """A JSON Schema."""


class ToolCall(BaseModel, frozen=True):
    id: str
    name: str
    arguments: str
    """As the model wrote them, which need not be JSON."""

    def parsed_arguments(self) -> Json:
        """Raises ValueError, with a clause for the model."""
        try:
            value = json.loads(self.arguments.strip() or "{}")
            # Python also reads NaN, infinity and half a surrogate pair, which nothing can pass on.
            json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
        except (ValueError, RecursionError):
            raise ValueError("they are not valid JSON") from None
        if not isinstance(value, dict):
            raise ValueError("they must be a JSON object")
        return value


class ToolResult(BaseModel, frozen=True):
    text: str
    is_error: bool = False
    question: bool = False
    """`text` is for the user: the run parks, and their next message becomes the result."""
    ui: Json | None = None
    """Sent to the client as the artifact `ui`."""
    files_read: tuple[str, ...] = ()


class Message(BaseModel, frozen=True):
    role: Literal["user", "assistant", "tool"]
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    """The call that a tool message answers."""
    is_error: bool = False
    reasoning: tuple[Json, ...] = ()
    """Opaque blocks that the provider wants back with the next request."""


class Usage(BaseModel, frozen=True):
    input: int = 0
    """Not counting cached tokens."""
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0


class Reply(BaseModel, frozen=True):
    message: Message
    stop: str
    """`end_turn`, `tool_use`, `max_tokens`, or the provider's word for another reason."""
    usage: Usage = Usage()
