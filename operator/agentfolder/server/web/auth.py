"""Bearer authentication. Every path that is not public needs a token, even an unknown one."""

from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from agentfolder.server.authentication.authenticator import Authenticator
from agentfolder.server.caller import Caller

UNAUTHORIZED = {
    "jsonrpc": "2.0",
    "id": None,
    "error": {"code": -32000, "message": "Unauthorized. Send 'Authorization: Bearer <token>'."},
}


class BearerAuth:
    """ASGI middleware that checks the token, and sets the request's `auth` to its Caller."""

    def __init__(self, app: ASGIApp, authenticator: Authenticator, public: Collection[str]) -> None:
        self._app = app
        self._authenticator = authenticator
        self._public = public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["path"] not in self._public:
            if caller := await self._caller(Headers(scope=scope).get("authorization", "")):
                scope["auth"] = caller
            else:
                app = JSONResponse(UNAUTHORIZED, 401, {"WWW-Authenticate": "Bearer"})
        await app(scope, receive, send)

    async def _caller(self, header: str) -> Caller | None:
        scheme, _, token = header.partition(" ")
        if scheme.lower() != "bearer":
            return None
        return await self._authenticator.authenticate(token.encode("latin-1"))  # As it was sent.
