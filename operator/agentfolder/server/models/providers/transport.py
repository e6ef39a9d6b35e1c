"""The HTTP client under both SDKs, which decides what goes out and how much may come back."""

import httpx2

from agentfolder.server.models.providers import streams
from agentfolder.server.models.request import ModelEndpoint
from agentfolder.server.outbound_http import OutboundPolicy, limit_size

TIMEOUT = httpx2.Timeout(None, connect=10)
# Stops the SDKs from looking for credentials of their own. It never leaves the process.
PLACEHOLDER_KEY = "unused"
# Tells this client which headers are to carry the key. It never leaves the process either.
KEY_HEADERS = "x-key-headers"
# The SDKs add headers from OPENAI_* and ANTHROPIC_* variables, which may be for another endpoint.
KEPT_HEADERS = frozenset(
    {
        "accept",
        "anthropic-beta",
        "anthropic-version",
        "content-length",
        "content-type",
        "host",
        "user-agent",
    }
)


def key_header_choices(endpoint: ModelEndpoint) -> list[tuple[str, ...]]:
    """The sets of headers to try the key in. Some servers read only one, and some refuse two."""
    url = httpx2.URL(endpoint.url)
    is_azure = ".azure." in url.host or url.path.startswith("/openai/deployments/")
    if endpoint.api == "anthropic":
        own = "x-api-key"
    elif is_azure or "api-version" in url.params:
        own = "api-key"
    else:
        return [("authorization",)]
    choices = [("authorization", own), ("authorization",), (own,)]
    return choices if endpoint.api_key.strip() else choices[:1]


def http_client(
    endpoint: ModelEndpoint, outbound: OutboundPolicy, max_bytes: int
) -> httpx2.AsyncClient:
    key, query = endpoint.api_key.strip(), httpx2.URL(endpoint.url).query

    async def prepare(request: httpx2.Request) -> None:
        # The SDKs would put their path after the address's query, and Anthropic's adds its own.
        request.url = request.url.copy_with(query=query or None)
        key_headers = request.headers[KEY_HEADERS].split() if key else []
        kept = KEPT_HEADERS | {"authorization"} if request.url.userinfo else KEPT_HEADERS
        for name in set(request.headers) - kept:
            del request.headers[name]
        for name, value in endpoint.headers.items():
            ours = request.headers.get(name) if name.lower() == "anthropic-beta" else None
            request.headers[name] = f"{value},{ours}" if ours else value
        for name in key_headers:
            request.headers[name] = f"Bearer {key}" if name == "authorization" else key
        request.headers["accept-encoding"] = "identity"

    async def receive(response: httpx2.Response) -> None:
        is_read_whole = not (response.is_success and streams.is_streamed(response))
        limit = min(max_bytes, streams.MAX_EVENT_BYTES) if is_read_whole else max_bytes
        limit_size(response, limit, streams.cut_off(f"{limit:,} bytes"))
        if response.is_success:
            streams.as_event_stream(response)

    return outbound.client(
        timeout=TIMEOUT,
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=32),
        event_hooks={"request": [prepare], "response": [receive]},
    )
