"""The cache as passes use it: they add what they learn, and check it where age would do harm."""

from collections.abc import Callable, Mapping

from agentfolder.controller.kinds import SECRET, Key
from agentfolder.controller.kube.cache import Cache, CacheEntry, Change
from agentfolder.controller.kube.client import Client, ConflictError
from agentfolder.plan.configmaps import values_of
from agentfolder.typedefs import Json


class WriteThroughCache:
    """A watch's echo of what is noted here is no news, so `on_change` is told instead."""

    def __init__(self, client: Client, cache: Cache, on_change: Callable[[Change], None]) -> None:
        self._client, self._cache, self._on_change = client, cache, on_change

    def note(self, key: Key, body: Json) -> None:
        self._tell(self._cache.put(key.kind, body))
        if key.kind is SECRET:
            self._cache.keep_values(key, body, values_of(body))

    def note_absence(self, key: Key, version: int) -> None:
        """`version` is the last at which the object is known to have existed."""
        self._tell(self._cache.remove(key, version))

    async def refresh(self, key: Key) -> None:
        entry = self._cache.entry(key)
        if body := await self._client.get(key):
            self.note(key, body)
        elif entry:
            self.note_absence(key, entry.version)

    async def confirm(self, key: Key, seen: Json) -> None:
        """End the pass unless the API server still holds the object as the pass has seen it."""
        await self.refresh(key)
        self._entry_as(key, seen)

    async def secret_values(self, key: Key, seen: Json) -> Mapping[str, bytes]:
        """Of the version that the pass has seen, or it would make up values and not store them."""
        if self._entry_as(key, seen).values is None:
            await self.refresh(key)
        return self._entry_as(key, seen).values or {}

    def _entry_as(self, key: Key, seen: Json) -> CacheEntry:
        entry = self._cache.entry(key)
        if entry is None or str(entry.version) != seen["metadata"]["resourceVersion"]:
            raise ConflictError(409, f"{key.kind.name} {key} has changed")
        return entry

    def _tell(self, change: Change | None) -> None:
        if change:
            self._on_change(change)
