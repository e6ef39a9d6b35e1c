"""Objects with the Agent's labels are taken back. Any other is left alone."""

import pytest

from tests.support.cluster.namespace import condition
from tests.support.cluster.operator_process import Operator
from tests.support.inputs.manifests import BROKEN, agent, configmap, env_of, secret

SERVER_FIELDS = ("uid", "resourceVersion", "creationTimestamp", "generation", "managedFields")
LABELS = {"app": "theirs"}
POD = {"metadata": {"labels": LABELS}, "spec": {"containers": [{"name": "c", "image": "c:1"}]}}
FOREIGN = [
    secret("desk-token", token="theirs"),
    {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": "desk"},
        "spec": {"ports": [{"port": 80}]},
    },
    {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "desk"},
        "spec": {"selector": {"matchLabels": LABELS}, "template": POD},
    },
]


@pytest.fixture
def operator(operator_kubeconfig, tmp_path):
    with Operator(tmp_path, operator_kubeconfig) as running:
        yield running


def as_backed_up(body):
    metadata = {key: value for key, value in body["metadata"].items() if key not in SERVER_FIELDS}
    return {key: value for key, value in body.items() if key != "status"} | {"metadata": metadata}


def test_a_restored_agent_takes_its_objects_back_last_good_included(ns, operator):
    level = [{"name": "LEVEL", "value": "debug"}]
    ns.apply(agent(env=level))
    good = ns.finish_rollout()["servingDigest"]
    ns.kubectl("rollout", "restart", "deployment/desk")
    ns.apply(agent(env=level, files={"instructions.md": BROKEN}))
    ns.status("FolderInvalid")
    operator.kill()
    kinds = ("Secret", "ConfigMap", "Service", "Deployment", "Agent")
    backup = [body for kind in kinds for body in ns.list(kind)]
    template = ns.template()
    for body in backup:
        ns.delete(body["kind"], body["metadata"]["name"])
        ns.create(as_backed_up(body))

    operator.start()

    assert ns.status("FolderInvalid")["servingDigest"] == good
    assert ns.template() == template
    assert ns.get("Secret", "desk-token")["data"] == backup[0]["data"]
    uid = ns.get("Agent")["metadata"]["uid"]
    for body in (body for kind in kinds[:-1] for body in ns.list(kind)):
        assert [owner["uid"] for owner in body["metadata"]["ownerReferences"]] == [uid]
    ns.apply(agent())
    ns.patch("Agent", "desk", {"spec": {"env": None}})
    ns.wait("Deployment", lambda body: "LEVEL" not in env_of(body))


def test_a_claim_has_no_owner_and_is_taken_back(ns, operator):
    ns.apply(agent(storage={"size": "2Gi"}))
    ns.status("RollingOut")
    claim = ns.get("PersistentVolumeClaim")
    assert "ownerReferences" not in claim["metadata"]

    ns.delete("Agent")
    ns.apply(agent(storage={"size": "2Gi"}))
    ns.status("RollingOut")
    ns.apply(agent())
    ns.status("RollingOut")
    operator.wait_until_idle()

    assert ns.get("PersistentVolumeClaim") == claim


def test_a_foreign_object_of_the_same_name_is_untouched(ns):
    theirs = [ns.apply(body) for body in FOREIGN]
    ns.apply(agent())

    for body in theirs:
        kind, name = body["kind"], body["metadata"]["name"]
        ns.status(
            "NameConflict", holds=lambda now, kind=kind: kind in condition(now, "Ready")["message"]
        )
        assert ns.get(kind, name) == body
        ns.delete(kind, name)

    ns.status("RollingOut")


def test_a_copy_of_our_labels_does_not_get_an_object_deleted(ns, operator):
    ns.apply(agent())
    labels = ns.wait("Service")["metadata"]["labels"]
    copies = [secret("desk-tls", crt="x"), configmap("desk-notes", {})]
    for body in copies:
        body["metadata"]["labels"] = labels
    ns.apply(*copies, agent(suspend=True))

    ns.status("Suspended")
    operator.wait_until_idle()

    assert all(ns.get(body["kind"], body["metadata"]["name"]) for body in copies)
