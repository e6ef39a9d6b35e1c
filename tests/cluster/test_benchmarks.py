"""Every benchmark does its work and gives figures, at a size that is too small for any target."""

import importlib
import subprocess
import sys
from contextlib import nullcontext

import pytest

from benchmarks.__main__ import NAMES, ON_A_CLUSTER, SMALLEST_SCALE
from benchmarks.support import cluster
from benchmarks.support.figures import Effort
from tests.support.cluster.control_plane import KINDS, ROOT


@pytest.fixture(scope="module")
def others(control_plane):
    """The command for those that need no cluster, which runs beside those that do."""
    names = [name for name in NAMES if name not in ON_A_CLUSTER]
    command = [sys.executable, "-m", "benchmarks", "--rounds=1", f"--scale={SMALLEST_SCALE}"]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*command, *names], cwd=ROOT, **output) as process:
        yield process
        # It stops what it has started only if it runs to its end.
        if process.returncode is None:
            process.communicate()


@pytest.fixture(scope="module")
def installed(others):
    """Not the other tests' control plane, whose leftovers the controllers would act on."""
    with cluster.new_control_plane() as (plane, kubeconfig):
        yield plane, kubeconfig, namespaces_of(plane)


@pytest.fixture
def shared_control_plane(installed, monkeypatch):
    plane, kubeconfig, original = installed

    def emptied():
        for namespace in namespaces_of(plane) - original:
            remove(plane.http, namespace)
        return nullcontext((plane, kubeconfig))

    monkeypatch.setattr(cluster, "new_control_plane", emptied)


def namespaces_of(plane):
    listed = plane.http.get("/api/v1/namespaces").json()["items"]
    return {each["metadata"]["name"] for each in listed}


def remove(http, namespace):
    """As the namespace controller would."""
    for kind in KINDS.values():
        http.delete(kind.path(namespace), params={"gracePeriodSeconds": 0})
    path = f"/api/v1/namespaces/{namespace}"
    deleted = http.delete(path).raise_for_status().json()
    http.put(f"{path}/finalize", json=deleted | {"spec": {}}).raise_for_status()


@pytest.mark.parametrize("name", ON_A_CLUSTER)
async def test_a_benchmark_on_a_cluster_gives_figures(shared_control_plane, name):
    benchmark = importlib.import_module(f"benchmarks.{name}")

    figures = await benchmark.measure(Effort(rounds=1, scale=SMALLEST_SCALE))

    assert figures
    assert all(figure.name and figure.measured for figure in figures)


def test_the_command_gives_a_table_for_the_other_benchmarks(others):
    output, _ = others.communicate()

    assert others.returncode == 0, output
    rows = output.partition("| --- | --- | --- |\n")[2].splitlines()
    assert len(rows) >= len(NAMES) - len(ON_A_CLUSTER)
