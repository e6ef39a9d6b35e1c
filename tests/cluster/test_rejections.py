"""What the API server refuses is reported, and costs neither the running pods nor other Agents."""

import pytest

from tests.support.cluster.control_plane import eventually
from tests.support.cluster.namespace import condition
from tests.support.inputs.manifests import agent

REFUSED = {
    "a-request-above-its-limit": (
        {"resources": {"requests": {"memory": "2Gi"}, "limits": {"memory": "1Gi"}}},
        "must be less than or equal to memory limit",
    ),
    "a-misspelt-free-form-field": ({"pod": {"affinity": {"nodeAfinity": {}}}}, "nodeAfinity"),
    "a-wrong-type-in-a-free-form-field": ({"pod": {"tolerations": [{"key": 1}]}}, "tolerations"),
    "a-mount-of-no-volume": (
        {"pod": {"volumeMounts": [{"name": "none", "mountPath": "/data"}]}},
        "Not found",
    ),
}


@pytest.mark.parametrize(("spec", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_refused_deployment_is_reported_and_the_old_one_stays(ns, operator, spec, cause):
    ns.apply(agent())
    ns.finish_rollout()
    template = ns.template()

    ns.apply(agent(**spec, suspend=True))

    assert cause in condition(ns.status("ApplyRejected"), "Ready")["message"]
    assert ns.template() == template
    assert ns.get("Deployment")["spec"]["replicas"] == 0
    ns.apply(agent("neighbour"))
    ns.status("RollingOut", "neighbour")


def test_a_quota_is_waited_out(ns):
    ns.kubectl("create", "quota", "few", "--hard=services=0")
    usage = '{"status": {"hard": {"services": "0"}, "used": {"services": "0"}}}'
    ns.kubectl("patch", "quota/few", "--subresource=status", "-p", usage)

    def refuses_services():
        dry_run = ("create", "service", "clusterip", "probe", "--tcp=80", "--dry-run=server")
        return "exceeded quota" in ns.kubectl(*dry_run, check=False).stderr

    eventually(refuses_services)
    ns.apply(agent())
    assert "exceeded quota" in condition(ns.status("ApplyRejected"), "Ready")["message"]

    ns.kubectl("delete", "quota/few")

    ns.status("RollingOut")
