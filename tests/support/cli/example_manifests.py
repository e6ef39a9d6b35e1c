"""Every example as the manifests that a user would apply."""

import shutil
import subprocess

import pytest

from tests.support.cli.command_line import EXAMPLES, MODEL, run

FOLDERS = {
    path.parent.name: path
    for path in sorted([*EXAMPLES.glob("*/agent"), *EXAMPLES.glob("*/folder")])
}
KUSTOMIZATION = EXAMPLES / "gitops/kustomize"
CHART = EXAMPLES / "gitops/helm"


def packed(example, *flags):
    values = EXAMPLES / example / "values.yaml"
    flags += ("--values", values) if values.exists() else ()
    flags += () if example == "gibson" else MODEL
    return run("pack", FOLDERS[example], *flags).stdout


def kustomized(directory=KUSTOMIZATION):
    return output_of("kubectl", "kustomize", directory)


def templated(chart=CHART, *flags):
    return output_of("helm", "template", chart, *flags)


def require_program(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not on PATH")


def output_of(program, *arguments):
    require_program(program)
    result = subprocess.run([program, *arguments], capture_output=True, check=False)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()
