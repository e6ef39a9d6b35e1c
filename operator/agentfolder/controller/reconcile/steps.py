"""The steps of one pass, in the order in which the reconciler takes them."""

from typing import NamedTuple

from agentfolder.controller import kinds
from agentfolder.controller.kube.client import Client
from agentfolder.controller.kube.resources import Key, key_of, of_kind
from agentfolder.controller.kube.write_through import WriteThroughCache
from agentfolder.controller.reconcile.generated_secrets import GeneratedSecrets
from agentfolder.controller.reconcile.pruning import prune_objects, prune_snapshots
from agentfolder.controller.reconcile.reader import FolderRead, Reader, snapshot_parts
from agentfolder.controller.reconcile.writer import Writer, refusal_of
from agentfolder.plan.agent import Agent
from agentfolder.plan.callers import CallerInputs, ClusterKeys, token_sources
from agentfolder.plan.checks.folder import CheckedFolder
from agentfolder.plan.checks.references import Source, SourceData, sources_of
from agentfolder.plan.names import KEEP_CLAIM, LAST_GOOD, annotation
from agentfolder.plan.planning import Plan, fall_back, make_plan, needs_secret, render
from agentfolder.plan.reasons import Problem, Reason
from agentfolder.plan.revisions import rollout
from agentfolder.plan.revisions.ready_markers import observed_markers
from agentfolder.plan.status.agent_status import ObservedState
from agentfolder.plan.status.conditions import ready_reason
from agentfolder.typedefs import Json


class ApplyResult(NamedTuple):
    """How far the apply step got."""

    applied: set[Key] | None
    """The plan's objects; None unless there was a whole set, and all of it was applied."""
    refusal: Problem | None


class PassSteps:
    """One pass over one Agent. `live` holds the Agent's objects, and follows each write."""

    def __init__(
        self,
        client: Client,
        cache: WriteThroughCache,
        reader: Reader,
        agent: Agent,
        status: Json,
        live: dict[Key, Json],
    ) -> None:
        self._client, self._cache, self._reader = client, cache, reader
        self._agent, self._status, self._live = agent, status, live
        self._key = Key(kinds.AGENT, agent.namespace, agent.name)
        self._writer = Writer(client, cache, self._key, live)
        self._secrets = GeneratedSecrets(cache, self._writer, agent)
        self._deployment_key = self._key._replace(kind=kinds.DEPLOYMENT)
        self._deployment_before = live.get(self._deployment_key)
        self._last_good = rollout.last_good_of(self._deployment_before, status)
        self._applied: set[Key] = set()

    async def write_callers(self, cluster: ClusterKeys, *, is_salvaged: bool = False) -> SourceData:
        """Update the callers file, and return the callers' Secrets.

        This comes first, so that nothing else about the Agent can hold up a revocation. Nor can
        one caller's Secret: if it cannot be read, the pass fails only after the write.
        """
        sources = token_sources(self._agent)
        tokens, failure = await self._reader.readable_values(self._key.namespace, sources)
        await self._secrets.write_callers(CallerInputs(self._agent, tokens, cluster, is_salvaged))
        if failure:
            raise failure
        return tokens

    async def read(self, tokens: SourceData) -> tuple[FolderRead, SourceData]:
        """The folder, and the data of all the Secrets and ConfigMaps that the plan looks at."""
        for_pods = await self._reader.values(self._key.namespace, sources_of(self._agent.spec))
        generated = {Source("Secret", name): data for name, data in self._secrets.stored.items()}
        values = SourceData({**tokens.found, **generated, **for_pods.found})
        return await self._reader.folder(self._key, self._agent, self._live), values

    async def validate(self, folder: CheckedFolder, values: SourceData) -> Plan:
        """Plan with the folder or, if there is an error, with the snapshot that serves."""
        plan = make_plan(self._agent, folder, values)
        if plan.snapshot is None and (stored := await self._fallback_folder()):
            return fall_back(plan, stored, values)
        return plan

    async def render(self, plan: Plan) -> list[Json]:
        """The objects to apply."""
        await self._confirm_earlier_snapshot(plan)
        key = Key(kinds.SECRET, self._key.namespace, plan.workload.secret_name)
        markers = observed_markers(self._live.get(key), of_kind(self._live, kinds.REPLICA_SET))
        if not needs_secret(plan, markers):
            return []
        return render(plan, self._secrets.values_for(key.name), self._last_good, markers)

    async def apply(self, plan: Plan, objects: list[Json]) -> ApplyResult:
        """Apply the objects. If that cannot be done, the Deployment still follows the scale."""
        applied = None
        refusal = await refusal_of(self._apply_in_order(objects))
        if plan.snapshot and not refusal:
            applied = self._applied
        else:
            refusal = await refusal_of(self._patch_deployment()) or refusal
        claim_refusal = await refusal_of(self._protect_claim())
        return ApplyResult(applied, refusal or claim_refusal or self._secrets.refusal)

    def remember(self, folder_read: FolderRead, plan: Plan, result: ApplyResult) -> None:
        """Spare later passes the folder, unless they need its files to make the snapshot."""
        snapshot = folder_read.folder.snapshot
        if snapshot is None or (result.applied and plan.snapshot is snapshot):
            self._reader.remember(self._key, folder_read, self._live)

    def observe(self, plan: Plan, result: ApplyResult, shares_runs: bool) -> ObservedState:
        """What the status is computed from."""
        last_good_parts = snapshot_parts(self._live, self._last_good)
        generated = self._secrets.stored.get(plan.workload.secret_name, {})
        return ObservedState(
            before=self._deployment_before,
            deployment=self._live.get(self._deployment_key),
            is_up_to_date=self._deployment_key in self._applied,
            replica_sets=of_kind(self._live, kinds.REPLICA_SET),
            pods=of_kind(self._live, kinds.POD),
            last_good=self._live[last_good_parts[0]] if last_good_parts else None,
            refusal=result.refusal,
            shares_runs=shares_runs,
            caller_warnings=self._secrets.warnings,
            tokens=plan.environment.tokens_fingerprint(generated),
        )

    async def prune(self, plan: Plan, result: ApplyResult, referenced: set[Key]) -> None:
        """Delete the objects and snapshots that nothing needs."""
        if result.applied:
            kept = result.applied | referenced | self._secrets.mounted()
            await prune_objects(self._writer, self._key, kept)
        before, after = self._deployment_before, self._live.get(self._deployment_key)
        # Until the Deployment's controller has caught up, it may act on any earlier template.
        if before is None or rollout.is_observed(before):
            needed = {self._last_good, rollout.snapshot_of(before), rollout.snapshot_of(after)}
            needed.add(plan.snapshot.id if plan.snapshot else "")
            await prune_snapshots(self._client, self._writer, self._key, needed)

    async def _fallback_folder(self) -> CheckedFolder | None:
        """The last good snapshot or, without one, the one being rolled out."""
        snapshot = self._last_good
        if not snapshot_parts(self._live, snapshot):
            snapshot = rollout.snapshot_of(self._deployment_before)
        return await self._reader.snapshot(self._agent, snapshot, self._live)

    async def _confirm_earlier_snapshot(self, plan: Plan) -> None:
        """Check that a snapshot still exists before going back to it, since a watch may lag."""
        if plan.snapshot and plan.snapshot.id != rollout.snapshot_of(self._deployment_before):
            for part in snapshot_parts(self._live, plan.snapshot.id):
                await self._cache.confirm(part, self._live[part])

    async def _apply_in_order(self, objects: list[Json]) -> None:
        """Apply until one is refused, since later objects rely on earlier ones."""
        had_conflict = ready_reason(self._status) == Reason.NAME_CONFLICT
        for desired in objects:
            await self._writer.ensure(desired, get_first=had_conflict)
            self._applied.add(key_of(kinds.BY_NAME[desired["kind"]], desired))

    async def _patch_deployment(self) -> None:
        """Update the last good snapshot and the replicas, and leave the pod template as it is."""
        if (deployment := self._live.get(self._deployment_key)) is None:
            return
        replicas = rollout.capped_replicas(self._agent, deployment)
        if self._last_good != annotation(deployment, LAST_GOOD):
            await self._writer.annotate(self._deployment_key, {LAST_GOOD: self._last_good})
        if replicas != deployment["spec"]["replicas"]:
            await self._writer.scale(self._deployment_key, replicas)

    async def _protect_claim(self) -> None:
        """Keep deploy tools from pruning the claim, which holds runs even if it is not rendered."""
        key = self._key._replace(kind=kinds.CLAIM)
        claim = self._live.get(key)
        if claim and not all(annotation(claim, name) for name in KEEP_CLAIM):
            await self._writer.annotate(key, KEEP_CLAIM)
