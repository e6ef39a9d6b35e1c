"""A watch that has fallen behind delays the operator, and never makes it do harm."""

import pytest

from tests.support.cluster.control_plane import eventually
from tests.support.cluster.operator_process import ProxiedOperator
from tests.support.cluster.pod_contents import mounted_by
from tests.support.cluster.rollouts import agent_with_prompt, roll_out
from tests.support.inputs.manifests import BROKEN, agent


@pytest.fixture(scope="module")
def proxied(control_plane, operator_kubeconfig, tmp_path_factory):
    directory = tmp_path_factory.mktemp("operator")
    with ProxiedOperator(directory, control_plane, control_plane.new_token()) as running:
        yield running


@pytest.fixture
def operator(proxied):
    proxied.wait_until_watching()
    yield proxied
    proxied.heal()


@pytest.mark.parametrize("answer_is_lost", [False, True])
def test_going_back_to_a_snapshot_just_deleted_makes_it_anew(ns, operator, answer_is_lost):
    first = roll_out(ns, "One.")
    roll_out(ns, "Two.")
    roll_out(ns, "Three.")
    operator.proxy.stall_watch("configmaps")
    if answer_is_lost:
        operator.proxy.inject(lambda call: call.method == "DELETE", status=500, goes_through=True)
    roll_out(ns, "Four.")
    ns.wait_gone("ConfigMap", first)

    ns.apply(agent_with_prompt("One."))

    ns.wait("Deployment", lambda body: mounted_by(body) == [first])
    assert first in ns.snapshots()


def test_a_snapshot_stays_when_the_answer_to_its_rollout_was_lost(ns, operator):
    first = roll_out(ns, "One.")
    # Once this shows in the Agent's status, the watch has told everything so far.
    ns.patch("Deployment", "desk", {"status": {"replicas": 2}}, "status")
    ns.status("Ready", holds=lambda status: status["replicas"] == 2)
    operator.proxy.stall_watch("deployments")
    operator.proxy.inject(
        lambda call: call.is_write and "/deployments/" in call.path, status=500, goes_through=True
    )
    ns.apply(agent_with_prompt("Two."))
    ns.wait("Deployment", lambda body: mounted_by(body) != [first])

    ns.apply(agent(files={"instructions.md": BROKEN}))

    ns.status("FolderInvalid")
    assert set(mounted_by(ns.get("Deployment"))) <= ns.snapshots()


def test_pods_are_never_rolled_to_a_token_that_is_not_stored(ns, operator):
    ns.apply(agent_with_prompt("One."))
    ns.status("RollingOut")
    # The cache learns of the Secret's next version, but no pass can read its values.
    fault = operator.proxy.inject(lambda call: "/secrets/desk-token" in call.path, status=500)
    ns.patch("Secret", "desk-token", {"data": {"more": "eA=="}})
    eventually(fault.triggered.is_set, "a read of the Secret")
    operator.proxy.stall_watch("secrets")
    ns.delete("Secret", "desk-token")
    operator.proxy.fault = None

    ns.apply(agent_with_prompt("Two."))

    ns.status("RollingOut")
    assert ns.get("Secret", "desk-token")


def test_a_deleted_agent_is_not_rebuilt_again_and_again(ns, operator):
    roll_out(ns, "One.")
    operator.proxy.stall_watch("agents")
    ns.delete("Agent")

    ns.delete("Deployment")  # As the garbage collector would.

    eventually(lambda: operator.metric("agentfolder_agents") == 0, "it to forget", timeout=15)
