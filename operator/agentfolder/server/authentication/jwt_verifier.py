"""Verify the JWTs of ServiceAccounts and of OpenID Connect issuers."""

import jwt

from agentfolder.api.callers import CallerEntry, ClusterIssuer
from agentfolder.server.authentication.claims import caller_of, check_form, holds, matches, shown
from agentfolder.server.authentication.issuer_keys import IssuerKeys
from agentfolder.server.authentication.named_callers import NamedCallers
from agentfolder.server.authentication.refusal_log import RefusalLog
from agentfolder.server.authentication.signing_keys import RefusedError, SigningKeys
from agentfolder.server.caller import Caller
from agentfolder.server.outbound_http import OutboundPolicy
from agentfolder.typedefs import Json

LOGGED_CLAIMS: tuple[str, ...] = ("iss", "sub")


class JwtVerifier:
    """Holds the issuers' keys, which outlast changes to the callers file."""

    def __init__(self, outbound: OutboundPolicy) -> None:
        self._outbound = outbound
        self._issuers: dict[str, IssuerKeys] = {}
        self._cluster: tuple[ClusterIssuer | None, SigningKeys] = None, SigningKeys()
        self._refusals = RefusalLog()

    async def verify(self, token: bytes, named: NamedCallers) -> Caller | None:
        """The token's caller, or None after logging why it has none."""
        claims: Json = {}
        try:
            claims = jwt.decode(token, options={"verify_signature": False})
            check_form(token, claims)
            entries = await self._trusting(token, claims, named)
            if matching := [entry for entry in entries if matches(entry, claims)]:
                return caller_of(claims, matching)
            reason = _no_match(claims, entries)
        except RefusedError as refusal:
            reason = str(refusal)
        except jwt.PyJWTError:  # Its message may quote the token.
            reason = "it is malformed"
        claimed = {name: shown(claims[name]) for name in LOGGED_CLAIMS if name in claims}
        self._refusals.add({"reason": reason, **claimed})
        return None

    async def aclose(self) -> None:
        for keys in self._issuers.values():
            await keys.aclose()

    async def _trusting(self, token: bytes, claims: Json, named: NamedCallers) -> list[CallerEntry]:
        """The entries for the token's issuer and audience whose keys signed it: at least one."""
        entries, trusting = _addressed(claims, named), []
        accounts = [entry for entry in entries if entry.service_account]
        if accounts and self._cluster_keys(named.file.cluster).signed(token):
            trusting += accounts
        subjects = [entry for entry in entries if entry.oidc]
        if subjects and await self._issuer_keys(claims["iss"]).signed(token):
            trusting += subjects
        if trusting:
            return trusting
        if subjects and (problem := self._issuer_keys(claims["iss"]).problem):
            raise RefusedError(f"its issuer's keys are unavailable: {problem}")
        key_id = shown(jwt.get_unverified_header(token).get("kid"))
        raise RefusedError(f"no key of its issuer signed it; its kid is {key_id}")

    def _cluster_keys(self, cluster: ClusterIssuer | None) -> SigningKeys:
        if cluster is not self._cluster[0]:
            self._cluster = cluster, SigningKeys(cluster.keys if cluster else ())
        return self._cluster[1]

    def _issuer_keys(self, issuer: str) -> IssuerKeys:
        if issuer not in self._issuers:
            self._issuers[issuer] = IssuerKeys(issuer, self._outbound)
        return self._issuers[issuer]


def _addressed(claims: Json, named: NamedCallers) -> list[CallerEntry]:
    """The entries for the token's issuer and audience: at least one."""
    expected = [
        (entry, source.audience)
        for entry in named.entries
        if (source := named.file.cluster if entry.service_account else entry.oidc)
        and source.issuer == claims["iss"]
    ]
    if not expected:
        raise RefusedError("no caller has exactly its issuer")
    if entries := [entry for entry, audience in expected if holds(claims, "aud", [audience])]:
        return entries
    audiences = " or ".join(sorted({shown(audience) for _, audience in expected}))
    raise RefusedError(f"its audience is {shown(claims['aud'])} and must hold {audiences}")


def _no_match(claims: Json, entries: list[CallerEntry]) -> str:
    if not any(entry.oidc for entry in entries):
        return "its ServiceAccount is not among the callers"
    if "groups" not in claims:
        return "it has no groups claim; have the issuer add it"
    return f"no caller has one of its groups {shown(claims['groups'])}"
