"""Bearer authentication. Every path that is not public needs a token, even an unknown one."""

from collections.abc import Sequence

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Match
from starlette.types import ASGIApp, Receive, Scope, Send

from agentfolder.server.authentication.authenticator import Authenticator
from agentfolder.server.caller import Caller
from agentfolder.server.web.adapter import Adapter

UNAUTHORIZED = {
    "jsonrpc": "2.0",
    "id": None,
    "error": {"code": -32000, "message": "Unauthorized. Send 'Authorization: Bearer <token>'."},
}
OTHER_ORIGIN = "Requests from another origin are refused."


def is_from_other_origin(headers: Headers) -> bool:
    """Whether a page of another site made the request. A proxy may have rewritten `Host`."""
    host = headers.get("host", "")
    is_own_host = headers.get("origin", host).rpartition("://")[2].lower() == host.lower()
    return not is_own_host and headers.get("sec-fetch-site") != "same-origin"


def _may_be_forged(request: Request) -> bool:
    """Whether any site could have a browser send it, with the cookie of a proxy that signs in.

    A browser sends JSON to another origin only once CORS allows it.
    """
    media_type = request.headers.get("content-type", "").partition(";")[0]
    is_json = media_type.strip().lower().endswith("json")
    return request.method == "POST" and not is_json and is_from_other_origin(request.headers)


class BearerAuth:
    """ASGI middleware that checks the token, and sets the request's `auth` to its Caller."""

    def __init__(
        self, app: ASGIApp, authenticator: Authenticator, adapters: Sequence[Adapter]
    ) -> None:
        self._app = app
        self._authenticator = authenticator
        self._adapters = adapters
        self._public = {route.path for adapter in adapters for route in adapter.public}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_public = scope["path"] in self._public
        refusal = None if is_public else await self._admit(Request(scope))
        await (refusal or self._app)(scope, receive, send)

    async def _admit(self, request: Request) -> Response | None:
        """Set the request's caller, or return its refusal."""
        caller = await self._caller(request.headers.get("authorization", ""))
        if caller is None:
            return self._unauthorized(request)
        if _may_be_forged(request):
            return PlainTextResponse(OTHER_ORIGIN, 403)
        request.scope["auth"] = caller
        return None

    def _unauthorized(self, request: Request) -> Response:
        for adapter in self._adapters:
            matches = (route.matches(request.scope)[0] for route in adapter.private)
            if adapter.unauthorized and any(match is not Match.NONE for match in matches):
                return adapter.unauthorized(request)
        return JSONResponse(UNAUTHORIZED, 401, {"WWW-Authenticate": "Bearer"})

    async def _caller(self, header: str) -> Caller | None:
        scheme, _, token = header.partition(" ")
        if scheme.lower() != "bearer":
            return None
        return await self._authenticator.authenticate(token.encode("latin-1"))  # As it was sent.
