"""/ui/api/: the JSON API of the chat page. It is internal, and changes with the page."""

import hashlib
import json
from collections.abc import Awaitable, Callable

from sse_starlette import EventSourceResponse
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from agentfolder.server.caller import Caller
from agentfolder.server.memory.request import Stage, request_memory
from agentfolder.server.runs.errors import RunEndedError, RunNotFoundError
from agentfolder.server.runs.events import (
    ApprovalAnswered,
    ApprovalRequested,
    MessageReceived,
    new_id,
)
from agentfolder.server.runs.reader import read_in_turn
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.runs.requests import IncomingMessage
from agentfolder.server.runs.rules import owns
from agentfolder.server.web.adapter import ServedAgent
from agentfolder.server.web.auth import OTHER_ORIGIN, is_from_other_origin
from agentfolder.server.web.ui.bodies import ListQuery, RunPath, SentDecision, SentMessage
from agentfolder.server.web.ui.lists import CallerLists
from agentfolder.server.web.ui.problems import EXPLAINED, PageRefusedError, explain, problem
from agentfolder.server.web.ui.stream import stream_views
from agentfolder.server.web.ui.views import RunViewer
from agentfolder.typedefs import Json

HEARTBEAT_SECONDS = 5
"""The page takes a stream that is silent for much longer to mean that the server hangs."""
USER_HEADER = "X-Chat-User"
"""The id of the user whom the page is showing, or `unknown`."""
_HEADERS = {"Cache-Control": "no-store, no-transform", "X-Content-Type-Options": "nosniff"}
_FILE_HEADERS = {"Content-Disposition": "attachment", "Content-Security-Policy": "sandbox"}


class PageRequest:
    """One request of the page. Each public method answers a route."""

    def __init__(self, agent: ServedAgent, request: Request) -> None:
        self._settings = agent.settings
        self._queue = agent.queue
        self._request = request
        self._caller: Caller = request.auth
        self._path = RunPath.model_validate({"run": "", **request.path_params})
        self._query = ListQuery.model_validate(dict(request.query_params))
        self._lists = CallerLists(agent.definition.name, agent.queue.rules, self._caller)
        self._viewer = RunViewer(agent.queue.rules, self._caller)

    async def user(self) -> Json:
        return {
            "id": _user_id(self._caller),
            "name": self._caller.name,
            "maxAttachmentBytes": self._settings.max_attachment_bytes,
        }

    async def overview(self) -> Json:
        """A page of conversations, and the approvals that wait."""
        transact = self._queue.database.transact
        listed = await transact(self._lists.conversations, self._query.before)
        return {**listed, "approvals": await transact(self._lists.approvals)}

    async def conversation(self) -> Json:
        query = self._query
        runs, has_earlier, version = await read_in_turn(
            self._queue.database.transact,
            self._lists.runs,
            query.conversation,
            query.before,
            query.known,
        )
        if runs is None:
            return {"version": version}
        views = await self._viewer.views(runs)
        return {"version": version, "runs": views, "hasEarlier": has_earlier}

    async def run(self) -> Json:
        """One run, in the form of a conversation. This is how an approver sees another's."""
        run = await self._named_run()
        version = str(run.row.revision)
        runs = {} if version == self._query.known else {"runs": [await self._view(run)]}
        return {"version": version, **runs}

    async def stream(self) -> Response:
        run = await self._named_run()
        chunks = self._queue.rules.visibility(self._caller, run.row).content
        views = stream_views(self._queue, self._viewer, run, chunks=chunks)
        return EventSourceResponse(views, ping=HEARTBEAT_SECONDS, sep="\n")

    async def file(self) -> Response:
        """Never with its own type, so that no browser runs what a caller has attached."""
        file = await self._queue.file(self._caller, self._path.run, self._path.file)
        return Response(file.data, headers=_FILE_HEADERS, media_type="application/octet-stream")

    async def send(self) -> Json:
        run = await self._store_message()
        request_memory().release_body()
        return await self._view(run)

    async def _store_message(self) -> RunRecord:
        # A request keeps its body, and this one lasts until the reply has been read.
        sent = SentMessage.read(await Request(self._request.scope, self._request.receive).body())
        incoming = IncomingMessage(
            MessageReceived(id=sent.id, text=sent.text, answers=sent.question),
            run_id=sent.run,
            context_id=sent.conversation,
            files=[file.as_attached() for file in sent.files],
        )
        run = await self._queue.send(self._caller, incoming)
        if all(message.id != sent.id for message in run.all(MessageReceived)):
            raise PageRefusedError("That question is no longer open, so this was not sent.")
        return run

    async def retry(self) -> Json:
        """Send a run's first message again, with its files. Asked twice, it starts one run."""
        await request_memory().reserve(Stage.PARSE, self._settings.max_bytes_with_attachments)
        run = await self._send_again()
        request_memory().release_body()
        return await self._view(run)

    async def _send_again(self) -> RunRecord:
        run = await self._queue.get(self._caller, self._path.run)
        if not owns(self._caller, run.row):
            raise RunNotFoundError
        first = run.all(MessageReceived)[0]
        incoming = IncomingMessage(
            MessageReceived(id=f"retry-{run.row.id}", text=first.text),
            context_id=run.row.context_id,
            files=[await self._queue.file(self._caller, run.row.id, f.id) for f in first.files],
        )
        return await self._queue.send(self._caller, incoming)

    async def decide(self) -> Json:
        sent = SentDecision.read(await self._request.body())
        run = await self._named_run()
        if not self._queue.rules.may_approve(self._caller, run.row):
            raise PageRefusedError(f"Only {self._queue.rules.approver_names} may answer this.")
        if isinstance(run.waits_for, ApprovalRequested) and run.waits_for.id == sent.id:
            message = MessageReceived(id=new_id(), text="yes" if sent.approved else "no")
            decision = ApprovalAnswered(**sent.model_dump())
            incoming = IncomingMessage(message, run_id=run.row.id, decision=decision)
            run = await self._queue.send(self._caller, incoming)
        answers = {(each.id, each.approved, each.by) for each in run.all(ApprovalAnswered)}
        if (sent.id, sent.approved, self._caller.name) not in answers:
            raise PageRefusedError("That call had already been answered or stopped.")
        return await self._view(run)

    async def cancel(self) -> Json:
        try:
            run = await self._queue.cancel(self._caller, self._path.run)
        except RunEndedError:
            run = await self._named_run()
        return await self._view(run)

    async def _named_run(self) -> RunRecord:
        return await self._queue.outline(self._caller, self._path.run)

    async def _view(self, outline: RunRecord) -> Json:
        return await self._viewer.view(await self._queue.filled_in(outline))


Method = Callable[[PageRequest], Awaitable[Json | Response]]


def api_routes(agent: ServedAgent) -> list[Route]:
    def route(verb: str, path: str, method: Method, limit: int | None = None) -> Route:
        async def endpoint(request: Request) -> Response:
            response = await _respond(agent, request, method)
            response.headers.update(_HEADERS)
            return response

        return Route(f"/ui/api/{path}", endpoint, methods=[verb], max_body_size=limit)

    return [
        route("GET", "user", PageRequest.user),
        route("GET", "overview", PageRequest.overview),
        route("GET", "conversation", PageRequest.conversation),
        route("POST", "messages", PageRequest.send, agent.settings.max_bytes_with_attachments),
        route("GET", "runs/{run}", PageRequest.run),
        route("GET", "runs/{run}/stream", PageRequest.stream),
        route("GET", "runs/{run}/files/{file}", PageRequest.file),
        route("POST", "runs/{run}/retry", PageRequest.retry),
        route("POST", "runs/{run}/decision", PageRequest.decide),
        route("POST", "runs/{run}/cancel", PageRequest.cancel),
    ]


async def _respond(agent: ServedAgent, request: Request, method: Method) -> Response:
    # Over plain HTTP, a proxy that rewrites `Host` makes the page itself look like another origin.
    # So it sends a header, which a browser lets no other origin send.
    page_user = request.headers.get(USER_HEADER)
    if page_user is None and is_from_other_origin(request.headers):
        return problem(403, OTHER_ORIGIN)
    # A proxy's cookie is shared by all tabs, so another person may have signed in since.
    if page_user not in (None, "unknown", _user_id(request.auth)):
        return problem(401, "Someone else has signed in.")
    try:
        result = await method(PageRequest(agent, request))
    except EXPLAINED as error:
        return explain(error)
    if isinstance(result, Response):
        return result
    return Response(json.dumps(result), media_type="application/json")


def _user_id(caller: Caller) -> str:
    return hashlib.sha256(caller.id.encode()).hexdigest()[:16]
