"""`status`, and what Argo CD makes of the same Agents."""

import json

import pytest
import yaml
from lupa.lua51 import LuaRuntime

from tests.support.cli.command_line import EXAMPLES, run
from tests.support.inputs.manifests import BROKEN, agent, configmap, from_configmaps, instructions


def show(ns, *flags, name="desk", namespace=None, **options):
    options.setdefault("env", {"KUBECONFIG": str(ns.control_plane.kubeconfig)})
    return run("status", name, "-n", namespace or ns.name, *flags, **options).output


def argo_health(body):
    """Argo CD runs a check in Lua 5.1, with the object in `obj` and without the libraries."""
    settings = yaml.safe_load((EXAMPLES / "gitops/argocd/argocd-cm.yaml").read_text())["data"]
    group = body["apiVersion"].partition("/")[0]
    script = settings[f"resource.customizations.health.{group}_{body['kind']}"]
    lua = LuaRuntime()
    lua.execute("string, math, io, os = nil")
    lua.globals().obj = lua.table_from(body, recursive=True)
    return dict(lua.execute(script))


def test_a_bad_edit_is_shown_with_its_line_while_the_last_good_folder_serves(ns):
    ns.apply(configmap("files", {"instructions.md": instructions()}))
    ns.apply(agent(folder=from_configmaps("files")))
    good = ns.finish_rollout()["servingDigest"]
    assert "Serving: this folder, 1 of 1 pod ready\n" in show(ns, name="agent/desk")

    ns.apply(configmap("files", {"instructions.md": BROKEN}))
    ns.status("FolderInvalid")

    shown = show(ns, status=1)
    assert f"Serving: the last good folder, {good[:19]}, 1 of 1 pod ready\n" in shown
    assert ["Stalled", "True", "FolderInvalid"] in [line.split() for line in shown.splitlines()]
    assert "[UnknownTool]\n  4 | tools: [ask_usr]\n    |         ^^^^^^^\n" in shown


def test_argo_cd_follows_an_agent_through_its_life(ns):
    def health():
        return argo_health(ns.get("Agent"))

    unseen = ns.apply(agent(folder=from_configmaps("files")))
    assert argo_health(unseen)["status"] == "Progressing"
    ns.status("ConfigMapNotFound")
    assert health()["status"] == "Progressing"
    ns.apply(agent())
    ns.status("RollingOut")
    assert health()["status"] == "Progressing"
    ns.finish_rollout()
    assert health()["status"] == "Healthy"

    still_marked_ready = ns.apply(agent(files={"instructions.md": BROKEN}))
    assert argo_health(still_marked_ready)["status"] == "Progressing"
    ns.status("FolderInvalid")
    assert health()["status"] == "Degraded"
    assert health()["message"].startswith("instructions.md:4: ")
    ns.apply(agent(suspend=True))
    ns.status("Suspended")
    assert health()["status"] == "Suspended"


def test_a_wrong_name_or_namespace_gets_a_pointer(ns):
    ns.apply(agent("lost"))
    assert f"add -n {ns.name}" in show(ns, name="lost", namespace="default", status=1)
    for name in ("lots", "", "../lost?", "\udcff"):
        assert "it has lost" in show(ns, name=name, status=1)


@pytest.mark.parametrize("has_login", [True, False])
def test_missing_rights_and_a_stale_login_are_explained(ns, tmp_path, has_login):
    ns.kubectl("create", "serviceaccount", "nobody")
    token = ns.kubectl("create", "token", "nobody").stdout.strip() if has_login else "expired"
    kubeconfig = ns.control_plane.write_kubeconfig(tmp_path / "config", token)
    cause = 'cannot get resource "agents"' if has_login else "refused the kubeconfig's login"
    assert cause in show(ns, "--kubeconfig", kubeconfig, status=1)


def test_of_several_kubeconfigs_the_first_chooses_the_context_and_namespace(ns, tmp_path):
    ns.apply(agent())
    context = {"cluster": "local", "user": "admin", "namespace": ns.name}
    first = {"current-context": "mine", "contexts": [{"name": "mine", "context": context}]}
    (tmp_path / "first").write_text(json.dumps(first))
    env = {"KUBECONFIG": f"{tmp_path}/first:{ns.control_plane.kubeconfig}"}
    assert f"{ns.name}/desk" in run("status", "desk", env=env, status=1).stdout
    result = run("status", "desk", "--context", "local", env=env, status=1)
    assert 'in namespace "default"' in result.stderr


def test_a_cluster_without_the_crd_is_explained(unwatched, monkeypatch):
    # The CRD is shared with other tests, so ask for a group that this API server really lacks.
    monkeypatch.setattr("agentfolder.cli.cluster.client.AGENTS_API", "/apis/absent.example.com/v1")
    assert "no Agent resource; install the agentfolder chart" in show(unwatched, status=1)
