"""Every metric, label and value that the alerts and the dashboard ask for is in a real scrape."""

import json
import re
import socket

import httpx
import yaml
from prometheus_client.parser import text_string_to_metric_families

from hack.scripted_model import ScriptedModel
from tests.support.inputs.chart import CHART, ROOT
from tests.support.inputs.manifests import BROKEN, agent, instructions
from tests.support.server.agent_servers import ServerProcess, server_environment, write_folder

SELECTOR = re.compile(r"\b((?:agentfolder|process)_\w+)(?:\{([^}]*)\})?")
TARGET_LABELS = {"namespace": "any", "instance": "any", "pod": "any"}


def queries():
    """Each query, with the labels that its legend or annotations show."""
    for group in yaml.safe_load((CHART / "files/alerts.yaml").read_text())["groups"]:
        for rule in group["rules"]:
            yield rule["expr"], re.findall(r"\$labels\.(\w+)", str(rule["annotations"]))
    dashboard = json.loads((CHART / "files/dashboard.json").read_text())
    for target in (target for panel in dashboard["panels"] for target in panel["targets"]):
        yield target["expr"], re.findall(r"\{\{(\w+)\}\}", target.get("legendFormat", ""))
    for variable in dashboard["templating"]["list"]:
        if found := re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]):
            yield found[1], [found[2]]


def series_in(page, **target_labels):
    families = text_string_to_metric_families(page)
    labels = TARGET_LABELS | target_labels
    return [(each.name, each.labels | labels) for family in families for each in family.samples]


def missing(query, shown, scraped):
    grouped = re.findall(r"\w+", " ".join(re.findall(r"\b(?:by|on) \(([^)]*)\)", query)))
    selectors = SELECTOR.findall(query)
    assert selectors, query
    for name, matchers in selectors:
        series = [labels for metric, labels in scraped if metric == name]
        wanted = re.findall(r'(\w+)[=!~]+"([^"]*)"', matchers)
        for label in {*grouped, *shown, *dict(wanted)} or {"job"}:
            if not any(label in labels for labels in series):
                yield f"{name} with the label {label}"
        for label, values in wanted:
            known = {labels.get(label) for labels in series}
            for value in set() if values.startswith("$") else set(values.split("|")) - known:
                yield f"{name} with {label}={value}"


async def scrape_a_server(directory):
    folder = write_folder(directory / "agent", {"instructions.md": instructions()})
    values = write_folder(directory, {"values.json": {"budget": {"dailyTokens": 1000}}})
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with ScriptedModel() as model:
        environment = server_environment(folder, model.url, directory, METRICS_ADDR=address)
        with ServerProcess(environment, directory, "--values", values / "values.json") as server:
            client = await server.ready()
            await client.send("/call invented {}")
            await client.send("/status 401")
            return httpx.get(f"http://{address}/metrics", trust_env=False).text


async def test_the_alerts_the_dashboard_and_the_manual_name_what_is_served(ns, operator, tmp_path):
    ns.apply(agent(files={"instructions.md": BROKEN}))
    ns.status("FolderInvalid")
    scraped = series_in(await scrape_a_server(tmp_path), job="agentfolder-agents", agent="desk")
    scraped += series_in(operator.get("/metrics").text, job="agentfolder-metrics")

    assert [each for query in queries() for each in missing(*query, scraped)] == []

    served = {re.sub("_(bucket|count|sum)$", "", name) for name, _ in scraped}
    ours = {name for name in served if re.fullmatch(r"agentfolder_\w+(?<!_created)", name)}
    page = (ROOT / "docs/monitoring.md").read_text()
    assert set(re.findall(r"^\| `(agentfolder_\w+)`", page, re.MULTILINE)) == ours
