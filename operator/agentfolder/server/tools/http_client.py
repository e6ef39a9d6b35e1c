"""The HTTP client for MCP servers and remote agents, its URL policy and its error messages."""

import os
import ssl
from collections.abc import Mapping

import httpx2

from agentfolder.folder.checks.urls import is_local
from agentfolder.folder.permissions import Permission
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.outbound_http import (
    HostRefusedError,
    causes,
    http_url,
    limit_size,
    not_listed,
)
from agentfolder.server.tools.base import MAX_MESSAGE_BYTES, TOO_LARGE

CONNECT_SECONDS = 30
CREDENTIAL_REFUSED = (401, 403)


class TooLargeError(httpx2.RequestError):
    """A response over the size limit. As a RequestError it fails one request, not the session."""


def needs_permission(permission: Permission) -> str:
    """A message's clause that names a permission, and the variable that grants it."""
    return f"which needs {permission} ({permission.variable}=true)"


def url_problem(text: str, insecure: Permission, execution: ExecutionEnvironment) -> str | None:
    """Why a URL may not be called. It is never quoted, since it may hold a secret."""
    if (url := http_url(text)) is None:
        return "is not an http or https URL with a host"
    if url.userinfo:
        return "holds a user name or password, which belongs in a header"
    if not execution.outbound.hosts.allows(text):
        return f"names {not_listed(execution.outbound.hosts)}"
    if url.scheme == "http" and not is_local(url.host) and insecure not in execution.granted:
        return f"is plain http to another host, {needs_permission(insecure)}"
    return None


def http_client(execution: ExecutionEnvironment, headers: Mapping[str, str]) -> httpx2.AsyncClient:
    """A client without a deadline: callers set their own."""
    merged = httpx2.Headers(headers, encoding="utf-8")
    merged["Accept-Encoding"] = "identity"  # Compression would hold back a stream's events.
    return execution.outbound.client(
        headers=merged,
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
        event_hooks={"response": [_limit_size]},
    )


async def _limit_size(response: httpx2.Response) -> None:
    request = response.request
    listens = request.method == "GET" and request.headers.get("Accept") == "text/event-stream"
    # A stream that lasts as long as the session is limited event by event, by its reader.
    if not (listens and response.is_success):
        limit_size(response, MAX_MESSAGE_BYTES, TooLargeError(TOO_LARGE))


def network_reason(error: BaseException) -> str | None:
    """A clause on what went wrong. Libraries' own messages can quote URLs and headers."""
    chain = list(causes(error))
    reason = next(filter(None, map(_specific_reason, chain)), None)
    if reason is None and any(isinstance(cause, httpx2.TransportError) for cause in chain):
        return "the connection was lost"
    return reason


def _specific_reason(error: BaseException) -> str | None:
    match error:
        case HostRefusedError():
            return str(error)
        case TooLargeError():
            return TOO_LARGE
        case httpx2.DecodingError():
            return "its compressed answer cannot be unpacked"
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
    hint = "; check the credential" if status in CREDENTIAL_REFUSED else ""
    return f"it answered HTTP {status}{hint}"
