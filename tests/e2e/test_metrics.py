"""The operator and an agent serve every metric that the alerts, dashboard and manual name."""

import re

import httpx

from tests.support.e2e.node import OPERATOR_NAMESPACE, agent, instructions
from tests.support.inputs.chart import CHART, ROOT

OPERATOR = f"agentfolder-metrics.{OPERATOR_NAMESPACE}.svc:8080"


def names(text):
    return set(re.findall(r"\b(?:agentfolder|process)_\w+", text))


def scrape(address):
    return httpx.get(f"http://{address}/metrics", trust_env=False).raise_for_status().text


def test_named_metrics_exist(ns):
    ns.apply(agent("helper", {"files": instructions("You are good.")}))
    ns.wait("helper")
    ns.ask("helper", "Hello")
    [pod] = ns.pods("helper")

    used = names(
        "".join((CHART / "files" / n).read_text() for n in ("alerts.yaml", "dashboard.json"))
    )
    of_operator, of_agent = scrape(OPERATOR), scrape(f"{pod['status']['podIP']}:9090")
    assert used - names(of_operator + of_agent) == set()
    documented = names((ROOT / "docs" / "monitoring.md").read_text())
    assert documented - names(of_operator + of_agent) == set()
    assert 'agentfolder_runs_total{state="completed"} 1.0' in of_agent
