"""A mistake in the values stops the install and names the value."""

import json
import subprocess

import pytest
import yaml

from tests.support.inputs.chart import CHART, ROOT, helm_template, program

DEFAULTS = yaml.safe_load((CHART / "values.yaml").read_text())
SCHEMA = json.loads((CHART / "values.schema.json").read_text())


def paths(schema, prefix=""):
    for name, child in schema["properties"].items():
        yield from paths(child, f"{prefix}{name}.") if "properties" in child else [prefix + name]


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"replicaCount": 2}, "replicaCount"),
        ({"replicas": "two"}, "replicas"),
        ({"image": {"tag": 1.10}}, "tag"),
        ({"toolsImage": {"tag": "1"}}, "repository"),
        ({"toolsImage": {"name": "tools"}}, "name"),
        ({"logLevel": "verbose"}, "logLevel"),
        ({"watchNamespaces": "a,b"}, "watchNamespaces"),
        ({"watchNamespaces": [""]}, "watchNamespaces"),
        ({"watchNamespaces": ["team-*"]}, "watchNamespaces"),
        ({"profiles": {"default": {"limit": {}}}}, "limit"),
        ({"profiles": {"default": {"limits": {"maxReplica": 1}}}}, "maxReplica"),
        ({"profiles": {"default": {"defaults": {"replicas": 2}}}}, "replicas"),
    ],
)
def test_refused(values, named):
    result = helm_template(values)
    assert "specifications of the schema" in result.stderr
    assert named in result.stderr


def test_the_chart_passes_helms_lint():
    command = [program("helm"), "lint", "--strict", CHART]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_the_manual_lists_every_value():
    page = (ROOT / "docs" / "install.md").read_text()
    ours = [path for path in paths(SCHEMA) if path.split(".")[0] in DEFAULTS]
    assert [path for path in ours if f"`{path}`" not in page] == []
