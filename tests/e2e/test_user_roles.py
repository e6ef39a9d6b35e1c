"""Whoever has the standard view, edit or admin role in a namespace gets the like on its Agents."""

import pytest

from tests.support.e2e.node import agent, eventually, instructions


@pytest.mark.parametrize(("role", "may_scale"), [("view", False), ("edit", True), ("admin", True)])
def test_the_standard_roles_cover_agents(ns, role, may_scale):
    ns.apply(agent("helper", {"files": instructions("You are good.")}, suspend=True))
    ns.kubectl("create", "rolebinding", role, f"--clusterrole={role}", "--user=someone")
    eventually(lambda: "agents" in ns.kubectl("auth", "can-i", "--list", "--as=someone"))

    assert "helper" in ns.kubectl("get", "agents", "--as=someone")
    ns.kubectl("scale", "agent/helper", "--replicas=0", "--as=someone", status=int(not may_scale))
    assert ns.get("agent", "helper")["spec"]["replicas"] == (0 if may_scale else 1)
