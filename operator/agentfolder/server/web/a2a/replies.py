"""The replies that wait for a run: to a message, and to a subscription.

The SDK checks such a request, but does not reply to it. It would keep the request, and the first
event of a stream, for as long as the run takes.
"""

from collections.abc import AsyncIterator
from contextlib import aclosing

from a2a.compat.v0_3 import conversions
from a2a.server.events import Event
from a2a.server.request_handlers import build_error_response
from a2a.types import Task
from a2a.utils import json_utils
from a2a.utils.errors import A2AError
from a2a.utils.proto_utils import to_stream_response
from google.protobuf.json_format import MessageToDict
from pydantic import BaseModel
from sse_starlette import EventSourceResponse
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from agentfolder.server.runs.reader import EventSelection
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.runs.task_queue import TaskQueue
from agentfolder.server.web.a2a.handler import PendingReply, as_a2a_errors
from agentfolder.server.web.a2a.stream import TaskEventStream
from agentfolder.server.web.a2a.tasks import as_task
from agentfolder.server.web.waiting import END_OF_EVENT, unless_disconnected
from agentfolder.typedefs import Json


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
            with as_a2a_errors():
                return JSONResponse(self._result(await self._task(run)))
        except ClientDisconnect:
            return Response(status_code=400)
        except A2AError as error:
            return JSONResponse(build_error_response(self._pending.request_id, error))

    async def _events(self) -> AsyncIterator[str | bytes | dict[str, str]]:
        run = self._pending.run
        try:
            with as_a2a_errors():
                yield self._event_data(await self._task(run))
                yield END_OF_EVENT
                if not self._pending.follows:
                    return
                stream = TaskEventStream(run, self._visible)
                following = self._queue.follow(run, chunks=self._visible.content)
                async with aclosing(following) as changes:
                    async for change in changes:
                        unsent = list(map(self._event_data, stream.events(change)))
                        while unsent:
                            yield unsent.pop(0)
                        if isinstance(change, RunRecord) or not change.text:
                            yield END_OF_EVENT
        except A2AError as error:
            reply = build_error_response(self._pending.request_id, error)
            yield {"event": "error", "data": json_utils.dumps(reply)}

    async def _task(self, run: RunRecord) -> Task:
        history = self._pending.history
        if history != 0 and self._visible.content:
            run = await self._queue.filled_in(run, EventSelection(history))
        return as_task(run, self._visible, history)

    def _result(self, event: Event) -> Json:
        """A reply with a task has the same fields as the event of a stream with that task."""
        if self._pending.is_legacy:
            return self._as_legacy(event).model_dump(mode="json", by_alias=True, exclude_none=True)
        result = MessageToDict(to_stream_response(event))
        return {"result": result, "id": self._pending.request_id, "jsonrpc": "2.0"}

    def _event_data(self, event: Event) -> str:
        if self._pending.is_legacy:
            return self._as_legacy(event).model_dump_json(by_alias=True, exclude_none=True)
        return json_utils.dumps(self._result(event))

    def _as_legacy(self, event: Event) -> BaseModel:
        id = self._pending.request_id
        return conversions.to_compat_stream_response(to_stream_response(event), id)
