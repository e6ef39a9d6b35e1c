"""Read a reply of Anthropic's Messages API, streamed or whole."""

import json
from collections import defaultdict
from typing import Any

from pydantic import BaseModel, Field, NonNegativeInt

from agentfolder.server.conversation import Json, Message, Reply, Usage
from agentfolder.server.models.errors import reported_error
from agentfolder.server.models.provider import PartialCall, finish_calls

THINKING_BLOCKS = {"thinking": ("thinking", "signature"), "redacted_thinking": ("data",)}
STREAMED_FIELDS = ("text", "partial_json", "thinking", "signature", "data")


class Tokens(BaseModel):
    input: NonNegativeInt | None = Field(None, alias="input_tokens")
    output: NonNegativeInt | None = Field(None, alias="output_tokens")
    cache_write: NonNegativeInt | None = Field(None, alias="cache_creation_input_tokens")
    cache_read: NonNegativeInt | None = Field(None, alias="cache_read_input_tokens")


class Block(BaseModel):
    """A content block, or a delta to one or to the message."""

    type: str = ""
    id: str | None = None
    name: str = ""
    input: Any = None
    text: str | None = None
    partial_json: str | None = None
    thinking: str | None = None
    signature: str | None = None
    data: str | None = None
    stop_reason: str | None = None


class Event(BaseModel):
    """A stream's event, or a whole message."""

    type: str = ""
    index: int = 0
    message: "Event | None" = None
    content: list[Block] | None = None
    content_block: Block | None = None
    delta: Block | None = None
    stop_reason: str | None = None
    usage: Tokens | None = None
    error: Any = None


class AnthropicReader:
    def __init__(self) -> None:
        self.ended = False
        self._blocks: dict[int, Block] = {}
        self._pieces: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
        self._stop: str | None = None
        self._tokens: dict[str, int] = {}

    def read_event(self, data: str) -> str:
        event = Event.model_validate_json(data)
        self.ended = event.type == "message_stop"
        return self._read(event.message or event)

    def read_whole(self, body: bytes) -> str:
        self.ended = True
        return self._read(Event.model_validate_json(body))

    def reply(self) -> Reply | None:
        if not (self._stop or (self.ended and self._blocks)):
            return None
        blocks = self._blocks.items()
        message = Message(
            role="assistant",
            text="".join(self._joined(index, "text") for index in self._blocks),
            tool_calls=finish_calls(self._call(i, b) for i, b in blocks if b.type == "tool_use"),
            reasoning=tuple(self._thought(i, b) for i, b in blocks if b.type in THINKING_BLOCKS),
        )
        stop = self._stop or "end_turn"
        if stop in ("end_turn", "stop_sequence", "tool_use"):
            stop = "tool_use" if message.tool_calls else "end_turn"
        return Reply(message=message, stop=stop, usage=Usage(**self._tokens))

    def _read(self, event: Event) -> str:
        if event.error:
            raise reported_error(event.error)
        if event.usage:
            self._tokens |= event.usage.model_dump(exclude_none=True)
        self._stop = (event.delta or event).stop_reason or self._stop
        if block := event.content_block or event.delta:
            return self._add(event.index, block)
        return "".join(self._add(index, block) for index, block in enumerate(event.content or ()))

    def _add(self, index: int, block: Block) -> str:
        self._blocks.setdefault(index, block)
        for name in STREAMED_FIELDS:
            if piece := getattr(block, name):
                self._pieces[index, name].append(piece)
        return block.text or ""

    def _joined(self, index: int, name: str) -> str:
        return "".join(self._pieces[index, name])

    def _call(self, index: int, block: Block) -> PartialCall:
        arguments = self._joined(index, "partial_json") or json.dumps(block.input or {})
        return PartialCall(block.id or "", block.name, [arguments])

    def _thought(self, index: int, block: Block) -> Json:
        fields = {name: self._joined(index, name) for name in THINKING_BLOCKS[block.type]}
        return {"type": block.type, **fields}
