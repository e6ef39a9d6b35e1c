"""Fetch an OpenID Connect issuer's keys, by way of its discovery document."""

import asyncio
import json

import httpx2

from agentfolder.server.authentication.claims import shown
from agentfolder.server.authentication.issuer_urls import discovery_url, url_problem
from agentfolder.server.authentication.signing_keys import SigningKeys
from agentfolder.server.outbound_http import OutboundPolicy, limit_size
from agentfolder.server.tools.http_client import network_reason
from agentfolder.typedefs import Json

FETCH_SECONDS = 5
"""For both documents together."""
MAX_DOCUMENT_BYTES = 256 * 1024
MAX_REDIRECTS = 3


class DiscoveryError(Exception):
    """An issuer's keys could not be fetched."""


async def fetch_keys(issuer: str, outbound: OutboundPolicy) -> SigningKeys:
    """The keys that the issuer publishes now. Raises DiscoveryError."""
    try:
        async with asyncio.timeout(FETCH_SECONDS), _client(outbound) as http:
            configuration = await _document(http, discovery_url(issuer), "its discovery document")
            key_set = await _document(http, _keys_url(issuer, configuration), "its jwks_uri")
    except TimeoutError:
        raise DiscoveryError(f"it did not answer within {FETCH_SECONDS} seconds") from None
    if not isinstance(keys := key_set.get("keys"), list):
        raise DiscoveryError("its jwks_uri holds no list of keys")
    return SigningKeys(keys)


def _client(outbound: OutboundPolicy) -> httpx2.AsyncClient:
    try:
        return outbound.client(
            # Uncompressed, or a small answer could unpack to a large one before it is counted.
            headers={"Accept-Encoding": "identity"},
            timeout=None,
            event_hooks={"response": [_limit_size]},
        )
    except (ImportError, ValueError, httpx2.InvalidURL):  # The message may hold a password.
        raise DiscoveryError("a proxy variable is not an http or https URL") from None


async def _limit_size(response: httpx2.Response) -> None:
    too_large = DiscoveryError(f"it answered with more than {MAX_DOCUMENT_BYTES // 1024} KiB")
    limit_size(response, MAX_DOCUMENT_BYTES, too_large)


def _keys_url(issuer: str, configuration: Json) -> str:
    if (named := configuration.get("issuer")) != issuer:
        raise DiscoveryError(
            f"its discovery document names the issuer {shown(named)}; "
            "oidc.issuer must be exactly that"
        )
    url = str(configuration.get("jwks_uri"))
    if problem := url_problem(url):
        raise DiscoveryError(f"its jwks_uri {problem}")
    if issuer.startswith("https:") and httpx2.URL(url).scheme != "https":
        raise DiscoveryError("its jwks_uri is plain http, though the issuer is https")
    return url


async def _document(http: httpx2.AsyncClient, url: str, what: str) -> Json:
    try:
        response = await _get(http, url, what)
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as problem:
        reason = network_reason(problem) or type(problem).__name__
        raise DiscoveryError(f"{what} cannot be fetched: {reason}") from None
    if response.status_code != httpx2.codes.OK:
        raise DiscoveryError(f"{what} answered HTTP {response.status_code}")
    try:
        document = json.loads(response.content)
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict):
        raise DiscoveryError(f"{what} is not a JSON object")
    return document


async def _get(http: httpx2.AsyncClient, url: str, what: str) -> httpx2.Response:
    request = http.build_request("GET", url)
    for _ in range(MAX_REDIRECTS + 1):
        response = await http.send(request)
        if response.next_request is None:
            return response
        request = response.next_request
        if request.url.scheme != "https" or url_problem(str(request.url)):
            raise DiscoveryError(f"{what} redirects to an address that is not https")
    raise DiscoveryError(f"{what} redirects more than {MAX_REDIRECTS} times")
