"""Read an Agent's folder and its snapshots from their ConfigMaps, and check them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from agentfolder.controller.kinds import AGENT, CONFIG_MAP
from agentfolder.controller.kube.cache import Cache
from agentfolder.controller.kube.client import Client
from agentfolder.controller.kube.resources import Key
from agentfolder.controller.reconcile.checks.checker import FolderChecker
from agentfolder.controller.reconcile.checks.results import SharedCheck
from agentfolder.controller.reconcile.slots import PassSlots, Slot
from agentfolder.plan.agent import Agent
from agentfolder.plan.checks.folder import (
    CheckedFolder,
    FolderSize,
    assemble_folder,
    assemble_snapshot,
    missing_configmaps,
    own_part,
    stored_part,
)
from agentfolder.plan.names import SNAPSHOT, annotation, short_hash
from agentfolder.typedefs import Json

_NOTHING = CheckedFolder(())


class FolderRead(NamedTuple):
    """A checked folder, and the inputs that it was read from."""

    inputs: object
    """Stays equal for as long as the folder is the same."""
    folder: CheckedFolder
    own: CheckedFolder
    """The part of it that no other Agent shares."""


@dataclass(slots=True)
class _Record:
    """What is kept of one folder or snapshot between passes. It holds no file."""

    checks: list[SharedCheck] = field(default_factory=list)
    inputs: object = None
    """None while the next pass must read the files."""
    own: CheckedFolder = _NOTHING
    stored: list[str | None] | None = None
    """The versions of the ConfigMaps of a folder's snapshot."""


class FolderReader:
    """Reads and checks folders, and keeps each result until its ConfigMaps or spec change."""

    def __init__(self, client: Client, cache: Cache, slots: PassSlots) -> None:
        self._client, self._cache, self._slots = client, cache, slots
        self._folders: defaultdict[Key, _Record] = defaultdict(_Record)
        self._snapshots: dict[Key, dict[str, _Record]] = {}
        self.checker = FolderChecker(slots)

    def forget(self, key: Key) -> None:
        self._folders.pop(key, None)
        self._snapshots.pop(key, None)

    async def folder(
        self, key: Key, agent: Agent, generation: int, live: Mapping[Key, Json]
    ) -> FolderRead:
        """The Agent's folder, checked. Most passes are about pods, and reuse the last result."""
        names = [source.name for source in agent.spec.folder.config_maps]
        entries = (self._cache.entry(Key(CONFIG_MAP, key.namespace, name)) for name in names)
        # The pin is among the inputs, since under one the folder's snapshot is not made.
        spec = (agent.uid, short_hash(agent.spec.folder.as_json()), agent.spec.pin_revision)
        versions = [str(entry.version) if entry else None for entry in entries]
        self._slots.keep_waiting(key, (generation, spec, versions))
        record = self._folders[key]
        is_unchanged = record.inputs == (spec, versions)
        has_snapshot = record.stored == _snapshot_versions(record.own, live)
        if is_unchanged and has_snapshot and (known := self._known(key, record)):
            return FolderRead(record.inputs, known, record.own)

        record.inputs = None
        inline = FolderSize().plus({"kind": "ConfigMap", "data": agent.spec.folder.files})
        configmaps, size = await self._configmaps(key, names, inline)
        if not size.is_too_large:
            # What was read counts, since the watch can be ahead of a read or behind it.
            read = map(configmaps.get, names)
            versions = [body["metadata"]["resourceVersion"] if body else None for body in read]
        if missing := missing_configmaps(agent, configmaps):
            record.checks.clear()
            return FolderRead((spec, versions), missing, missing)
        files = await self.checker.compute(key, partial(assemble_folder, agent, configmaps))
        shared = await self.checker.result(key, files, record.checks)
        own = await self.checker.compute(key, partial(own_part, agent, files, shared))
        return FolderRead((spec, versions), own.joined(shared), own)

    def remember(self, key: Key, folder_read: FolderRead, live: Mapping[Key, Json]) -> None:
        """Keep a result without its files. Its snapshot is applied, or none is needed."""
        record = self._folders[key]
        record.inputs, record.own = folder_read.inputs, _to_keep(folder_read.own, record)
        record.stored = _snapshot_versions(record.own, live)

    async def snapshots(
        self, agent: Agent, wanted: Iterable[str], live: Mapping[Key, Json]
    ) -> dict[str, CheckedFolder]:
        """Stored snapshots, checked. Each is read once, and again only if its ConfigMaps change."""
        key, found = Key(AGENT, agent.namespace, agent.name), {}
        known = self._snapshots.pop(key, {})
        if records := {snapshot: known.get(snapshot) or _Record() for snapshot in sorted(wanted)}:
            self._snapshots[key] = records
        for snapshot, record in records.items():
            parts = snapshot_parts(live, snapshot)
            inputs = (agent.uid, *(live[part]["metadata"]["resourceVersion"] for part in parts))
            folder = self._known(key, record) if record.inputs == inputs else None
            if folder is None:
                record.inputs = None
                folder = await self._snapshot(key, parts, record)
                record.inputs = inputs
            if folder.snapshot:
                found[snapshot] = folder
        self._slots.give_back(key, Slot.CHECK)
        return found

    async def _snapshot(self, agent: Key, parts: list[Key], record: _Record) -> CheckedFolder:
        """The result has no snapshot unless that is whole and still valid."""
        configmaps, _ = await self._configmaps(agent, [part.name for part in parts], FolderSize())
        bodies = [*configmaps.values()]
        if files := await self.checker.compute(agent, partial(assemble_snapshot, bodies)):
            shared = await self.checker.result(agent, files, record.checks)
            if own := await self.checker.compute(agent, partial(stored_part, bodies, shared)):
                record.own = _to_keep(own, record)
                return own.joined(shared)
        record.own, record.checks = _NOTHING, []
        return record.own

    def _known(self, agent: Key, record: _Record) -> CheckedFolder | None:
        if not record.checks:
            return record.own
        shared = self.checker.known_result(agent, record.checks[-1])
        return shared and record.own.joined(shared)

    async def _configmaps(
        self, agent: Key, names: list[str], inline: FolderSize
    ) -> tuple[dict[str, Json], FolderSize]:
        """Those that exist, as far as a folder may reach, and their size."""
        found: dict[str, Json] = {}
        size = FolderSize()
        self.checker.admit(agent, inline)
        for name in names:
            if size.is_too_large:
                break
            key = Key(CONFIG_MAP, agent.namespace, name)
            if body := found.get(name) or await self._client.get(key):
                found[name] = body
                size = size.plus(body)
                self.checker.admit(agent, size)
        return found, size


def snapshot_parts(live: Mapping[Key, Json], snapshot: str) -> list[Key]:
    return [
        key
        for key, body in live.items()
        if key.kind is CONFIG_MAP and snapshot and annotation(body, SNAPSHOT) == snapshot
    ]


def _to_keep(own: CheckedFolder, record: _Record) -> CheckedFolder:
    """Without its files, and with one list of them for all Agents that share the check."""
    if own.snapshot is None:
        return own
    check = record.checks[-1]
    check.snapshot = own.snapshot.without_content(like=check.snapshot)
    return CheckedFolder(own.problems, snapshot=check.snapshot)


def _snapshot_versions(folder: CheckedFolder, live: Mapping[Key, Json]) -> list[str | None]:
    """The version of each ConfigMap of the folder's snapshot; None for one that is missing."""
    versions = {
        key.name: body["metadata"]["resourceVersion"]
        for key, body in live.items()
        if key.kind is CONFIG_MAP
    }
    return [versions.get(name) for name in folder.snapshot.names] if folder.snapshot else []
