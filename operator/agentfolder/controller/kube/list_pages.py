"""Pages of lists that are bounded in bytes. The API server bounds only their number of objects."""

from http import HTTPStatus
from typing import Any, cast

import aiohttp

from agentfolder.controller.kube.decoding import decode

MOST_OBJECTS = 250
_MOST_BYTES = 2 * 1024 * 1024


class PageResponse(aiohttp.ClientResponse):
    """A response whose body `PageLimiter` may have read already."""

    page: bytes | None = None

    async def read(self) -> bytes:
        return await super().read() if self.page is None else self.page

    async def json(self, **options: Any) -> Any:
        return decode(await self.read()) if self.ok else await super().json(**options)


class PageLimiter:
    """A middleware that breaks off a page that is too large, and asks for fewer objects.

    It acts on requests for `MOST_OBJECTS`, in a session whose responses are `PageResponse`s.
    """

    def __init__(self) -> None:
        self._limits: dict[str, int] = {}

    async def __call__(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        if request.url.query.get("limit") != str(MOST_OBJECTS):
            return await send(request)
        limit = self._limits.pop(request.url.path, MOST_OBJECTS)
        while True:
            request.url = request.url.update_query(limit=limit)
            response = await send(request)
            if response.status == HTTPStatus.GONE:
                response.release()
                # kopf starts a list again that was cut off, but ends the watch at a 410.
                raise aiohttp.ClientPayloadError("the list has expired between two pages")
            if not response.ok:
                return response
            if (page := await _read(response, is_bounded=limit > 1)) is not None:
                break
            limit = max(limit // 4, 1)
        next_limit = 2 * limit if len(page) < _MOST_BYTES // 3 else limit
        if next_limit < MOST_OBJECTS:
            self._limits[request.url.path] = next_limit
        cast(PageResponse, response).page = page
        return response


async def _read(response: aiohttp.ClientResponse, *, is_bounded: bool) -> bytes | None:
    """The body; None if it is too large."""
    page = bytearray()
    try:
        async for chunk in response.content.iter_any():
            page += chunk
            if is_bounded and len(page) > _MOST_BYTES:
                return None
    finally:
        response.release()  # This closes a connection whose body is unfinished.
    return bytes(page)
