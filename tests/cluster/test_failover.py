"""Leadership when connections go dead without a word."""

from tests.support.cluster.control_plane import OPERATOR_NAMESPACE, eventually
from tests.support.cluster.namespace import Namespace
from tests.support.cluster.operator_process import ProxiedOperator
from tests.support.inputs.manifests import agent, instructions


def replica(directory, ns):
    flags = ("--leader-elect", f"--lease-name={ns.name}")
    return ProxiedOperator(directory, ns.control_plane, ns.control_plane.new_token(), *flags)


def test_a_standby_that_is_behind_does_not_undo_the_last_leaders_work(unwatched, tmp_path):
    ns = unwatched
    with replica(tmp_path / "first", ns) as leader:
        ns.apply(agent())
        ns.status("RollingOut")
        with replica(tmp_path / "second", ns) as standby:
            standby.wait_until_watching()
            standby.proxy.stall_watch("agents")
            # Given back to the old uid, the objects would be collected, the token among them.
            ns.delete("Agent")
            ns.apply(agent(files={"instructions.md": instructions("Anew.")}))
            ns.status("RollingOut")

            assert leader.stop() == 0

            eventually(lambda: standby.metric("agentfolder_reconcile_total"), "a pass")
            assert standby.proxy.writes() == []


def test_the_leader_keeps_its_lease_when_all_its_connections_go_dead(unwatched, tmp_path):
    own = Namespace(unwatched.control_plane, OPERATOR_NAMESPACE)
    names = [f"desk-{number}" for number in range(8)]
    unwatched.apply(*map(agent, names))
    with replica(tmp_path, unwatched) as leader:
        for name in names:
            unwatched.status("RollingOut", name)

        leader.proxy.stall()

        eventually(lambda: "cannot reach the Lease" in leader.log(), "a renewal to time out")
        stalled_at = own.get("Lease", unwatched.name)["spec"]["renewTime"]

        def is_renewed():
            assert leader.process.poll() is None, leader.log()
            return own.get("Lease", unwatched.name)["spec"]["renewTime"] > stalled_at

        eventually(is_renewed, "a renewal")
        assert leader.log().count("cannot reach the Lease") == 1
