"""The authenticator, which turns a bearer token into its caller."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from agentfolder.api.callers import token_digest
from agentfolder.server.authentication.callers_file import CallersFileWatcher
from agentfolder.server.authentication.named_callers import NamedCallers
from agentfolder.server.authentication.settings import CallerSettings
from agentfolder.server.caller import Caller

if TYPE_CHECKING:
    from agentfolder.server.authentication.jwt_verifier import JwtVerifier


class Authenticator:
    """Knows the tokens of A2A_BEARER_TOKENS and the named callers. Close it with `aclose`."""

    def __init__(self, tokens: Mapping[str, Caller], settings: CallerSettings) -> None:
        self._listed = {token_digest(token.encode()): caller for token, caller in tokens.items()}
        self._settings = settings
        self._file = CallersFileWatcher(settings.file)
        self._named = NamedCallers(self._file.current(), settings.entries, self._listed)
        self._jwts: JwtVerifier | None = None

    async def authenticate(self, token: bytes) -> Caller | None:
        if not (token := token.strip()):
            return None
        named = self._current()
        # Only digests are compared, so the time that it takes says nothing of a token.
        digest = token_digest(token)
        caller = named.by_digest.get(digest) or self._listed.get(digest)
        if caller is None and named.takes_jwts and token.count(b".") == 2:
            return await self._jwt_verifier().verify(token, named)
        return caller

    def is_revoked(self, token: bytes, caller: Caller) -> bool:
        """Whether what let the caller in has been taken away since. An expiry is no revocation."""
        named, digest = self._current(), token_digest(token.strip())
        if known := named.by_digest.get(digest) or self._listed.get(digest):
            return known != caller
        for_jwts = {entry.name for entry in named.entries if not entry.token_digest}
        return caller.entries.isdisjoint(for_jwts)

    def issuers(self) -> Sequence[str]:
        """The OpenID Connect issuers whose tokens are taken now."""
        return self._current().issuers

    async def aclose(self) -> None:
        """Stop the calls to issuers that are under way."""
        if self._jwts:
            await self._jwts.aclose()

    def _current(self) -> NamedCallers:
        if (file := self._file.current()) is not self._named.file:
            self._named = NamedCallers(file, self._settings.entries, self._listed)
        return self._named

    def _jwt_verifier(self) -> "JwtVerifier":
        if self._jwts is None:
            # PyJWT and cryptography take memory that most agents never need.
            from agentfolder.server.authentication.jwt_verifier import JwtVerifier

            self._jwts = JwtVerifier(self._settings.outbound)
        return self._jwts
