"""The ASGI application of the main port: its routes and their settings."""

import asyncio
from dataclasses import dataclass, field

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from agentfolder.folder.definition import Definition
from agentfolder.server.authentication.authenticator import Authenticator
from agentfolder.server.authentication.settings import CallerSettings
from agentfolder.server.runs.rules import CallerRules
from agentfolder.server.runs.task_queue import TaskQueue
from agentfolder.server.store.database import Database, DatabaseError
from agentfolder.server.web import ui
from agentfolder.server.web.a2a.card import card_routes
from agentfolder.server.web.a2a.routes import json_rpc_route
from agentfolder.server.web.agents_api import AgentsApi
from agentfolder.server.web.auth import BearerAuth

READY_SECONDS = 2


@dataclass(frozen=True)
class ApiSettings:
    """The settings of a process that takes requests."""

    tokens: tuple[str, ...] = field(repr=False)
    """Those of A2A_BEARER_TOKENS. A blank one keeps its place in the list."""
    token_generated: bool
    callers: CallerSettings
    rules: CallerRules
    public_url: str
    """Empty is the address that the server listens on."""
    ui: bool
    max_request_bytes: int


def probes_only(database: Database) -> ASGIApp:
    """The application of the role `worker`."""
    return Starlette(routes=_probes(database))


def application(
    definition: Definition,
    api: ApiSettings,
    authenticator: Authenticator,
    queue: TaskQueue,
    local_url: str,
) -> ASGIApp:
    public = _probes(queue.database)
    public += card_routes(definition, api.public_url or local_url, authenticator)
    public += ui.routes() if api.ui else []
    private = [json_rpc_route(queue), *AgentsApi(definition.name, queue).routes()]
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
