"""With model.check: what a refusal does to status, and which pods find their ready marker."""

import json

import pytest

from tests.cluster.test_cli_status import argo_health
from tests.support.cluster.control_plane import eventually
from tests.support.cluster.live_cluster import controllers
from tests.support.cluster.namespace import codes, condition
from tests.support.inputs.manifests import MODEL, agent, from_secret, key_ref, secret

CHECKED = MODEL | {"apiKeySecretRef": key_ref("llm", "key"), "check": True}


@pytest.fixture(scope="module", autouse=True)
def _controllers(control_plane):
    with controllers(control_plane):
        yield


def new_pod(ns, *known):
    names = {pod["metadata"]["name"] for pod in known}
    pods = eventually(lambda: [p for p in ns.list("Pod") if p["metadata"]["name"] not in names])
    return pods[0]


def report(ns, pod, **status):
    """Write what a kubelet would."""
    ns.patch("Pod", pod["metadata"]["name"], {"status": {"phase": "Running", **status}}, "status")


def set_ready(ns, pod, ready=True):
    report(ns, pod, conditions=[{"type": "Ready", "status": str(ready)}])


def finds_marker(ns, pod):
    """Whether a kubelet would write the file that follows --ready-marker."""
    (container,) = pod["spec"]["containers"]
    path = container["args"][container["args"].index("--ready-marker") + 1]
    directory, _, file = path.rpartition("/")
    (name,) = (m["name"] for m in container["volumeMounts"] if m["mountPath"] == directory)
    (volume,) = (each for each in pod["spec"]["volumes"] if each["name"] == name)
    (source,) = (each["secret"] for each in volume["projected"]["sources"] if "secret" in each)
    (key,) = (item["key"] for item in source["items"] if item["path"] == file)
    assert source["optional"]
    return key in (ns.get("Secret", source["name"]) or {}).get("data", {})


def start_serving(ns):
    ns.apply(secret("llm", key="good"), agent(model=CHECKED))
    pod = new_pod(ns)
    assert not finds_marker(ns, pod)
    set_ready(ns, pod)
    ns.status("Ready")
    eventually(lambda: finds_marker(ns, pod), "the marker")
    return pod


def test_a_wrong_key_stalls_beside_the_old_pod_until_the_secret_is_corrected(ns):
    old = start_serving(ns)
    ns.apply(secret("llm", key="wrong"))
    new = new_pod(ns, old)
    finding = {"severity": "error", "code": "ModelRejected", "path": "MODEL", "message": "401"}
    ended = {"exitCode": 77, "message": json.dumps({"findings": [finding]})}
    container = {"name": "agent", "image": "i", "imageID": "", "ready": False, "restartCount": 0}

    report(ns, new, containerStatuses=[container | {"state": {"terminated": ended}}])

    status = ns.status("ModelRejected")
    assert codes(status) == ["ModelRejected"]
    assert [condition(status, kind)["status"] for kind in ("Stalled", "Available")] == ["True"] * 2
    assert argo_health(ns.get("Agent"))["status"] == "Degraded"
    assert (finds_marker(ns, old), finds_marker(ns, new)) == (True, False)
    ns.apply(secret("llm", key="good"))
    ns.status("Ready")
    assert [pod["metadata"]["uid"] for pod in ns.list("Pod")] == [old["metadata"]["uid"]]


def test_a_marker_outlasts_its_pod_a_newer_template_and_the_operator(ns, operator):
    old = start_serving(ns)
    assert len(ns.list("ReplicaSet")) == 1
    set_ready(ns, old, False)
    ns.status("Ready", holds=lambda status: not status["readyReplicas"])
    ns.apply(secret("llm", key="other"))
    new_pod(ns, old)
    ns.status("RollingOut")
    stored = ns.get("Secret", "desk-token")

    assert operator.stop() == 0
    operator.start()
    eventually(operator.passes)
    operator.wait_until_idle()

    assert finds_marker(ns, old)
    assert ns.get("Secret", "desk-token") == stored


def test_a_marker_goes_with_its_replica_set(ns):
    pods = [start_serving(ns)]
    for key in ("second", "third"):
        ns.apply(secret("llm", key=key))
        pods.append(new_pod(ns, *pods))
        set_ready(ns, pods[-1])
        ns.status("Ready")

    eventually(lambda: [finds_marker(ns, pod) for pod in pods] == [False, True, True])


def test_pods_that_are_left_as_they_are_still_earn_theirs(ns):
    ns.apply(secret("llm", key="good"), agent(model=CHECKED))
    pod = new_pod(ns)
    ns.apply(agent(model=CHECKED, env=[from_secret("KEY", "absent", "key")]))
    ns.status("SecretNotFound")

    set_ready(ns, pod)

    assert eventually(lambda: finds_marker(ns, pod), "the marker")


def test_a_deleted_secret_comes_back_with_the_marker_of_the_pod_that_serves(ns):
    pod = start_serving(ns)
    ns.delete("Secret", "desk-token")
    assert eventually(lambda: finds_marker(ns, pod), "the marker")
