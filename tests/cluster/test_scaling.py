"""Replicas, suspension and what the store allows."""

from tests.support.cluster.namespace import codes, condition
from tests.support.inputs.manifests import agent, instructions, key_ref, secret

DATABASE = {"urlSecretRef": key_ref("db", "uri")}


def test_scale_targets_the_agent_and_does_not_flip_ready(ns):
    ns.apply(secret("db", uri="postgresql://db/runs"), agent(database=DATABASE))
    since = condition(ns.finish_rollout(), "Ready")["lastTransitionTime"]
    assert ns.get("PodDisruptionBudget") is None

    ns.kubectl("scale", "agent/desk", "--replicas=3")

    assert condition(ns.status("Ready"), "Ready")["lastTransitionTime"] == since
    assert ns.get("Deployment")["spec"]["replicas"] == 3
    assert ns.get("PodDisruptionBudget")["spec"]["maxUnavailable"] == 1
    scale = ns.kubectl("get", "agent/desk", "--subresource=scale", "-o=jsonpath={.status.selector}")
    assert ns.kubectl("get", "deployment", "-l", scale.stdout, "-o=name").stdout.split() == [
        "deployment.apps/desk"
    ]

    ns.kubectl("scale", "agent/desk", "--replicas=1")
    ns.wait_gone("PodDisruptionBudget")
    assert ns.event_reasons() == ["Ready"]


def test_without_a_database_one_pod_runs(ns):
    ns.apply(agent(replicas=3, storage={}))

    assert codes(ns.status("RollingOut"), "warning") == ["ReplicasCapped"]
    spec = ns.get("Deployment")["spec"]
    assert (spec["replicas"], spec["strategy"]) == (1, {"type": "Recreate"})
    assert ns.get("PodDisruptionBudget") is None


def test_the_store_can_be_changed_both_ways(ns):
    for storage, strategy in ((None, "RollingUpdate"), ({}, "Recreate"), (None, "RollingUpdate")):
        ns.apply(agent(storage=storage))
        warnings = codes(ns.status("RollingOut"), "warning")
        assert warnings == (["RunsNotDurable"] if storage is None else [])
        assert ns.get("Deployment")["spec"]["strategy"]["type"] == strategy


def test_suspending_keeps_everything_but_the_pods(ns):
    ns.apply(agent())
    ns.finish_rollout()
    template, token = ns.template(), ns.get("Secret", "desk-token")

    ns.apply(agent(suspend=True))
    ns.status("Suspended")
    assert ns.get("Deployment")["spec"]["replicas"] == 0
    ns.patch("Deployment", "desk", {"status": None}, "status")
    ns.status("Suspended", holds=lambda now: now["replicas"] == 0)

    ns.apply(agent())
    ns.finish_rollout()
    assert (ns.template(), ns.get("Secret", "desk-token")) == (template, token)


def test_a_rename_with_stored_runs_is_warned_of_until_the_next_edit(ns):
    ns.apply(agent(storage={}))
    ns.finish_rollout()

    ns.apply(agent(storage={}, files={"instructions.md": instructions(name="counter")}))
    status = ns.finish_rollout()
    assert codes(status, "warning") == ["RunsStranded"]
    assert 'from "desk" to "counter"' in status["findings"][0]["message"]

    ns.apply(agent(storage={}, files={"instructions.md": instructions("New.", name="counter")}))
    assert codes(ns.finish_rollout(), "warning") == []


def test_two_agents_with_one_name_on_one_database_are_both_warned(ns):
    other = {"urlSecretRef": key_ref("db", "other")}
    urls = secret(
        "db", uri="postgresql://a:1@db/runs", other="postgres://b:2@db/runs?sslmode=require"
    )
    ns.apply(urls, agent("a", database=DATABASE))
    assert codes(ns.status("RollingOut", "a"), "warning") == []

    ns.apply(agent("b", database=other))
    for name in "ab":
        ns.status("RollingOut", name, lambda now: codes(now, "warning") == ["RunsShared"])

    ns.delete("Agent", "b")
    ns.status("RollingOut", "a", lambda now: not now["warnings"])
