"""With `model.check`, a model that does not answer stops only a template that was never Ready."""

from tests.support.e2e.node import agent, condition, eventually, instructions

MODEL = {"name": "scripted", "baseURL": "http://scripted-model:8000/v1", "check": True}


def helper(prompt):
    return agent("helper", {"files": instructions(prompt)}, model=MODEL)


def scale_model(ns, replicas):
    ns.kubectl("scale", "deployment/scripted-model", f"--replicas={replicas}")
    eventually(lambda: len(ns.list("pods", "-l", "app=scripted-model")) == replicas)


def test_a_restart_and_then_an_edit_during_an_outage(ns):
    ns.run_script("scripted-model", "scripted_model.py", "hack/demo/scripted-model.yaml")
    ns.apply(helper("You are the first."))
    first = ns.wait("helper")["status"]["servingDigest"]

    scale_model(ns, 0)
    ns.replace_pod("helper")
    ns.wait("helper")
    [restarted] = ns.pods("helper")
    assert restarted["status"]["containerStatuses"][0]["restartCount"] == 0

    ns.apply(helper("You are the second."))
    waiting = ns.wait("helper", "DependencyUnavailable")
    assert condition(waiting, "Reconciling")["status"] == "True"
    assert condition(waiting, "Available")["status"] == "True"
    assert waiting["status"]["servingDigest"] == first

    scale_model(ns, 1)
    ns.wait("helper")
    assert "You are the second." in ns.ask("helper", "Hello")
