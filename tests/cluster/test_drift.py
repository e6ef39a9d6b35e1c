"""Hand edits of the operator's fields are undone. What others add stays."""

import pytest

from tests.support.inputs.manifests import agent, env_of

NOTE = {"metadata": {"annotations": {"cloud.example.com/note": "kept"}}}
EDITS = {
    "image": ("Deployment", "set image deployment/desk agent=other:1"),
    "replicas": ("Deployment", "scale deployment/desk --replicas=7"),
    "permission": ("Deployment", "set env deployment/desk MCP_ALLOW_STDIO=true"),
    "empty-value": ("Deployment", "set env deployment/desk MODEL_API_KEY=x"),
    "removed-variable": ("Deployment", "set env deployment/desk MODEL-"),
    "value-over-reference": ("Deployment", "set env deployment/desk A2A_BEARER_TOKENS=open"),
    "removed-false": (
        "Deployment",
        "patch deployment/desk -p "
        '{"spec":{"template":{"spec":{"automountServiceAccountToken":null}}}}',
    ),
    "strategy": (
        "Deployment",
        'patch deployment/desk -p {"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}',
    ),
    "selector": ("Service", "set selector service/desk app=other"),
    "port": (
        "Service",
        'patch service/desk --type=json -p [{"op":"add","path":"/spec/ports/0/port","value":81}]',
    ),
    "type": ("Service", 'patch service/desk -p {"spec":{"type":"NodePort"}}'),
    "labels": ("Service", "label service/desk app.kubernetes.io/managed-by-"),
    "policy": ("NetworkPolicy", 'patch networkpolicy/desk -p {"spec":{"ingress":[{}]}}'),
}


def essence(body):
    """Variables may come back in another order."""
    for container in body["spec"].get("template", {}).get("spec", {}).get("containers", []):
        container["env"].sort(key=lambda variable: variable["name"])
    return body["spec"], body["metadata"]["labels"]


@pytest.mark.parametrize(("kind", "command"), EDITS.values(), ids=EDITS)
def test_a_hand_edit_is_undone(ns, kind, command):
    ns.apply(agent(allowFrom=[]))
    ns.status("RollingOut")
    before = ns.patch(kind, "desk", NOTE)

    ns.kubectl(*command.split())

    after = ns.wait(kind, lambda body: essence(body) == essence(before))
    assert after["metadata"]["resourceVersion"] != before["metadata"]["resourceVersion"]
    assert after["metadata"]["uid"] == before["metadata"]["uid"]
    assert after["metadata"]["annotations"]["cloud.example.com/note"] == "kept"


@pytest.mark.parametrize("kind", ["Deployment", "Service", "ConfigMap"])
def test_a_deleted_object_comes_back(ns, kind):
    ns.apply(agent())
    ns.finish_rollout()
    (metadata,) = (body["metadata"] for body in ns.list(kind))

    ns.delete(kind, metadata["name"])

    assert ns.wait(kind, name=metadata["name"])["metadata"]["uid"] != metadata["uid"]


def test_a_restart_sticks(ns):
    ns.apply(agent())
    ns.finish_rollout()

    ns.kubectl("rollout", "restart", "deployment/desk")
    ns.status("RollingOut")
    ns.apply(agent(env=[{"name": "LEVEL", "value": "debug"}]))

    ns.wait("Deployment", lambda body: "LEVEL" in env_of(body))
    assert "kubectl.kubernetes.io/restartedAt" in ns.template()["metadata"]["annotations"]


def test_a_field_that_leaves_the_spec_leaves_the_deployment(ns):
    ns.apply(agent(env=[{"name": "LEVEL", "value": "debug"}], pod={"labels": {"tier": "a"}}))
    ns.status("RollingOut")

    ns.apply(agent())

    ns.status("RollingOut")
    assert "LEVEL" not in env_of(ns.get("Deployment"))
    assert "tier" not in ns.template()["metadata"]["labels"]
