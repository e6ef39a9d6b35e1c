"""A rollout gets a pass at once for a milestone, and one later pass for all its other events."""

import asyncio

import pytest

from agentfolder.controller import kinds, progress
from agentfolder.controller.caching import new_cache
from agentfolder.controller.workers import ReconcileWorkers
from agentfolder.plan.agent import OperatorSettings
from agentfolder.plan.names import READY_MARKER, TEMPLATE_LABEL, labels_for
from agentfolder.plan.status import pod_counts
from agentfolder.plan.status.diagnosis import REVISION
from tests.support.cluster.memory_cluster import DEPLOYMENT, MemoryCluster
from tests.support.inputs.manifests import instructions

READY = [{"type": "Ready", "status": "True"}]
UNSCHEDULABLE = [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]
CRASHED = [{"name": "agent", "image": "server:1", "state": {"terminated": {"exitCode": 1}}}]


class Rollout:
    """The workers over one Agent. Each method plays a controller, and returns the passes so far."""

    def __init__(self):
        self.cluster, self.cache, self.passes = MemoryCluster(), new_cache(), 0
        self.workers = ReconcileWorkers(
            self.cluster.client, self.cache, OperatorSettings(), kinds.ALWAYS_WATCHED, 1
        )
        reconcile = self.workers._reconciler.reconcile

        async def counted(*arguments, **options):
            self.passes += 1
            return await reconcile(*arguments, **options)

        self.workers._reconciler.reconcile = counted

    async def tell(self):
        for key, body in list(self.cluster.client.objects.items()):
            if key.kind is not kinds.EVENT and (change := self.cache.put(key.kind, body)):
                self.workers.on_change(change)
        for _ in range(50):  # No timer here has a delay, but for the longest wait.
            await asyncio.sleep(0)
        return self.passes

    async def deployment(self, **counts):
        body = self.cluster.deployment
        body["metadata"]["annotations"][REVISION] = "2"
        status = counts | {"observedGeneration": body["metadata"]["generation"]}
        self.cluster.client.put(body | {"status": status})
        return await self.tell()

    async def replica_set(self, revision="2", marker="", **status):
        template = {"metadata": {"annotations": {READY_MARKER: marker}}}
        metadata = _metadata(revision) | {"annotations": {REVISION: revision}}
        body = {"metadata": metadata, "spec": {"replicas": 1, "template": template}}
        self.cluster.client.put({"kind": "ReplicaSet", "status": status} | body)
        return await self.tell()

    async def pod(self, revision="2", component="agent", **status):
        metadata = _metadata(revision, component)
        self.cluster.client.put({"kind": "Pod", "metadata": metadata, "spec": {}, "status": status})
        return await self.tell()


def _metadata(revision, component="agent"):
    labels = labels_for("desk", component) | {TEMPLATE_LABEL: revision}
    return {"name": f"desk-{component}-{revision}", "labels": labels}


@pytest.fixture
async def rollout(monkeypatch):
    """After the first pass."""
    monkeypatch.setattr(progress, "_BURST_SECONDS", 0)
    monkeypatch.setattr(progress, "_LONGEST_WAIT_SECONDS", 3600)
    rollout = Rollout()
    await rollout.tell()
    working = asyncio.create_task(rollout.workers.run(was_standby=False))
    assert await rollout.tell() == 1
    yield rollout
    working.cancel()


@pytest.fixture
async def started(rollout):
    await rollout.deployment()
    await rollout.replica_set()
    await rollout.pod(phase="Pending")
    await rollout.replica_set(replicas=1)
    await rollout.deployment(replicas=1, updatedReplicas=1)
    return rollout


async def test_the_eight_events_of_a_first_rollout_cost_one_pass(started):
    await started.pod(phase="Running", conditions=READY)
    await started.replica_set(replicas=1, readyReplicas=1)

    assert await started.deployment(replicas=1, updatedReplicas=1, availableReplicas=1) == 2
    assert started.cluster.ready["reason"] == "Ready"


@pytest.mark.parametrize(
    ("status", "reason"),
    [
        ({"conditions": UNSCHEDULABLE}, "Unschedulable"),
        ({"containerStatuses": CRASHED}, "CrashLoop"),
    ],
)
async def test_the_start_and_the_end_of_a_failure_do_not_wait(started, status, reason):
    assert await started.pod(**status) == 2
    assert started.cluster.ready["reason"] == reason
    assert await started.pod(phase="Running", **status) == 2

    assert await started.pod(phase="Running") == 3
    assert started.cluster.ready["reason"] == "RollingOut"


async def test_a_failure_does_not_wait_when_its_pod_is_seen_first(rollout):
    await rollout.pod(containerStatuses=CRASHED)
    await rollout.replica_set()

    assert await rollout.deployment() == 2
    assert rollout.cluster.ready["reason"] == "CrashLoop"


async def test_ready_follows_the_last_old_pod_at_once(started):
    await started.replica_set("1")
    await started.pod("1", conditions=READY)
    await started.deployment(replicas=1, updatedReplicas=1, availableReplicas=1)
    assert started.cluster.ready["reason"] == "RollingOut"

    await started.pod("1")

    assert started.cluster.ready["reason"] == "Ready"


async def test_a_first_pod_a_ready_marker_and_a_test_pod_do_not_wait(started):
    assert await started.deployment(replicas=2, availableReplicas=1) == 2
    assert await started.replica_set(marker="ready-1", readyReplicas=1) == 3
    assert await started.pod(component="test", phase="Succeeded") == 4


async def test_an_edit_of_the_deployment_does_not_wait(started):
    started.cluster.deployment["metadata"]["managedFields"] = []

    assert await started.deployment(replicas=1, updatedReplicas=1) == 2
    assert started.cluster.client.objects[DEPLOYMENT]["metadata"]["managedFields"]


async def test_a_snapshot_that_never_served_goes_as_soon_as_it_may(rollout):
    rollout.cluster.edit_folder(instructions("Be brief."))
    await rollout.tell()
    assert len(rollout.cluster.snapshots) == 2

    await rollout.deployment()

    assert len(rollout.cluster.snapshots) == 1


async def test_other_events_reach_the_status_after_the_longest_wait(rollout, monkeypatch):
    monkeypatch.setattr(progress, "_LONGEST_WAIT_SECONDS", 0)
    monkeypatch.setattr(pod_counts, "_UNWRITTEN_SECONDS", 0)

    assert await rollout.deployment(replicas=1) == 2
    assert rollout.cluster.status["replicas"] == 1


async def test_early_in_a_rollout_only_fewer_ready_pods_are_worth_a_write():
    cluster = MemoryCluster()
    await cluster.reconcile()

    async def written(replicas, ready):
        counts = {"replicas": replicas, "readyReplicas": ready, "availableReplicas": ready}
        cluster.client.put(cluster.deployment | {"status": counts})
        await cluster.reconcile()
        return cluster.status["replicas"], cluster.status["readyReplicas"], bool(cluster.again_at)

    assert await written(1, 0) == (0, 0, True)
    assert await written(2, 2) == (2, 2, False)
    assert await written(3, 3) == (2, 2, True)
    assert await written(3, 1) == (3, 1, False)


async def test_a_change_of_what_no_pass_reads_gets_no_pass_at_all(rollout, monkeypatch):
    monkeypatch.setattr(progress, "_LONGEST_WAIT_SECONDS", 0)

    assert await rollout.pod(phase="Running") == 2
    assert await rollout.pod(phase="Running", podIP="10.0.0.1") == 2
