"""Bearer authentication. Every path that is not public needs a token, even an unknown one."""

import hashlib
import hmac
from collections.abc import Collection, Sequence

from starlette.authentication import SimpleUser
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

FIRST_OWNER = "0"
"""A caller is the position of its token in the list, so that its tasks outlive a rotation."""

UNAUTHORIZED = {
    "jsonrpc": "2.0",
    "id": None,
    "error": {"code": -32000, "message": "Unauthorized. Send 'Authorization: Bearer <token>'."},
}


class BearerAuth:
    """ASGI middleware that checks the token, and sets the request's user to its owner."""

    def __init__(self, app: ASGIApp, tokens: Sequence[str], public: Collection[str]) -> None:
        self._app = app
        self._digests = [_digest(token) for token in tokens]
        self._public = public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["path"] not in self._public:
            owner = self._owner(Headers(scope=scope).get("authorization", ""))
            if owner is None:
                app = JSONResponse(UNAUTHORIZED, 401, {"WWW-Authenticate": "Bearer"})
            else:
                scope["user"] = SimpleUser(owner)
        await app(scope, receive, send)

    def _owner(self, header: str) -> str | None:
        scheme, _, token = header.partition(" ")
        offered = _digest(token.strip())
        matches = [hmac.compare_digest(offered, digest) for digest in self._digests]
        return str(matches.index(True)) if any(matches) and scheme.lower() == "bearer" else None


def _digest(token: str) -> bytes:
    """A token's hash. Hashes have one length, so comparing them hides even a token's length."""
    return hashlib.sha256(token.encode()).digest()
