"""Send a reply, whole or as a stream, and see to its run if the client goes away."""

import json
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing

from sse_starlette import EventSourceResponse
from starlette.background import BackgroundTask
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from agentfolder.server.runs.events import Chunk, new_id
from agentfolder.server.store.records import RunState
from agentfolder.server.web.openai.dispatch import ReplySource
from agentfolder.server.web.openai.errors import error_of
from agentfolder.server.web.openai.reply import ReplyWriter
from agentfolder.server.web.openai.retries import RequestTries
from agentfolder.server.web.waiting import unless_disconnected
from agentfolder.typedefs import Json

KEEP_ALIVE_SECONDS = 15.0


class CompletionResponder:
    """Follows a run for one request."""

    def __init__(self, tries: RequestTries, source: ReplySource, model: str) -> None:
        self._tries = tries
        self._queue = tries.queue
        self._reply = ReplyWriter(source, tries.queue.rules, tries.caller)
        self._head = {"id": f"chatcmpl-{new_id()}", "created": int(time.time()), "model": model}
        self._has_stream_ended = False

    async def whole(self, request: Request) -> Response:
        """Raises CompletionError and ClientDisconnect. A run outlives a client's time-out."""
        try:
            message = await unless_disconnected(request, self._message())
        except ClientDisconnect:
            await self._tries.keep_for_retry(self._reply.run.row)
            raise
        run = self._reply.run
        if run.row.state.is_active:
            await self._tries.keep_for_retry(run.row)
        if error := error_of(run):
            raise error
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        rest = {"usage": self._reply.usage(), "agentfolder": self._reply.details()}
        return JSONResponse({**self._head, "object": "chat.completion", "choices": [choice]} | rest)

    async def stream(self, *, include_usage: bool) -> Response:
        return EventSourceResponse(
            self._events(include_usage),
            headers={"Cache-Control": "no-cache, no-transform"},
            background=BackgroundTask(self._after_stream),
            ping=KEEP_ALIVE_SECONDS,
            sep="\n",
        )

    async def _message(self) -> Json:
        run = await self._queue.settled(self._reply.run)
        message = {"role": "assistant", "content": ""}
        for delta in (*self._reply.opening(), *self._reply.deltas(run)):
            for field, text in delta.items():
                message[field] = message.get(field, "") + text
        return message

    async def _deltas(self, *, chunks: bool) -> AsyncGenerator[Json]:
        for delta in self._reply.opening():
            yield delta
        if self._reply.run.row.state.is_active:
            async with aclosing(self._queue.follow(self._reply.run, chunks=chunks)) as changes:
                async for change in changes:
                    chunks = chunks and not self._queue.has_many_watchers(self._reply.run)
                    if isinstance(change, Chunk) and not chunks:
                        continue
                    for delta in self._reply.deltas(change):
                        yield delta

    async def _events(self, include_usage: bool) -> AsyncIterator[str]:
        yield self._chunk({"role": "assistant", "content": ""})
        # The chunks of a run that is under way may be those of a response that is stored already.
        is_queued = self._reply.run.row.state is RunState.SUBMITTED
        async with aclosing(self._deltas(chunks=is_queued)) as deltas:
            async for delta in deltas:
                yield self._chunk(delta)
        self._has_stream_ended = True
        if error := error_of(self._reply.run):
            yield json.dumps(error.body())
        else:
            yield self._chunk({}, "stop", agentfolder=self._reply.details())
            if include_usage:
                yield self._chunk({}, choices=[], usage=self._reply.usage())
        yield "[DONE]"

    def _chunk(self, delta: Json, finish_reason: str | None = None, **fields: object) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        chunk = {**self._head, "object": "chat.completion.chunk", "choices": [choice], **fields}
        return json.dumps(chunk, separators=(",", ":"))

    async def _after_stream(self) -> None:
        """A front end's Stop closes the stream, and says no more than that."""
        row = self._reply.run.row
        if row.state.is_active or not self._has_stream_ended:
            await self._tries.keep_for_retry(row)
        if row.state.is_active and not self._has_stream_ended:
            await self._tries.cancel_unless_retried(row)
