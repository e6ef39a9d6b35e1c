"""The alert rules fire when they should, and the dashboard's queries are valid."""

import json
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.inputs.chart import ROOT, program, render, the

PARTS = ("serviceMonitor", "podMonitor", "prometheusRule", "dashboard")
EVERYTHING = {part: {"enabled": True} for part in PARTS}


@pytest.fixture(scope="module")
def objects():
    return render(monitoring=EVERYTHING)


def promtool(*arguments, cwd):
    command = [program("promtool"), *arguments]
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_nothing_needs_the_prometheus_operator_by_default():
    assert not [item for item in render() if item["apiVersion"].startswith("monitoring.")]


def test_the_service_monitor_finds_the_metrics_port(objects):
    monitor, service = the("ServiceMonitor", objects)["spec"], the("Service", objects)
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert monitor["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]


@pytest.mark.parametrize("cases", ["alert_cases.yaml", "agent_alert_cases.yaml"])
def test_alerts(objects, tmp_path, cases):
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(the("PrometheusRule", objects)["spec"]))
    (tmp_path / "cases.yaml").write_text(Path(__file__).with_name(cases).read_text())
    promtool("check", "rules", "rules.yaml", cwd=tmp_path)
    promtool("test", "rules", "cases.yaml", cwd=tmp_path)


def test_every_alert_has_a_case_and_is_in_the_manual(objects):
    groups = the("PrometheusRule", objects)["spec"]["groups"]
    alerts = {rule["alert"] for group in groups for rule in group["rules"]}
    cases = "".join(path.read_text() for path in Path(__file__).parent.glob("*alert_cases.yaml"))
    assert set(re.findall(r"alertname: (\w+)", cases)) == alerts
    page = (ROOT / "docs/monitoring.md").read_text()
    assert set(re.findall(r"^\| `(Agentfolder\w+)`", page, re.MULTILINE)) == alerts


def test_the_dashboards_queries_parse(objects, tmp_path):
    [holder] = [o for o in objects if "grafana_dashboard" in o["metadata"].get("labels", {})]
    panels = json.loads(holder["data"]["agentfolder.json"])["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    rules = [
        {"record": f"query_{index}", "expr": re.sub(r"\$__\w+", "5m", query)}
        for index, query in enumerate(queries)
    ]
    assert len(rules) >= len(panels) > 0
    (tmp_path / "rules.yaml").write_text(
        yaml.safe_dump({"groups": [{"name": "q", "rules": rules}]})
    )
    promtool("check", "rules", "rules.yaml", cwd=tmp_path)
