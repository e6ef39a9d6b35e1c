"""The API server takes the pod at any grace period, which must cover the pod's preStop sleep."""

import pytest

from tests.support.inputs.manifests import agent, container_of


@pytest.mark.parametrize(("grace", "sleep"), [(0, None), (1, None), (4, 2), (660, 5)])
def test_it_reaches_the_pod(ns, grace, sleep):
    ns.apply(agent(pod={"terminationGracePeriodSeconds": grace}))
    ns.status("RollingOut")

    assert ns.template()["spec"]["terminationGracePeriodSeconds"] == grace
    lifecycle = container_of(ns.get("Deployment")).get("lifecycle")
    assert lifecycle == (sleep and {"preStop": {"sleep": {"seconds": sleep}}})


def test_on_a_claim_the_wait_for_the_old_pod_misses_no_deadline(ns):
    ns.apply(agent(storage={}, pod={"terminationGracePeriodSeconds": 900}))
    assert ns.wait("Deployment")["spec"]["progressDeadlineSeconds"] == 1500
