"""`allowFrom` and `expose` follow the spec while an error leaves the pods as they are."""

import pytest

from agentfolder.controller import kinds
from agentfolder.controller.kube.client import ApiError
from tests.support.cluster.memory_cluster import MemoryCluster

MISSING = {"envFrom": [{"secretRef": {"name": "absent"}}]}
ONE, EVERY = [{"podSelector": {"matchLabels": {"app": "a"}}}], [{"namespaceSelector": {}}]
EXPOSED = {"host": "desk.example.com"}


def peers(cluster):
    (policy,) = cluster.objects(kinds.NETWORK_POLICY)
    return [peer for rule in policy["spec"]["ingress"] for peer in rule["from"]]


def hosts(cluster):
    return [each["spec"]["rules"][0]["host"] for each in cluster.objects(kinds.INGRESS)]


@pytest.mark.parametrize("error", [MISSING, {"profile": "typo"}, {"pinRevision": 9}])
@pytest.mark.parametrize("before", [None, EVERY])
async def test_closing_never_waits(error, before):
    cluster = await MemoryCluster().serve(expose=EXPOSED, allowFrom=before)
    template = cluster.template
    cluster.edit_spec(allowFrom=[], **error)

    await cluster.reconcile()

    assert (peers(cluster), hosts(cluster), cluster.template) == ([], [], template)


async def test_nor_for_an_object_that_is_refused():
    cluster = await MemoryCluster().serve(expose=EXPOSED, allowFrom=EVERY)
    cluster.client.failures["apply PersistentVolumeClaim"] = ApiError(403, "exceeded quota")
    cluster.edit_spec(allowFrom=ONE, storage={})

    await cluster.reconcile()

    assert (cluster.ready["reason"], peers(cluster), hosts(cluster)) == ("ApplyRejected", ONE, [])


async def test_other_changes_follow_too():
    cluster = await MemoryCluster().serve(expose=EXPOSED, allowFrom=ONE)
    cluster.edit_spec(expose={"host": "new.example.com"}, **MISSING)

    await cluster.reconcile()

    assert (cluster.objects(kinds.NETWORK_POLICY), hosts(cluster)) == ([], ["new.example.com"])
    assert await cluster.reconcile() == []


@pytest.mark.parametrize("profile", ["default", "typo"])
@pytest.mark.parametrize("asked", [EVERY, None])
async def test_an_error_opens_nothing_that_the_profile_keeps_closed(profile, asked):
    limits = {"locked": ["allowFrom", "expose"]}
    cluster = await MemoryCluster(defaults={"allowFrom": ONE}, limits=limits).serve()
    cluster.edit_spec(allowFrom=asked, expose=EXPOSED, profile=profile)

    await cluster.reconcile()

    assert (peers(cluster), hosts(cluster)) == (ONE, [])


@pytest.mark.parametrize("profile", ["default", "typo"])
async def test_nor_does_a_first_policy_open_a_namespace_that_denies_all(profile):
    cluster = await MemoryCluster(limits={"locked": ["allowFrom"]}).serve()
    cluster.edit_spec(allowFrom=EVERY, profile=profile)

    await cluster.reconcile()

    assert cluster.ready["reason"] == "ProfileViolation"
    assert cluster.objects(kinds.NETWORK_POLICY) == []


@pytest.mark.parametrize("locked", [ONE, []])
async def test_a_new_lock_binds_an_agent_that_has_peers_of_its_own(locked):
    cluster = await MemoryCluster().serve(allowFrom=EVERY)
    cluster.upgrade(defaults={"allowFrom": locked}, limits={"locked": ["allowFrom"]})

    await cluster.reconcile()

    assert (cluster.ready["reason"], peers(cluster)) == ("ProfileViolation", locked)
