"""Bound what the requests of callers make the server hold, for every adapter."""

import asyncio
import time
from collections import Counter

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agentfolder.server.memory.malloc import return_large_blocks
from agentfolder.server.memory.request import RequestMemory, Stage, new_pools
from agentfolder.server.memory.weights import SMALL_BYTES, VALUE_BYTES, most_values
from agentfolder.server.web.adapter import ApiSettings

MIN_OPEN_REQUESTS = 1000
"""Of one caller, or MAX_QUEUED_RUNS if that is more."""
SPARE_REQUESTS = 24
"""So that a caller who waits for all its runs can still look at them, and cancel them."""
UPLOAD_SECONDS = 30
"""A body may keep the server waiting this long, and a second more for each piece of it."""
PIECE_BYTES = 32 << 10

_DISCONNECT = {"type": "http.disconnect"}


class Admission:
    """ASGI middleware that counts each caller's open requests, and gives each its memory."""

    def __init__(self, app: ASGIApp, settings: ApiSettings) -> None:
        self._app = app
        self._max_values = settings.max_values
        self._free = 2 * (max(MIN_OPEN_REQUESTS, settings.rules.max_queued_runs) + SPARE_REQUESTS)
        self._open: Counter[str] = Counter()
        self._pools = new_pools()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if "auth" not in scope:  # No public route reads a body, or waits for a run.
            return await self._app(scope, receive, send)
        caller = scope["auth"].id
        # One caller gets half, the next half of the rest, and so on.
        if (count := self._open[caller]) >= self._free:
            advice = f"Too many requests are open, of which {count:,} are yours. Try again later."
            refusal = PlainTextResponse(advice, 429, {"Retry-After": "1", "Connection": "close"})
            return await refusal(scope, receive, send)
        self._open[caller] += 1
        self._free -= 1
        memory = RequestMemory(self._pools, caller)
        exchange = _Exchange(scope, receive, send, memory, self._max_values)
        try:
            with memory.as_current():
                await self._app(scope, exchange.receive, exchange.send)
        finally:
            self._free += 1
            self._open[caller] -= 1
            if not self._open[caller]:
                del self._open[caller]


class _Exchange:
    """One request's messages. A large body waits for its turn, and a reply for its reader."""

    def __init__(
        self, scope: Scope, receive: Receive, send: Send, memory: RequestMemory, max_values: int
    ) -> None:
        self._scope, self._receive, self._send = scope, receive, send
        self._memory = memory
        self._max_values = max_values
        self._size = self._values = 0
        self._waited = 0.0
        self._has_body_ended = self._has_timed_out = False
        self._sending = asyncio.Lock()

    async def receive(self) -> Message:
        if self._has_body_ended:
            return await self._receive()
        message = await self._next_piece()
        piece = message.get("body", b"")
        self._size += len(piece)
        self._values += most_values(piece)
        if message.get("more_body"):
            if self._size > SMALL_BYTES:
                return_large_blocks()
                await self._memory.reserve(Stage.UPLOAD, self._declared_size())
            return message
        self._has_body_ended = True
        if message["type"] == "http.request":
            values = min(self._values, self._max_values)  # A body with more is not parsed.
            await self._memory.reserve(Stage.PARSE, self._size + values * VALUE_BYTES)
            await self._memory.wait_to_compute(Stage.PARSE)
        return message

    async def send(self, message: Message) -> None:
        if self._has_timed_out:
            return
        body = message.get("body", b"")
        if body:
            if self._memory.room(Stage.REPLY) == SMALL_BYTES:  # An error may quote the request.
                await self._memory.reserve(Stage.REPLY, len(body))
            self._memory.release_body()
        async with self._sending:  # A stream's ping must not come between two pieces.
            # Whole, it would lie in the connection's buffer after the request had ended.
            start = 0
            while len(body) - start > PIECE_BYTES:
                piece, start = body[start : start + PIECE_BYTES], start + PIECE_BYTES
                await self._send({**message, "body": piece, "more_body": True})
            await self._send({**message, "body": body[start:]} if start else message)

    async def _next_piece(self) -> Message:
        started = time.monotonic()
        seconds = UPLOAD_SECONDS + min(0, self._size / PIECE_BYTES - self._waited)
        try:
            async with asyncio.timeout(seconds):
                return await self._receive()
        except TimeoutError:
            self._has_timed_out = True
            advice = "The request's body came too slowly."
            refusal = PlainTextResponse(advice, 408, {"Connection": "close"})
            await refusal(self._scope, self._receive, self._send)
            return _DISCONNECT
        finally:
            self._waited += time.monotonic() - started

    def _declared_size(self) -> int:
        """A body in chunks may have any size, whatever else its headers say."""
        headers = Headers(scope=self._scope)
        return 1 << 62 if "transfer-encoding" in headers else int(headers["content-length"])
