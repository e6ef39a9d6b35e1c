"""The spec's `a2a.callers`, and the callers file that the operator makes of it for the server."""

import hashlib
from typing import Annotated, Literal

from pydantic import Field

from agentfolder.api.base import GROUP, HttpUrl, Label, ObjectName, Rule, StrictModel, matching
from agentfolder.api.core import KeyRef
from agentfolder.folder.checks.urls import is_local
from agentfolder.typedefs import Json

Digest = Annotated[str, matching("sha256:[0-9a-f]{64}", "sha256: and 64 hexadecimal digits")]
Claim = Annotated[str, Field(min_length=1, max_length=512)]


class ServiceAccountRef(StrictModel):
    namespace: Label
    """The ServiceAccount's namespace."""
    name: ObjectName
    """Its name."""


class OidcSpec(StrictModel):
    issuer: HttpUrl
    """The issuer, exactly as its tokens give it in iss."""
    audience: Claim
    """What a token's aud must hold."""
    groups: Annotated[list[Claim], Field(min_length=1, max_length=64)] | None = None
    """A token's groups must hold one of these. Omitted: every subject of the issuer is let in."""


class NamedCaller(StrictModel):
    name: Label
    """The caller's name, which owns its runs and appears in the audit log."""
    admin: bool = False
    """The caller sees every run in full, and may approve any call."""
    service_account: ServiceAccountRef | None = None
    """A ServiceAccount, whose token must have the audience agentfolder.dev/<namespace>/<name> of
    this Agent."""
    oidc: OidcSpec | None = None
    """The subjects of an OpenID Connect issuer, each of which is a caller of its own."""


class CallerSpec(NamedCaller):
    token_secret_ref: KeyRef | None = None
    """The Secret key that holds the caller's bearer token."""

    rules = (
        Rule(
            "set exactly one of tokenSecretRef, serviceAccount and oidc",
            "[has(self.tokenSecretRef), has(self.serviceAccount), has(self.oidc)].exists_one(h, h)",
            lambda it: [it.token_secret_ref, it.service_account, it.oidc].count(None) == 2,
        ),
    )


class CallerEntry(NamedCaller):
    """A caller in the callers file, which holds a token's digest and never the token."""

    token_digest: Digest | None = None


class ClusterIssuer(StrictModel):
    """What it takes to verify a ServiceAccount's token without the API server."""

    issuer: str
    audience: str
    keys: list[Json]
    """Public keys, as JSON Web Keys."""


class CallersFile(StrictModel):
    """The file of `serve --callers`."""

    version: Literal[1] = 1
    callers: list[CallerEntry] = Field(default_factory=list)
    admin_token_digest: Digest | None = None
    """Of the key adminToken in the operator's Secret."""
    cluster: ClusterIssuer | None = None


def token_digest(token: bytes) -> str:
    """A bearer token's digest. Space around it is left out, such as the newline of `echo`."""
    return f"sha256:{hashlib.sha256(token.strip()).hexdigest()}"


def may_be_plain_http(host: str) -> bool:
    """Whether an issuer there needs no TLS. Whoever can alter its keys can forge any caller."""
    name = host.removesuffix(".")
    return is_local(name) or name.endswith((".svc", ".svc.cluster.local"))


def service_account_audience(namespace: str, agent: str) -> str:
    return f"{GROUP}/{namespace}/{agent}"
