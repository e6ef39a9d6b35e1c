"""The apply step of a pass: all of an Agent's objects or, failing that, what must not wait."""

from typing import NamedTuple

from agentfolder.controller import kinds
from agentfolder.controller.kube.resources import Key, key_of
from agentfolder.controller.reconcile.writer import Writer, refusal_of
from agentfolder.plan.names import KEEP_CLAIM, LAST_GOOD, annotation, name_for_egress
from agentfolder.plan.objects.access import AccessChanges, access_changes, egress_changes
from agentfolder.plan.reasons import Problem
from agentfolder.plan.revisions import rollout
from agentfolder.plan.revisions.decision import Decision
from agentfolder.typedefs import Json


class ApplyResult(NamedTuple):
    """How far the apply step got."""

    applied: set[Key]
    unwanted: set[Key]
    """Objects that the spec no longer asks for, as far as that is known."""
    refusal: Problem | None


class Applier:
    """The writes of one pass. `get_first` is for an Agent whose last pass met a name conflict."""

    def __init__(self, writer: Writer, agent: Key, *, get_first: bool) -> None:
        self._writer, self._agent, self._get_first = writer, agent, get_first
        self._deployment = agent._replace(kind=kinds.DEPLOYMENT)
        self._applied: set[Key] = set()

    async def apply(self, decision: Decision, objects: list[Json]) -> ApplyResult:
        jobs = [each for each in objects if each["kind"] == kinds.JOB.name]
        refusal = await refusal_of(self._apply_in_order([o for o in objects if o not in jobs]))
        refusals = [refusal, None if refusal else await refusal_of(self._start(jobs))]
        unwanted = self._writer.live.keys() - self._applied
        if refusal or not decision.serve:
            unwanted, access_refusals = await self._follow_access(decision)
            refusals += access_refusals
        if self._deployment not in self._applied:
            refusals.append(await refusal_of(self._patch_deployment(decision)))
        refusals.append(await refusal_of(self._protect_claim()))
        return ApplyResult(self._applied, unwanted, next(filter(None, refusals), None))

    async def _apply_in_order(self, objects: list[Json]) -> None:
        """Apply until one is refused, since later objects rely on earlier ones."""
        for desired in objects:
            await self._writer.ensure(desired, get_first=self._get_first)
            self._applied.add(key_of(kinds.BY_NAME[desired["kind"]], desired))

    async def _start(self, jobs: list[Json]) -> None:
        for job in jobs:
            await self._writer.create(job)

    async def _follow_access(self, decision: Decision) -> tuple[set[Key], list[Problem | None]]:
        """Apply the NetworkPolicies and the route by themselves. Returns those to delete."""
        live, name, egress = self._writer.live, self._agent.name, name_for_egress(self._agent.name)
        by_name: dict[str, AccessChanges] = {}
        if self._deployment in live:
            existing = {key.kind.name for key in live if key.name == name}
            by_name[name] = access_changes(decision.plan, existing)
        # A first revision's test pod runs before there is a Deployment.
        if by_name or any(key.kind is kinds.JOB or key.name == egress for key in live):
            by_name[egress] = egress_changes(decision.plan)
        unwanted, refusals = set[Key](), []
        for named, changes in by_name.items():
            refusals += [await refusal_of(self._apply_in_order([each])) for each in changes.apply]
            unwanted |= {k for k in live if k.name == named and k.kind.name in changes.delete}
        return unwanted, refusals

    async def _patch_deployment(self, decision: Decision) -> None:
        """Update the last good snapshot and the replicas, and leave the pod template as it is."""
        if (deployment := self._writer.live.get(self._deployment)) is None:
            return
        agent, last_good = decision.plan.workload.agent, decision.history.last_good_snapshot
        replicas = rollout.capped_replicas(agent, deployment, may_scale_up=decision.may_scale_up)
        if last_good != annotation(deployment, LAST_GOOD):
            await self._writer.annotate(self._deployment, {LAST_GOOD: last_good})
        if replicas != deployment["spec"]["replicas"]:
            await self._writer.scale(self._deployment, replicas)

    async def _protect_claim(self) -> None:
        """Keep deploy tools from pruning the claim, which holds runs even if it is not rendered."""
        key = self._agent._replace(kind=kinds.CLAIM)
        claim = self._writer.live.get(key)
        if claim and not all(annotation(claim, name) for name in KEEP_CLAIM):
            await self._writer.annotate(key, KEEP_CLAIM)
