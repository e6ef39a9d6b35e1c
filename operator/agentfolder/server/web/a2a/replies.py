"""The replies that wait for a run: to a message, and to a subscription.

The SDK checks such a request, but does not reply to it. It would keep the request, and the first
event of a stream, for as long as the run takes.
"""

import json
from collections.abc import AsyncIterator
from contextlib import aclosing

from a2a.compat.v0_3 import conversions
from a2a.server.events import Event
from a2a.server.request_handlers import build_error_response
from a2a.utils.errors import A2AError
from a2a.utils.proto_utils import to_stream_response
from google.protobuf.json_format import MessageToDict
from sse_starlette import EventSourceResponse
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from agentfolder.server.runs.reader import EventSelection
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.runs.task_queue import TaskQueue
from agentfolder.server.web.a2a.handler import PendingReply, as_a2a_errors
from agentfolder.server.web.a2a.stream import TaskEventStream
from agentfolder.server.web.a2a.tasks import as_task
from agentfolder.server.web.waiting import END_OF_EVENT, unless_disconnected


class TaskReply:
    """Follows a run for one request, in the version of A2A that it came in."""

    def __init__(self, queue: TaskQueue, request: Request, pending: PendingReply) -> None:
        self._queue = queue
        self._request = request
        self._pending = pending
        self._visible = queue.rules.visibility(request.auth, pending.run.row)

    async def response(self) -> Response:
        if self._pending.is_stream:
            return EventSourceResponse(self._events())
        run = self._pending.run
        try:
            if self._pending.follows:
                run = await unless_disconnected(self._request, self._queue.settled(run))
            body = await self._task(run)
        except ClientDisconnect:
            return Response(status_code=400)
        except A2AError as error:
            body = self._error(error)
        return Response(body, media_type="application/json")

    async def _events(self) -> AsyncIterator[str | bytes | dict[str, str]]:
        run = self._pending.run
        try:
            yield await self._task(run)
        except A2AError as error:
            yield {"event": "error", "data": self._error(error)}
            return
        yield END_OF_EVENT
        if not self._pending.follows:
            return
        stream = TaskEventStream(run, self._visible)
        async with aclosing(self._queue.follow(run, chunks=self._visible.content)) as changes:
            async for change in changes:
                unsent = list(map(self._result, stream.events(change)))
                while unsent:
                    yield unsent.pop(0)
                if isinstance(change, RunRecord) or not change.text:
                    yield END_OF_EVENT

    async def _task(self, run: RunRecord) -> str:
        history = self._pending.history
        if history != 0 and self._visible.content:
            with as_a2a_errors():
                run = await self._queue.filled_in(run, EventSelection(history))
        return self._result(as_task(run, self._visible, history))

    def _result(self, event: Event) -> str:
        """A reply with a task is the same as the event of a stream with that task."""
        result, id = to_stream_response(event), self._pending.request_id
        if self._pending.is_legacy:
            legacy = conversions.to_compat_stream_response(result, id)
            return legacy.model_dump_json(by_alias=True, exclude_none=True)
        reply = {"result": MessageToDict(result), "id": id, "jsonrpc": "2.0"}
        return json.dumps(reply, ensure_ascii=False, separators=(",", ":"))

    def _error(self, error: A2AError) -> str:
        return json.dumps(build_error_response(self._pending.request_id, error))
