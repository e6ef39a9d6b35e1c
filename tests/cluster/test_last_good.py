"""The last good folder is remembered and snapshots are kept, whatever else is wrong or late."""

from tests.support.cluster.control_plane import eventually
from tests.support.cluster.pod_contents import mounted_by
from tests.support.cluster.rollouts import agent_with_prompt, roll_out
from tests.support.inputs.manifests import BROKEN, agent, env_of, instructions


def test_a_rollout_that_ends_while_nothing_can_be_rendered_counts(ns):
    roll_out(ns, "One.")
    ns.apply(agent_with_prompt("Two."))
    digest = ns.status("RollingOut")["folder"]["digest"]
    unrenderable = {"envFrom": [{"secretRef": {"name": "absent"}}]}
    ns.apply(agent_with_prompt("Two.", **unrenderable))
    ns.status("SecretNotFound")
    counts = dict.fromkeys(("replicas", "updatedReplicas", "readyReplicas", "availableReplicas"), 1)
    counts["observedGeneration"] = ns.get("Deployment")["metadata"]["generation"]
    ns.patch("Deployment", "desk", {"status": counts}, "status")
    ns.status("SecretNotFound", holds=lambda status: status["servingDigest"] == digest)

    ns.apply(agent_with_prompt("Two.", suspend=True, **unrenderable))
    ns.wait("Deployment", lambda body: body["spec"]["replicas"] == 0)
    ns.apply(agent_with_prompt("Three."))

    assert ns.status("RollingOut").get("servingDigest") == digest


def test_without_its_last_good_snapshot_an_agent_goes_on_with_the_one_it_has(ns):
    first = roll_out(ns, "One.")
    ns.apply(agent_with_prompt("Two."))
    ns.status("RollingOut")
    ns.delete("ConfigMap", first)
    level = [{"name": "LEVEL", "value": "debug"}]

    ns.apply(agent(files={"instructions.md": BROKEN}, env=level))

    ns.wait("Deployment", lambda body: "LEVEL" in env_of(body))
    assert ns.mounted_folder().files["instructions.md"] == instructions("Two.").encode()


def test_a_snapshot_stays_until_the_deployment_controller_has_moved_on(ns):
    good = roll_out(ns, "One.")
    for prompt in ("Two.", "Three."):
        ns.apply(agent_with_prompt(prompt))
        ns.status("RollingOut")
    assert len(ns.snapshots()) == 3

    ns.observe_deployment()

    eventually(lambda: ns.snapshots() == {good, *mounted_by(ns.get("Deployment"))})
