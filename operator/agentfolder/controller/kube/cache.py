"""What the watches and our own writes have shown of the cluster.

Objects come from three directions in no fixed order: lists, watch events and the answers to our
own calls. Resource versions put them in order, so the cache never moves backwards.
"""

import json
import time
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from agentfolder.controller.kinds import AGENT, Key, Kind
from agentfolder.controller.kube.client import REQUEST_SECONDS
from agentfolder.controller.trimming import trim
from agentfolder.plan.names import agent_of
from agentfolder.typedefs import Json


@dataclass(slots=True, repr=False)
class CacheEntry:
    version: int
    agent: Key | None
    """The Agent that it is, or that it belongs to."""
    trimmed: bytes
    """As JSON, which takes a tenth of the memory of dictionaries. Empty for a stranger's object."""
    values: Mapping[str, bytes] | None = None
    """The data of a Secret or ConfigMap at this version, once a pass has needed it."""


@dataclass(frozen=True, slots=True)
class Change:
    key: Key
    owners: set[Key]
    """The Agents that the object belonged to, before or after."""


class Cache:
    def __init__(self) -> None:
        self._entries: dict[Key, CacheEntry] = {}
        self._owned: defaultdict[Key, set[Key]] = defaultdict(set)
        self._listed_at: dict[tuple[Kind, str | None], int] = {}
        self._deleted: OrderedDict[Key, tuple[int, float]] = OrderedDict()

    def entry(self, key: Key) -> CacheEntry | None:
        return self._entries.get(key)

    def get(self, key: Key) -> Json | None:
        """An Agent, or an object that belongs to one."""
        entry = self._entries.get(key)
        return _decode(entry) if entry and entry.trimmed else None

    def owned_by(self, agent: Key) -> dict[Key, Json]:
        return {key: _decode(self._entries[key]) for key in sorted(self._owned.get(agent, ()))}

    def agents(self) -> list[Key]:
        return [key for key in self._entries if key.kind is AGENT]

    def statuses(self) -> Iterator[Json]:
        return (_decode(self._entries[key]).get("status", {}) for key in self.agents())

    def put(self, kind: Kind, body: Json) -> Change | None:
        """None when it brings no news, as with the echo of our own write."""
        key, version = key_of(kind, body), _version_of(body)
        if version <= self._known_version(key):
            return None
        owner_name = key.name if kind is AGENT else agent_of(body["metadata"])
        owner = Key(AGENT, key.namespace, owner_name) if owner_name else None
        trimmed = json.dumps(trim(kind, body), separators=(",", ":")).encode() if owner else b""
        owners = self._forget(key)
        self._entries[key] = CacheEntry(version, owner, trimmed)
        if owner:
            owners.add(owner)
            if kind is not AGENT:
                self._owned[owner].add(key)
        return Change(key, owners)

    def keep_values(self, key: Key, body: Json, values: Mapping[str, bytes]) -> None:
        """Only if they are of the cached version, so that its next event discards them."""
        entry = self._entries.get(key)
        if entry and entry.version == _version_of(body):
            entry.values = values

    def remove(self, key: Key, version: int) -> Change | None:
        """`version` is that of the deletion, or one at which the object is known to be gone."""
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
        if entry is None or entry.agent is None:
            return set()
        if owned := self._owned.get(entry.agent):
            owned.discard(key)
            if not owned:
                del self._owned[entry.agent]
        return {entry.agent}


def key_of(kind: Kind, body: Json) -> Key:
    return Key(kind, body["metadata"]["namespace"], body["metadata"]["name"])


def _version_of(body: Json) -> int:
    return int(body["metadata"]["resourceVersion"])


def _decode(entry: CacheEntry) -> Json:
    body: Json = json.loads(entry.trimmed)
    body["metadata"]["resourceVersion"] = str(entry.version)
    return body
