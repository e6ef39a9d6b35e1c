"""The reconciler: read, validate, render, apply, observe, write status once, and prune."""

import secrets
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from pydantic import ValidationError

from agentfolder.controller import kinds
from agentfolder.controller.kube.cache import Cache, Change
from agentfolder.controller.kube.client import Client
from agentfolder.controller.kube.resources import Key, Kind, is_terminating, key_of, of_kind
from agentfolder.controller.kube.write_through import WriteThroughCache
from agentfolder.controller.reconcile.events import post_event
from agentfolder.controller.reconcile.pruning import prune_objects, prune_snapshots
from agentfolder.controller.reconcile.reader import Reader, key_for, snapshot_parts
from agentfolder.controller.reconcile.relations import Index, RunStores
from agentfolder.controller.reconcile.writer import ApplyRefusedError, Writer
from agentfolder.plan.agent import Agent, Policy, resolve
from agentfolder.plan.checks.references import SourceData, sources_of
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.names import KEEP_CLAIM, LAST_GOOD, annotation
from agentfolder.plan.planning import Plan, fall_back, make_plan, needs_secret, render
from agentfolder.plan.preview import schema_findings
from agentfolder.plan.reasons import Problem, Reason
from agentfolder.plan.revisions import rollout
from agentfolder.plan.revisions.ready_markers import observed_markers
from agentfolder.plan.status.agent_status import ObservedState, status_for, status_for_unreadable
from agentfolder.plan.status.conditions import ready_reason
from agentfolder.typedefs import Json


class Reconciler:
    """Runs passes. `enqueue` asks for a pass over another Agent that one has affected."""

    def __init__(
        self,
        client: Client,
        cache: Cache,
        policy: Policy,
        watched: Collection[Kind],
        enqueue: Callable[[Key], None],
    ) -> None:
        self._client, self._cache, self._policy = client, cache, policy
        self._watched, self._enqueue = watched, enqueue
        self._reader = Reader(client, cache, enqueue)
        self.references: Index[Key] = Index()
        self.run_stores = RunStores(enqueue)

    def index_references(self, key: Key) -> None:
        """Index what an Agent refers to before its first pass, so that an edit need not wait."""
        if manifest := self._cache.get(key):
            with suppress(ValidationError):  # Its pass reports that.
                self._index_references(key, resolve(manifest, self._policy))

    async def reconcile(self, key: Key, *, reread: bool) -> bool:
        """Run one pass. Returns whether to poll, as the Agent waits for something unwatched.

        `reread` gets the Agent from the API server, for when the cached one may be out of date.
        """
        with self._reader.during_pass(key):
            return await self._reconcile(key, reread)

    async def _reconcile(self, key: Key, reread: bool) -> bool:
        fresh = WriteThroughCache(self._client, self._cache, partial(self._enqueue_dependents, key))
        if reread:
            await fresh.refresh(key)
        manifest = self._cache.get(key)
        if manifest is None or is_terminating(manifest):
            self._forget(key)
            return False
        try:
            agent = resolve(manifest, self._policy)
        except ValidationError:
            if not (findings := schema_findings(manifest)):
                raise
            await self._write_status(manifest, partial(status_for_unreadable, manifest, findings))
            return False
        return await self._reconcile_agent(key, fresh, agent, manifest)

    async def _reconcile_agent(
        self, key: Key, fresh: WriteThroughCache, agent: Agent, manifest: Json
    ) -> bool:
        status = manifest.get("status", {})
        referenced = self._index_references(key, agent)
        writer = Writer(self._client, fresh, key, await self._owned_objects(key, fresh))
        deployment = key._replace(kind=kinds.DEPLOYMENT)
        before = writer.live.get(deployment)
        last_good = rollout.last_good_of(before, status)

        values = await self._reader.values(key.namespace, sources_of(agent.spec))
        folder_read = await self._reader.folder(key, agent, writer.live)
        plan = make_plan(agent, folder_read.folder, values)
        if plan.snapshot is None:
            plan = await self._fall_back(plan, last_good, before, values, writer.live)
        await _confirm_snapshot(plan, before, fresh, writer.live)

        objects = await _render(plan, last_good, fresh, writer.live)
        refusal = await self._apply(writer, objects, status)
        is_applied = plan.snapshot is not None and not refusal
        if not is_applied:
            refusal = (
                await self._patch_frozen_deployment(writer, deployment, agent, last_good) or refusal
            )
        unprotected = await _protect_claim(writer, key._replace(kind=kinds.CLAIM))
        refusal = refusal or unprotected
        if folder_read.folder.snapshot is None or (
            is_applied and plan.snapshot is folder_read.folder.snapshot
        ):
            self._reader.remember(key, folder_read, writer.live)

        observed = ObservedState(
            before=before,
            deployment=writer.live.get(deployment),
            replica_sets=of_kind(writer.live, kinds.REPLICA_SET),
            pods=of_kind(writer.live, kinds.POD),
            last_good=next(map(writer.live.get, snapshot_parts(writer.live, last_good)), None),
            refusal=refusal,
            shares_runs=self._shares_runs(key, plan, status),
        )
        await self._write_status(manifest, partial(status_for, manifest, plan, observed))

        # Last, so that a deletion which keeps failing cannot hold up the status.
        if is_applied:
            wanted = {key_of(kinds.BY_NAME[each["kind"]], each) for each in objects}
            await prune_objects(writer, key, wanted | referenced)
        # Until the Deployment's controller has caught up, it may act on any earlier template.
        if before is None or rollout.is_observed(before):
            needed = {last_good, *map(rollout.snapshot_of, (before, observed.deployment))}
            needed.add(plan.snapshot.id if plan.snapshot else "")
            await prune_snapshots(self._client, writer, key, needed)
        return refusal is not None

    def _index_references(self, key: Key, agent: Agent) -> set[Key]:
        """Index its ConfigMaps and Secrets before they are read, so that no change is missed."""
        referenced = {key_for(key.namespace, source) for source in sources_of(agent.spec)}
        for source in agent.spec.folder.config_maps:
            referenced.add(Key(kinds.CONFIG_MAP, key.namespace, source.name))
        self.references.point(key, referenced)
        return referenced

    async def _owned_objects(self, key: Key, fresh: WriteThroughCache) -> dict[Key, Json]:
        route = key._replace(kind=kinds.HTTP_ROUTE)
        if kinds.HTTP_ROUTE not in self._watched and self._cache.entry(route):
            # The Gateway API came after this process started, so no watch keeps the route fresh.
            await fresh.refresh(route)
        return self._cache.owned_by(key)

    async def _fall_back(
        self,
        plan: Plan,
        last_good: str,
        before: Json | None,
        values: SourceData,
        live: dict[Key, Json],
    ) -> Plan:
        """A plan that serves the last good snapshot or, without one, the one being rolled out."""
        snapshot = last_good if snapshot_parts(live, last_good) else rollout.snapshot_of(before)
        checked = await self._reader.snapshot(plan.workload.agent, snapshot, live)
        return fall_back(plan, checked, values) if checked else plan

    async def _apply(self, writer: Writer, objects: list[Json], status: Json) -> Problem | None:
        """Apply in order, and stop at a refusal, since later objects rely on earlier ones."""
        had_conflict = ready_reason(status) == Reason.NAME_CONFLICT
        try:
            for desired in objects:
                await writer.ensure(desired, get_first=had_conflict)
        except ApplyRefusedError as refused:
            return refused.problem
        return None

    async def _patch_frozen_deployment(
        self, writer: Writer, key: Key, agent: Agent, last_good: str
    ) -> Problem | None:
        """Update the replicas and the last good snapshot of a Deployment that cannot be applied."""
        if (deployment := writer.live.get(key)) is None:
            return None
        replicas = rollout.capped_replicas(agent, deployment)
        try:
            if last_good != annotation(deployment, LAST_GOOD):
                await writer.annotate(key, {LAST_GOOD: last_good})
            if replicas != deployment["spec"]["replicas"]:
                await writer.scale(key, replicas)
        except ApplyRefusedError as refused:
            return refused.problem
        return None

    def _shares_runs(self, key: Key, plan: Plan, status: Json) -> bool:
        warned = any(each["code"] == AgentCode.RUNS_SHARED for each in status.get("findings", ()))
        return self.run_stores.is_shared(key, plan.run_store, was_shared=warned)

    async def _write_status(self, manifest: Json, status_at: Callable[[str], Json]) -> None:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        status = status_at(now)
        if status == manifest.get("status"):
            return
        key, version = key_of(kinds.AGENT, manifest), manifest["metadata"]["resourceVersion"]
        written = await self._client.set_field(key, version, "/status", status, "status")
        self._cache.put(kinds.AGENT, written)
        await post_event(self._client, manifest, status, now)

    def _enqueue_dependents(self, agent: Key, change: Change) -> None:
        for dependent in (change.owners - {agent}) | self.references.agents(change.key):
            self._enqueue(dependent)

    def _forget(self, key: Key) -> None:
        self._reader.forget(key)
        self.references.point(key, ())
        self.run_stores.is_shared(key, None)


async def _render(
    plan: Plan, last_good: str, fresh: WriteThroughCache, live: dict[Key, Json]
) -> list[Json]:
    """The objects to apply. A generated value is read back, so that a person can rotate it."""
    workload = plan.workload
    key = Key(kinds.SECRET, workload.agent.namespace, workload.secret_name)
    markers = observed_markers(live.get(key), of_kind(live, kinds.REPLICA_SET))
    if not needs_secret(plan, markers):
        return []
    stored = await fresh.secret_values(key, live[key]) if key in live else {}
    generated = {
        name: stored.get(name) or secrets.token_hex(32).encode() for name in workload.generated_keys
    }
    return render(plan, generated, last_good, markers)


async def _protect_claim(writer: Writer, key: Key) -> Problem | None:
    """Keep deploy tools from pruning a claim. It holds runs even when it is no longer rendered."""
    claim = writer.live.get(key)
    if claim and not all(annotation(claim, name) for name in KEEP_CLAIM):
        try:
            await writer.annotate(key, KEEP_CLAIM)
        except ApplyRefusedError as refused:
            return refused.problem
    return None


async def _confirm_snapshot(
    plan: Plan, deployment: Json | None, fresh: WriteThroughCache, live: dict[Key, Json]
) -> None:
    """Check that an earlier snapshot still exists before going back to it: a watch may lag."""
    if plan.snapshot and plan.snapshot.id != rollout.snapshot_of(deployment):
        for part in snapshot_parts(live, plan.snapshot.id):
            await fresh.confirm(part, live[part])
