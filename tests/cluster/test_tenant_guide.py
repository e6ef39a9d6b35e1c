"""The commands of docs/guides/tenant.md give a tenant a running Agent, and no way round a limit."""

import json
import re

import pytest
import yaml

from tests.support.cli.command_line import ROOT, run, run_script
from tests.support.cluster.namespace import Namespace, codes
from tests.support.cluster.operator_process import ReleasedOperator
from tests.support.inputs.chart import CHART
from tests.support.inputs.manifests import agent

PAGE = (ROOT / "docs/guides/tenant.md").read_text()
PREPARE, UPGRADE, DEPLOY = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
[PROFILES] = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
# Other tests share this cluster, so the release has a namespace of its own and watches only one.
RELEASE = "tenant-guide"
BREACHES = [
    ({"allowTo": [{}]}, "FieldLocked", "192.0.2.0/24"),
    ({"profile": "default"}, "NamespaceNotAllowed", "choose one of: support"),
    ({"model": {"baseURL": "https://other.example.com"}}, "HostNotAllowed", "*.tools.example.com"),
]


@pytest.fixture
def shell(tmp_path):
    def run_as(kubeconfig, script):
        cluster = {"KUBECONFIG": str(kubeconfig), "KUBECACHEDIR": str(tmp_path)}
        result = run_script(script, tmp_path, MODEL_API_KEY="my-key", **cluster)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run_as


@pytest.fixture
def tenant(control_plane, tmp_path):
    """The kubeconfig of a member of the team."""
    config = yaml.safe_load(control_plane.kubeconfig.read_text())
    config["users"][0]["user"] |= {"as": "sam", "as-groups": ["support-team"]}
    (tmp_path / "tenant.json").write_text(json.dumps(config))
    return tmp_path / "tenant.json"


@pytest.fixture
def support(control_plane, operator_kubeconfig, shell, tmp_path):
    """The tenant's namespace, after the platform team's steps."""
    (tmp_path / "helm").symlink_to(CHART.parent)
    (tmp_path / "support.yaml").write_text(PROFILES)
    shell(control_plane.kubeconfig, PREPARE)
    values = "--set=crds.install=false,watchNamespaces={support}"
    control_plane.helm("install", "agentfolder", CHART, "-n", RELEASE, "--create-namespace", values)
    # No kubelet runs, so there is no pod to wait for.
    upgrade = UPGRADE.replace("-n agentfolder", f"-n {RELEASE}").replace(" --wait", "")
    shell(control_plane.kubeconfig, upgrade)
    namespace = Namespace(control_plane, "support")
    with ReleasedOperator(tmp_path, Namespace(control_plane, RELEASE)):
        yield namespace
    namespace.delete("Agent", "helper")


def assert_the_pod_is_admitted(support):
    """By Pod Security and by the quota, whose status a controller would write."""
    http, path = support.control_plane.http, "/api/v1/namespaces/support/resourcequotas/agents"
    quota = http.get(path).json()
    status = quota["spec"] | {"used": dict.fromkeys(quota["spec"]["hard"], "0")}
    http.put(f"{path}/status", json=quota | {"status": status}).raise_for_status()
    pod = {"apiVersion": "v1", "kind": "Pod", **support.template("helper")}
    pod["metadata"]["name"] = "helper"
    assert support.try_apply(pod, dryRun="All").is_success


def may(support, verb, **attributes):
    """Whether the team has a right."""
    asked = {"namespace": support.name, "verb": verb} | attributes
    review = {"spec": {"groups": ["support-team"], "resourceAttributes": asked}}
    path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    return support.control_plane.http.post(path, json=review).json()["status"]["allowed"]


def test_a_tenant_runs_an_agent_within_its_profile(support, tenant, shell):
    shell(tenant, DEPLOY)

    support.finish_rollout("helper")
    assert_the_pod_is_admitted(support)
    egress = support.get("NetworkPolicy", "helper.egress")["spec"]["egress"]
    assert egress[0]["to"] == [{"ipBlock": {"cidr": "192.0.2.0/24"}}]

    for spec, code, stated in BREACHES:
        support.apply(agent("helper", **{"profile": "support"} | spec))
        assert code in codes(support.status("ProfileViolation", "helper"))
        login = {"KUBECONFIG": str(tenant)}
        assert stated in run("status", "helper", "-n", "support", env=login, status=1).stdout

    assert may(support, "patch", resource="agents", group="agentfolder.dev")
    assert may(support, "create", resource="pods", subresource="portforward")
    assert not may(support, "create", resource="pods")
    assert not may(support, "delete", resource="networkpolicies", group="networking.k8s.io")
    assert not may(support, "get", resource="configmaps", namespace=RELEASE)
