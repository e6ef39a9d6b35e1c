"""What is asked of a model, and what each wire format must supply."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

import httpx2

from agentfolder.folder.definition import NOTHING
from agentfolder.server.conversation import Json, Message, Reply, ToolCall, ToolSpec

OUTPUT_LIMITS = ("max_tokens", "max_completion_tokens")


@dataclass(frozen=True)
class Endpoint:
    api: Literal["openai", "anthropic"]
    base_url: str | None
    """None is the provider's public address."""
    api_key: str = field(repr=False)
    """Empty sends no credentials."""


class ModelRequest(NamedTuple):
    model: str
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    max_output_tokens: int | None = None
    generation: Mapping[str, Any] = NOTHING

    @property
    def output_limit(self) -> int | None:
        """A limit among the generation settings is the more specific, so it wins."""
        limits = (self.generation.get(name) for name in reversed(OUTPUT_LIMITS))
        return next(filter(None, limits), self.max_output_tokens)


class ReplyReader(Protocol):
    """Builds one reply. Both `read` methods return the new text."""

    ended: bool
    """The stream has nothing more to say."""

    def read_event(self, data: str) -> str: ...

    def read_whole(self, body: bytes) -> str: ...

    def reply(self) -> Reply | None:
        """None until the model has finished."""


class Provider(Protocol):
    def body(self, request: ModelRequest) -> Json: ...

    def post(self, body: Json) -> AbstractAsyncContextManager[httpx2.Response]:
        """Gives the response unread: the SDKs' own readers have no size cap, and are slow."""

    def reader(self) -> ReplyReader: ...

    def note_refusal(self, body: Json, complaint: str) -> None:
        """Learn from a refused request, so that the next `body` may suit the server."""


@dataclass
class PartialCall:
    id: str = ""
    name: str = ""
    fragments: list[str] = field(default_factory=list)


def finish_calls(partial: Iterable[PartialCall]) -> tuple[ToolCall, ...]:
    """Some servers omit ids or repeat them, and results are matched to calls by id."""
    calls: dict[str, ToolCall] = {}
    for call in partial:
        call_id = call.id if call.id and call.id not in calls else f"call_{uuid.uuid4().hex[:24]}"
        arguments = "".join(call.fragments).strip() or "{}"
        calls[call_id] = ToolCall(id=call_id, name=call.name, arguments=arguments)
    return tuple(calls.values())


def replayed_arguments(call: ToolCall) -> Json:
    """Servers refuse a history with malformed arguments, even though their model wrote them."""
    try:
        return call.parsed_arguments()
    except ValueError:
        return {}
