"""The ASGI application of the main port: its routes and their settings."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from a2a.server.request_handlers import build_error_response
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.utils.errors import ContentTypeNotSupportedError, InvalidRequestError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from agentfolder.folder.definition import Definition
from agentfolder.server.authentication.authenticator import Authenticator
from agentfolder.server.authentication.settings import CallerSettings
from agentfolder.server.runs.task_queue import TaskQueue
from agentfolder.server.store.database import Database, DatabaseError
from agentfolder.server.web import ui
from agentfolder.server.web.agents_api import AgentsApi
from agentfolder.server.web.auth import BearerAuth
from agentfolder.server.web.card import card_routes
from agentfolder.server.web.handler import A2aHandler

READY_SECONDS = 2


@dataclass(frozen=True)
class ApiSettings:
    """The settings of a process that takes requests."""

    tokens: tuple[str, ...] = field(repr=False)
    token_generated: bool
    callers: CallerSettings
    public_url: str
    """Empty is the address that the server listens on."""
    ui: bool
    max_request_bytes: int


def application(
    definition: Definition,
    api: ApiSettings | None,
    authenticator: Authenticator | None,
    queue: TaskQueue,
    local_url: str,
) -> ASGIApp:
    """Build the application. Without `api`, as in the role `worker`, it has only the probes."""
    public = _probes(queue.database)
    if api is None or authenticator is None:
        return Starlette(routes=public)
    public += card_routes(definition, api.public_url or local_url, authenticator)
    public += ui.routes() if api.ui else []
    agent = definition.name
    private = [
        Route("/", _json_rpc(A2aHandler(agent, queue)), methods=["POST"]),
        *AgentsApi(agent, queue).routes(),
    ]
    app = Starlette(routes=[*private, *public], max_body_size=api.max_request_bytes)
    return BearerAuth(app, authenticator, {route.path for route in public})


def _probes(database: Database) -> list[Route]:
    async def healthy(_: Request) -> Response:
        return PlainTextResponse("ok")

    async def ready(_: Request) -> Response:
        try:
            await asyncio.wait_for(database.ping(), READY_SECONDS)
        except (DatabaseError, TimeoutError):
            return PlainTextResponse("the database is unavailable", 503)
        return PlainTextResponse("ok")

    return [Route("/healthz", healthy), Route("/readyz", ready)]


def _json_rpc(handler: A2aHandler) -> Callable[[Request], Awaitable[Response]]:
    dispatcher = JsonRpcDispatcher(handler, enable_v0_3_compat=True)

    async def respond(request: Request) -> Response:
        media_type = request.headers.get("content-type", "json").partition(";")[0]
        if not media_type.strip().lower().endswith("json"):
            refusal = ContentTypeNotSupportedError("Send 'Content-Type: application/json'.")
            return JSONResponse(build_error_response(None, refusal))
        try:
            return await dispatcher.handle_requests(request)
        except UnicodeEncodeError:  # A response repeats the id, which may be a lone surrogate.
            invalid = InvalidRequestError("The request is not valid Unicode.")
            return JSONResponse(build_error_response(None, invalid))

    return respond
