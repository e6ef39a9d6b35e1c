"""Read an Agent's folder and its snapshots from their ConfigMaps, and check them."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from agentfolder.controller.kinds import AGENT, CONFIG_MAP
from agentfolder.controller.kube.cache import Cache
from agentfolder.controller.kube.client import Client
from agentfolder.controller.kube.resources import Key
from agentfolder.controller.reconcile.limiter import Limiter
from agentfolder.plan.agent import Agent
from agentfolder.plan.checks.folder import CheckedFolder, FolderSize, check_folder, check_snapshot
from agentfolder.plan.names import SNAPSHOT, annotation, short_hash
from agentfolder.typedefs import Json

# Checking more than this takes long enough to hold up other Agents and the Lease.
_CHECKED_INLINE = FolderSize(total_bytes=32 * 1024, files=100)
# A pass holds a folder about three times over, so only a few at once may read on past this.
_LARGE_BYTES = 1_000_000
_LARGE_AT_ONCE = 2

Result = TypeVar("Result")


class FolderRead(NamedTuple):
    """A checked folder, and the inputs that it was read from."""

    inputs: object
    """Stays equal for as long as the folder is the same."""
    folder: CheckedFolder


class Reader:
    """Reads and checks folders, and keeps each result until its ConfigMaps or spec change."""

    def __init__(self, client: Client, cache: Cache, enqueue: Callable[[Key], None]) -> None:
        self._client, self._cache = client, cache
        self._folders: dict[Key, tuple[FolderRead, list[str | None]]] = {}
        self._snapshots: dict[Key, dict[tuple[str, ...], CheckedFolder | None]] = {}
        self._threads = ThreadPoolExecutor(max_workers=2, thread_name_prefix="check")
        self._limiter = Limiter(_LARGE_AT_ONCE, enqueue)

    @contextmanager
    def during_pass(self, key: Key) -> Iterator[None]:
        """A block at whose end the pass's slot for a large folder, if it took one, is freed."""
        try:
            yield
        finally:
            self._limiter.leave(key)

    def forget(self, key: Key) -> None:
        self._folders.pop(key, None)
        self._snapshots.pop(key, None)

    async def folder(self, key: Key, agent: Agent, live: Mapping[Key, Json]) -> FolderRead:
        """The Agent's folder, checked. Most passes are about pods, and reuse the last result."""
        names = [source.name for source in agent.spec.folder.config_maps]
        entries = (self._cache.entry(Key(CONFIG_MAP, key.namespace, name)) for name in names)
        # The pin is among the inputs, since under one the folder's snapshot is not made.
        spec = (agent.uid, short_hash(agent.spec.folder.as_json()), agent.spec.pin_revision)
        versions = [str(entry.version) if entry else None for entry in entries]
        known, stored = self._folders.get(key, (None, None))
        is_unchanged = known is not None and known.inputs == (spec, versions)
        if known and is_unchanged and stored == _snapshot_versions(known.folder, live):
            return known

        configmaps, size = await self._configmaps(key, names)
        if not size.is_too_large:
            # What was read counts, since the watch can be ahead of a read or behind it.
            read = map(configmaps.get, names)
            versions = [body["metadata"]["resourceVersion"] if body else None for body in read]
        size = size.plus({"kind": "ConfigMap", "data": agent.spec.folder.files})
        folder = await self._run_check(size, lambda: check_folder(agent, configmaps))
        return FolderRead((spec, versions), folder)

    def remember(self, key: Key, folder_read: FolderRead, live: Mapping[Key, Json]) -> None:
        """Keep a result without its files. Its snapshot is applied, or none is needed."""
        light = folder_read._replace(folder=folder_read.folder.without_content())
        self._folders[key] = light, _snapshot_versions(folder_read.folder, live)

    async def snapshots(
        self, agent: Agent, wanted: Iterable[str], live: Mapping[Key, Json]
    ) -> dict[str, CheckedFolder]:
        """Stored snapshots, checked. Each is read once, and again only if its ConfigMaps change."""
        key = Key(AGENT, agent.namespace, agent.name)
        known, kept, found = self._snapshots.get(key, {}), {}, {}
        for snapshot in sorted(wanted):
            parts = snapshot_parts(live, snapshot)
            inputs = (agent.uid, *(live[part]["metadata"]["resourceVersion"] for part in parts))
            folder = known[inputs] if inputs in known else await self._snapshot(agent, parts)
            kept[inputs] = folder and folder.without_content()
            if folder:
                found[snapshot] = folder
        self._snapshots.pop(key, None)
        if kept:
            self._snapshots[key] = kept
        return found

    async def _snapshot(self, agent: Agent, parts: list[Key]) -> CheckedFolder | None:
        key, names = Key(AGENT, agent.namespace, agent.name), [part.name for part in parts]
        configmaps, size = await self._configmaps(key, names)
        return await self._run_check(size, lambda: check_snapshot(agent, [*configmaps.values()]))

    async def _configmaps(self, agent: Key, names: list[str]) -> tuple[dict[str, Json], FolderSize]:
        found: dict[str, Json] = {}
        size = FolderSize()
        for name in names:
            if size.is_too_large:
                break
            if size.total_bytes > _LARGE_BYTES:
                self._limiter.enter(agent)
            key = Key(CONFIG_MAP, agent.namespace, name)
            if body := found.get(name) or await self._client.get(key):
                found[name] = body
                size = size.plus(body)
        return found, size

    async def _run_check(self, size: FolderSize, check: Callable[[], Result]) -> Result:
        if size.total_bytes <= _CHECKED_INLINE.total_bytes and size.files <= _CHECKED_INLINE.files:
            return check()
        return await asyncio.get_running_loop().run_in_executor(self._threads, check)


def snapshot_parts(live: Mapping[Key, Json], snapshot: str) -> list[Key]:
    return [
        key
        for key, body in live.items()
        if key.kind is CONFIG_MAP and snapshot and annotation(body, SNAPSHOT) == snapshot
    ]


def _snapshot_versions(folder: CheckedFolder, live: Mapping[Key, Json]) -> list[str | None]:
    """The version of each ConfigMap of the folder's snapshot; None for one that is missing."""
    versions = {
        key.name: body["metadata"]["resourceVersion"]
        for key, body in live.items()
        if key.kind is CONFIG_MAP
    }
    return [versions.get(name) for name in folder.snapshot.names] if folder.snapshot else []
