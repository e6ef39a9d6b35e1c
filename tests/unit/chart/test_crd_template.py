"""The chart installs and upgrades the generated CRD, and never deletes it."""

import yaml

from tests.support.inputs.chart import ROOT, render, the


def test_it_is_the_generated_crd_with_keep_annotations():
    generated = yaml.safe_load((ROOT / "crds" / "agents.agentfolder.dev.yaml").read_text())
    generated["metadata"].setdefault("annotations", {}).update(
        {
            "helm.sh/resource-policy": "keep",
            "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
        }
    )
    assert the("CustomResourceDefinition", render()) == generated


def test_it_can_be_left_out():
    kinds = {item["kind"] for item in render(crds={"install": False})}
    assert "CustomResourceDefinition" not in kinds
