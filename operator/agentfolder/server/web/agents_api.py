"""/api/agents: a plain event stream for applications that keep the history themselves."""

import itertools
import json
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Annotated, Literal

from a2a.types import Role, Task, TaskState
from a2a.utils.errors import TaskNotCancelableError
from pydantic import BaseModel, Field, StringConstraints, ValidationError
from sse_starlette import EventSourceResponse
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from agentfolder.server.a2a_messages import text_of, user_message
from agentfolder.server.conversation import Message
from agentfolder.server.runs.task_metadata import TaskMetadata
from agentfolder.server.runs.task_queue import TERMINAL_OR_INTERRUPTED, TaskQueue
from agentfolder.server.store.database import DatabaseError
from agentfolder.server.store.records import Owner, StoredTask
from agentfolder.typedefs import Json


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
        host = request.headers.get("host", "")
        if request.headers.get("origin", host).rpartition("://")[2].lower() != host.lower():
            return PlainTextResponse("Requests from another origin are refused.", 403)
        if request.method != "POST":
            return JSONResponse({"agents": [self._agent]})
        with suppress(ValidationError):
            body = PromptRequest.model_validate_json(await request.body())
            if body.agent == self._agent:
                return await self._ask(Owner(self._agent, request.user.username), body)
        return JSONResponse({"error": "invalid request"}, 400)

    async def _ask(self, caller: Owner, body: PromptRequest) -> Response:
        try:
            stored = await self._queue.send(
                caller, user_message(body.prompt), history=body.conversation()
            )
        except DatabaseError:
            return JSONResponse({"error": "unavailable"}, 503)
        events = (json.dumps(e, separators=(",", ":")) async for e in self._events(caller, stored))
        headers = {"Cache-Control": "no-cache, no-transform"}
        return EventSourceResponse(events, headers=headers, sep="\n")

    async def _events(self, caller: Owner, since: StoredTask) -> AsyncIterator[Json]:
        started, task = time.monotonic(), since.task
        async with aclosing(self._queue.follow(since, chunks=False)) as changes:
            async for change in changes:
                if isinstance(change, Task):
                    for message in change.history[len(task.history) :]:
                        if message.role == Role.ROLE_AGENT:
                            yield {"text": text_of(message)}
                    task = change
        if task.status.state == TaskState.TASK_STATE_INPUT_REQUIRED:
            # The answer will come as the prompt of another request.
            with suppress(TaskNotCancelableError, DatabaseError):
                await self._queue.cancel(caller, task.id)
        yield self._final_event(task, round((time.monotonic() - started) * 1000))

    def _final_event(self, task: Task, duration_ms: int) -> Json:
        metadata = TaskMetadata.of(task)
        succeeded = TaskState.TASK_STATE_COMPLETED, TaskState.TASK_STATE_INPUT_REQUIRED
        if task.status.state not in TERMINAL_OR_INTERRUPTED:
            return {"error": "unavailable", "agent": self._agent}
        if task.status.state not in succeeded:
            return {"error": metadata.error or "failed", "agent": self._agent}
        summary = {
            "cost": metadata.cost,
            "duration_ms": duration_ms,
            "filesRead": metadata.files_read,
            "tokens": metadata.tokens,
        }
        return {"done": True, "agent": self._agent, "metadata": summary}
