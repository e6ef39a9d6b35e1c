"""Bearer authentication. Every path that is not public needs a token, even an unknown one."""

from collections.abc import Sequence
from time import monotonic

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agentfolder.server.authentication.authenticator import Authenticator
from agentfolder.server.web.adapter import Adapter

UNAUTHORIZED = {
    "jsonrpc": "2.0",
    "id": None,
    "error": {"code": -32000, "message": "Unauthorized. Send 'Authorization: Bearer <token>'."},
}
OTHER_ORIGIN = "Requests from another origin are refused."
MAX_HEADERS = 200
"""Parsed, many short ones take fifty times their bytes."""
RECHECK_SECONDS = 1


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
        app = self._app
        if len(scope["headers"]) > MAX_HEADERS:
            advice = f"A request may have {MAX_HEADERS} headers."
            app = PlainTextResponse(advice, 431, {"Connection": "close"})
        elif scope["path"] not in self._public:
            request = Request(scope)
            if refusal := await self._admit(request):
                app = refusal
            else:
                send = self._until_revoked(request, send)
        await app(scope, receive, send)

    def _until_revoked(self, request: Request, send: Send) -> Send:
        """End a stream at its first event or ping after its token has been revoked."""
        checked_at, is_stream, has_ended = monotonic(), False, False

        async def checked_send(message: Message) -> None:
            nonlocal checked_at, is_stream, has_ended
            if has_ended:
                return
            if message["type"] == "http.response.start":
                is_stream = Headers(raw=message["headers"]).get("content-length") is None
            elif is_stream and monotonic() - checked_at >= RECHECK_SECONDS:
                checked_at = monotonic()
                if has_ended := self._authenticator.is_revoked(_token(request), request.auth):
                    message = {"type": "http.response.body"}
            await send(message)

        return checked_send

    async def _admit(self, request: Request) -> Response | None:
        """Set the request's caller, or return its refusal."""
        caller = await self._authenticator.authenticate(_token(request))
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


def _token(request: Request) -> bytes:
    """The bearer token as it was sent. Empty if there is none."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.encode("latin-1") if scheme.lower() == "bearer" else b""
