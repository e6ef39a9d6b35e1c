"""The ASGI application of the main port: the probes, and the adapters that are turned on."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from agentfolder.server.store.database import (
    Database,
    DatabaseError,
    DatabaseFullError,
    DatabaseReadOnlyError,
)
from agentfolder.server.web.a2a.routes import a2a_adapter
from agentfolder.server.web.adapter import Adapter, ServedAgent
from agentfolder.server.web.admission import Admission
from agentfolder.server.web.agents_api import AgentsApi
from agentfolder.server.web.auth import BearerAuth
from agentfolder.server.web.ui.routes import page_adapter

READY_SECONDS = 2


def probes_only(database: Database) -> ASGIApp:
    """The application of the role `worker`."""
    return Starlette(routes=_probes(database))


@asynccontextmanager
async def open_application(agent: ServedAgent) -> AsyncIterator[ASGIApp]:
    async with AsyncExitStack() as stack:
        adapters = [
            a2a_adapter(agent),
            Adapter(AgentsApi(agent.definition.name, agent.queue).routes()),
            Adapter((), public=_probes(agent.queue.database)),
            page_adapter(agent),
            *await _optional_adapters(stack, agent),
        ]
        routes = [route for each in adapters for route in (*each.private, *each.public)]
        # A route that takes attachments raises this limit for itself.
        app = Starlette(routes=routes, max_body_size=agent.settings.max_request_bytes)
        yield BearerAuth(Admission(app, agent.settings), agent.authenticator, adapters)


async def _optional_adapters(stack: AsyncExitStack, agent: ServedAgent) -> list[Adapter]:
    """Those of `endpoints`. One that is off is not imported, and so costs no memory."""
    adapters, endpoints = [], agent.settings.endpoints
    if endpoints.mcp:
        from agentfolder.server.web.mcp.routes import open_mcp_adapter

        adapters.append(await stack.enter_async_context(open_mcp_adapter(agent)))
    else:
        adapters.append(_turned_off("mcp", "/mcp", "/mcp/"))
    if endpoints.openai:
        from agentfolder.server.web.openai.routes import openai_adapter

        adapters.append(openai_adapter(agent))
    else:
        adapters.append(_turned_off("openai", "/v1/{rest:path}"))
    return adapters


def _turned_off(endpoint: str, *paths: str) -> Adapter:
    advice = f"This endpoint is off. To turn it on, set the Agent's endpoints.{endpoint} to true."
    return Adapter([Route(path, PlainTextResponse(advice, 404)) for path in paths])


def _probes(database: Database) -> list[Route]:
    async def healthy(_: Request) -> Response:
        return PlainTextResponse("ok")

    async def ready(_: Request) -> Response:
        try:
            await asyncio.wait_for(database.ping(), READY_SECONDS)
        except DatabaseFullError:
            # A status of its own, since that is all that a kubelet passes on to the operator.
            return PlainTextResponse("the database is full", 507)
        except DatabaseReadOnlyError:
            return PlainTextResponse("the database is read-only", 503)
        except (DatabaseError, TimeoutError):
            return PlainTextResponse("the database is unavailable", 503)
        return PlainTextResponse("ok")

    return [Route("/healthz", healthy), Route("/readyz", ready)]
