"""Each way in which Kubernetes holds a pod back has its reason, with the cause in the message."""

from tests.support.e2e.node import agent, condition, instructions, resource

FOLDER = {"files": instructions("You are good.")}
NOWHERE = {"nodeSelector": {"pool": "nowhere"}}


def message(ns, reason):
    waiting = ns.wait("helper", reason)
    assert condition(waiting, "Available")["status"] == "False"
    return condition(waiting, "Ready")["message"]


def test_a_quota_refuses_the_pod(ns):
    ns.apply(resource("ResourceQuota", "no-pods", spec={"hard": {"pods": "0"}}))
    ns.apply(agent("helper", FOLDER))
    assert "no-pods" in message(ns, "PodsRejected")


def test_the_image_does_not_exist(ns):
    ns.apply(agent("helper", FOLDER, runtime={"image": "localhost/missing:1"}))
    assert "localhost/missing:1" in message(ns, "ImagePullFailed")


def test_no_node_fits_until_the_deadline_and_the_fix_recovers(ns):
    ns.apply(agent("helper", FOLDER, pod=NOWHERE))
    assert "node affinity/selector" in message(ns, "Unschedulable")

    ns.patch("deployment", "helper", {"spec": {"progressDeadlineSeconds": 1}})
    assert "node affinity/selector" in message(ns, "ProgressDeadlineExceeded")

    ns.patch("deployment", "helper", {"spec": {"progressDeadlineSeconds": 600}})
    ns.apply(agent("helper", FOLDER))
    ns.wait("helper")
    assert [reason for reason in ns.reasons("helper") if reason != "Ready"][-1] == "RollingOut"
