"""Get whole Secrets and ConfigMaps, sharing one read among the passes that a change sets off."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from agentfolder.controller.kube.cache import Cache
from agentfolder.controller.kube.client import Client
from agentfolder.controller.kube.resources import Key
from agentfolder.plan.sources.excerpt import SourceContent, content_of

_SHARED_SECONDS = 3.0
_SHARED_BYTES = 16 * 1024 * 1024
_BYTES_PER_KEY = 150


class Fetched(NamedTuple):
    """One version of a Secret or ConfigMap."""

    version: int
    content: SourceContent
    size: int
    """About what it takes in memory."""


class Fetcher:
    """Gets objects. One that `is_shared` by several Agents is kept for a few seconds."""

    def __init__(self, client: Client, cache: Cache, is_shared: Callable[[Key], bool]) -> None:
        self._client, self._cache, self._is_shared = client, cache, is_shared
        self._under_way: dict[Key, asyncio.Event] = {}
        self._recent: dict[Key, tuple[Fetched, asyncio.TimerHandle]] = {}
        self._recent_bytes = 0

    def version(self, key: Key) -> int | None:
        """The version that the watch has shown."""
        entry = self._cache.entry(key)
        return entry.version if entry else None

    async def fetch(self, key: Key) -> Fetched | None:
        # Asked for even when no watch has shown it: it may have been applied with the Agent.
        if self.version(key) is None or not self._is_shared(key):
            return await self._get(key)
        if under_way := self._under_way.get(key):
            await under_way.wait()
        if key in self._recent and self._recent[key][0].version == self.version(key):
            return self._recent[key][0]
        done = self._under_way[key] = asyncio.Event()
        try:
            if fetched := await self._get(key):
                self._keep(key, fetched)
            return fetched
        finally:
            self._under_way.pop(key, None)
            done.set()

    async def _get(self, key: Key) -> Fetched | None:
        if (body := await self._client.get(key)) is None:
            return None
        content = content_of(body)
        size = sum(len(name) + len(value) + _BYTES_PER_KEY for name, value in content.data.items())
        return Fetched(int(body["metadata"]["resourceVersion"]), content, size)

    def _keep(self, key: Key, fetched: Fetched) -> None:
        self._drop(key)
        timer = asyncio.get_running_loop().call_later(_SHARED_SECONDS, self._drop, key)
        self._recent[key] = fetched, timer
        self._recent_bytes += fetched.size
        while self._recent_bytes > _SHARED_BYTES:
            self._drop(next(iter(self._recent)))

    def _drop(self, key: Key) -> None:
        if key in self._recent:
            fetched, timer = self._recent.pop(key)
            timer.cancel()
            self._recent_bytes -= fetched.size
