"""A change of the operator or the profile waits for a place. Here "first" takes the only one."""

import pytest

from agentfolder.controller import kinds
from tests.support.cluster.gated_cluster import GatedCluster
from tests.support.cluster.memory_cluster import DESK
from tests.support.inputs.manifests import MODEL, agent, env_of, key_ref, secret

FIRST = DESK._replace(name="first")


def model(name, key="llm"):
    return {"model": MODEL | {"name": name, "apiKeySecretRef": key_ref(key, "key")}}


async def change(cluster, *arguments, **defaults):
    cluster.upgrade(*arguments, defaults=defaults)
    await cluster.reconcile("first")
    return await cluster.reconcile()


@pytest.fixture
async def cluster():
    cluster = GatedCluster(defaults=model("good"))
    for body in (secret("llm", key="1"), secret("other", key="2"), agent("first", model=None)):
        cluster.client.put(body)
    await cluster.reconcile("first")
    cluster.finish_rollout("first")
    for _ in range(2):
        await cluster.reconcile("first")
    return await cluster.serve(model=None)


def is_queued(cluster):
    return cluster.ready["reason"] == "Ready" and bool(cluster.warnings("RolloutQueued"))


@pytest.mark.parametrize(
    ("image", "defaults"),
    [
        ((), model("typo")),
        ((), model("good", key="other")),
        ((), model("typo") | {"tests": {}}),
        (("server:2",), model("good")),
    ],
)
async def test_it_stays_ready_with_its_pods_and_its_history(cluster, image, defaults):
    template = cluster.template

    assert await change(cluster, *image, **defaults) == ["status Agent"]

    assert is_queued(cluster)
    assert (cluster.template, cluster.outcomes) == (template, {1: "Serving"})
    assert await cluster.reconcile() == []


async def test_its_turn_comes_when_the_other_is_ready(cluster):
    await change(cluster, **model("new"))
    cluster.finish_rollout("first")
    cluster.enqueued.clear()

    await cluster.reconcile("first")
    assert DESK in cluster.enqueued
    await cluster.reconcile()

    assert (cluster.ready["reason"], env_of(cluster.deployment)["MODEL"]) == ("RollingOut", "new")


async def test_or_is_deleted(cluster):
    await change(cluster, **model("new"))
    cluster.delete(FIRST)

    await cluster.reconcile("first")

    assert "apply Deployment" in await cluster.reconcile()


async def test_a_restart_does_not_free_the_place(cluster):
    await change(cluster, **model("typo"))
    cluster.restart()

    assert await cluster.reconcile() == []


async def test_a_newer_change_does(cluster):
    await change(cluster, **model("typo"))

    await change(cluster, **model("fixed"))

    assert env_of(cluster.deployment)["MODEL"] == "fixed"


async def test_a_change_that_is_taken_back_leaves_no_trace(cluster):
    status = cluster.status
    await change(cluster, **model("typo"))

    await change(cluster, **model("good"))

    assert cluster.status == status


@pytest.mark.parametrize(
    "own_change",
    [
        lambda cluster: cluster.edit_prompt("New."),
        lambda cluster: cluster.edit_spec(model=None, allowShell=True),
        lambda cluster: cluster.client.put(secret("other", key="rotated")),
    ],
)
async def test_its_own_edit_or_a_rotation_takes_it_out_of_the_queue(cluster, own_change):
    await change(cluster, **model("new", key="other"))
    own_change(cluster)

    await cluster.reconcile()

    assert env_of(cluster.deployment)["MODEL"] == "new"


async def test_scale_and_network_follow_while_it_waits(cluster):
    await change(cluster, **model("typo"), allowFrom=[], allowTo=[])
    cluster.edit_spec(model=None, replicas=0)

    await cluster.reconcile()

    assert is_queued(cluster)
    assert cluster.deployment["spec"]["replicas"] == 0
    assert len(cluster.objects(kinds.NETWORK_POLICY)) == 4


@pytest.mark.parametrize(
    ("gate", "mend"), [({}, "secret"), ({}, "profile"), ({"tests": {}}, "secret")]
)
async def test_an_error_that_the_change_brings_does_not_end_the_queue(cluster, gate, mend):
    template, rest = cluster.template, gate | {"env": [{"name": "PROXY", "value": "typo"}]}
    await change(cluster, **model("typo", key="late"), **rest)
    assert (cluster.ready["reason"], cluster.template) == ("SecretNotFound", template)

    if mend == "secret":
        cluster.client.put(secret("late", key="3"))
        await cluster.reconcile("first")
        await cluster.reconcile()
    else:
        await change(cluster, **model("typo"), **rest)

    assert is_queued(cluster)
    assert cluster.template == template


async def test_nor_does_a_moment_without_a_pod(cluster):
    await change(cluster, **model("typo"))
    refused = {"type": "ReplicaFailure", "status": "True", "message": "a webhook timed out"}
    status = cluster.deployment["status"] | {"availableReplicas": 0, "conditions": [refused]}
    cluster.client.put(cluster.deployment | {"status": status})
    await cluster.reconcile()
    assert cluster.ready["reason"] == "PodsRejected"
    cluster.finish_rollout()

    await cluster.reconcile()

    assert is_queued(cluster)


async def test_a_folder_that_has_never_run_does_not_wait_past_a_new_gate(cluster):
    cluster.edit_prompt("Never run.")
    await cluster.serve(model=None, replicas=0)
    await change(cluster, **model("good"), tests={})
    cluster.edit_spec(model=None)

    await cluster.reconcile()

    assert (cluster.ready["reason"], cluster.prompt) == ("Testing", "Answer briefly.")
