"""The PodMonitor finds the pods of the built-in server, in the namespaces that are watched."""

import shutil
import subprocess

import pytest
import yaml

from tests.support.cluster.gated_cluster import GatedCluster
from tests.support.inputs import previews
from tests.support.inputs.chart import CHART, program, render, the
from tests.support.inputs.manifests import agent, key_ref

ON = {"podMonitor": {"enabled": True}}


@pytest.fixture(scope="module")
def monitor():
    return the("PodMonitor", render(monitoring=ON))["spec"]


def selects(monitor, workload):
    labels = workload["spec"]["template"]["metadata"]["labels"]
    return monitor["selector"]["matchLabels"].items() <= labels.items()


def scraped_ports(monitor, workload):
    assert selects(monitor, workload)
    [endpoint], pod = monitor["podMetricsEndpoints"], workload["spec"]["template"]["spec"]
    [kept] = [rule["regex"] for rule in endpoint["relabelings"] if rule["action"] == "keep"]
    return [
        port["containerPort"]
        for container in pod["containers"] + pod.get("initContainers", [])
        for port in container.get("ports", [])
        if (container["name"], port["name"]) == (kept, endpoint["port"])
    ]


async def test_only_the_built_in_servers_port_is_scraped(monitor):
    cluster = GatedCluster()
    sidecar = {"name": "mcp", "image": "mcp:1", "ports": [{"name": "metrics", "containerPort": 81}]}
    await cluster.serve_tested("One.", tests={}, pod={"sidecars": [sidecar]})
    cluster.edit_prompt("Two.")
    await cluster.reconcile()
    database = {"urlSecretRef": key_ref("db", "url")}
    adam = previews.preview(agent(runtime={"type": "adam"}, database=database))

    assert scraped_ports(monitor, cluster.deployment) == [9090]
    assert not selects(monitor, cluster.jobs[0])
    assert scraped_ports(monitor, previews.the("Deployment", adam)) == []


def test_it_follows_the_watched_namespaces(monitor):
    assert monitor["namespaceSelector"] == {"any": True}
    narrowed = the("PodMonitor", render(monitoring=ON, watchNamespaces=["shop", "123"]))
    assert narrowed["spec"]["namespaceSelector"] == {"matchNames": ["shop", "123"]}


def test_values_without_its_section_still_render(tmp_path):
    """`helm upgrade --reuse-values` puts the old chart's defaults in place of this one's."""
    chart = shutil.copytree(CHART, tmp_path / "chart")
    defaults = yaml.safe_load((chart / "values.yaml").read_text())
    del defaults["monitoring"]["podMonitor"]
    (chart / "values.yaml").write_text(yaml.safe_dump(defaults))

    def monitors(*flags):
        text = subprocess.check_output([program("helm"), "template", chart, *flags])
        objects = filter(None, yaml.load_all(text, yaml.CSafeLoader))
        return [item["spec"] for item in objects if item["kind"] == "PodMonitor"]

    assert monitors() == []
    [enabled] = monitors("--set", "monitoring.podMonitor.enabled=true")
    assert enabled["podMetricsEndpoints"][0]["interval"] == "30s"
