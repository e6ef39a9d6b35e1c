"""Messages, tool calls and model replies, in a form that is the same for every provider.

Runs store these as JSON, which earlier and later releases read: add only fields with defaults.
"""

import json
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, Field, model_validator

from agentfolder.typedefs import Json

Stored = TypeVar("Stored", bound=BaseModel)
PROVIDER_DATA_VERSION = 1
TEXT = "text/plain"
PDF = "application/pdf"


class AttachedFile(NamedTuple):
    """A file as a caller or a tool gave it, before it is checked."""

    name: str
    media_type: str
    """As it was declared, which may be empty or wrong."""
    data: bytes


class FileReference(BaseModel, frozen=True):
    """A file of a message. Its content is stored apart."""

    id: str
    """A digest of its name and content."""
    name: str
    media_type: str
    """TEXT for any text file, PDF, or that of an image."""
    size: int
    characters: int = 0
    """Of a text file, or of the text in a PDF."""
    pages: int = 0
    """Of a PDF."""

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")


class FileContent(NamedTuple):
    data: bytes
    """A text file's is UTF-8."""
    pdf_text: str = ""
    """For a model that takes no PDFs."""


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
    masked: tuple[str, ...] = ()
    """What `Redactor.restore` needs to undo the masks in `arguments`, if there are any."""

    def parsed_arguments(self) -> Json:
        """The arguments as a JSON object. Raises ValueError, with a clause for the model."""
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
    """`text` is for the user: the run waits, and their next message becomes the result."""
    ui: Json | None = None
    """Sent to the client as the artifact `ui`."""
    files_read: tuple[str, ...] = ()
    masked: tuple[str, ...] = ()
    """As for a call. Only a nested call's result has it, since a script may pass that on."""
    attached: tuple[AttachedFile, ...] = Field(default=(), exclude=True)
    """As the tool returned them. The loop checks and stores them, and lists them in `files`."""
    files: tuple[FileReference, ...] = ()


class Part(BaseModel, frozen=True):
    """One part of a model's response: reasoning, or the place of some text or of the next call."""

    kind: Literal["reasoning", "text", "call"]
    reasoning: str = ""
    characters: int = 0
    """How much of the message's text a text part holds."""
    id: str | None = None
    signature: str | None = None
    details: Json | None = None


class ProviderData(BaseModel, frozen=True):
    """Provider-specific fields of a response. They are sent back to that provider alone."""

    version: int
    api: str
    model: str = ""
    """Empty is any model."""
    parts: tuple[Part, ...] = ()
    """In the model's order. Text and calls that have no part follow those that do."""
    details: Json | None = None


class Message(BaseModel, frozen=True):
    role: Literal["user", "assistant", "tool"]
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    """The call that a tool message answers."""
    is_error: bool = False
    provider_data: ProviderData | None = None
    files: tuple[FileReference, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_another_release(cls, fields: Any) -> Any:
        match fields:
            case {"reasoning": [_, *_] as blocks}:
                return {**fields, "provider_data": _from_reasoning_blocks(blocks)}
            case {"provider_data": {"version": int(version)}} if version > PROVIDER_DATA_VERSION:
                return {**fields, "provider_data": None}
        return fields


def _from_reasoning_blocks(blocks: list[Json]) -> ProviderData:
    """Convert the reasoning that release 0.1.0 stored, in the wire format of either API."""
    parts = tuple(
        Part(
            kind="reasoning",
            reasoning=block.get("thinking") or block.get("reasoning_content", ""),
            id=None if block.get("type") == "thinking" else block.get("type", "reasoning_content"),
            signature=block.get("signature") or block.get("data"),
        )
        for block in blocks
    )
    api = "anthropic" if "type" in blocks[0] else "openai"
    return ProviderData(version=PROVIDER_DATA_VERSION, api=api, parts=parts)


class TokenUsage(BaseModel, frozen=True):
    input: int = 0
    """Not counting cached tokens."""
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_write + self.cache_read


class Reply(BaseModel, frozen=True):
    """A model's response to one request."""

    message: Message
    stop: str
    """`end_turn`, `tool_use`, `max_tokens`, or the provider's name for another reason."""
    usage: TokenUsage = TokenUsage()
    model: str = ""
    """As the provider names it, which behind a gateway's alias may be the real model."""


def encodable(text: str) -> str:
    """The text without lone surrogates, which JSON can hold, but UTF-8 and protobuf cannot."""
    return text.encode(errors="replace").decode()


def json_or_text(text: str) -> Any:
    """The value that a text holds as JSON, or else the text itself."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def as_stored(value: BaseModel) -> str:
    """A model as JSON in ASCII, which can hold any text, even NUL or half a surrogate pair."""
    return json.dumps(value.model_dump(exclude_defaults=True), separators=(",", ":"))


def from_stored(stored_type: type[Stored], text: str) -> Stored:
    return stored_type.model_validate(json.loads(text))
