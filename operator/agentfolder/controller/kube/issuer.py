"""The issuer of the cluster's ServiceAccount tokens. No watch reports its keys, so it is polled."""

import asyncio
import json
import logging
from collections.abc import Callable
from contextlib import suppress

from agentfolder.controller.kube.client import UNREACHABLE, ApiError, Client, describe
from agentfolder.controller.kube.resources import Key
from agentfolder.typedefs import Json

logger = logging.getLogger(__name__)

POLL_SECONDS = 60.0
RETRY_SECONDS = 10.0
_DISCOVERY_PATH = "/.well-known/openid-configuration"
# Not the discovery document's jwks_uri, which may name another host.
_KEYS_PATH = "/openid/v1/jwks"


class IssuerPoller:
    """The issuer's name and public keys, polled for as long as any object subscribes to them.

    Nobody waits for a poll: `notify` is called for each subscriber once there is news.
    """

    def __init__(self, client: Client, notify: Callable[[Key], None]) -> None:
        self._client, self._notify = client, notify
        self._subscribers: set[Key] = set()
        self._first_subscribed = asyncio.Event()
        self.issuer = ""
        self.keys: list[Json] = []
        """As last read, also after a failure."""
        self.failure = ""
        """Why the last poll failed, in words that stay the same from one poll to the next."""

    def subscribe(self, subscriber: Key) -> None:
        if not self._subscribers:
            # What was read before the pause may be long out of date.
            self.issuer, self.keys, self.failure = "", [], ""
            self._first_subscribed.set()
        self._subscribers.add(subscriber)

    def unsubscribe(self, subscriber: Key) -> None:
        self._subscribers.discard(subscriber)

    async def run(self) -> None:
        while True:
            self._first_subscribed.clear()
            await self.poll()
            with suppress(TimeoutError):
                async with asyncio.timeout(RETRY_SECONDS if self.failure else POLL_SECONDS):
                    await self._first_subscribed.wait()

    async def poll(self) -> None:
        if not self._subscribers:
            return
        before = self.issuer, self.keys, self.failure
        try:
            self.issuer, self.keys = await self._read()
            self.failure = ""
        except (ApiError, *UNREACHABLE, ValueError) as failure:
            logger.warning("cannot read the keys for ServiceAccount tokens: %s", describe(failure))
            self.failure = (
                f"HTTP {failure.status}" if isinstance(failure, ApiError) else "no usable answer"
            )
        if before != (self.issuer, self.keys, self.failure):
            for subscriber in self._subscribers:
                self._notify(subscriber)

    async def _read(self) -> tuple[str, list[Json]]:
        discovery = await self._client.document(_DISCOVERY_PATH, "json")
        key_set = await self._client.document(_KEYS_PATH, "jwk-set+json")
        match discovery, key_set:
            case {"issuer": str(issuer)}, {"keys": [_, *_] as keys} if all(
                isinstance(key, dict) for key in keys
            ):
                # Each replica of the API server may list them in an order of its own.
                return issuer, sorted(keys, key=lambda key: json.dumps(key, sort_keys=True))
        raise ValueError("the answers hold no issuer, or no keys")
