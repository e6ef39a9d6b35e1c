"""A new revision that crashes is never Ready, although the old pod serves."""

from tests.support.e2e.node import agent, condition, instructions


def test_out_of_memory(ns):
    ns.apply(agent("helper", {"files": instructions("You are the first.")}))
    good = ns.wait("helper")["status"]["servingDigest"]

    starved = {"requests": {"memory": "24Mi"}, "limits": {"memory": "24Mi"}}
    ns.apply(agent("helper", {"files": instructions("You are the second.")}, resources=starved))
    crashing = ns.wait("helper", "CrashLoop")

    assert "memory" in condition(crashing, "Ready")["message"]
    assert condition(crashing, "Available")["status"] == "True"
    assert crashing["status"]["servingDigest"] == good
    assert "You are the first." in ns.ask("helper", "Hello")
    judged = [a for a in ns.history["helper"] if a.get("status", {}).get("observedGeneration") == 2]
    assert {condition(each, "Ready")["status"] for each in judged} == {"False"}
