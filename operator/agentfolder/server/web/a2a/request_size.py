"""The limits on a JSON-RPC request's size: one for its files, and one for all the rest."""

from contextlib import suppress
from typing import Any

from a2a.server.request_handlers import build_error_response
from a2a.utils.errors import InvalidRequestError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Message

from agentfolder.server.conversation import encodable
from agentfolder.server.memory.weights import has_more_values
from agentfolder.server.web.adapter import TOO_MANY_VALUES, ApiSettings

# A client that is cut off while it sends sees a broken connection, and not the refusal.
MAX_DISCARDED_BYTES = 100 << 20
# The reply repeats it, so it is held for as long as the run takes.
MAX_ID_CHARACTERS = 1024


async def read_request(request: Request, settings: ApiSettings) -> Request | Response:
    """The request with its body read, or the refusal of one that is too large."""
    limit, size = settings.max_bytes_with_attachments, 0

    async def receive() -> Message:
        nonlocal size
        message = await request.receive()
        size += len(message.get("body", b""))
        if size > limit + MAX_DISCARDED_BYTES:
            raise ClientDisconnect
        return message if size <= limit else {**message, "body": b""}

    if int(request.headers.get("content-length", 0)) > limit + MAX_DISCARDED_BYTES:
        return _too_large(settings)
    read, parsed = Request(request.scope, receive), None
    try:
        body = await read.body()
    except ClientDisconnect:
        return _too_large(settings)
    if size > limit:
        return _too_large(settings)
    if has_more_values(body, settings.max_values):
        return _refusal(TOO_MANY_VALUES, 413)
    with suppress(ValueError, RecursionError):  # The SDK says what is wrong with it.
        parsed = await read.json()
    if size - _encoded_file_bytes(parsed) > settings.max_request_bytes:
        return _too_large(settings)
    match parsed:
        case {"id": str(id)} if len(id) > MAX_ID_CHARACTERS:
            return _refusal(f"The request's id is over {MAX_ID_CHARACTERS:,} characters.", 413)
        case {"id": str(id)} if id != encodable(id):
            return _refusal("The request is not valid Unicode.", 200)
    return read


def _too_large(settings: ApiSettings) -> Response:
    message = (
        f"The request is too large. A message's files may have {settings.max_attachment_bytes:,} "
        f"bytes together (MAX_ATTACHMENT_BYTES), and the rest {settings.max_request_bytes:,} "
        "(A2A_MAX_REQUEST_BYTES)."
    )
    return _refusal(message, 413)


def _refusal(message: str, status: int) -> Response:
    return JSONResponse(build_error_response(None, InvalidRequestError(message)), status)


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
