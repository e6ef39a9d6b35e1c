"""The body of a request for a completion. Fields that are not declared here are ignored."""

from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError, field_validator
from starlette.requests import Request

from agentfolder.server.memory.weights import has_more_values
from agentfolder.server.web.adapter import TOO_MANY_VALUES, ApiSettings
from agentfolder.server.web.openai.errors import invalid, too_large

MAX_MESSAGES = 1000
MAX_PARTS = 100
MESSAGES_WITH_FILES = 3
"""A body has room for this many messages whose files are at the limit."""
_START_ANEW = "Start a new chat, or delete earlier messages or files from this one."


class ImageUrl(BaseModel):
    url: str


class InlineFile(BaseModel):
    filename: str | None = None
    file_data: str | None = None


class ContentPart(BaseModel):
    type: str = Field(max_length=100)
    text: str | None = None
    image_url: ImageUrl | None = None
    file: InlineFile | None = None


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: list[ContentPart] = Field([], max_length=MAX_PARTS, fail_fast=True)

    @field_validator("content", mode="before")
    @classmethod
    def _as_parts(cls, content: Any) -> Any:
        if content is None or isinstance(content, str):
            return [{"type": "text", "text": content}]
        return content

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.content if part.text)

    @property
    def file_parts(self) -> list[ContentPart]:
        return [part for part in self.content if part.type not in ("text", "refusal")]


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ResponseFormat(BaseModel):
    type: str = "text"


class CompletionBody(BaseModel):
    model: str
    messages: list[ChatMessage] = Field(min_length=1, max_length=MAX_MESSAGES, fail_fast=True)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: int | None = None
    tool_choice: Any = None
    response_format: ResponseFormat | None = None
    user: str | None = None
    safety_identifier: str | None = None

    def check_for_agent(self) -> None:
        """Refuse what a client would rely on, and an agent cannot promise."""
        if self.tool_choice not in (None, "auto", "none"):
            message = "The agent calls only its own tools. Leave tool_choice out."
            raise invalid("tool_choice", message)
        if self.response_format and self.response_format.type != "text":
            message = "The agent cannot promise a format. Ask for it in the message instead."
            raise invalid("response_format", message)


async def read_body(request: Request, settings: ApiSettings) -> CompletionBody:
    """Raises CompletionError."""
    try:
        body = CompletionBody.model_validate_json(await _bounded_bytes(request, settings))
    except ValidationError as problems:
        first = problems.errors(include_input=False)[0]
        if first["type"] == "too_long" and first["loc"] == ("messages",):
            raise too_large(f"The chat has over {MAX_MESSAGES:,} messages. {_START_ANEW}") from None
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in first["loc"])
        param = path.removeprefix(".") or None
        raise invalid(param, f"{param or 'The body'}: {first['msg']}.") from None
    if body.n not in (None, 1):
        raise invalid("n", "The agent gives one answer to a request. Leave n out.")
    if sum(len(message.text.encode()) for message in body.messages) > settings.max_request_bytes:
        limit = f"{settings.max_request_bytes:,} bytes (A2A_MAX_REQUEST_BYTES)"
        raise too_large(f"The chat's text is over {limit}. {_START_ANEW}")
    return body


async def _bounded_bytes(request: Request, settings: ApiSettings) -> bytearray:
    for_files = settings.max_bytes_with_attachments - settings.max_request_bytes
    limit, data = settings.max_request_bytes + MESSAGES_WITH_FILES * for_files, bytearray()
    async for piece in request.stream():
        data += piece
        if len(data) > limit:
            raise too_large(f"The request is over {limit:,} bytes. {_START_ANEW}")
    if has_more_values(data, settings.max_values):
        raise too_large(TOO_MANY_VALUES)
    return data
