"""Large folders are read two at a time, and those that wait their turn hold no worker."""

import pytest

from tests.support.cluster.control_plane import eventually
from tests.support.cluster.operator_process import ProxiedOperator
from tests.support.inputs.manifests import agent, configmap, from_configmaps, instructions

LARGE = [f"large-{number}" for number in range(5)]
PARTS = [
    configmap("first", {"first.txt": "x" * 600_000}),
    configmap("second", {"second.txt": "x" * 600_000}),
    configmap("last", {"instructions.md": instructions()}),
]


@pytest.fixture
def operator(control_plane, operator_kubeconfig, tmp_path):
    token = control_plane.new_token()
    with ProxiedOperator(tmp_path, control_plane, token, "--workers=3") as running:
        running.wait_until_watching()
        yield running


def reads_of(operator, name):
    return sum(call.path.endswith(f"/configmaps/{name}") for call in operator.proxy.calls)


def test_a_crowd_of_large_folders_holds_up_no_small_one(ns, operator):
    operator.proxy.inject(lambda call: call.path.endswith("/configmaps/last"))
    folder = from_configmaps("first", "second", "last")
    ns.apply(*PARTS, *(agent(name, folder=folder) for name in LARGE))
    eventually(lambda: reads_of(operator, "second") >= len(LARGE), "each large Agent's first pass")

    ns.apply(agent())

    ns.status("RollingOut")
    assert reads_of(operator, "last") == 2
    ns.delete("Agent", LARGE[2])
    operator.heal()
    for name in {*LARGE} - {LARGE[2]}:
        ns.status("RollingOut", name)
