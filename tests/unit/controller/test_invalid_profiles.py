"""An invalid profile stalls its own Agents, and leaves all that they have as it is."""

import json

import pytest

from agentfolder.cli.commands.operator import profiles_in
from agentfolder.controller import kinds
from tests.support.cluster import kstatus
from tests.support.cluster.gated_cluster import PASSED, GatedCluster
from tests.support.cluster.memory_cluster import DESK, MemoryCluster, secret_key
from tests.support.inputs.manifests import MODEL, agent, instructions, key_ref, secret

TYPO = {"limits": {"maxReplica": 1}}
ALICE, BOB = ({"name": name, "tokenSecretRef": key_ref("tokens", name)} for name in ("al", "bob"))
DATABASE = {"urlSecretRef": key_ref("tokens", "uri")}
DEFAULTS = {
    "model": MODEL,
    "allowFrom": [{"podSelector": {}}],
    "allowTo": [{"ports": [{"port": 443}]}],
    "expose": {"host": "desk.example.com"},
    "a2a": {"callers": [ALICE], "tokensSecretRef": key_ref("tokens", "bob")},
    "database": DATABASE,
}


def cluster_with(kind=MemoryCluster, **profile):
    cluster = kind(**profile)
    cluster.client.put(secret("tokens", al="a" * 20, bob="b" * 20, uri="postgresql://db/runs"))
    return cluster


def owned(cluster):
    objects = cluster.client.objects.items()
    return {key: json.dumps(body) for key, body in objects if key.kind not in UNOWNED}


UNOWNED = (kinds.AGENT, kinds.EVENT)


async def test_it_names_the_key_and_changes_no_object_before_or_after_the_fix():
    cluster = await cluster_with(defaults=DEFAULTS).serve(model=None, replicas=2)
    before, status = owned(cluster), cluster.status

    cluster.upgrade(defaults=DEFAULTS, **TYPO)
    await cluster.reconcile()

    kstatus.check(cluster.client.objects[DESK])
    assert (cluster.ready["reason"], cluster.errors[0]["code"]) == (
        "ProfileViolation",
        "ProfileInvalid",
    )
    assert "profiles.default.limits.maxReplica: unknown field" in cluster.ready["message"]
    assert (owned(cluster), cluster.status["history"]) == (before, status["history"])
    assert await cluster.reconcile() == []

    cluster.upgrade(defaults=DEFAULTS)
    await cluster.reconcile()

    assert (owned(cluster), cluster.ready["reason"]) == (before, "Ready")
    assert cluster.status["rollout"] == status["rollout"]


async def test_an_edit_opens_nothing_meanwhile():
    cluster = await cluster_with(defaults=DEFAULTS).serve()
    cluster.upgrade(**TYPO)
    cluster.edit_folder(instructions("You are new."))
    before = owned(cluster)
    cluster.edit_spec(
        allowFrom=[{"namespaceSelector": {}}],
        expose={"host": "other.example.com"},
        a2a={"callers": [BOB]},
        allowTo=[{}],
        allowShell=True,
        replicas=9,
    )

    await cluster.reconcile()

    assert owned(cluster) == before


async def test_a_new_agent_gets_no_object():
    cluster = cluster_with(**TYPO)
    before = owned(cluster)
    await cluster.reconcile()
    assert (cluster.ready["reason"], owned(cluster)) == ("ProfileViolation", before)


@pytest.mark.parametrize(("callers", "left"), [([ALICE], {"al"}), (None, set())])
async def test_its_own_callers_can_be_revoked(callers, left):
    cluster = await cluster_with().serve(a2a={"callers": [ALICE, BOB]})
    cluster.upgrade(**TYPO)
    await cluster.reconcile()
    assert cluster.callers().keys() == {"al", "bob"}

    cluster.edit_spec(a2a={"callers": callers})
    await cluster.reconcile()

    assert cluster.callers().keys() == left


async def test_the_profiles_callers_are_revoked_through_their_secret():
    cluster = await cluster_with(defaults={"a2a": {"callers": [ALICE, BOB]}}).serve()
    cluster.upgrade(**TYPO)
    await cluster.reconcile()
    assert cluster.callers().keys() == {"al", "bob"}

    cluster.client.put(secret("tokens", al="a" * 20, bob="another token"))
    await cluster.reconcile()
    assert cluster.callers().keys() == {"al"}

    cluster.delete(secret_key("tokens"))
    await cluster.reconcile()
    assert (cluster.callers(), len(cluster.warnings("CallerRevoked"))) == ({}, 2)
    assert cluster.reconciler.references.agents(secret_key("tokens")) == {DESK}


async def test_it_can_be_suspended_and_resumed_but_not_scaled_up():
    cluster = await cluster_with().serve(database=DATABASE, replicas=2)
    for spec, replicas in [({"suspend": True}, 0), ({"replicas": 5}, 2), ({"replicas": 1}, 1)]:
        cluster.upgrade(**TYPO)
        cluster.edit_spec(database=DATABASE, **spec)
        await cluster.reconcile()
        assert cluster.deployment["spec"]["replicas"] == replicas


async def test_what_the_profile_suspended_stays_suspended():
    cluster = await cluster_with(defaults={"suspend": True}).serve()
    cluster.upgrade(**TYPO)
    await cluster.reconcile()
    assert cluster.deployment["spec"]["replicas"] == 0


async def test_a_running_test_goes_on_and_counts_after_the_fix():
    cluster = cluster_with(GatedCluster, defaults={"tests": {}})
    cluster.edit_prompt("You are good.")
    await cluster.reconcile()
    before = owned(cluster)
    cluster.upgrade(**TYPO)
    await cluster.reconcile()
    assert owned(cluster) == before

    cluster.end_job(PASSED)
    cluster.upgrade(defaults={"tests": {}})
    await cluster.reconcile()

    assert (cluster.prompt, cluster.running_jobs) == ("You are good.", [])


async def test_a_fix_that_changes_pods_still_rolls_a_few_at_a_time():
    cluster = await MemoryCluster().serve()
    cluster.client.put(agent("other"))
    await cluster.reconcile("other")
    cluster.finish_rollout("other")
    await cluster.reconcile("other")
    template = cluster.template

    for profile in (TYPO, {"defaults": {"env": [{"name": "NEW", "value": "1"}]}}):
        cluster.upgrade(**profile)
        await cluster.reconcile("other")
        await cluster.reconcile()

    assert cluster.template == template
    assert cluster.warnings("RolloutQueued")


@pytest.mark.parametrize(
    ("content", "usable", "fault"),
    [
        (b"team: {limit: {}}\nother: {}", {"default", "other"}, "profiles.team.limit: unknown"),
        (b"Team_A: {}\n7: {}", {"default"}, "profiles.Team_A: the name must be a DNS label"),
        (b"default: hunter22\nteam: {}", {"team"}, "profiles.default: must be a map"),
        (b"Default: {limits: {images: []}}", set(), "profiles.Default: the name"),
        (b"default:\nlimits: {images: []}", set(), "profiles.limits.images: unknown"),
        (b"profiles: {default: {}}", set(), "profiles.profiles.default: unknown"),
        (b"default: {defaults: {env: [{name: HOME, value: hunter22}]}}", set(), "env[0]: the"),
        (b"- default", set(), "must be a map from a name"),
        (b"team: {}\ndefault: {a: hunter22", set(), "not valid YAML in UTF-8 (line 2)"),
        (b"default: !hunter22", set(), "(line 1)"),
        (b"default: !!int hunter22", set(), "not valid YAML"),
        (b"default: &loop [*loop]", set(), "not valid YAML"),
        (b"default: caf\xe9", set(), "UTF-8"),
    ],
)
def test_no_file_stops_the_operator_or_gives_an_empty_default(content, usable, fault, tmp_path):
    (tmp_path / "profiles.yaml").write_bytes(content)

    valid, invalid = profiles_in(tmp_path / "profiles.yaml")

    assert valid.keys() == usable
    assert bool(invalid.faults_of("default")) == ("default" not in usable)
    assert fault in invalid.faults[0]
    assert "hunter22" not in str(invalid)
