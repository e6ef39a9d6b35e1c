"""What calls to MCP servers and to remote agents share: the URL policy and the HTTP client."""

import ipaddress
import os
import ssl
from collections.abc import AsyncIterator, Iterator, Mapping

import httpx2

from agentfolder.folder.requirements import PERMISSION_VARIABLES, Permission
from agentfolder.server.surroundings import Surroundings
from agentfolder.server.tools.tool import MAX_MESSAGE_BYTES, TOO_LARGE

CONNECT_SECONDS = 30
_NEVER_PROXIED = ("localhost", "*.localhost", "127.0.0.1", "[::1]")


class UnreadableAnswerError(httpx2.RequestError):
    """Its message is ours, and safe to show."""


def needs(permission: Permission) -> str:
    return f"which needs {permission} ({PERMISSION_VARIABLES[permission]}=true)"


def is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def url_problem(text: str, insecure: Permission, surroundings: Surroundings) -> str | None:
    """Why a URL may not be called. It is never quoted, since it may hold a secret."""
    try:
        url = httpx2.URL(text)
        usable = url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16
    except (httpx2.InvalidURL, ValueError):
        usable = False
    if not usable:
        return "is not an http or https URL with a host"
    if url.userinfo:
        return "holds a user name or password, which belongs in a header"
    if url.scheme == "http" and not is_local(url.host) and insecure not in surroundings.granted:
        return f"is plain http to another host, {needs(insecure)}"
    return None


def http_client(surroundings: Surroundings, headers: Mapping[str, str]) -> httpx2.AsyncClient:
    """Follows proxy variables and no redirect. Callers limit how long an answer may take."""
    # A compressed answer could unpack to any size.
    merged = httpx2.Headers(headers, encoding="utf-8")
    merged["Accept-Encoding"] = "identity"
    return httpx2.AsyncClient(
        headers=merged,
        verify=surroundings.tls,
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
        mounts={f"all://{host}": None for host in _NEVER_PROXIED},
        event_hooks={"response": [_limit_size]},
    )


async def _limit_size(response: httpx2.Response) -> None:
    if response.headers.get("Content-Encoding", "identity").lower() != "identity":
        raise UnreadableAnswerError("its answer is compressed, which was not asked for")
    request = response.request
    listens = request.method == "GET" and request.headers.get("Accept") == "text/event-stream"
    # A stream that lasts as long as the session is limited event by event, by its reader.
    if not (listens and response.is_success):
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _LimitedStream(response.stream)


class _LimitedStream(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > MAX_MESSAGE_BYTES:
                raise UnreadableAnswerError(TOO_LARGE)
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


def causes(error: BaseException) -> Iterator[BaseException]:
    """An exception and all that led to it."""
    yield error
    if isinstance(error, BaseExceptionGroup):
        for member in error.exceptions:
            yield from causes(member)
    elif cause := error.__cause__ or error.__context__:
        yield from causes(cause)


def network_reason(error: BaseException) -> str | None:
    """A clause on what went wrong. Libraries' own messages can quote URLs and headers."""
    chain = list(causes(error))
    reason = next(filter(None, map(_specific_reason, chain)), None)
    if reason is None and any(isinstance(cause, httpx2.TransportError) for cause in chain):
        return "the connection was lost"
    return reason


def _specific_reason(error: BaseException) -> str | None:
    match error:
        case UnreadableAnswerError():
            return str(error)
        case httpx2.SSEError():
            return TOO_LARGE if "exceeded" in str(error) else "its answer is not an event stream"
        case httpx2.HTTPStatusError():
            return status_reason(error.response.status_code)
        case httpx2.ProxyError():
            return "the proxy refused the connection"
        case httpx2.ConnectError() | httpx2.ConnectTimeout():
            return f"it cannot be reached ({_connection_problem(error)})"
    return None


def _connection_problem(error: BaseException) -> str:
    for cause in causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return f"its certificate is not trusted: {cause.verify_message}; see caBundle"
        if isinstance(cause, ssl.SSLError):
            return "the TLS handshake failed"
        if isinstance(cause, OSError) and cause.errno:
            return os.strerror(cause.errno) if cause.errno > 0 else "its name does not resolve"
    return "no connection was made"


def status_reason(status: int) -> str:
    hint = "; check the credential" if status in (401, 403) else ""
    return f"it answered HTTP {status}{hint}"
