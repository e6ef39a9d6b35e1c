"""A server that runs but is not ready: the status names a full claim, from the kubelet's Events."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from agentfolder.controller import kinds
from agentfolder.controller.kube.client import ApiError
from agentfolder.controller.kube.resources import Key
from agentfolder.plan.names import TEMPLATE_LABEL, timestamp
from agentfolder.plan.status.diagnosis import REVISION
from tests.support.cluster import kstatus
from tests.support.cluster.memory_cluster import DESK, MemoryCluster
from tests.support.inputs.manifests import secret

# As a kubelet words them.
FULL = "Readiness probe failed: HTTP probe failed with statuscode: 507"
SLOW = 'Readiness probe failed: Get "http://10.0.0.2:8080/readyz": context deadline exceeded'
STARTING = "Startup probe failed: connect: connection refused"
REMEDIES = "raise storage.size, or lower RUN_RETENTION_DAYS in env"


def ago(seconds):
    return timestamp(datetime.now(UTC) - timedelta(seconds=seconds))


def run_pod(cluster, *, unready_for=0, **container):
    """Give the Deployment one pod, which is ready unless told otherwise."""
    deployment, template = cluster.deployment, cluster.template
    deployment["metadata"]["annotations"][REVISION] = "1"
    deployment["status"]["availableReplicas"] = int(not unready_for)
    cluster.client.put(deployment)
    labels = template["metadata"]["labels"] | {TEMPLATE_LABEL: "a"}
    metadata = {"name": "desk-a", "labels": labels, "annotations": {REVISION: "1"}}
    cluster.client.put({"kind": "ReplicaSet", "metadata": metadata, "spec": deployment["spec"]})
    ready = {"type": "Ready", "status": str(not unready_for)}
    server = {"name": "agent", "image": "i", "started": True, "ready": not unready_for}
    status = {
        "conditions": [ready | {"lastTransitionTime": ago(unready_for)}],
        "containerStatuses": [server | {"state": {"running": {"startedAt": ago(900)}}} | container],
    }
    cluster.client.put({"kind": "Pod", "metadata": metadata, "status": status})


def record_events(cluster, *messages):
    """The last one is the latest."""
    for age, message in enumerate(reversed(messages)):
        event = {"reason": "Unhealthy", "message": message, "lastTimestamp": ago(10 * age)}
        cluster.client.objects[Key(kinds.EVENT, DESK.namespace, f"desk-a.{age}")] = event


@pytest.fixture
async def cluster():
    return await MemoryCluster().serve(storage={})


async def test_the_status_names_the_claim_and_both_remedies_until_there_is_room(cluster):
    run_pod(cluster, unready_for=20)
    record_events(cluster, STARTING, SLOW, FULL)
    await cluster.reconcile()
    kstatus.check(cluster.client.objects[DESK])
    assert (cluster.ready["status"], cluster.ready["reason"]) == ("False", "StorageFull")
    [finding] = cluster.errors
    assert finding["message"] == f'the claim "desk" is full, so messages are refused; {REMEDIES}'
    assert await cluster.reconcile() == []

    run_pod(cluster)
    await cluster.reconcile()
    assert (cluster.ready["reason"], cluster.again_at) == ("Ready", None)
    assert "list Event" not in cluster.client.reads


async def test_both_remedies_are_applied_meanwhile(cluster):
    run_pod(cluster, unready_for=20)
    record_events(cluster, FULL)
    await cluster.reconcile()
    retention = {"name": "RUN_RETENTION_DAYS", "value": "7"}
    cluster.edit_spec(storage={"size": "2Gi"}, env=[retention])
    await cluster.reconcile()
    [claim] = cluster.objects(kinds.CLAIM)
    assert claim["spec"]["resources"]["requests"]["storage"] == "2Gi"
    assert retention in cluster.template["spec"]["containers"][0]["env"]


async def test_a_pod_that_has_just_become_unready_is_looked_at_later(cluster):
    run_pod(cluster, unready_for=1)
    await cluster.reconcile()
    assert "list Event" not in cluster.client.reads
    assert cluster.again_at and not cluster.errors


@pytest.mark.parametrize("refusal", [None, ApiError(403, "forbidden")], ids=["stale", "no-right"])
async def test_without_evidence_a_full_claim_is_only_a_possible_cause(cluster, refusal):
    record_events(cluster, FULL, SLOW)
    cluster.client.failures["list Event"] = refusal
    run_pod(cluster, unready_for=100, state={"running": {"startedAt": ago(90)}})
    await cluster.reconcile()
    assert cluster.again_at and not cluster.errors, "it may only just have finished its start"

    run_pod(cluster, unready_for=40)
    await cluster.reconcile()
    assert cluster.ready["reason"] == "DependencyUnavailable"
    assert f'the claim "desk" may be full; if so, {REMEDIES}' in cluster.ready["message"]


async def test_a_slow_start_after_a_restart_is_not_reported(cluster):
    run_pod(cluster, unready_for=100, state={"running": {"startedAt": ago(102)}})
    await cluster.reconcile()
    assert not cluster.errors


async def test_a_pod_that_drains_is_not_reported(cluster):
    run_pod(cluster, unready_for=40)
    [pod] = cluster.objects(kinds.POD)
    cluster.client.put(pod | {"metadata": pod["metadata"] | {"deletionTimestamp": ago(0)}})
    await cluster.reconcile()
    assert not cluster.errors


async def test_an_unready_pod_beside_a_ready_one_is_only_a_warning(cluster):
    run_pod(cluster, unready_for=40)
    cluster.deployment["status"]["availableReplicas"] = 1
    cluster.client.put(cluster.deployment)
    await cluster.reconcile()
    assert cluster.ready["status"] == "True" and "may be full" in str(cluster.status["findings"])


async def test_an_outage_of_postgresql_costs_no_request():
    cluster = MemoryCluster()
    cluster.client.put(secret("runs", url="postgresql://db/runs"))
    await cluster.serve(database={"urlSecretRef": {"name": "runs", "key": "url"}})
    run_pod(cluster, unready_for=300)
    await cluster.reconcile()
    assert "PostgreSQL is down, full or read-only" in cluster.ready["message"]
    assert "list Event" not in cluster.client.reads and not cluster.again_at


async def test_a_server_without_room_to_start_gets_the_one_remedy_that_helps(cluster):
    finding = {"severity": "error", "code": "DatabaseFull", "path": "DATABASE_URL", "message": "m"}
    ended = {"exitCode": 69, "message": json.dumps({"findings": [finding]})}
    run_pod(cluster, unready_for=5, started=False, state={"terminated": ended})
    await cluster.reconcile()
    assert cluster.ready["reason"] == "StorageFull"
    assert cluster.ready["message"].endswith("set up or migrated; raise storage.size")
