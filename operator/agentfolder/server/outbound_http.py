"""HTTP client helpers that the calls to models, MCP servers and remote agents share."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress

import httpx2

NEVER_PROXIED: dict[str, None] = dict.fromkeys(
    f"all://{host}" for host in ("localhost", "*.localhost", "127.0.0.1", "[::1]")
)
"""A client's `mounts`. To a proxy, these names would mean its own machine and not a sidecar."""


def http_url(text: str) -> httpx2.URL | None:
    """The parsed URL, or None unless it is http or https with a usable host and port."""
    with suppress(httpx2.InvalidURL, ValueError):
        url = httpx2.URL(text)
        good_port = url.port is None or 0 < url.port < 2**16
        good_host = url.host and "%" not in url.host  # The parser escapes what no host may hold.
        if url.scheme in ("http", "https") and good_host and good_port:
            return url
    return None


BodyFilter = Callable[[httpx2.Response], AsyncIterator[bytes]]


def filter_body(response: httpx2.Response, body_filter: BodyFilter) -> None:
    """Replace a response's body by the filter's output. The filter gets the original unread."""
    source = httpx2.Response(
        response.status_code,
        headers=response.headers.copy(),
        stream=response.stream,
        request=response.request,
    )
    response.headers.pop("content-encoding", None)  # Reading the original decompresses it.
    response.stream = _FilteredStream(source, body_filter)


class _FilteredStream(httpx2.AsyncByteStream):
    def __init__(self, source: httpx2.Response, body_filter: BodyFilter) -> None:
        self._source = source
        self._filter = body_filter

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._filter(self._source)

    async def aclose(self) -> None:
        await self._source.aclose()


def limit_size(response: httpx2.Response, max_bytes: int, too_large: Exception) -> None:
    """Make reading the body raise `too_large` past `max_bytes`, counted after decompression."""

    async def limited(source: httpx2.Response) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in source.aiter_bytes():
            size += len(chunk)
            if size > max_bytes:
                raise too_large
            yield chunk

    filter_body(response, limited)


def causes(error: BaseException) -> Iterator[BaseException]:
    """An exception and all that led to it, once each: a chain can lead back to its start."""
    seen, waiting = [], [error]
    while waiting:
        if (current := waiting.pop()) in seen:
            continue
        seen.append(current)
        yield current
        if isinstance(current, BaseExceptionGroup):
            waiting += reversed(current.exceptions)
        elif cause := current.__cause__ or current.__context__:
            waiting.append(cause)
