"""A client that calls throughout a rollout sees no failed request."""

from tests.support.e2e.node import agent, eventually, instructions


def test_no_request_fails(ns):
    ns.apply(agent("helper", {"files": instructions("You are the first.")}))
    ns.wait("helper")
    old = ns.pod("helper")

    client = ns.client("helper")
    # The slow calls make sure that one is in flight when the old pod is told to stop.
    with client.calling("Hello") as answers, client.calling("/sleep 2"):
        eventually(lambda: answers, interval=0.05)
        ns.apply(agent("helper", {"files": instructions("You are the second.")}))
        ns.wait("helper")
        eventually(lambda: old not in ns.kubectl("get", "pods"))

    assert "You are the first." in answers[0]
    assert "You are the second." in answers[-1]
