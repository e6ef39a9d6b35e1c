"""An in-memory cache of the watched objects, indexed by their owners.

Objects come from three directions in no fixed order: lists, watch events and the answers to our
own calls. Resource versions put them in order, so the cache never moves backwards.
"""

import marshal
import time
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass

from agentfolder.controller.kube.client import REQUEST_SECONDS
from agentfolder.controller.kube.packing import ByteBudget, Packer
from agentfolder.controller.kube.resources import Key, Kind, key_of
from agentfolder.typedefs import Json

_SMALL_BYTES = 8 * 1024
_ALL_LARGE_BYTES = 32 * 1024 * 1024


@dataclass(slots=True, repr=False)
class CacheEntry:
    """One cached object."""

    version: int
    owner: Key | None
    """The object whose reconciliation it concerns, which may be itself."""
    trimmed: bytes
    """Packed. Empty without an owner."""
    is_partial: bool = False
    """There was no room for it, so `trimmed` has at most its status."""
    values: bytes = b""
    """The data of an owned Secret at this version, marshalled, once a pass has needed it."""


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
        self._packer = Packer()
        self._budget = ByteBudget(_ALL_LARGE_BYTES, free_up_to=_SMALL_BYTES)

    def entry(self, key: Key) -> CacheEntry | None:
        return self._entries.get(key)

    def get(self, key: Key) -> Json | None:
        """The trimmed object; None if it is absent, partial or has no owner."""
        entry = self._entries.get(key)
        if not (entry and entry.trimmed) or entry.is_partial:
            return None
        return _at_version(self._packer.unpack(key.kind, entry.trimmed), entry.version)

    def owned_keys(self, owner: Key) -> list[Key]:
        return sorted(self._owned.get(owner, ()))

    def owned_by(self, owner: Key) -> dict[Key, Json]:
        """The owner's trimmed objects, without those that are partial."""
        return {key: body for key in self.owned_keys(owner) if (body := self.get(key))}

    def trimmed(self, kind: Kind, body: Json) -> Json:
        """An object as `get` would give it."""
        return _at_version(self._trim(kind, body), _version_of(body))

    def keys(self, kind: Kind) -> list[Key]:
        return [key for key in self._entries if key.kind is kind]

    def statuses(self, kind: Kind) -> Iterator[Json]:
        for key in self.keys(kind):
            if (entry := self._entries.get(key)) and entry.trimmed:
                yield self._packer.unpack(kind, entry.trimmed).get("status", {})

    def knows(self, key: Key, version: int) -> bool:
        """Whether an object at this version would be no news."""
        return version <= self._known_version(key)

    def put(self, kind: Kind, body: Json) -> Change | None:
        """Store an object. None if that version is known, as a watch's report of our write is."""
        key, version = key_of(kind, body), _version_of(body)
        if self.knows(key, version):
            return None
        owner = self._owner_of(kind, body)
        before, owners = self._entries.get(key), self._forget(key)
        entry = self._entries[key] = self._new_entry(kind, body, owner)
        self._expire_deletions()
        if owner:
            owners.add(owner)
            if owner != key:
                self._owned[owner].add(key)
        is_same = before is not None and before.trimmed == entry.trimmed and not entry.is_partial
        return Change(key, owners, is_same)

    def values(self, key: Key) -> Mapping[str, bytes] | None:
        entry = self._entries.get(key)
        return marshal.loads(entry.values) if entry and entry.values else None

    def keep_values(self, key: Key, body: Json, values: dict[str, bytes]) -> None:
        """Store an owned object's data if it is of the cached version, until the next event."""
        entry = self._entries.get(key)
        if entry and entry.owner and entry.version == _version_of(body) and not entry.values:
            marshalled = marshal.dumps(values)
            entry.values = marshalled if self._budget.take(marshalled) else b""

    def drop_values(self, owner: Key) -> None:
        for entry in (self._entries[key] for key in self._owned.get(owner, ())):
            self._budget.give_back(entry.values)
            entry.values = b""

    def remove(self, key: Key, version: int) -> Change | None:
        """Drop an object. `version` is its deletion's, or one at which it is known to be gone."""
        if version < self._known_version(key):
            return None
        # An answer from before the deletion may still be on its way. Remember it for that long.
        self._deleted[key] = version, time.monotonic()
        self._deleted.move_to_end(key)
        self._expire_deletions()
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

    def _new_entry(self, kind: Kind, body: Json, owner: Key | None) -> CacheEntry:
        version = _version_of(body)
        if owner is None:
            return CacheEntry(version, None, b"")
        trimmed = self._trim(kind, body)
        if self._budget.take(packed := self._packer.pack(kind, trimmed)):
            return CacheEntry(version, owner, packed)
        packed = self._packer.pack(kind, {"status": trimmed.get("status", {})})
        return CacheEntry(version, owner, packed if self._budget.take(packed) else b"", True)

    def _expire_deletions(self) -> None:
        oldest = time.monotonic() - 2 * REQUEST_SECONDS
        while self._deleted and next(iter(self._deleted.values()))[1] < oldest:
            self._deleted.popitem(last=False)

    def _known_version(self, key: Key) -> int:
        if entry := self._entries.get(key):
            return entry.version
        listed_at = (self._listed_at.get((key.kind, scope), 0) for scope in (None, key.namespace))
        return max(self._deleted.get(key, (0, 0))[0], *listed_at)

    def _forget(self, key: Key) -> set[Key]:
        entry = self._entries.pop(key, None)
        if entry is None or entry.owner is None:
            return set()
        self._budget.give_back(entry.trimmed)
        self._budget.give_back(entry.values)
        if owned := self._owned.get(entry.owner):
            owned.discard(key)
            if not owned:
                del self._owned[entry.owner]
        return {entry.owner}


def _version_of(body: Json) -> int:
    return int(body["metadata"]["resourceVersion"])


def _at_version(trimmed: Json, version: int) -> Json:
    trimmed["metadata"]["resourceVersion"] = str(version)
    return trimmed
