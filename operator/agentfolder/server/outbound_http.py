"""The HTTP client that the calls to models, MCP servers, remote agents and issuers share."""

import ssl
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from types import AsyncGeneratorType
from typing import Any, NamedTuple

import httpx2

from agentfolder.folder.checks.hosts import HostList

# To a proxy, these names would mean its own machine and not a sidecar.
_NEVER_PROXIED: dict[str, None] = dict.fromkeys(
    f"all://{host}" for host in ("localhost", "*.localhost", "127.0.0.1", "[::1]")
)


class HostRefusedError(httpx2.RequestError):
    """A request that was not sent. As a RequestError it fails one request, not the session."""


class OutboundPolicy(NamedTuple):
    """Which hosts the server connects to, and whose certificates it trusts."""

    tls: ssl.SSLContext
    """Trusts the system's authorities and the CA bundle."""
    hosts: HostList = HostList()

    def client(self, **options: Any) -> httpx2.AsyncClient:
        """A client that follows proxy variables and no redirect. No other kind may be made."""
        client = httpx2.AsyncClient(verify=self.tls, mounts=_NEVER_PROXIED, **options)
        if self.hosts.globs is not None:
            client.event_hooks["request"].append(self._check_host)
        return client

    async def _check_host(self, request: httpx2.Request) -> None:
        """Refuse an unlisted host, whatever a redirect or a library has made of the request."""
        addresses = [request.url.netloc.decode(), *request.headers.get_list("host")]
        if not all(map(self.hosts.allows, addresses)):
            raise HostRefusedError(f"it leads to {not_listed(self.hosts)}", request=request)


def not_listed(hosts: HostList) -> str:
    """A message's words for a refused host. It is not named, since it may come from a Secret."""
    return f"a host that limits.hosts does not allow (it allows: {hosts})"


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
        self._output = body_filter(source)

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._output

    async def aclose(self) -> None:
        # Whoever stops reading may leave the filter unfinished, and with it a task of its own.
        if isinstance(self._output, AsyncGeneratorType) and not self._output.ag_running:
            await self._output.aclose()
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
