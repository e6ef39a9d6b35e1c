"""The policy of `allowTo` follows the spec at once, and an error in it opens nothing."""

import pytest

from agentfolder.controller import kinds
from agentfolder.controller.kube.client import ApiError
from tests.support.cluster.gated_cluster import GatedCluster
from tests.support.cluster.memory_cluster import MemoryCluster
from tests.support.inputs.egress import GATEWAY, block

MISSING = {"envFrom": [{"secretRef": {"name": "absent"}}]}
EVERYWHERE, MISTAKE = [{}], [block("example.com")]
PEERS = [{"podSelector": {}}]
LOCKED = {"defaults": {"allowTo": GATEWAY}, "limits": {"locked": ["allowTo"]}}


def policy(cluster, name):
    found = {o["metadata"]["name"]: o["spec"] for o in cluster.objects(kinds.NETWORK_POLICY)}
    return found.get(name)


def rules(cluster):
    """Without the two for DNS. None if there is no policy."""
    spec = policy(cluster, "desk.egress")
    return spec and spec["egress"][:-1]


@pytest.mark.parametrize("error", [{}, MISSING, {"pinRevision": 9}])
async def test_edits_follow_and_roll_nothing(error):
    cluster = await MemoryCluster().serve()
    template = cluster.template
    for asked in (GATEWAY, [], EVERYWHERE, None):
        cluster.edit_spec(allowTo=asked, **error)

        await cluster.reconcile()

        assert (rules(cluster), cluster.template) == (asked, template)
        assert cluster.outcomes == {1: "Serving"}
        assert await cluster.reconcile() == []


@pytest.mark.parametrize("before", [None, GATEWAY])
@pytest.mark.parametrize(
    "edit",
    [{"allowTo": MISTAKE}, {"allowTo": EVERYWHERE, "profile": "typo"}, {"profile": "typo"}],
)
async def test_rules_in_doubt_change_nothing(before, edit):
    cluster = await MemoryCluster().serve(allowTo=before)
    cluster.edit_spec(**edit)

    await cluster.reconcile()

    assert (cluster.ready["status"], rules(cluster)) == ("False", before)


@pytest.mark.parametrize(
    ("asked", "profile", "expected"),
    [(EVERYWHERE, "default", GATEWAY), ([], "default", []), ([], "typo", [])],
)
async def test_against_a_lock_an_agent_can_only_close(asked, profile, expected):
    cluster = await MemoryCluster(**LOCKED).serve()
    assert rules(cluster) == GATEWAY
    cluster.edit_spec(allowTo=asked, profile=profile)

    await cluster.reconcile()

    assert (cluster.ready["reason"], rules(cluster)) == ("ProfileViolation", expected)


async def test_a_new_lock_binds_an_agent_that_has_rules_of_its_own():
    cluster = await MemoryCluster().serve(allowTo=EVERYWHERE)
    cluster.upgrade(**LOCKED)

    await cluster.reconcile()

    assert (cluster.ready["reason"], rules(cluster)) == ("ProfileViolation", GATEWAY)


async def test_a_mistake_in_a_profile_is_reported_as_the_profile_s():
    cluster = MemoryCluster(defaults={"allowTo": MISTAKE})

    await cluster.reconcile()

    assert cluster.errors[0]["message"].startswith('from profile "default": "example.com"')
    assert cluster.objects(kinds.DEPLOYMENT) == []


async def test_doubt_about_one_direction_leaves_the_other_free():
    cluster = await MemoryCluster().serve(allowTo=GATEWAY, allowFrom=[])
    cluster.edit_spec(allowTo=MISTAKE, allowFrom=PEERS)
    await cluster.reconcile()
    assert (rules(cluster), policy(cluster, "desk")["ingress"]) == (GATEWAY, [{"from": PEERS}])

    cluster.upgrade(limits={"locked": ["allowFrom"]})
    cluster.edit_spec(allowTo=None, allowFrom=[{"namespaceSelector": {}}])
    await cluster.reconcile()
    assert (rules(cluster), policy(cluster, "desk")["ingress"]) == (None, [{"from": PEERS}])


@pytest.mark.parametrize("gate", [None, {}])
async def test_no_pod_starts_without_its_policy(gate):
    cluster = GatedCluster()
    cluster.edit_prompt("New.")
    cluster.client.failures["apply NetworkPolicy"] = ApiError(403, "exceeded quota")
    cluster.edit_spec(tests=gate, allowTo=[])

    await cluster.reconcile()

    assert cluster.ready["reason"] == "ApplyRejected"
    assert (cluster.jobs, cluster.objects(kinds.DEPLOYMENT)) == ([], [])


async def test_the_first_test_pod_follows_edits_and_is_not_started_again():
    cluster = GatedCluster()
    cluster.edit_prompt("New.")
    cluster.edit_spec(tests={}, allowTo=EVERYWHERE)
    await cluster.reconcile()
    jobs = cluster.jobs
    assert (len(jobs), rules(cluster)) == (1, EVERYWHERE)

    for asked, expected in ((GATEWAY, GATEWAY), (MISTAKE, GATEWAY), ([], []), (None, None)):
        cluster.edit_spec(tests={}, allowTo=asked)
        await cluster.reconcile()
        assert (cluster.jobs, rules(cluster)) == (jobs, expected)
