"""The addresses of an OpenID Connect issuer, and which of them may be plain http."""

from agentfolder.api.callers import may_be_plain_http
from agentfolder.server.outbound_http import http_url


def discovery_url(issuer: str) -> str:
    return f"{issuer.removesuffix('/')}/.well-known/openid-configuration"


def url_problem(text: str) -> str | None:
    """Why keys may not be fetched from a URL."""
    if (url := http_url(text)) is None or url.userinfo:
        return "is not an http or https URL with a host and no login"
    if url.scheme == "http" and not may_be_plain_http(url.host):
        return "is plain http, which only loopback and a Service's .svc name may be; use https"
    return None
