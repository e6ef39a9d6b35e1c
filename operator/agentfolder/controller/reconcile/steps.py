"""The steps of one pass, in the order in which the reconciler takes them."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from agentfolder.controller import kinds
from agentfolder.controller.caching import trim
from agentfolder.controller.kube.client import Client
from agentfolder.controller.kube.resources import Key, of_kind
from agentfolder.controller.kube.write_through import WriteThroughCache
from agentfolder.controller.reconcile.applier import Applier, ApplyResult
from agentfolder.controller.reconcile.checks.checker import Result
from agentfolder.controller.reconcile.events import read_probe_events
from agentfolder.controller.reconcile.generated_secrets import GeneratedSecrets
from agentfolder.controller.reconcile.places import RolloutPlaces
from agentfolder.controller.reconcile.pruning import prune_jobs, prune_objects, prune_snapshots
from agentfolder.controller.reconcile.reader import FolderRead, FolderReader, snapshot_parts
from agentfolder.controller.reconcile.sources.reader import SourceReader
from agentfolder.controller.reconcile.writer import Writer, refusal_of
from agentfolder.plan.agent import Agent
from agentfolder.plan.callers import CallerInputs, ClusterKeys, token_keys
from agentfolder.plan.checks.callers import revocation_warnings
from agentfolder.plan.checks.references import references_of
from agentfolder.plan.names import labels_for, selector_of, timestamp
from agentfolder.plan.planning import Plan, make_plan
from agentfolder.plan.reasons import Reason
from agentfolder.plan.rendering import render_decision
from agentfolder.plan.revisions import fleet, rollout
from agentfolder.plan.revisions.attempts import Attempt, attempts_of, lacks_result
from agentfolder.plan.revisions.backup import backup_of
from agentfolder.plan.revisions.decision import (
    Decision,
    RevisionInputs,
    decide,
    earlier_references,
    snapshots_to_read,
)
from agentfolder.plan.revisions.fleet import FleetState
from agentfolder.plan.revisions.recovery import recover
from agentfolder.plan.sources.data import SourceData
from agentfolder.plan.sources.tokens import CallerTokens
from agentfolder.plan.status.agent_status import status_for
from agentfolder.plan.status.conditions import ready_reason
from agentfolder.plan.status.invalid_profile import replica_limit
from agentfolder.plan.status.observed import ObservedState
from agentfolder.plan.status.unready import unready_server
from agentfolder.plan.workload import wanted_replicas
from agentfolder.typedefs import Json


class Planned(NamedTuple):
    """All of a pass that depends on the values of Secrets."""

    decision: Decision
    fleet: FleetState
    objects: list[Json]
    """Those to apply."""
    tokens_fingerprint: str
    """The fingerprint of A2A_BEARER_TOKENS."""


class PassSteps:
    """One pass over one Agent. `live` holds the Agent's objects, and follows each write."""

    def __init__(
        self,
        client: Client,
        cache: WriteThroughCache,
        folder_reader: FolderReader,
        source_reader: SourceReader,
        agent: Agent,
        manifest: Json,
        live: dict[Key, Json],
    ) -> None:
        self._client, self._cache = client, cache
        self._folder_reader, self._source_reader = folder_reader, source_reader
        self._agent, self._manifest, self._live = agent, manifest, live
        self._status: Json = manifest.get("status", {})
        self._key = Key(kinds.AGENT, agent.namespace, agent.name)
        self._writer = Writer(client, cache, self._key, live)
        self._secrets = GeneratedSecrets(cache, self._writer, agent)
        self._deployment_key = self._key._replace(kind=kinds.DEPLOYMENT)
        self._deployment_before = live.get(self._deployment_key)
        self._history = recover(
            agent,
            self._status,
            self._secrets.bodies(),
            self._deployment_before,
            of_kind(live, kinds.CONFIG_MAP),
        )
        earlier = earlier_references(agent, self._history)
        self._references = [*references_of(agent.spec), *earlier]
        self.sources = {reference.source for reference in self._references}
        """The Secrets and ConfigMaps that its pods may read."""

    async def write_callers(
        self, cluster: ClusterKeys, *, is_salvaged: bool = False
    ) -> CallerTokens:
        """Update the callers file, and return the callers' tokens.

        This comes first, so that nothing else about the Agent can hold up a revocation. Nor can
        one caller's Secret: if it cannot be read, the pass fails only after the write.
        """
        tokens, failure = await self._source_reader.tokens(self._key, token_keys(self._agent))
        inputs = CallerInputs(self._agent, tokens, cluster, is_salvaged)
        await self._secrets.write_callers(inputs, lambda: backup_of(self._history))
        if failure:
            raise failure
        return tokens

    async def follow_replicas(self, tokens: CallerTokens) -> ObservedState:
        """Follow `suspend` and `replicas`, and nothing else, while the profile is invalid."""
        refusal, deployment = self._secrets.refusal, self._deployment_before
        if deployment:
            limit = replica_limit(self._status, deployment)
            if (replicas := wanted_replicas(self._agent, limit)) != deployment["spec"]["replicas"]:
                scaling = self._writer.scale(self._deployment_key, replicas)
                refusal = await refusal_of(scaling) or refusal
        warnings = [*self._secrets.warnings, *revocation_warnings(self._agent, tokens)]
        return ObservedState(deployment=deployment, refusal=refusal, caller_warnings=warnings)

    async def read_folder(self) -> FolderRead:
        generation = self._manifest["metadata"]["generation"]
        return await self._folder_reader.folder(self._key, self._agent, generation, self._live)

    async def plan(
        self, folder_read: FolderRead, tokens: CallerTokens, places: RolloutPlaces
    ) -> Planned:
        """Validate, decide and render. No value of the pods' Secrets is read after this."""
        attempt = partial(self._plan, folder_read, tokens, places)
        planned = await self._source_reader.use(self._key, self._references, attempt)
        await self._confirm_earlier_snapshots(planned.decision)
        return planned

    async def _plan(
        self, folder_read: FolderRead, tokens: CallerTokens, places: RolloutPlaces, data: SourceData
    ) -> Planned:
        data = replace(data, tokens=tokens, generated=self._secrets.stored)
        planning = partial(make_plan, self._agent, folder_read.folder, data)
        asked = await self._compute(planning)
        decision = await self._decide(asked, folder_read, data)
        decision, state = self._take_place(decision, places)
        plan = decision.pod_plan
        name = plan.workload.secret_name
        to_store = self._secrets.state_of(name).generated if decision.serve else {}
        fingerprint = plan.environment.tokens_fingerprint(self._secrets.stored.get(name, to_store))
        return Planned(decision, state, self._objects(decision), fingerprint)

    async def _decide(self, asked: Plan, folder_read: FolderRead, values: SourceData) -> Decision:
        """Which revision is to serve, and which is to be tested."""
        now, folder = datetime.now(UTC), folder_read.folder
        needed = snapshots_to_read(asked, self._history)
        at_hand = {folder.snapshot.id: replace(folder, problems=())} if folder.snapshot else {}
        stored = await self._folder_reader.snapshots(
            self._agent, needed - at_hand.keys(), self._live
        )
        stored |= {snapshot: at_hand[snapshot] for snapshot in needed & at_hand.keys()}
        generated = self._secrets.steady_values(asked.workload.secret_name)
        attempts = await self._attempts(now)
        inputs = RevisionInputs(self._history, stored, values, generated, attempts, now)
        return await self._compute(partial(decide, asked, inputs))

    def _take_place(self, decision: Decision, places: RolloutPlaces) -> tuple[Decision, FleetState]:
        """Take a place in a fleet-wide change, if this is one, or else queue for it."""
        plan, before = decision.plan, self._deployment_before
        generated = self._secrets.steady_values(plan.workload.secret_name)
        # A key that nothing stores is another in each pass, which would read the sources again.
        has_key = self._secrets.stored or decision.wanted or before
        fingerprint = plan.environment.fingerprint(generated if has_key else {})
        state = fleet.fleet_state(self._agent, self._manifest, plan, fingerprint, before)
        if not (state.change and fleet.needs_place(decision, self._objects(decision), before)):
            return decision, state.without_place(decision)
        if places.take(self._key, state.change):
            return decision, state.with_place()
        return fleet.queued(decision, self._history, datetime.now(UTC)), state

    async def apply(self, planned: Planned, folder_read: FolderRead) -> ApplyResult:
        had_conflict = ready_reason(self._status) == Reason.NAME_CONFLICT
        applier = Applier(self._writer, self._key, get_first=had_conflict)
        result = await applier.apply(planned.decision, planned.objects)
        self._remember(folder_read, planned.decision, result)
        return result._replace(refusal=result.refusal or self._secrets.refusal)

    def _remember(self, folder_read: FolderRead, decision: Decision, result: ApplyResult) -> None:
        """Spare later passes the folder, unless they need its files to make the snapshot."""
        snapshot = folder_read.folder.snapshot
        applied = {key.name for key in result.applied if key.kind is kinds.CONFIG_MAP}
        pinned = decision.history.get(self._agent.spec.pin_revision)
        is_unused = snapshot is None or (pinned is not None and pinned.snapshot != snapshot.id)
        if is_unused or (snapshot and applied.issuperset(snapshot.names)):
            self._folder_reader.remember(self._key, folder_read, self._live)

    async def observe(
        self, planned: Planned, result: ApplyResult, shares_runs: bool
    ) -> tuple[ObservedState, datetime | None]:
        """What the status is computed from, and when time alone may change that."""
        is_up_to_date = self._deployment_key in result.applied
        observed = ObservedState(
            before=self._deployment_before,
            deployment=self._live.get(self._deployment_key),
            is_up_to_date=is_up_to_date,
            replica_sets=of_kind(self._live, kinds.REPLICA_SET),
            pods=of_kind(self._live, kinds.POD),
            refusal=result.refusal,
            shares_runs=shares_runs,
            caller_warnings=self._secrets.warnings,
            tokens=planned.tokens_fingerprint,
            fleet=planned.fleet.record(planned.decision, is_up_to_date=is_up_to_date),
        )
        return await self._ask_why_unready(planned.decision, observed)

    async def _ask_why_unready(
        self, decision: Decision, observed: ObservedState
    ) -> tuple[ObservedState, datetime | None]:
        """Add what Events say of a server that is not ready, and tell when to ask again."""
        now, workload = datetime.now(UTC), decision.pod_plan.workload
        if (server := unready_server(workload, observed)) is None:
            return observed, None
        events = await read_probe_events(self._client, server) if server.needs_events(now) else []
        return replace(observed, probe_events=events), server.look_again_at(now)

    async def compute_status(self, decision: Decision, observed: ObservedState) -> Json:
        now = timestamp(datetime.now(UTC))
        return await self._compute(partial(status_for, self._manifest, decision, observed, now))

    async def prune(
        self, decision: Decision, result: ApplyResult, status: Json, referenced: set[Key]
    ) -> None:
        """Delete the objects, Jobs and snapshots that nothing needs."""
        in_use = referenced | self._secrets.mounted()
        is_rolled_out = self._deployment_key in result.applied and "template" in status["rollout"]
        if not is_rolled_out:
            # An old pod takes its token from the other Secret each time that it restarts.
            in_use |= self._secrets.keys
        await prune_objects(self._writer, self._key, result.unwanted - in_use)
        await prune_jobs(self._writer, decision.jobs)
        before, after = self._deployment_before, self._live.get(self._deployment_key)
        # Until the Deployment's controller has caught up, it may act on any earlier template.
        if before is None or rollout.is_observed(before):
            needed = decision.snapshots | {rollout.snapshot_of(before), rollout.snapshot_of(after)}
            await prune_snapshots(self._client, self._writer, self._key, needed)

    async def _compute(self, work: Callable[[], Result]) -> Result:
        return await self._folder_reader.checker.compute(self._key, work)

    def _objects(self, decision: Decision) -> list[Json]:
        name = decision.pod_plan.workload.secret_name
        return render_decision(decision, self._secrets.state_of(name))

    async def _attempts(self, now: datetime) -> list[Attempt]:
        jobs, pods = of_kind(self._live, kinds.JOB), of_kind(self._live, kinds.POD)
        if any(lacks_result(job, pods) for job in jobs):
            # A failed test must not be taken for an outage because a watch is behind.
            selector = selector_of(labels_for(self._key.name, "test"))
            pods = [*await self._client.list_all(kinds.POD, self._key.namespace, selector, trim)]
        return attempts_of(jobs, pods, now)

    async def _confirm_earlier_snapshots(self, decision: Decision) -> None:
        """Check that a snapshot still exists before going back to it, since a watch may lag."""
        plans = (decision.serve, decision.plan if decision.gate.new_job else None)
        snapshots = {plan.snapshot.id for plan in plans if plan and plan.snapshot}
        for snapshot in snapshots - {rollout.snapshot_of(self._deployment_before)}:
            for part in snapshot_parts(self._live, snapshot):
                await self._cache.confirm(part, self._live[part])
