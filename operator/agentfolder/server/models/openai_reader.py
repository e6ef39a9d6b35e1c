"""Read a chat completion, streamed or whole, asking no more of a server than is needed."""

import json
from typing import Any

from pydantic import BaseModel, NonNegativeInt

from agentfolder.server.conversation import Json, Message, Reply, Usage
from agentfolder.server.models.errors import reported_error
from agentfolder.server.models.provider import PartialCall, finish_calls

REASONING = "reasoning_content"
# Beside OpenAI's own words, those that other servers have for a reply that is whole.
FINISHED = ("stop", "tool_calls", "function_call", "stop_sequence", "eos", "eos_token")
STOPS = {"length": "max_tokens", **dict.fromkeys(FINISHED, "end_turn")}


class Function(BaseModel):
    name: str | None = None
    arguments: str | Json | None = None


class CallDelta(BaseModel):
    index: int | None = None
    id: str | None = None
    function: Function = Function()


class Part(BaseModel):
    text: str = ""


class Delta(BaseModel):
    content: str | list[Part] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[CallDelta] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text for part in self.content)
        return self.content or self.refusal or ""


class Choice(BaseModel):
    delta: Delta | None = None
    message: Delta | None = None
    finish_reason: str | None = None


class PromptDetails(BaseModel):
    cached_tokens: NonNegativeInt | None = None


class Tokens(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    prompt_tokens_details: PromptDetails | None = None

    @property
    def usage(self) -> Usage:
        cached = (self.prompt_tokens_details or PromptDetails()).cached_tokens or 0
        fresh = max(0, (self.prompt_tokens or 0) - cached)
        return Usage(input=fresh, output=self.completion_tokens or 0, cache_read=cached)


class Chunk(BaseModel):
    choices: list[Choice] | None = None
    usage: Tokens | None = None
    error: Any = None


class OpenAIReader:
    def __init__(self) -> None:
        self.ended = False
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._calls: list[PartialCall] = []
        self._call_at: dict[int | None, PartialCall] = {}
        self._finish_reason: str | None = None
        self._usage = Usage()

    def read_event(self, data: str) -> str:
        self.ended = data.strip() == "[DONE]"
        return "" if self.ended else self._read(data)

    def read_whole(self, body: bytes) -> str:
        self.ended = True
        return self._read(body)

    def reply(self) -> Reply | None:
        if not (self._finish_reason or (self.ended and self._text)):
            return None
        reasoning = "".join(self._reasoning)
        message = Message(
            role="assistant",
            text="".join(self._text),
            tool_calls=finish_calls(self._calls),
            reasoning=({REASONING: reasoning},) if reasoning else (),
        )
        reason = self._finish_reason or "stop"
        stop = STOPS.get(reason.lower(), reason)
        if stop == "end_turn" and self._calls:
            stop = "tool_use"
        return Reply(message=message, stop=stop, usage=self._usage)

    def _read(self, data: str | bytes) -> str:
        chunk = Chunk.model_validate_json(data)
        if chunk.error:
            raise reported_error(chunk.error)
        if chunk.usage:
            self._usage = chunk.usage.usage
        if not chunk.choices:
            return ""
        choice = chunk.choices[0]
        self._finish_reason = choice.finish_reason or self._finish_reason
        if not (delta := choice.delta or choice.message):
            return ""
        for call in delta.tool_calls or ():
            self._read_call(call)
        if delta.reasoning_content:
            self._reasoning.append(delta.reasoning_content)
        self._text.append(delta.text)
        return self._text[-1]

    def _read_call(self, delta: CallDelta) -> None:
        name, arguments = delta.function.name, delta.function.arguments
        call = self._call_at.get(delta.index)
        # Some servers give every call the same index, or none: a name then marks the next call.
        is_next = name and (delta.index is None or delta.id)
        if call is None or (is_next and call.name and delta.id != call.id):
            call = self._call_at[delta.index] = PartialCall()
            self._calls.append(call)
        call.id = call.id or delta.id or ""
        call.name = call.name or name or ""
        if arguments is not None:
            call.fragments.append(
                arguments if isinstance(arguments, str) else json.dumps(arguments)
            )
