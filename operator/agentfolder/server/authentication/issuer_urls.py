"""The addresses of an OpenID Connect issuer, and which of them may be plain http."""

from agentfolder.folder.checks.urls import is_local
from agentfolder.server.outbound_http import http_url

_SERVICE_DOMAINS = (".svc", ".svc.cluster.local")


def discovery_url(issuer: str) -> str:
    return f"{issuer.removesuffix('/')}/.well-known/openid-configuration"


def url_problem(text: str) -> str | None:
    """Why keys may not be fetched from a URL. Whoever can alter them can forge any caller."""
    if (url := http_url(text)) is None or url.userinfo:
        return "is not an http or https URL with a host and no login"
    host = url.host.removesuffix(".")
    if url.scheme == "http" and not (is_local(host) or host.endswith(_SERVICE_DOMAINS)):
        return "is plain http, which only loopback and a Service's .svc name may be; use https"
    return None
