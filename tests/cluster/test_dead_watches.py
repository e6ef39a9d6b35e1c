"""A watch that goes silent is opened anew. One that is refused for good ends the process."""

import json
from contextlib import contextmanager

import pytest

from agentfolder.controller.kinds import AGENT
from tests.support.cluster.control_plane import eventually
from tests.support.cluster.operator_process import ProxiedOperator
from tests.support.inputs.manifests import agent


@pytest.fixture
def operator(control_plane, operator_kubeconfig, tmp_path):
    with ProxiedOperator(tmp_path, control_plane, control_plane.new_token()) as running:
        running.may_log_exceptions = True
        running.wait_until_watching()
        yield running


def test_a_silent_watch_is_resumed_without_a_list(ns, operator):
    calls_before = len(operator.proxy.calls)
    operator.proxy.stall_watch("agents")

    ns.apply(agent())

    ns.status("RollingOut")
    reads = [call for call in operator.proxy.calls[calls_before:] if call.method == "GET"]
    assert [call for call in reads if not call.is_watch and "/namespaces/" not in call.path] == []


def test_an_outage_leaves_retries_for_the_refusals_of_a_starting_server(ns, operator):
    def attempts():
        return sum(call.path.endswith("/agents") for call in operator.proxy.calls[calls_before:])

    calls_before = len(operator.proxy.calls)
    operator.proxy.inject(lambda _: True, resets=True)
    operator.proxy.cut()
    eventually(lambda: attempts() >= 4, "a few attempts")
    operator.proxy.inject(lambda _: True, status=403)
    eventually(lambda: "APIForbiddenError" in operator.log(), "a refusal")
    operator.proxy.fault = None

    ns.apply(agent())

    ns.status("RollingOut")
    assert "attempt #1/" in operator.log().partition("APIForbiddenError")[0].splitlines()[-1]


def test_it_exits_when_its_rights_are_withdrawn(control_plane, operator):
    with removed(control_plane, "clusterrolebinding/agentfolder"):
        operator.proxy.cut()  # Rights are checked when a watch opens: spare the wait for the next.

        assert operator.process.wait(timeout=45) == 1
        assert "is forbidden" in operator.log().splitlines()[-1]


def test_it_exits_when_the_crd_is_deleted(control_plane, operator):
    with removed(control_plane, "crd/agents.agentfolder.dev"):
        assert operator.process.wait(timeout=45) == 1
        assert "NotFound" in operator.log().splitlines()[-1]


@contextmanager
def removed(control_plane, name):
    """Put back afterwards, because other tests share the control plane."""
    body = json.loads(control_plane.kubectl("get", name, "-o=json").stdout)
    control_plane.kubectl("delete", name)
    try:
        yield
    finally:
        del body["metadata"]["resourceVersion"]
        control_plane.kubectl("create", "-f", "-", stdin=json.dumps(body))
        eventually(lambda: control_plane.http.get(AGENT.path(None)).is_success, "the CRD")
