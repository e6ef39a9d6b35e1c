"""A release of 0.1.0's example chart, which wrote base64, is upgraded and no pod rolls."""

import shutil
from pathlib import Path

import pytest

from agentfolder.plan.configmaps import values_of
from tests.support.cli.command_line import awkward_folder
from tests.support.cli.example_manifests import CHART, output_of

OLD_TEMPLATE = Path(__file__).with_name("release-0.1.0-example-chart.tpl")


# Helm 3 applies on the client's side, and Helm 4 on the server's.
@pytest.mark.parametrize(("before", "after"), [(True, True), (False, False), (False, True)])
def test_texts_move_to_data_and_nothing_else_changes(ns, tmp_path, before, after):
    chart = shutil.copytree(CHART, tmp_path / "chart")
    awkward_folder(chart / "agents/glossary")
    old_chart = shutil.copytree(chart, tmp_path / "old")
    shutil.copy(OLD_TEMPLATE, old_chart / "templates/agents.yaml")

    def release(source, server_side):
        where = ("-n", ns.name, "--kubeconfig", ns.control_plane.kubeconfig)
        how = f"--server-side={str(server_side).lower()}"
        output_of("helm", "upgrade", "--install", "agents", source, *where, how)
        [reference] = (agent := ns.get("Agent", "glossary"))["spec"]["folder"]["configMaps"]
        return agent["metadata"]["generation"], ns.get("ConfigMap", reference["name"])

    old_generation, old = release(old_chart, before)
    served, template = ns.finish_rollout("glossary")["servingDigest"], ns.template("glossary")
    generation, new = release(chart, after)

    assert "data" not in old
    assert "instructions.md" in new["data"] and "skills__kit__logo.png" in new["binaryData"]
    assert (generation, values_of(new)) == (old_generation, values_of(old))
    # A change of the spec that rolls nothing shows when the operator has had another pass.
    ns.patch("Agent", "glossary", {"spec": {"folder": {"digest": served}}})
    assert ns.status("Ready", "glossary")["servingDigest"] == served
    assert ns.template("glossary") == template
