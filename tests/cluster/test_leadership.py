"""One replica writes, and a standby takes over."""

import signal

import pytest

from tests.support.cluster.control_plane import OPERATOR_NAMESPACE, eventually
from tests.support.cluster.namespace import Namespace
from tests.support.cluster.operator_process import Operator
from tests.support.inputs.manifests import agent


def leads(operator):
    return operator.metric("agentfolder_leader") == 1


@pytest.fixture
def pair(request, operator_kubeconfig, unwatched, tmp_path):
    flags = ("--leader-elect", f"--lease-seconds={request.param}")
    with Operator(tmp_path / "first", operator_kubeconfig, *flags) as leader:
        eventually(lambda: leads(leader))
        with Operator(tmp_path / "second", operator_kubeconfig, *flags) as standby:
            yield leader, standby
    Namespace(unwatched.control_plane, OPERATOR_NAMESPACE).delete("Lease", "agentfolder")


@pytest.mark.parametrize("pair", [30], indirect=True)
def test_a_stopping_leader_hands_the_lease_over(unwatched, pair):
    leader, standby = pair
    unwatched.apply(agent("first"))
    unwatched.status("RollingOut", "first")
    assert standby.passes() == 0
    assert not leads(standby)

    assert leader.stop() == 0

    lease = Namespace(unwatched.control_plane, OPERATOR_NAMESPACE).get("Lease", "agentfolder")
    assert not lease["spec"]["holderIdentity"] or lease["spec"]["leaseTransitions"] == 1
    unwatched.apply(agent("second"))
    unwatched.status("RollingOut", "second")


@pytest.mark.parametrize("pair", [6], indirect=True)
def test_a_frozen_leader_is_replaced_and_exits_when_thawed(unwatched, pair, control_plane):
    leader, standby = pair
    leader.process.send_signal(signal.SIGSTOP)
    unwatched.apply(agent())

    unwatched.status("RollingOut")
    standby.wait_until_idle()
    writes = control_plane.writes()
    leader.process.send_signal(signal.SIGCONT)

    assert leader.process.wait(timeout=30) == 1
    assert "was not renewed in time" in leader.log()
    assert control_plane.writes() == writes
    assert leads(standby)
