"""Rendering the Helm chart."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[3]
CHART = ROOT / "helm" / "agentfolder"


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH; make test installs it")


def helm_template(values, release="agentfolder", namespace="platform"):
    command = [program("helm"), "template", release, CHART, "-n", namespace, "--values", "-"]
    return subprocess.run(command, input=json.dumps(values), capture_output=True, text=True)


def render(release="agentfolder", namespace="platform", **values):
    result = helm_template(values, release, namespace)
    assert result.returncode == 0, result.stderr
    return [item for item in yaml.load_all(result.stdout, yaml.CSafeLoader) if item]


def the(kind, objects):
    [found] = [item for item in objects if item["kind"] == kind]
    return found
