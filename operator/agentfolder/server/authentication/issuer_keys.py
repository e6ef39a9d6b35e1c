"""The cache of one OpenID Connect issuer's keys."""

import asyncio
import logging
import math
from time import monotonic

from agentfolder.server.authentication.discovery import DiscoveryError, fetch_keys
from agentfolder.server.authentication.signing_keys import SigningKeys
from agentfolder.server.outbound_http import OutboundPolicy

FRESH_SECONDS = 300
"""Older keys are fetched again before they are used, since the issuer may have withdrawn one."""
REFETCH_SECONDS = 30
"""The least time between two fetches, however many tokens come with an unknown key."""
OUTAGE_SECONDS = 24 * 3600
"""How long after their fetch keys are still used if no later fetch succeeds."""

log = logging.getLogger(__name__)


class IssuerKeys:
    """Keys that are fetched when a token needs them. All who wait share one fetch."""

    def __init__(self, issuer: str, outbound: OutboundPolicy) -> None:
        self._issuer = issuer
        self._outbound = outbound
        self._keys = SigningKeys()
        self._fetched_at = self._tried_at = -math.inf
        self.problem = ""
        """Why the last fetch failed, if it did."""
        self._fetch: asyncio.Task[None] | None = None

    async def signed(self, token: bytes) -> bool:
        """Whether a key that the issuer is known to have signed the token."""
        is_known = self._cache_signed(token)
        if is_known and monotonic() - self._fetched_at < FRESH_SECONDS:
            return True
        fetch = self._start_fetch()
        if is_known and self.problem:
            return True  # In an outage, no request waits for the fetch that will fail too.
        if fetch is None:
            return is_known
        await asyncio.wait([fetch])  # A request that is cancelled leaves it to the others.
        return self._cache_signed(token)

    async def aclose(self) -> None:
        if self._fetch:
            self._fetch.cancel()
            await asyncio.wait([self._fetch])

    def _cache_signed(self, token: bytes) -> bool:
        return monotonic() - self._fetched_at < OUTAGE_SECONDS and self._keys.signed(token)

    def _start_fetch(self) -> asyncio.Task[None] | None:
        """The fetch that is under way, or a new one if it is time."""
        if self._fetch is None and monotonic() - self._tried_at >= REFETCH_SECONDS:
            self._tried_at = monotonic()
            self._fetch = asyncio.create_task(self._refresh())
        return self._fetch

    async def _refresh(self) -> None:
        try:
            self._keys = await fetch_keys(self._issuer, self._outbound)
            self._fetched_at, self.problem = monotonic(), ""
        except DiscoveryError as problem:
            self.problem = str(problem)
            log.warning("issuer unavailable", extra={"issuer": self._issuer, "error": str(problem)})
        finally:
            self._fetch = None
