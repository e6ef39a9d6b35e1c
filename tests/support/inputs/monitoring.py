"""Holds a real scrape against what the alerts, the dashboard and the manual say is in it."""

import json
import re

import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.support.inputs.chart import CHART, ROOT

SELECTOR = re.compile(r"\b((?:agentfolder|process)_\w+)(?:\{([^}]*)\})?")
TARGET_LABELS = {"namespace": "any", "instance": "any", "pod": "any"}
OPERATORS_PART, _, AGENTS_PART = (
    (ROOT / "docs/monitoring.md").read_text().partition("## An agent's metrics")
)


def check_operators_scrape(page):
    scraped = series_in(page, job="agentfolder-metrics")
    check([each for each in queries() if not is_about_agents(each[0])], scraped, OPERATORS_PART)


def check_agents_scrape(page):
    scraped = series_in(page, job="agentfolder-agents", agent="desk")
    check([each for each in queries() if is_about_agents(each[0])], scraped, AGENTS_PART)


def check(asked, scraped, manual):
    lacking = [each for query in asked for each in missing(*query, scraped)]
    assert asked and not lacking, lacking
    served = {re.sub("_(bucket|count|sum)$", "", name) for name, _ in scraped}
    ours = {name for name in served if re.fullmatch(r"agentfolder_\w+(?<!_created)", name)}
    listed = set(re.findall(r"^\| `(agentfolder_\w+)`", manual, re.MULTILINE))
    assert listed == ours, listed ^ ours


def is_about_agents(query):
    """Any other query, a misspelt one too, is looked for in the operator's scrape."""
    return any(
        f"`{name.removesuffix('_bucket')}`" in AGENTS_PART for name, _ in SELECTOR.findall(query)
    )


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
