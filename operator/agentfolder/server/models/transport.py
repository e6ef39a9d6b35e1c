"""The HTTP client under both SDKs, which decides what goes out and how much may come back."""

import ssl
from collections.abc import Mapping

import httpx2

from agentfolder.server.models.errors import ModelError
from agentfolder.server.outgoing import NEVER_PROXIED, limit_size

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
        "user-agent",
        "x-stainless-raw-response",
    }
)


def http_client(
    credentials: Mapping[str, str], tls: ssl.SSLContext, max_bytes: int
) -> httpx2.AsyncClient:
    async def set_headers(request: httpx2.Request) -> None:
        kept = KEPT_HEADERS | {"authorization"} if request.url.userinfo else KEPT_HEADERS
        for name in set(request.headers) - kept:
            del request.headers[name]
        request.headers.update({**credentials, "accept-encoding": "identity"})

    async def cap(response: httpx2.Response) -> None:
        message = (
            f"The model's response was cut off at {max_bytes:,} bytes. "
            "Set a limit on output tokens, and check that the server honours it."
        )
        limit_size(response, max_bytes, ModelError(message))

    return httpx2.AsyncClient(
        verify=tls,
        timeout=TIMEOUT,
        mounts=NEVER_PROXIED,
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=32),
        event_hooks={"request": [set_headers], "response": [cap]},
    )
