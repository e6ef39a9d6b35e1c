"""Pruning: deleting the objects, Jobs and snapshots that an Agent no longer needs."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from agentfolder.controller import kinds
from agentfolder.controller.caching import trim
from agentfolder.controller.kube.client import Client
from agentfolder.controller.kube.resources import Key, is_terminating, of_kind
from agentfolder.controller.reconcile.writer import Writer
from agentfolder.plan.names import (
    APPLIED,
    SNAPSHOT,
    agent_of,
    annotation,
    labels_for,
    name_for_egress,
    name_for_tests,
    selector_of,
)
from agentfolder.plan.revisions.attempts import SUBJECT
from agentfolder.plan.revisions.decision import Decision
from agentfolder.plan.revisions.rollout import snapshot_of, snapshots_in_use
from agentfolder.plan.workload import generated_secret_names
from agentfolder.typedefs import Json

# Never the claim: it holds the runs.
_OPTIONAL = (
    kinds.SECRET,
    kinds.SERVICE,
    kinds.DISRUPTION_BUDGET,
    kinds.NETWORK_POLICY,
    kinds.INGRESS,
    kinds.HTTP_ROUTE,
)


async def prune_objects(writer: Writer, agent: Key, unwanted: Collection[Key]) -> None:
    """Delete the optional objects among the `unwanted`.

    Ours are told by name, since other controllers copy our labels to objects of their own.
    """
    policies = (name_for_tests(agent.name), name_for_egress(agent.name))
    names = (agent.name, *policies, *generated_secret_names(agent.name))
    for key, body in list(writer.live.items()):
        made_by_us = key.kind in _OPTIONAL and key.name in names and annotation(body, APPLIED)
        if made_by_us and key in unwanted and not is_terminating(body):
            await writer.delete(key)


async def prune_jobs(writer: Writer, needed: Collection[str]) -> None:
    """Delete the other test Jobs, which cancels those that run. Their verdicts are stored."""
    for key, body in list(writer.live.items()):
        made_by_us = key.kind is kinds.JOB and annotation(body, SUBJECT)
        if made_by_us and key.name not in needed and not is_terminating(body):
            await writer.delete(key)


async def prune_snapshots(client: Client, writer: Writer, agent: Key, needed: set[str]) -> None:
    """Delete the snapshots that are not `needed`, and that no ReplicaSet or pod uses."""
    cached = snapshots_in_use(
        of_kind(writer.live, kinds.REPLICA_SET), of_kind(writer.live, kinds.POD)
    )
    if not _snapshots_other_than(needed | cached, agent, writer.live):
        return
    # A pod cannot restart without its snapshot, so do not rely on watches being up to date.
    if not await _deployment_is_unchanged(client, agent, writer.live):
        return
    selector = selector_of(labels_for(agent.name))
    replica_sets = await client.list_all(kinds.REPLICA_SET, agent.namespace, selector, trim)
    pods = await client.list_all(kinds.POD, agent.namespace, selector, trim)
    in_use = cached | snapshots_in_use(replica_sets, pods)
    for key in _snapshots_other_than(needed | in_use, agent, writer.live):
        await writer.delete(key)


def awaits_pruning(agent: Key, live: Mapping[Key, Json], decision: Decision) -> bool:
    """Whether a snapshot is left that is to go as soon as the rollout allows."""
    # The history has the revision that the Deployment had before the pass.
    needed = replace(decision, history=replace(decision.history, deployed=0)).snapshots
    deployed = snapshot_of(live.get(agent._replace(kind=kinds.DEPLOYMENT)))
    return bool(_snapshots_other_than({*needed, deployed}, agent, live))


async def _deployment_is_unchanged(client: Client, agent: Key, live: Mapping[Key, Json]) -> bool:
    """Whether the API server agrees with `live`. If not, a watch will start another pass."""
    key = agent._replace(kind=kinds.DEPLOYMENT)
    stored = await client.get(key)
    if stored is None or agent_of(stored["metadata"]) != agent.name:
        return key not in live
    version = stored["metadata"]["resourceVersion"]
    return key in live and live[key]["metadata"]["resourceVersion"] == version


def _snapshots_other_than(kept: set[str], agent: Key, live: Mapping[Key, Json]) -> list[Key]:
    return [
        key
        for key, body in live.items()
        if key.kind is kinds.CONFIG_MAP
        and (snapshot := annotation(body, SNAPSHOT))
        and key.name.startswith(f"{agent.name}-{snapshot}-")
        and snapshot not in kept
        and not is_terminating(body)
    ]
