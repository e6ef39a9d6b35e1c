"""The Flux and Argo CD examples deploy the kustomize example."""

from tests.support.cli.command_line import EXAMPLES, ROOT, documents, of_kind
from tests.support.cli.example_manifests import KUSTOMIZATION, kustomized


def test_flux_waits_for_the_kustomization_and_substitutes_nothing_in_its_files():
    source, kustomization = documents((EXAMPLES / "gitops/flux/agents.yaml").read_text())
    spec = kustomization["spec"]
    assert spec["sourceRef"] == {"kind": source["kind"], "name": source["metadata"]["name"]}
    assert spec["wait"]
    [configmap] = of_kind("ConfigMap", documents(kustomized(ROOT / spec["path"])))
    assert "${HOME}" in "".join(configmap["data"].values())
    annotations = configmap["metadata"]["annotations"]
    assert annotations["kustomize.toolkit.fluxcd.io/substitute"] == "disabled"


def test_the_application_points_at_the_kustomization():
    [application] = documents((EXAMPLES / "gitops/argocd/application.yaml").read_text())
    assert ROOT / application["spec"]["source"]["path"] == KUSTOMIZATION
