"""A write-through layer over the cache, for what a pass itself reads from or writes to the API."""

from base64 import b64decode
from collections.abc import Callable, Mapping

from agentfolder.controller.kube.cache import Cache, Change
from agentfolder.controller.kube.client import Client, ConflictError
from agentfolder.controller.kube.resources import Key
from agentfolder.typedefs import Json


class WriteThroughCache:
    """The cache, updated from the API server's answers without waiting for a watch.

    When the watch reports the same version later, it is no change. So `on_change` is called here.
    """

    def __init__(self, client: Client, cache: Cache, on_change: Callable[[Change], None]) -> None:
        self._client, self._cache, self._on_change = client, cache, on_change

    def put(self, key: Key, body: Json) -> None:
        self._notify(self._cache.put(key.kind, body))
        if key.kind.name == "Secret":
            self._cache.keep_values(key, body, _values_of(body))

    def remove(self, key: Key, version: int) -> None:
        """Drop an object. `version` is the last at which it is known to have existed."""
        self._notify(self._cache.remove(key, version))

    async def get(self, key: Key) -> Json | None:
        """The trimmed object, from the API server if the cache had no room for it."""
        entry = self._cache.entry(key)
        if not (entry and entry.is_partial):
            return self._cache.get(key)
        body = await self.refresh(key)
        return body and self._cache.trimmed(key.kind, body)

    async def owned_by(self, owner: Key) -> dict[Key, Json]:
        bodies = {key: await self.get(key) for key in self._cache.owned_keys(owner)}
        # What was just read may have changed its owner.
        return {key: body for key in self._cache.owned_keys(owner) if (body := bodies.get(key))}

    async def refresh(self, key: Key) -> Json | None:
        entry = self._cache.entry(key)
        if body := await self._client.get(key):
            self.put(key, body)
        elif entry:
            self.remove(key, entry.version)
        return body

    async def confirm(self, key: Key, seen: Json) -> None:
        """Raise ConflictError unless the API server still holds the version that was `seen`."""
        await self.refresh(key)
        self._require_version(key, seen)

    async def secret_values(self, key: Key, seen: Json) -> Mapping[str, bytes]:
        """A Secret's data at the version that was `seen`; ConflictError if it has changed since.

        With another version's data, a pass could generate values and then not store them.
        """
        self._require_version(key, seen)
        if (values := self._cache.values(key)) is not None:
            return values
        body = await self.refresh(key)
        self._require_version(key, seen)
        return _values_of(body or {})

    def _require_version(self, key: Key, seen: Json) -> None:
        entry = self._cache.entry(key)
        if entry is None or str(entry.version) != seen["metadata"]["resourceVersion"]:
            raise ConflictError(409, f"{key.kind.name} {key} has changed")

    def _notify(self, change: Change | None) -> None:
        if change:
            self._on_change(change)


def _values_of(secret: Json) -> dict[str, bytes]:
    return {name: b64decode(text or "") for name, text in (secret.get("data") or {}).items()}
