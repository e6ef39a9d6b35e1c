"""The routes of MCP: the endpoint, and what tells a client where to sign in."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from agentfolder.server.web.adapter import Adapter, ServedAgent
from agentfolder.server.web.auth import OTHER_ORIGIN, UNAUTHORIZED, is_from_other_origin
from agentfolder.server.web.mcp.messages import MessageExtractor
from agentfolder.server.web.mcp.server import mcp_server

PATH = "/mcp"
METADATA_PATH = f"/.well-known/oauth-protected-resource{PATH}"


@asynccontextmanager
async def open_mcp_adapter(agent: ServedAgent) -> AsyncIterator[Adapter]:
    # Without security settings the SDK takes any Host, as it must behind a Service or an Ingress.
    manager = StreamableHTTPSessionManager(
        mcp_server(agent), stateless=True, max_request_body_size=agent.settings.max_request_bytes
    )
    endpoint = _SameOriginOnly(MessageExtractor(manager.handle_request, agent.settings))
    async with manager.run():
        yield Adapter(
            # Not a redirect, whose address would be wrong behind a proxy.
            [Route(PATH, endpoint), Route(f"{PATH}/", endpoint)],
            public=[Route(METADATA_PATH, partial(_resource_metadata, agent))],
            unauthorized=partial(_unauthorized, agent),
        )


class _SameOriginOnly:
    """ASGI middleware that refuses the requests of other sites' pages, as MCP requires."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_refused = is_from_other_origin(Headers(scope=scope))
        app = PlainTextResponse(OTHER_ORIGIN, 403) if is_refused else self._app
        await app(scope, receive, send)


async def _resource_metadata(agent: ServedAgent, _: Request) -> Response:
    """The document of RFC 9728. The SDK's is fixed at the start, but issuers come and go."""
    if not (issuers := agent.authenticator.issuers()):
        return JSONResponse({"error": "This agent has no OpenID Connect callers."}, 404)
    return JSONResponse(
        {
            "resource": _public_url(agent, PATH),
            "resource_name": agent.definition.card.name,
            "authorization_servers": list(issuers),
            "bearer_methods_supported": ["header"],
        }
    )


def _unauthorized(agent: ServedAgent, request: Request) -> Response:
    fields = ['error="invalid_token"'] if "authorization" in request.headers else []
    # A client that is told of metadata starts a sign-in, which only an issuer can finish.
    if agent.authenticator.issuers():
        fields.append(f'resource_metadata="{_public_url(agent, METADATA_PATH)}"')
    challenge = f"Bearer {', '.join(fields)}".strip()
    return JSONResponse(UNAUTHORIZED, 401, {"WWW-Authenticate": challenge})


def _public_url(agent: ServedAgent, path: str) -> str:
    return agent.url.rstrip("/") + path
