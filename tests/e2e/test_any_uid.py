"""An agent runs under a uid that its image does not know, as on OpenShift."""

from tests.support.e2e.node import agent, instructions
from tests.support.server.sample_files import parts, pdf

UID = 1_000_770_000


def test_an_arbitrary_uid_with_a_read_only_root_and_no_token(ns):
    pod = {"securityContext": {"runAsUser": UID, "runAsGroup": 0, "fsGroup": UID}}
    folder = {"files": instructions("You are good.")}
    ns.apply(agent("helper", folder, profile="unlocked", pod=pod, storage=ns.volume()))
    ns.wait("helper")

    # A PDF is read by a process of its own, which must start under that uid too.
    with_file = parts("Hello", {"order.pdf": pdf("Order 7")})
    assert "You are good." in ns.client("helper").ask("", parts=with_file)
    assert ns.exec("helper", "id", "-u") == f"{UID}\n"
    modes = ns.mount_modes("helper")
    assert (modes["/"], modes["/etc/adam/agent"]) == ("ro", "ro")
    assert not [path for path in modes if "serviceaccount" in path]
