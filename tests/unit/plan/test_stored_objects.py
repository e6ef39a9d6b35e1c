"""What a release stored stays readable, and an upgrade changes no pod template by accident."""

import json
from pathlib import Path

import pytest
import yaml

from agentfolder.api.profile import load_profiles
from agentfolder.plan.agent import OperatorSettings, resolve
from agentfolder.plan.names import CALLERS
from agentfolder.plan.preview import preview
from agentfolder.plan.rendering import render
from tests.support.inputs.previews import check_snapshot

# The Agent, the ConfigMap and the Secret, then the objects that release 0.1.0 made of them.
STORED = Path(__file__).with_name("release-0.1.0.yaml")
POLICY = OperatorSettings(image="registry.example.com/agentfolder:0.1.0")
GENERATED = {"token": b"made-up-token", "fingerprintKey": b"made-up-key"}
AGENT, FILES, SECRET, *OBJECTS = yaml.safe_load_all(STORED.read_text())
KINDS = yaml.safe_load(STORED.with_name("release-0.1.0-deployments.yaml").read_text())


def test_a_stored_snapshot_is_still_a_last_good_folder():
    snapshot = [body for body in OBJECTS if body["kind"] == "ConfigMap"]

    checked = check_snapshot(resolve(AGENT, POLICY), snapshot)

    assert checked.report.digest == AGENT["spec"]["folder"]["digest"]
    assert checked.snapshot.names == [body["metadata"]["name"] for body in snapshot]


def test_a_snapshot_that_was_altered_is_not():
    (snapshot,) = (body for body in OBJECTS if body["kind"] == "ConfigMap")
    altered = snapshot | {"data": snapshot["data"] | {"notes.md": "More."}}
    assert check_snapshot(resolve(AGENT, POLICY), [altered]) is None


def test_the_same_inputs_and_a_pinned_image_render_the_same_objects():
    pinned = load_profiles({"default": {"defaults": {"runtime": {"image": POLICY.image}}}})
    plan = preview(AGENT, [FILES, SECRET], OperatorSettings(pinned)).plan
    assert json.loads(json.dumps(render(plan, GENERATED))) == OBJECTS


def test_the_operators_own_image_gains_only_the_callers_file():
    objects = render(preview(AGENT, [FILES, SECRET], POLICY).plan, GENERATED)

    template = objects[-1]["spec"]["template"]
    (container,) = template["spec"]["containers"]
    del template["metadata"]["annotations"][CALLERS], template["spec"]["volumes"][-1]
    del container["volumeMounts"][-1], container["args"][-2:]
    assert objects[:-1] == OBJECTS[:-1]
    assert objects[-1]["spec"] == OBJECTS[-1]["spec"]


@pytest.mark.parametrize("case", KINDS["cases"], ids=lambda case: case["agent"]["metadata"]["name"])
def test_an_agent_that_names_its_image_keeps_its_deployment(case):
    policy = OperatorSettings(load_profiles(KINDS["profiles"]), "newer", tools_image="tools")

    objects = render(preview(case["agent"], KINDS["others"], policy).plan, GENERATED)

    assert [body for body in objects if body["kind"] == "Deployment"] == [case["deployment"]]
