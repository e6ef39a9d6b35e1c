"""The limits on a JSON-RPC request's size: one for its files, and one for all the rest."""

from typing import Any

from a2a.server.request_handlers import build_error_response
from a2a.utils.errors import InvalidRequestError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Message

from agentfolder.server.web.adapter import ApiSettings

# A client that is cut off while it sends sees a broken connection, and not the refusal.
MAX_DISCARDED_BYTES = 100 << 20


class _ParsedRequest(Request):
    """A request that keeps only its parsed body, since it stays in memory until its run ends."""

    def __init__(self, request: Request, parsed: Any) -> None:
        super().__init__(request.scope, request.receive)
        self._parsed = parsed

    async def json(self) -> Any:
        return self._parsed


async def within_limits(request: Request, settings: ApiSettings) -> Request | None:
    """The request with its body read, or None if it is too large."""
    limit, size = settings.max_bytes_with_attachments, 0

    async def receive() -> Message:
        nonlocal size
        message = await request.receive()
        size += len(message.get("body", b""))
        if size > limit + MAX_DISCARDED_BYTES:
            raise ClientDisconnect
        return message if size <= limit else {**message, "body": b""}

    if int(request.headers.get("content-length", 0)) > limit + MAX_DISCARDED_BYTES:
        return None
    read = Request(request.scope, receive)
    try:
        body = await read.body()
        if limit >= size > settings.max_request_bytes and not settings.has_too_many_values(body):
            read = _ParsedRequest(request, await read.json())
            size -= _encoded_file_bytes(await read.json())
    except (ClientDisconnect, ValueError, RecursionError):
        return None
    return read if size <= settings.max_request_bytes else None


def too_large(settings: ApiSettings) -> Response:
    refusal = InvalidRequestError(
        f"The request is too large. A message's files may have {settings.max_attachment_bytes:,} "
        f"bytes together (MAX_ATTACHMENT_BYTES), and the rest {settings.max_request_bytes:,} "
        "(A2A_MAX_REQUEST_BYTES)."
    )
    return JSONResponse(build_error_response(None, refusal), 413)


def _encoded_file_bytes(request: Any) -> int:
    match request:
        case {"params": {"message": {"parts": list(parts)}}}:
            return sum(map(_encoded_size, parts))
    return 0


def _encoded_size(part: Any) -> int:
    """The length of a part's file in base64, in either version of A2A."""
    match part:
        case {"raw": str(encoded)} | {"file": {"bytes": str(encoded)}}:
            return len(encoded)
    return 0
