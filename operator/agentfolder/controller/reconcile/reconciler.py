"""The reconciler: write callers, read, plan, apply, observe, report, prune."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from pydantic import ValidationError

from agentfolder.controller import kinds
from agentfolder.controller.kube.cache import Cache, Change
from agentfolder.controller.kube.client import Client
from agentfolder.controller.kube.issuer import IssuerPoller
from agentfolder.controller.kube.resources import Key, Kind, is_terminating, key_of
from agentfolder.controller.kube.write_through import WriteThroughCache
from agentfolder.controller.reconcile.events import post_event
from agentfolder.controller.reconcile.places import RolloutPlaces
from agentfolder.controller.reconcile.pruning import awaits_pruning
from agentfolder.controller.reconcile.reader import FolderReader
from agentfolder.controller.reconcile.relations import Index, RunStores
from agentfolder.controller.reconcile.slots import PassSlots, Slot
from agentfolder.controller.reconcile.sources.reader import SourceReader, key_for
from agentfolder.controller.reconcile.steps import PassSteps
from agentfolder.folder.findings import Finding
from agentfolder.plan.agent import Agent, OperatorSettings, resolve
from agentfolder.plan.callers import ClusterKeys, callers_of, salvage, token_keys
from agentfolder.plan.checks.references import Source, sources_of
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.names import timestamp
from agentfolder.plan.preview import schema_findings
from agentfolder.plan.revisions.decision import Decision
from agentfolder.plan.revisions.fleet import held_place
from agentfolder.plan.status.agent_status import status_for_unreadable
from agentfolder.plan.status.invalid_profile import status_for_invalid_profile
from agentfolder.plan.status.observed import ObservedState
from agentfolder.plan.status.pod_counts import postponed_until
from agentfolder.typedefs import Json

# A pass holds a spec several times over, and the API server takes seconds to apply such pods.
_LARGE_SPEC_BYTES = 128 * 1024


class PassResult(NamedTuple):
    """What decides when an Agent needs its next pass."""

    must_poll: bool = False
    """It waits for something unwatched."""
    again_at: datetime | None = None
    settled: Mapping[Key, Json] = {}
    """The Agent's objects as the pass left them, or none if it left work for later."""


class Reconciler:
    """Runs passes. `enqueue` asks for a pass over another Agent that one has affected."""

    def __init__(
        self,
        client: Client,
        cache: Cache,
        settings: OperatorSettings,
        watched: Collection[Kind],
        enqueue: Callable[[Key], None],
    ) -> None:
        self._client, self._cache, self._settings = client, cache, settings
        self._watched, self._enqueue = watched, enqueue
        self._slots = PassSlots(enqueue)
        self._folders = FolderReader(client, cache, self._slots)
        self._sources = SourceReader(client, cache, self._is_shared, self._slots)
        self._places = RolloutPlaces(settings.max_concurrent_rollouts, enqueue)
        self.references: Index[Key] = Index()
        self.run_stores = RunStores(enqueue)
        self.issuer = IssuerPoller(client, enqueue)

    def prepare(self, key: Key) -> None:
        """Note an Agent's references and its place before any pass, so that neither is missed."""
        if manifest := self._cache.get(key):
            with suppress(ValidationError):  # Its pass reports that.
                agent = resolve(manifest, self._settings)
                self._index_references(key, agent, sources_of(agent.spec))
                self._places.hold_only(key, held_place(agent, manifest.get("status", {})))

    async def reconcile(self, key: Key, *, reread: bool) -> PassResult:
        """Run one pass.

        `reread` gets the Agent from the API server, for when the cached one may be out of date.
        """
        with self._slots.during_pass(key):
            return await self._reconcile(key, reread)

    async def _reconcile(self, key: Key, reread: bool) -> PassResult:
        fresh = WriteThroughCache(self._client, self._cache, partial(self._enqueue_dependents, key))
        if reread:
            await fresh.refresh(key)
        manifest = await fresh.get(key)
        if manifest is None or is_terminating(manifest):
            self._forget(key)
            return PassResult()
        try:
            agent = resolve(manifest, self._settings)
        except ValidationError:
            if not (findings := schema_findings(manifest)):
                raise
            return await self._reconcile_unreadable(key, manifest, findings, fresh)
        return await self._reconcile_agent(key, agent, manifest, fresh)

    async def _reconcile_agent(
        self, key: Key, agent: Agent, manifest: Json, fresh: WriteThroughCache
    ) -> PassResult:
        live = await self._owned_objects(key, fresh)
        steps = PassSteps(self._client, fresh, self._folders, self._sources, agent, manifest, live)
        referenced = self._index_references(key, agent, steps.sources)

        tokens = await steps.write_callers(self._cluster_keys(key, agent))
        if agent.profile_faults:
            observed = await steps.follow_replicas(tokens)
            return await self._report_invalid_profile(key, agent, manifest, observed)
        if _has_large_spec(manifest):
            self._slots.take(key, Slot.LARGE_SOURCES)

        folder_read = await steps.read_folder()
        planned = await steps.plan(folder_read, tokens, self._places)
        decision = planned.decision
        result = await steps.apply(planned, folder_read)
        shares_runs = self._shares_runs(key, decision, manifest)
        observed, observe_at = await steps.observe(planned, result, shares_runs)
        status = await steps.compute_status(decision, observed)
        write_at = await self._report(key, agent, manifest, status)
        # Last, so that a failing deletion holds up no status, and no Job goes before its verdict.
        await steps.prune(decision, result, status, referenced)

        times = (decision.gate.look_again_at, observe_at, write_at)
        return PassResult(
            must_poll=result.refusal is not None,
            again_at=min(filter(None, times), default=None),
            settled={} if awaits_pruning(key, live, decision) else live,
        )

    async def _reconcile_unreadable(
        self, key: Key, manifest: Json, findings: Sequence[Finding], fresh: WriteThroughCache
    ) -> PassResult:
        """The pass for a spec that cannot be read: revoke callers, and report the findings."""
        agent, live = salvage(manifest, self._settings), await fresh.owned_by(key)
        steps = PassSteps(self._client, fresh, self._folders, self._sources, agent, manifest, live)
        self._index_references(key, agent, steps.sources)
        await steps.write_callers(self._cluster_keys(key, agent), is_salvaged=True)
        await self._write_status(manifest, status_for_unreadable(manifest, findings, _now()))
        self._places.hold_only(key, "")
        return PassResult()

    async def _report(
        self, key: Key, agent: Agent, manifest: Json, status: Json
    ) -> datetime | None:
        """Write the status, or return when it is due. Hold the place that it names."""
        write_at = postponed_until(manifest.get("status", {}), status, datetime.now(UTC))
        if write_at is None:
            await self._write_status(manifest, status)
        self._places.hold_only(key, held_place(agent, status))
        return write_at

    async def _report_invalid_profile(
        self, key: Key, agent: Agent, manifest: Json, observed: ObservedState
    ) -> PassResult:
        """End the pass of an Agent whose profile is invalid. Nothing is rendered or pruned."""
        status = status_for_invalid_profile(manifest, agent, observed, _now())
        await self._write_status(manifest, status)
        self._places.hold_only(key, "")
        return PassResult(must_poll=observed.refusal is not None)

    def _cluster_keys(self, key: Key, agent: Agent) -> ClusterKeys:
        """The keys as they are known now. The Agent gets another pass when there is news."""
        if not any(caller.service_account for caller in callers_of(agent)):
            self.issuer.unsubscribe(key)
            return ClusterKeys()
        self.issuer.subscribe(key)
        return ClusterKeys(self.issuer.issuer, self.issuer.keys, self.issuer.failure)

    def _index_references(self, key: Key, agent: Agent, sources: set[Source]) -> set[Key]:
        """Index its ConfigMaps and Secrets before they are read, so that no change is missed."""
        referenced = {key_for(key.namespace, source) for source in (*sources, *token_keys(agent))}
        for source in agent.spec.folder.config_maps:
            referenced.add(Key(kinds.CONFIG_MAP, key.namespace, source.name))
        self.references.point(key, referenced)
        return referenced

    def _is_shared(self, source: Key) -> bool:
        return len(self.references.agents(source)) > 1

    async def _owned_objects(self, key: Key, fresh: WriteThroughCache) -> dict[Key, Json]:
        route = key._replace(kind=kinds.HTTP_ROUTE)
        if kinds.HTTP_ROUTE not in self._watched and self._cache.entry(route):
            # The Gateway API came after this process started, so no watch keeps the route fresh.
            await fresh.refresh(route)
        return await fresh.owned_by(key)

    def _shares_runs(self, key: Key, decision: Decision, manifest: Json) -> bool:
        findings = manifest.get("status", {}).get("findings", ())
        warned = any(each["code"] == AgentCode.RUNS_SHARED for each in findings)
        return self.run_stores.is_shared(key, decision.pod_plan.run_store, was_shared=warned)

    async def _write_status(self, manifest: Json, status: Json) -> None:
        if status == manifest.get("status"):
            return
        key, version = key_of(kinds.AGENT, manifest), manifest["metadata"]["resourceVersion"]
        written = await self._client.set_field(key, version, "/status", status, "status")
        self._cache.put(kinds.AGENT, written)
        await post_event(self._client, manifest, status, _now())

    def _enqueue_dependents(self, agent: Key, change: Change) -> None:
        for dependent in (change.owners - {agent}) | self.references.agents(change.key):
            self._enqueue(dependent)

    def _forget(self, key: Key) -> None:
        self._folders.forget(key)
        self._sources.forget(key)
        self._cache.drop_values(key)
        self.references.point(key, ())
        self.run_stores.forget(key)
        self.issuer.unsubscribe(key)
        self._places.forget(key)


def _has_large_spec(manifest: Json) -> bool:
    return len(json.dumps(manifest["spec"] | {"folder": None})) > _LARGE_SPEC_BYTES


def _now() -> str:
    return timestamp(datetime.now(UTC))
