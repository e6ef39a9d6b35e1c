"""An in-memory cache of the watched objects, indexed by their owners.

Objects come from three directions in no fixed order: lists, watch events and the answers to our
own calls. Resource versions put them in order, so the cache never moves backwards.
"""

import json
import time
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass

from agentfolder.controller.kube.client import REQUEST_SECONDS
from agentfolder.controller.kube.resources import Key, Kind, key_of
from agentfolder.typedefs import Json


@dataclass(slots=True, repr=False)
class CacheEntry:
    """One cached object."""

    version: int
    owner: Key | None
    """The object whose reconciliation it concerns, which may be itself."""
    trimmed: bytes
    """As JSON, which takes a tenth of the memory of dictionaries. Empty without an owner."""
    values: Mapping[str, bytes] | None = None
    """The data of a Secret or ConfigMap at this version, once a pass has needed it."""


@dataclass(frozen=True, slots=True)
class Change:
    """A cached object was added, changed or removed."""

    key: Key
    owners: set[Key]
    """Its owners, before and after."""
    is_same_when_trimmed: bool = False


class Cache:
    """A cache of watched objects: a trimmed copy of each owned one, and the version of others."""

    def __init__(
        self, owner_of: Callable[[Kind, Json], Key | None], trim: Callable[[Kind, Json], Json]
    ) -> None:
        self._owner_of, self._trim = owner_of, trim
        self._entries: dict[Key, CacheEntry] = {}
        self._owned: defaultdict[Key, set[Key]] = defaultdict(set)
        self._listed_at: dict[tuple[Kind, str | None], int] = {}
        self._deleted: OrderedDict[Key, tuple[int, float]] = OrderedDict()

    def entry(self, key: Key) -> CacheEntry | None:
        return self._entries.get(key)

    def get(self, key: Key) -> Json | None:
        """The trimmed object; None if it is absent or has no owner."""
        entry = self._entries.get(key)
        return _decode(entry) if entry and entry.trimmed else None

    def owned_by(self, owner: Key) -> dict[Key, Json]:
        return {key: _decode(self._entries[key]) for key in sorted(self._owned.get(owner, ()))}

    def keys(self, kind: Kind) -> list[Key]:
        return [key for key in self._entries if key.kind is kind]

    def objects(self, kind: Kind) -> Iterator[Json]:
        return filter(None, map(self.get, self.keys(kind)))

    def knows(self, key: Key, version: int) -> bool:
        """Whether an object at this version would be no news."""
        return version <= self._known_version(key)

    def put(self, kind: Kind, body: Json) -> Change | None:
        """Store an object. None if that version is known, as a watch's report of our write is."""
        key, version = key_of(kind, body), _version_of(body)
        if self.knows(key, version):
            return None
        owner = self._owner_of(kind, body)
        trimmed = _encode(self._trim(kind, body)) if owner else b""
        before, owners = self._entries.get(key), self._forget(key)
        self._entries[key] = CacheEntry(version, owner, trimmed)
        if owner:
            owners.add(owner)
            if owner != key:
                self._owned[owner].add(key)
        return Change(key, owners, before is not None and before.trimmed == trimmed)

    def keep_values(self, key: Key, body: Json, values: Mapping[str, bytes]) -> None:
        """Store an object's data if it is of the cached version, so the next event discards it."""
        entry = self._entries.get(key)
        if entry and entry.version == _version_of(body):
            entry.values = values

    def remove(self, key: Key, version: int) -> Change | None:
        """Drop an object. `version` is its deletion's, or one at which it is known to be gone."""
        if version < self._known_version(key):
            return None
        # An answer from before the deletion may still be on its way. Remember it for that long.
        now = time.monotonic()
        self._deleted[key] = version, now
        self._deleted.move_to_end(key)
        while next(iter(self._deleted.values()))[1] < now - 2 * REQUEST_SECONDS:
            self._deleted.popitem(last=False)
        return Change(key, self._forget(key)) if key in self._entries else None

    def sweep(
        self, kind: Kind, namespace: str | None, listed: Collection[Key], version: int
    ) -> Iterator[Change]:
        """Drop what a whole list did not hold: deletions while the watch was down are not told."""
        self._listed_at[kind, namespace] = version
        for key, entry in list(self._entries.items()):
            in_scope = key.kind is kind and namespace in (None, key.namespace)
            if in_scope and key not in listed and entry.version <= version:
                yield Change(key, self._forget(key))

    def _known_version(self, key: Key) -> int:
        if entry := self._entries.get(key):
            return entry.version
        listed_at = (self._listed_at.get((key.kind, scope), 0) for scope in (None, key.namespace))
        return max(self._deleted.get(key, (0, 0))[0], *listed_at)

    def _forget(self, key: Key) -> set[Key]:
        entry = self._entries.pop(key, None)
        if entry is None or entry.owner is None:
            return set()
        if owned := self._owned.get(entry.owner):
            owned.discard(key)
            if not owned:
                del self._owned[entry.owner]
        return {entry.owner}


def _version_of(body: Json) -> int:
    return int(body["metadata"]["resourceVersion"])


def _encode(body: Json) -> bytes:
    return json.dumps(body, separators=(",", ":")).encode()


def _decode(entry: CacheEntry) -> Json:
    body: Json = json.loads(entry.trimmed)
    body["metadata"]["resourceVersion"] = str(entry.version)
    return body
