"""A model's response as the event stream that its SDK expects, whatever the server sent.

The SDKs read nothing from a server that ignores `stream`, and take a stream that broke off for a
whole reply.
"""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from typing import Any, cast

import httpx2

from agentfolder.server.models.errors import UNREADABLE, ModelError, reported_error
from agentfolder.server.models.providers.backlog import with_backlog_joined
from agentfolder.server.models.providers.normalizers import normalizer_for
from agentfolder.server.outbound_http import filter_body
from agentfolder.typedefs import Json

EVENT_STREAM = "text/event-stream"
DRAIN_SECONDS = 0.2
MAX_EVENT_BYTES = 8 << 20
"""Of one event, or of a response that is not streamed. Either is parsed whole."""
MAX_REPLY_CHARACTERS = 2 << 20
"""Of text, reasoning and arguments together: some four times what any model can write."""
MAX_REPLY_PARTS = 2000
_LABELS = ("type", "role", "format", "id")
FAILED_FINISHES = ("error", "network_error", "insufficient_system_resource")


def cut_off(limit: str) -> ModelError:
    return ModelError(
        f"The model's response was cut off at {limit}. "
        "Set a limit on output tokens, and check that the server honours it."
    )


def is_streamed(response: httpx2.Response) -> bool:
    return response.headers.get("content-type", "").lower().startswith(EVENT_STREAM)


def as_event_stream(response: httpx2.Response) -> None:
    filter_body(response, lambda source: aiter(_EventStream(source)))
    response.headers["content-type"] = EVENT_STREAM


class _EventStream:
    def __init__(self, source: httpx2.Response) -> None:
        self._source = source
        self._normalizer = normalizer_for(source.request.url.path)
        self._characters = 0

    async def __aiter__(self) -> AsyncIterator[bytes]:
        streamed = is_streamed(self._source)
        if streamed:
            try:
                events = with_backlog_joined(self._streamed(), self._normalizer.piece_of)
                async with aclosing(events):
                    async for event in events:
                        yield _encoded(event)
            except httpx2.SSEError:
                raise cut_off(f"{MAX_EVENT_BYTES:,} bytes in one event") from None
        else:
            for event in self._normalizer.events_of(self._parsed(await self._source.aread())):
                yield _encoded(self._normalized(event))
        if self._normalizer.complete:
            return
        if streamed:
            message = "The model's response ended before it was complete."
            raise ModelError(message, "transient", retryable=True)
        raise ModelError(UNREADABLE)

    async def _streamed(self) -> AsyncGenerator[Json]:
        source = httpx2.EventSource(self._source, max_event_size=MAX_EVENT_BYTES)
        async with aclosing(cast(Any, aiter(source))) as events:
            async for event in events:
                if event.data.strip() == "[DONE]":
                    self._normalizer.end()
                elif event.data:
                    parsed = self._parsed(event.data)
                    for each in (*self._normalizer.missing_before(parsed), parsed):
                        yield self._normalized(each)
                if self._normalizer.ended:
                    break
            # Only a response that was read to its end leaves a connection for the next call.
            with suppress(TimeoutError, httpx2.HTTPError):
                async with asyncio.timeout(DRAIN_SECONDS):
                    await anext(events, None)

    def _parsed(self, data: str | bytes) -> Json:
        event: Json = json.loads(data)
        match event:
            case {"error": error} | {"response": {"error": error}} if error:
                raise reported_error(error, self._source.request)
            case {"choices": [{"error": error}, *_]} if error:
                raise reported_error(error, self._source.request)
            case {"choices": [{"finish_reason": reason}, *_]} if reason in FAILED_FINISHES:
                raise reported_error(f"it stopped with {reason!r}", self._source.request)
            case {"type": "error"} | {"object": "error"}:
                raise reported_error(event, self._source.request)
        return event

    def _normalized(self, event: Json) -> Json:
        self._normalizer.normalize(event)
        self._check_size(event)
        return event

    def _check_size(self, event: Json) -> None:
        self._characters += _characters(self._normalizer.added_by(event))
        if self._normalizer.parts > MAX_REPLY_PARTS:
            raise cut_off(f"{MAX_REPLY_PARTS:,} tool calls and other parts")
        if self._characters > MAX_REPLY_CHARACTERS:
            raise cut_off(f"{MAX_REPLY_CHARACTERS:,} characters")


def _encoded(event: Json) -> bytes:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def _characters(value: Any) -> int:
    """The length of a JSON value's texts, without the labels that each piece of it repeats."""
    match value:
        case str():
            return len(value)
        case list():
            return sum(map(_characters, value))
        case dict():
            return sum(_characters(item) for key, item in value.items() if key not in _LABELS)
    return 0
