"""Take a large message out of a request, since the SDK keeps a request until its run ends."""

import json
from contextlib import suppress

from pydantic_core import from_json
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agentfolder.server.memory.weights import SMALL_BYTES, has_more_values, weight_of
from agentfolder.server.web.adapter import TOO_MANY_VALUES, ApiSettings

MAX_REST_BYTES = 32 << 10
"""The weight of a call without its message."""
_MESSAGE = "agentfolder.message"


class _TooLargeError(Exception):
    """The message names the cause."""


class MessageExtractor:
    """ASGI middleware that moves the message of a large call to where `take_message` finds it."""

    def __init__(self, app: ASGIApp, settings: ApiSettings) -> None:
        self._app = app
        self._max_values = settings.max_values

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        app = self._app
        try:
            unread = [{"type": "http.request", "body": await self._body(Request(scope, receive))}]
        except ClientDisconnect:
            app = Response(status_code=400)
        except _TooLargeError as refusal:
            app = PlainTextResponse(str(refusal), 413)
        await app(scope, replay, send)

    async def _body(self, request: Request) -> bytes:
        body = await request.body()
        if has_more_values(body, self._max_values):
            raise _TooLargeError(TOO_MANY_VALUES)
        if weight_of(body) <= SMALL_BYTES:
            return body
        call = None
        with suppress(ValueError):  # The SDK says what is wrong with it.
            call = from_json(body)
        match call:
            case {"params": {"arguments": {"message": str()} as arguments}}:
                request.scope[_MESSAGE], arguments["message"] = [arguments["message"]], ""
                body = json.dumps(call).encode()
        may_wait = isinstance(call, dict) and call.get("method") != "initialize"
        if may_wait and weight_of(body) > MAX_REST_BYTES:
            raise _TooLargeError(f"Without its message, a call may have {MAX_REST_BYTES:,} bytes.")
        return body


def take_message(request: Request) -> str:
    """The message that was taken out of the request, if one was. It is given only once."""
    held: list[str] = request.scope.get(_MESSAGE, [])
    return held.pop() if held else ""
