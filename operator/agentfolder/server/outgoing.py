"""What calls to models, MCP servers and remote agents have in common."""

from collections.abc import AsyncIterator, Iterator
from contextlib import suppress

import httpx2

NEVER_PROXIED: dict[str, None] = dict.fromkeys(
    f"all://{host}" for host in ("localhost", "*.localhost", "127.0.0.1", "[::1]")
)
"""A client's `mounts`. To a proxy, these names would mean its own machine and not a sidecar."""


def http_url(text: str) -> httpx2.URL | None:
    """None unless it is an http or https URL that can be dialled."""
    with suppress(httpx2.InvalidURL, ValueError):
        url = httpx2.URL(text)
        good_port = url.port is None or 0 < url.port < 2**16
        good_host = url.host and "%" not in url.host  # The parser escapes what no host may hold.
        if url.scheme in ("http", "https") and good_host and good_port:
            return url
    return None


def limit_size(response: httpx2.Response, max_bytes: int, too_large: Exception) -> None:
    """Have reading raise the exception past so many bytes, counted after decompression."""
    encoding = {"content-encoding": response.headers.pop("content-encoding", "identity")}
    source = httpx2.Response(response.status_code, headers=encoding, stream=response.stream)
    response.stream = _LimitedStream(source, max_bytes, too_large)


class _LimitedStream(httpx2.AsyncByteStream):
    def __init__(self, source: httpx2.Response, max_bytes: int, too_large: Exception) -> None:
        self._source = source
        self._max_bytes = max_bytes
        self._too_large = too_large

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._source.aiter_bytes():
            size += len(chunk)
            if size > self._max_bytes:
                raise self._too_large
            yield chunk

    async def aclose(self) -> None:
        await self._source.aclose()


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
