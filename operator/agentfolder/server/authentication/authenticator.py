"""The authenticator, which turns a bearer token into its caller."""

from collections.abc import Mapping, Sequence

from agentfolder.api.callers import token_digest
from agentfolder.server.authentication.callers_file import CallersFileWatcher
from agentfolder.server.authentication.named_callers import NamedCallers
from agentfolder.server.authentication.settings import CallerSettings
from agentfolder.server.caller import Caller


class Authenticator:
    """Knows the tokens of A2A_BEARER_TOKENS and the named callers. Close it with `aclose`."""

    def __init__(self, tokens: Mapping[str, Caller], settings: CallerSettings) -> None:
        self._listed = {token_digest(token.encode()): caller for token, caller in tokens.items()}
        self._settings = settings
        self._file = CallersFileWatcher(settings.file)
        self._named = NamedCallers(self._file.current(), settings.entries, self._listed)

    async def authenticate(self, token: bytes) -> Caller | None:
        if not token.strip():
            return None
        # Only digests are compared, so the time that it takes says nothing of a token.
        digest = token_digest(token)
        return self._current().by_digest.get(digest) or self._listed.get(digest)

    def issuers(self) -> Sequence[str]:
        """The OpenID Connect issuers whose tokens are taken now."""
        return self._current().issuers

    async def aclose(self) -> None:
        """Stop the calls to issuers that are under way."""

    def _current(self) -> NamedCallers:
        if (file := self._file.current()) is not self._named.file:
            self._named = NamedCallers(file, self._settings.entries, self._listed)
        return self._named
