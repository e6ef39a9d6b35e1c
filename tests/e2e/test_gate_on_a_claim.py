"""On a claim the old pod stops first, so a Job tries each revision while that pod still serves."""

from hack.scripted_model import Status, follow_directives
from tests.support.cli.command_line import write_folder
from tests.support.e2e.gated_agent import TESTS, OwnModel, folder
from tests.support.e2e.node import condition

FIRST, SECOND = "You are polite.", "You are polite and brief."


def knows_one_model(request):
    if request.model == "scripted":
        return follow_directives(request)
    return Status(404, f"The model {request.model} does not exist")


def test_a_wrong_model_and_then_a_tested_edit(ns, tmp_path):
    storage = ns.volume()

    def deploy(prompt, **spec):
        ns.deploy("helper", write_folder(tmp_path, folder(prompt)), storage=storage, **spec)

    with OwnModel(knows_one_model) as model:
        deploy(FIRST, model=model.spec(check=True))
        ns.wait("helper")
        pod = ns.pod("helper")

        with ns.client("helper").calling("Hello") as answers:
            deploy(FIRST, model=model.spec(check=True, name="scriptde"))
            refused = ns.wait("helper", "ModelRejected")
        assert "scriptde" in condition(refused, "Ready")["message"]
        assert all(FIRST in answer for answer in answers)
        assert (ns.pod("helper"), ns.revision("helper")) == (pod, 1)

    deploy(SECOND, tests=TESTS)
    [verdict] = ns.wait("helper")["status"]["history"][0]["verdicts"]
    assert verdict["passed"]
    assert SECOND in ns.ask("helper", "Hello")
