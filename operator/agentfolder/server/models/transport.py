"""The HTTP client under both SDKs, which decides what goes out and how much may come back."""

import ssl
from collections.abc import AsyncIterator, Mapping

import httpx2

from agentfolder.server.models.errors import ModelError

TIMEOUT = httpx2.Timeout(None, connect=10)
# Stops the SDKs from looking for credentials of their own. It never leaves the process.
PLACEHOLDER_KEY = "unused"
# The SDKs add headers from OPENAI_* and ANTHROPIC_* variables, which may be for another endpoint.
KEPT_HEADERS = frozenset(
    {
        "accept",
        "anthropic-version",
        "content-length",
        "content-type",
        "host",
        "traceparent",
        "user-agent",
        "x-stainless-raw-response",
    }
)


class CappedStream(httpx2.AsyncByteStream):
    """The body of a response, counted after decompression."""

    def __init__(self, source: httpx2.Response, max_bytes: int) -> None:
        self._source = source
        self._max_bytes = max_bytes

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._source.aiter_bytes():
            size += len(chunk)
            if size > self._max_bytes:
                raise ModelError(
                    f"The model's response was cut off at {self._max_bytes:,} bytes. "
                    "Set a limit on output tokens, and check that the server honours it."
                )
            yield chunk

    async def aclose(self) -> None:
        await self._source.aclose()


def http_client(
    credentials: Mapping[str, str], tls: ssl.SSLContext, max_bytes: int
) -> httpx2.AsyncClient:
    async def set_headers(request: httpx2.Request) -> None:
        kept = KEPT_HEADERS | {"authorization"} if request.url.userinfo else KEPT_HEADERS
        for name in set(request.headers) - kept:
            del request.headers[name]
        request.headers.update({**credentials, "accept-encoding": "identity"})

    async def cap(response: httpx2.Response) -> None:
        encoding = {"content-encoding": response.headers.pop("content-encoding", "identity")}
        source = httpx2.Response(response.status_code, headers=encoding, stream=response.stream)
        response.stream = CappedStream(source, max_bytes)

    return httpx2.AsyncClient(
        verify=tls,
        timeout=TIMEOUT,
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=32),
        event_hooks={"request": [set_headers], "response": [cap]},
    )
