"""The status says when old pods go on with tokens or rules that have been changed."""

import pytest

from agentfolder.controller.kube.client import ApiError
from tests.support.cluster.memory_cluster import DESK, MemoryCluster, secret_key
from tests.support.inputs.manifests import BROKEN, key_ref, secret

OWN_TOKENS = {"a2a": {"tokensSecretRef": key_ref("tokens", "all")}}
MISSING_SECRET = {"envFrom": [{"secretRef": {"name": "absent"}}]}


@pytest.fixture
async def cluster():
    cluster = MemoryCluster()
    cluster.client.put(secret("tokens", all="one,two"))
    return await cluster.serve(**OWN_TOKENS)


async def test_a_revoked_token_is_reported_until_the_rollout_is_over(cluster):
    cluster.edit_spec(**OWN_TOKENS, **MISSING_SECRET)
    await cluster.reconcile()
    assert not cluster.warnings("OldTokensAccepted")

    cluster.client.put(secret("tokens", all="one"))
    await cluster.reconcile()
    (message,) = cluster.warnings("OldTokensAccepted")
    assert "spec.a2a.callers" in message
    cluster.restart()
    assert await cluster.reconcile() == []

    await cluster.serve(**OWN_TOKENS)
    cluster.edit_spec(**OWN_TOKENS, **MISSING_SECRET)
    await cluster.reconcile()
    assert not cluster.warnings("OldTokensAccepted")


async def test_so_is_a_deleted_secret_of_tokens(cluster):
    cluster.delete(secret_key("tokens"))

    await cluster.reconcile()

    assert cluster.warnings("OldTokensAccepted")


async def test_so_is_a_generated_token_whose_rollout_is_refused():
    cluster = await MemoryCluster().serve()
    cluster.client.failures["apply Deployment"] = ApiError(403, "denied by a policy")
    cluster.delete(secret_key("desk-token"))

    await cluster.reconcile()

    assert cluster.warnings("OldTokensAccepted")


async def test_a_refusal_that_holds_up_no_pod_is_not_reported(cluster):
    cluster.client.failures["apply Ingress"] = ApiError(403, "denied by a policy")
    cluster.client.put(secret("tokens", all="one"))

    await cluster.serve(**OWN_TOKENS, expose={"host": "desk.example.com"})

    assert cluster.ready["reason"] == "ApplyRejected"
    assert not cluster.warnings("OldTokensAccepted")


async def test_a_rollout_that_goes_on_is_not_reported_until_it_fails(cluster):
    cluster.edit_folder(BROKEN)
    cluster.client.put(secret("tokens", all="one"))
    await cluster.reconcile()
    assert not cluster.warnings("OldTokensAccepted")

    deployment = cluster.deployment
    status = {
        "observedGeneration": deployment["metadata"]["generation"],
        "availableReplicas": 1,
        "conditions": [{"type": "ReplicaFailure", "status": "True", "message": "over quota"}],
    }
    cluster.client.put(deployment | {"status": status})
    await cluster.reconcile()
    assert cluster.warnings("OldTokensAccepted")


@pytest.mark.parametrize(
    ("change", "count"),
    [({}, 0), ({"tools": {"deny": ["a"]}}, 1), ({"budget": {"dailyUSD": 0}}, 1)],
)
async def test_changed_rules_are_reported(cluster, change, count):
    replica_set = cluster.deployment | {"kind": "ReplicaSet", "status": {"readyReplicas": 1}}
    cluster.client.put(replica_set)
    cluster.edit_spec(**OWN_TOKENS, **MISSING_SECRET, **change)

    await cluster.reconcile()

    assert len(cluster.warnings("ChangeNotInEffect")) == count


async def test_a_paused_rollout_is_held_up(cluster):
    deployment = cluster.deployment
    cluster.client.put(deployment | {"spec": deployment["spec"] | {"paused": True}})
    cluster.client.put(secret("tokens", all="one"))

    await cluster.reconcile()

    assert cluster.warnings("OldTokensAccepted")


async def test_an_agent_that_was_blocked_before_the_upgrade_is_reported(cluster):
    cluster.edit_spec(**OWN_TOKENS, **MISSING_SECRET)
    del cluster.client.objects[DESK]["status"]["rollout"]["tokens"]
    await cluster.reconcile()
    cluster.client.put(secret("tokens", all="one"))

    await cluster.reconcile()

    assert cluster.warnings("OldTokensAccepted")


async def test_the_first_pass_records_the_tokens_so_that_a_restart_writes_nothing():
    cluster = MemoryCluster()
    await cluster.reconcile()

    cluster.restart()

    assert await cluster.reconcile() == []
