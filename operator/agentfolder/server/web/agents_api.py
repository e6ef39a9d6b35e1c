"""/api/agents: a plain event stream for applications that keep the history themselves."""

import itertools
import json
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints, ValidationError
from sse_starlette import EventSourceResponse
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from agentfolder.server.caller import Caller
from agentfolder.server.conversation import Message
from agentfolder.server.memory.weights import has_more_values
from agentfolder.server.runs.errors import OverLimitError
from agentfolder.server.runs.events import (
    ApprovalRequested,
    MessageReceived,
    QuestionAsked,
    TextWritten,
    new_id,
)
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.runs.requests import IncomingMessage
from agentfolder.server.runs.task_queue import TaskQueue
from agentfolder.server.store.database import DatabaseError, WritesRefusedError
from agentfolder.server.store.records import RunState
from agentfolder.server.web.auth import OTHER_ORIGIN, is_from_other_origin
from agentfolder.typedefs import Json

MAX_VALUES = 10_000


class HistoryMessage(BaseModel):
    role: Literal["user", "assistant"]
    content: Annotated[str, StringConstraints(max_length=8000)]


class PromptRequest(BaseModel):
    """The body of a POST."""

    agent: str
    prompt: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]
    history: list[HistoryMessage] = Field([], max_length=20)

    def conversation(self) -> list[Message]:
        messages = (Message(role=t.role, text=t.content) for t in self.history if t.content.strip())
        return list(itertools.dropwhile(lambda message: message.role != "user", messages))


class AgentsApi:
    """The route's handler: GET lists the agent, and POST streams its answer to a prompt."""

    def __init__(self, agent: str, queue: TaskQueue) -> None:
        self._agent = agent
        self._queue = queue

    def routes(self) -> list[Route]:
        return [Route("/api/agents", self._respond, methods=["GET", "POST"])]

    async def _respond(self, request: Request) -> Response:
        if is_from_other_origin(request.headers):
            return PlainTextResponse(OTHER_ORIGIN, 403)
        if request.method != "POST":
            return JSONResponse({"agents": [self._agent]})
        with suppress(ValidationError, ClientDisconnect):
            # A request keeps its body, and this one lasts as long as the stream.
            data = await Request(request.scope, request.receive).body()
            if has_more_values(data, MAX_VALUES):
                return JSONResponse({"error": "too many JSON values"}, 413)
            body = PromptRequest.model_validate_json(data)
            if body.agent == self._agent:
                return await self._ask(request.auth, body)
        return JSONResponse({"error": "invalid request"}, 400)

    async def _ask(self, caller: Caller, body: PromptRequest) -> Response:
        # This route has no way back to a run. An answer comes as the prompt of another.
        prompt = MessageReceived(id=new_id(), text=body.prompt, may_wait=False)
        try:
            run = await self._queue.send(
                caller, IncomingMessage(prompt, history=body.conversation())
            )
        except OverLimitError as limit:
            return JSONResponse({"error": limit.cause, "message": str(limit)}, 429)
        except WritesRefusedError as problem:
            return JSONResponse({"error": problem.cause, "message": problem.for_callers}, 503)
        except DatabaseError:
            return JSONResponse({"error": "unavailable"}, 503)
        events = (json.dumps(e, separators=(",", ":")) async for e in self._events(run))
        headers = {"Cache-Control": "no-cache, no-transform"}
        return EventSourceResponse(events, headers=headers, sep="\n")

    async def _events(self, run: RunRecord) -> AsyncIterator[Json]:
        started = time.monotonic()
        async with aclosing(self._queue.follow(run, chunks=False)) as changes:
            async for change in changes:
                if isinstance(change, RunRecord):
                    for event in change.events[len(run.events) :]:
                        if isinstance(event, TextWritten | QuestionAsked):
                            yield {"text": event.text}
                    run = change
        yield self._final_event(run, round((time.monotonic() - started) * 1000))

    def _final_event(self, run: RunRecord, duration_ms: int) -> Json:
        if run.row.state.is_active:
            return {"error": "unavailable", "agent": self._agent}
        if approvals := run.all(ApprovalRequested):
            return {"error": "approval_required", "agent": self._agent, "tool": approvals[0].tool}
        if run.end and run.end.state is not RunState.COMPLETED and not run.all(QuestionAsked):
            return {"error": run.end.error or "failed", "agent": self._agent}
        usage = run.usage
        summary = {
            "cost": usage.cost,
            "duration_ms": duration_ms,
            "filesRead": usage.files_read,
            "tokens": usage.tokens,
        }
        return {"done": True, "agent": self._agent, "metadata": summary}
